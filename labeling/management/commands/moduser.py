from argparse import ArgumentParser
from typing import Any

from labeling.management.base import FewlabelCommand
from labeling.services.accounts import RIGHTS, Rights, set_rights


class Command(FewlabelCommand):
    help = "Change what a user may do beyond their roles in data sets."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "rights",
            choices=RIGHTS,
            help="a guest cannot create data sets, a user can, and an admin owns all of them",
        )

    def handle(self, *, name: str, rights: Rights, **options: Any) -> None:
        set_rights(name=name, rights=rights)
        self.stdout.write(f"{name} now has the rights of: {rights}.")
