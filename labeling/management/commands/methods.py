import json
from argparse import ArgumentParser
from typing import Any

from labeling.management.base import FewlabelCommand
from sslcore.catalog import METHODS


class Command(FewlabelCommand):
    help = "List the semi-supervised methods that a data set can be pinned to."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true")

    def handle(self, **options: Any) -> None:
        fields = ("name", "family", "section", "deep")
        methods = [{name: getattr(each, name) for name in fields} for each in METHODS.values()]
        if options["json"]:
            self.stdout.write(json.dumps(methods))
            return
        for method in methods:
            self.stdout.write(f"{method['name']:<28}{method['section']:<8}{method['family']}")
