from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from labeling.management.base import FewlabelCommand
from labeling.services.people import find_user, sign_in_path


class Command(FewlabelCommand):
    help = "Print a link that signs a user in. It works once, within a day."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--url",
            default=settings.PUBLIC_URL or "http://127.0.0.1:8000",
            help="the server's address; default: FEWLABEL_URL, or else port 8000 of this machine",
        )

    def handle(self, *, name: str, url: str, **options: Any) -> None:
        self.stdout.write(url.rstrip("/") + sign_in_path(user=find_user(name)))
