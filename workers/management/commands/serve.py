import signal
import socket
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.urls import reverse

from labeling.api.server import server_on
from labeling.errors import BadInput
from labeling.management.base import FewlabelCommand
from labeling.services.accounts import first_user_secret
from labeling.services.jobs import retry_encoders
from workers.runner import embedded_worker


class Command(FewlabelCommand):
    help = "Serve the pages and the API. Without REDIS_URL, also run the background jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        everywhere = host in ("0.0.0.0", "::")
        name = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
        try:
            listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except (OSError, OverflowError) as error:
            raise BadInput(f"Cannot listen on port {port}: {error}. Try another --port.") from None
        server = server_on(listener)
        # Beside an export, each statement of an answer waits this long for the interpreter.
        sys.setswitchinterval(0.001)
        retry_encoders()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with nullcontext() if settings.REDIS_URL else embedded_worker():
            self.greet(settings.PUBLIC_URL or f"http://{name}:{listener.getsockname()[1]}")
            self.stdout.flush()
            server.run()

    def greet(self, url: str) -> None:
        self.stdout.write(f"Fewlabel is at {url}/ (Ctrl-C stops it).")
        if secret := first_user_secret():
            self.stdout.write("Open this link to create the first user. It works once:")
            self.stdout.write(f"\n  {url}{reverse('first-user', args=[secret])}\n\n")
