"""Importing a file: keep it, preview it, and read it in a background job."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.db import connection
from django.utils import timezone

from labeling import limits, storage
from labeling.errors import Conflict, NotFound, TooLarge
from labeling.files.archives import Folder
from labeling.files.values import class_key
from labeling.models import Dataset, Import, Job, User
from labeling.outages import is_outage
from labeling.services import jobs
from labeling.services.access import Role, author, locked, require
from labeling.services.ingest import Ingestion, discard, ingesting
from labeling.services.reading import Reading

PREVIEW_ROWS, PREVIEW_CELLS = 100_000, 3_000_000
PAGE_CACHE_KIB = 128_000
DRAFT_LIFE = timedelta(days=1)


@dataclass(frozen=True)
class Preview:
    classes: list[tuple[str, int]]
    """Each label's first spelling and its count."""
    rows: int
    labelled: int
    whole: bool
    """Whether these figures cover the whole file, not just its start."""


def stage_file(*, user: User, file: File) -> Import:
    """Keep a file until it is imported; one that never is goes after a day."""
    if file.size > limits.FILE_BYTES:
        raise TooLarge(f"The file is over the limit of {limits.FILE_BYTES // 1024**3} GB.")
    staged = Import(author=author(user), name=Path(file.name or "file").name[-255:])
    staged.file.save(uuid4().hex, file)
    return staged


def stage_folder(*, user: User, folder: Path) -> Import:
    """Keep a folder of this machine as a ZIP archive, which a worker elsewhere can read too."""
    listing = Folder(folder)
    name = f"uploads/{uuid4().hex}"
    staged = Import.objects.create(author=author(user), name=listing.name[-255:], file=name)
    try:
        with storage.writing(name) as target:
            listing.pack(target)
    except BaseException:
        drop_staged(staged)
        raise
    return staged


def get_staged(*, user: User, import_id: int) -> Import:
    staged = Import.objects.filter(pk=import_id, author=author(user), dataset=None).first()
    if staged is None:
        raise NotFound("This file is no longer waiting to be imported.")
    return staged


def read_staged(staged: Import, dataset: Dataset, **options: Any) -> Reading:
    """`dataset` may be one that is not saved yet. The options are those of `Reading`."""
    classes = dataset.classes.active().values_list("key", flat=True) if dataset.pk else ()
    path = storage.local_file(staged.file.name)
    return Reading(dataset, path, staged.name, classes=set(classes), **options)


def preview_of(reading: Reading) -> Preview:
    """No image is decoded for it."""
    spelling = {class_key(name): name for name in reading.table.classes if name}
    counts = Counter(dict.fromkeys(spelling.values(), 0))
    rows = labelled = 0
    most = min(PREVIEW_ROWS, PREVIEW_CELLS // len(reading.table.columns))
    for row in islice(reading.table.rows(), most):
        label, answers = reading.labels_of(row)
        names = {each.label for each in answers} if answers else [label] if label else []
        for name in names:
            counts[spelling.setdefault(class_key(name), name)] += 1
        rows, labelled = rows + 1, labelled + bool(names)
    classes = sorted(counts.items(), key=lambda pair: class_key(pair[0]))
    return Preview(classes, rows, labelled, rows < most)


def start_import(
    *, user: User, dataset: Dataset, staged: Import, add_classes: bool = False, **reading: Any
) -> Job:
    """Labels that are no class are refused, unless `add_classes` or there are no classes yet.

    The other options are those of `Reading`.
    """
    require(user, dataset, Role.OWNER)
    options = {"reading": reading, "add_classes": add_classes}
    with locked(dataset):
        waiting = Import.objects.filter(pk=staged.pk, dataset=None)
        if not waiting.update(dataset=dataset, options=options):
            raise Conflict("This file is being imported already.")
        return jobs.enqueue(dataset, Job.Kind.IMPORT, staged)


def run_import(job: Job) -> None:
    origin, own_turn = job.subject, partial(jobs.writing, job)
    assert origin is not None
    if origin.sequence is None:
        discard(origin, own_turn)  # What an earlier try left when its worker died.
        try:
            _read(job, job.dataset, origin)
        except (jobs.Superseded, NotFound):
            raise
        except Exception as error:
            discard(origin, own_turn)
            if not is_outage(error):  # After an outage the job is tried again.
                with own_turn():
                    origin.file.delete(save=False)
                    Import.objects.filter(pk=origin.pk).update(file="")
            raise
    origin.file.delete()


def abandon_import(staged: Import) -> None:
    """Call an import off, unless it is complete."""
    unfinished = Job.objects.unfinished().filter(subject=staged, subject__sequence=None)
    if unfinished.update(state=Job.State.FAILED, error="The import was interrupted."):
        sweep_imports()
    staged.file.delete(save=False)


def sweep_imports() -> None:
    """Clear up after imports that killed their worker, and drop files that nobody confirmed."""
    for origin in Import.objects.filter(job__state=Job.State.FAILED).exclude(file=""):
        assert origin.dataset is not None
        discard(origin, partial(locked, origin.dataset))
        origin.file.delete()
    for draft in Import.objects.filter(dataset=None, created_at__lt=timezone.now() - DRAFT_LIFE):
        drop_staged(draft)


def drop_staged(staged: Import) -> None:
    staged.file.delete(save=False)
    staged.delete()


def _read(job: Job, dataset: Dataset, origin: Import) -> None:
    reading = read_staged(origin, dataset, **origin.options["reading"])
    mapping = reading.mapping
    ingestion = Ingestion(
        dataset, origin, mapping.learned, add_classes=origin.options["add_classes"]
    )
    with ingesting(dataset), jobs.writing(job, 0):
        ingestion.declare(reading.table.classes)
    with _rare_collections(), _large_page_cache():
        for batch in ingestion.batches(reading.items()):
            with ingesting(dataset):
                ingestion.add(batch)
                # Last, so that annotators wait for no batch. It undoes that of a superseded try.
                with jobs.writing(job, reading.table.progress):
                    pass
    ingestion.report |= reading.notes()
    with ingesting(dataset):
        ingestion.finish()
        with jobs.writing(job, 1):
            ingestion.commit(mapping.columns)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Rows form no cycles, yet searching each batch for them would take a sixth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _large_page_cache() -> Iterator[None]:
    """A batch touches most pages of the indexes, and SQLite writes those that do not fit twice."""
    if connection.vendor != "sqlite":
        yield
        return
    (usual,) = connection.connection.execute("PRAGMA cache_size").fetchone()
    connection.connection.execute(f"PRAGMA cache_size = -{PAGE_CACHE_KIB}")
    yield
    connection.connection.execute(f"PRAGMA cache_size = {usual}")
