from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from labeling.backups.archive import summary
from labeling.backups.saving import back_up
from labeling.management.base import FewlabelCommand


class Command(FewlabelCommand):
    help = "Write the whole install to one private file. People can go on labelling meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a name that is not taken")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest = back_up(file)
        self.stdout.write(f"Backed up {summary(manifest)} to {file}.")
        if lost := manifest["lost"]:
            raise CommandError(
                f"Files that the storage lacks, and so the backup too: {len(lost):,}, such as "
                f"{lost[0]}. The backup's manifest.json lists them. Are FEWLABEL_HOME and "
                "FEWLABEL_S3_URL the server's?"
            )
