from argparse import ArgumentParser
from typing import Any

from labeling.management.base import FewlabelCommand
from labeling.services.accounts import remove_user


class Command(FewlabelCommand):
    help = "Remove a user: their password, tokens, roles and invitations end. Their answers stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--forget-name",
            action="store_true",
            help="put a number in its place beside their answers, which frees the name",
        )

    def handle(self, *, name: str, forget_name: bool, **options: Any) -> None:
        ownerless = remove_user(name=name, forget_name=forget_name)
        self.stdout.write(f"Removed {name}. Their answers stay.")
        for dataset in ownerless:
            self.stdout.write(f"{dataset.name!r} has no owner now. An admin can name one.")
