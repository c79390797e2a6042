import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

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
            _replacing(output) if output else nullcontext(sys.stdout.buffer) as file,
        ):
            file.writelines(content)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """An export that fails leaves the earlier file, and never half a file that looks whole."""
    if path.is_symlink() or (path.exists() and not path.is_file()):  # Such as /dev/stdout.
        with path.open("wb") as file:
            yield file
        return
    part = path.with_name(f".{uuid4().hex}.part")
    try:
        with part.open("wb") as file:
            if path.exists():
                shutil.copymode(path, part)
            yield file
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
