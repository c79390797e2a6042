import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.errors import NotFound
from labeling.files.writers import FORMATS
from labeling.management.base import FewlabelCommand, find_dataset
from labeling.services.access import OPERATOR
from labeling.services.exports import export, format_of


class Command(FewlabelCommand):
    help = "Write a data set's rows with their human and accepted labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset", help="its name, or id:N")
        parser.add_argument("--format", choices=list(FORMATS), help="default: by --output, or csv")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *, output: Path | None, **options: Any) -> None:
        dataset = find_dataset(options["dataset"])
        if dataset is None:
            raise NotFound(f"There is no data set {options['dataset']!r}.")
        file_format = options["format"] or format_of(output)
        content = export(user=OPERATOR, dataset=dataset, file_format=file_format)
        if output is None:
            sys.stdout.buffer.writelines(content)
        else:
            with output.open("wb") as file:
                file.writelines(content)
