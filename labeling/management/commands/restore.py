from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeling.backups.archive import summary
from labeling.backups.restoring import restore
from labeling.management.base import FewlabelCommand


class Command(FewlabelCommand):
    help = "Put a backup into an install that has no users or data sets, on either database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--reuse-files",
            action="store_true",
            help="take over the folder or bucket of an install that will never run again",
        )

    def handle(self, *, file: Path, reuse_files: bool, **options: Any) -> None:
        manifest = restore(file, reuse_files=reuse_files)
        self.stdout.write(
            f"Restored {summary(manifest)} as of {manifest['made_at']}. "
            "Start the server and any workers anew."
        )
        if not manifest["same_key"]:
            self.stderr.write(
                "FEWLABEL_SECRET_KEY is not the backup's key, which its webhooks need. "
                f"`unzip -p {file} secret_key` prints that one."
            )
