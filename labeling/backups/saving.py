"""Writing a backup while the install is in use."""

import json
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import ZipFile

import pyarrow as pa
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from labeling import disk, schema, storage
from labeling.backups import archive, databases, tables
from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Import, User
from labeling.services.images import names_with_copies

TRIES = 3


def back_up(path: Path) -> dict[str, Any]:
    """Gives the manifest. Its `lost` files are those that rows name and the storage lacks."""
    path = path.absolute()
    if path.exists():
        raise Conflict(f"{path} exists already. Give each backup a name of its own.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    if not any(table._base_manager.exists() for table in (User, Dataset)):
        raise Conflict(
            f"The install in {settings.HOME} has no users or data sets. Are FEWLABEL_HOME and "
            "DATABASE_URL the server's?"
        )
    # It is private from the start, and gets its name only once it is whole and on the disk.
    with NamedTemporaryFile(
        dir=path.parent, prefix=f"{path.name}.", suffix=".part", delete=False
    ) as file:
        try:
            lost: set[str] = set()
            for tries_left in reversed(range(TRIES)):
                file.seek(0)
                file.truncate()
                with ZipFile(file, "w") as target, databases.snapshot():
                    lost_before, lost = lost, _add_files(target)
                    # A file goes when its import ends or its data set is deleted. A later
                    # snapshot no longer names it.
                    if lost <= lost_before or not tries_left:
                        manifest = _add_database(target, lost)
                        break
            file.flush()
            disk.flush([Path(file.name)], path.parent)
            Path(file.name).rename(path)
            disk.flush([path], path.parent)
        finally:
            Path(file.name).unlink(missing_ok=True)
    return manifest


def _add_files(target: ZipFile) -> set[str]:
    """Gives the names of those that were not there."""
    lost: set[str] = set()
    waiting = Import.objects.filter(sequence=None).exclude(file="").exclude(dataset__deleted=True)
    for name in waiting.values_list("file", flat=True):
        try:
            with default_storage.open(name) as upload, archive.new_member(target, name) as member:
                shutil.copyfileobj(upload, member)
        except FileNotFoundError:
            lost.add(name)
    archive.write_stream(target, archive.IMAGES, archive.IMAGE_SCHEMA, _images(lost))
    return lost


def _images(lost: set[str]) -> Iterator[pa.RecordBatch]:
    def image(name: str) -> dict[str, Any] | None:
        try:
            return {"name": name, "content": storage.content_of(name)}
        except FileNotFoundError:
            lost.add(name)
            return None

    for dataset in Dataset.objects.filter(kind=Dataset.Kind.IMAGE):
        images = filter(None, storage.for_each(image, names_with_copies(dataset)))
        while some := list(islice(images, archive.IMAGES_A_BATCH)):
            yield pa.RecordBatch.from_pylist(some, archive.IMAGE_SCHEMA)


def _add_database(target: ZipFile, lost: set[str]) -> dict[str, Any]:
    listed = {}
    for table in tables.kept_tables():
        name, batches = archive.member_of(table), tables.read_batches(table)
        rows = archive.write_stream(target, name, tables.schema_of(table), batches)
        listed[name] = {"rows": rows, "last_id": databases.last_id(table)}
    target.writestr(archive.SECRET_KEY, settings.SECRET_KEY)
    manifest = {
        "format": archive.FORMAT,
        "fewlabel": version("fewlabel"),
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "migrations": schema.applied(),
        "members": target.namelist(),
        "tables": listed,
        "lost": sorted(lost),
    }
    target.writestr(archive.MANIFEST, json.dumps(manifest, indent=2))
    return manifest
