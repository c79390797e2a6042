"""Putting a backup into an empty install: all of it, or nothing."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.apps.registry import Apps
from django.conf import settings
from django.db import DatabaseError

from labeling import schema, storage
from labeling.backups import archive, databases, tables
from labeling.errors import BadInput, Conflict
from labeling.home import replace_key
from labeling.models import Dataset, Import, Job, Token, User
from labeling.services import jobs, recovery, workers

_IN_USE = (User, Dataset, Import)
_FOLDERS = ("datasets", archive.UPLOADS)
# Workers unpickle caches, so a backup must not be able to write one.
_LASTING = re.compile(r"(datasets/\d+/images/\d+|uploads)/\w[\w.-]*")


def restore(path: Path, *, reuse_files: bool = False) -> dict[str, Any]:
    """Gives the manifest, and under `same_key` whether the install now has the backup's key."""
    with path.open("rb") as file:
        source, manifest = _checked(file)
        _require_no_data()
        if workers.workers_alive():
            raise Conflict(
                "Stop this install's server and workers first: they would go on with its old key."
            )
        has_files = any(next(storage.walk(folder), None) for folder in _FOLDERS)
        if has_files and not reuse_files:
            raise Conflict(
                f"{settings.S3_URL or settings.MEDIA_ROOT} holds an install's files. Choose "
                "another FEWLABEL_HOME or FEWLABEL_S3_URL or, if that install will never run "
                "again, add --reuse-files."
            )
        try:
            with schema.all_or_nothing(), ExitStack() as undoing:
                databases.shut_others_out(_IN_USE)
                _require_no_data()  # Again, now that nobody else can write.
                undoing.enter_context(_undoing_files(not has_files))
                with schema.rewound_to(manifest["migrations"][-1]) as models_then:
                    _put_rows(source, manifest, models_then)
                    _put_files(source)
                _remove_caches()
                _resume()
                key = source.read(archive.SECRET_KEY).decode()
                replace_key(settings.HOME, key)
        except DatabaseError as error:
            raise BadInput(f"Nothing was restored, since the database failed: {error}") from None
    return manifest | {"same_key": settings.GIVEN_KEY in ("", key)}


def _checked(file: IO[bytes]) -> tuple[ZipFile, dict[str, Any]]:
    """Reads every byte, before anything is changed."""
    try:
        source = ZipFile(file)
        if damaged := source.testzip():
            raise BadZipFile(f"the checksum of {damaged} is wrong")
        manifest = json.loads(source.read(archive.MANIFEST))
        readable = manifest["format"] <= archive.FORMAT and schema.are_known(manifest["migrations"])
        release, members = manifest["fewlabel"], manifest["members"]
        if members != source.namelist()[:-1]:
            raise BadZipFile("some of its parts are missing")
    except Exception as error:  # A changed header can make the ZIP reader fail in any way.
        raise BadInput(
            f"This is no Fewlabel backup, or it is damaged or cut short: {error}"
        ) from None
    if not readable:
        raise BadInput(f"This backup needs Fewlabel {release}, which made it, or a later version.")
    return source, manifest


def _require_no_data() -> None:
    if any(table._base_manager.exists() for table in _IN_USE):
        raise Conflict(
            "This install has users or data sets already, and a restore overwrites nothing. "
            "Choose a new FEWLABEL_HOME or an empty database."
        )


def _put_rows(source: ZipFile, manifest: dict[str, Any], models_then: Apps) -> None:
    every = list(models_then.get_app_config(schema.APP).get_models())
    kept = [table for table in every if archive.member_of(table) in manifest["tables"]]
    with databases.bulk_load(every):
        for table in every:
            table._base_manager.all().delete()  # Traces, such as failed tries at a password.
        for table in kept:
            name = archive.member_of(table)
            for batch in archive.read_stream(source, name, tables.schema_of(table)):
                tables.insert_batch(table, batch)
            databases.continue_ids(table, manifest["tables"][name]["last_id"])


@contextmanager
def _undoing_files(was_empty: bool) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for folder in _FOLDERS if was_empty else ():
            with suppress(OSError):
                storage.remove_all(folder)
        raise


def _put_files(source: ZipFile) -> None:
    for name in source.namelist():
        if name.startswith(f"{archive.UPLOADS}/"):
            with source.open(name) as member, storage.writing(_lasting(name)) as upload:
                shutil.copyfileobj(member, upload)
    for batch in archive.read_stream(source, archive.IMAGES, archive.IMAGE_SCHEMA):
        storage.keep({_lasting(image["name"]): image["content"] for image in batch.to_pylist()})


def _lasting(name: str) -> str:
    if not _LASTING.fullmatch(name):
        raise BadInput(f"The backup holds {name!r}, which is neither an image nor an upload.")
    return name


def _remove_caches() -> None:
    """They go by the id of a data set, and may be another's or hold answers given since."""
    for name in storage.walk("datasets"):
        if not _LASTING.fullmatch(name):
            storage.remove(name)


def _resume() -> None:
    """Nobody is running the jobs that were running, and a round makes the caches again."""
    Job.objects.filter(kind=Job.Kind.ASSIST).delete()
    Job.objects.running().update(**recovery.interrupted())
    # A link that has been used since would work a second time.
    Token.objects.exclude(use=Token.Use.API).delete()
    for dataset in Dataset.objects.filter(item_count__gt=0):
        jobs.setup_changed(dataset)
