import sys
from argparse import ArgumentParser
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from labeling.errors import NotFound
from labeling.management.base import FewlabelCommand, find_dataset
from labeling.services import exports
from labeling.services.access import OPERATOR


class Command(FewlabelCommand):
    help = "Write a data set's rows with their labels, or every answer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("dataset", help="its name, or id:N")
        option("--format", choices=list(exports.CONTENT_TYPES), help="default: by --output, or csv")
        option("--output", type=Path, metavar="FILE", help="default: standard output")
        what = parser.add_mutually_exclusive_group()
        what.add_argument(
            "--scope",
            choices=exports.SCOPES,
            default="accepted",
            help="human labels only, accepted ones too (the default), or suggestions as well",
        )
        what.add_argument("--answers", action="store_true", help="one row for each answer given")

    def handle(self, *, output: Path | None, **options: Any) -> None:
        dataset = find_dataset(options["dataset"])
        if dataset is None:
            raise NotFound(f"There is no data set {options['dataset']!r}.")
        file_format = options["format"] or exports.format_of(output)
        if options["answers"]:
            download = exports.export_answers(
                user=OPERATOR, dataset=dataset, file_format=file_format
            )
        else:
            download = exports.export(
                user=OPERATOR, dataset=dataset, file_format=file_format, scope=options["scope"]
            )
        with (
            closing(download.content) as content,
            output.open("wb") if output else nullcontext(sys.stdout.buffer) as file,
        ):
            file.writelines(content)
