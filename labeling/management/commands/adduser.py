import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from labeling.management.base import FewlabelCommand
from labeling.services.people import create_user, issue_token


class Command(FewlabelCommand):
    help = "Create a user. The last line printed is their API token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="an owner of every data set")
        parser.add_argument(
            "--password", action="store_true", help="ask for one, or read it from standard input"
        )

    def handle(self, *, name: str, admin: bool, password: bool, **options: Any) -> None:
        secret = None
        if password:
            secret = getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        user = create_user(name=name, admin=admin, password=secret)
        self.stdout.write(f"Created {name}. For a link to the pages, run: fewlabel signin {name}")
        self.stdout.write("API token, shown only now:")
        self.stdout.write(issue_token(user=user, name="fewlabel adduser"))
