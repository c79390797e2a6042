"""Importing a file: keep it, preview it, and read it in a background job."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.utils import timezone

from labeling import limits
from labeling.errors import Conflict, NotFound, TooLarge
from labeling.files.layout import Layout, guess_layout
from labeling.files.readers import Table, read_table
from labeling.files.values import class_key
from labeling.models import Dataset, Import, Job, User
from labeling.services import jobs
from labeling.services.access import Role, author, locked, require
from labeling.services.columns import Mapping, map_columns
from labeling.services.ingest import Ingestion, discard
from labeling.services.labels import chunks

SAMPLE_ROWS = 1_000
PREVIEW_ROWS = 100_000
DRAFT_LIFE = timedelta(days=1)


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    sample: list[dict[str, Any]]
    layout: Layout
    classes: list[tuple[str, int]]
    """Each label's first spelling and its count."""
    rows: int
    whole: bool
    """Whether `rows` and `classes` cover the whole file, not just its start."""
    encoding: str


def stage_file(*, user: User, file: File) -> Import:
    """Keep a file until it is imported; one that never is goes after a day."""
    if file.size > limits.FILE_BYTES:
        raise TooLarge(f"The file is over the limit of {limits.FILE_BYTES // 1024**3} GB.")
    staged = Import(author=author(user), name=Path(file.name or "file").name[-255:])
    staged.file.save(uuid4().hex, file)
    return staged


def get_staged(*, user: User, import_id: int) -> Import:
    staged = Import.objects.filter(pk=import_id, author=author(user), dataset=None).first()
    if staged is None:
        raise NotFound("This file is no longer waiting to be imported.")
    return staged


def file_columns(staged: Import) -> list[str]:
    """The columns to choose from, even where no layout can be guessed."""
    return _open(staged)[0].columns


def preview_file(staged: Import, into: Dataset | None = None, **options: str | None) -> Preview:
    """`options` are `id_column`, `text_column`, `label_column` and, without `into`, `kind`.

    An option of None is guessed.
    """
    table, sample = _open(staged)
    if into:
        layout = _map(into, table, sample, options).layout
    else:
        layout = guess_layout(table.columns, sample, **options)
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    rows = 0
    for row in islice(table.rows(), PREVIEW_ROWS):
        rows += 1
        if (label := layout.label_of(row.values)) is not None:
            counts[spelling.setdefault(class_key(label), label)] += 1
    classes = sorted(counts.items(), key=lambda pair: class_key(pair[0]))
    whole = rows < PREVIEW_ROWS
    return Preview(table.columns, sample[:8], layout, classes, rows, whole, table.source.encoding)


def start_import(
    *,
    user: User,
    dataset: Dataset,
    staged: Import,
    id_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    add_classes: bool = False,
) -> Job:
    """Labels that are no class are refused, unless `add_classes` or there are no classes yet."""
    require(user, dataset, Role.OWNER)
    columns = {"id_column": id_column, "text_column": text_column, "label_column": label_column}
    options = {"columns": columns, "add_classes": add_classes}
    with locked(dataset):
        waiting = Import.objects.filter(pk=staged.pk, dataset=None)
        if not waiting.update(dataset=dataset, options=options):
            raise Conflict("This file is being imported already.")
        return jobs.enqueue(dataset, Job.Kind.IMPORT, staged)


def run_import(job: Job) -> None:
    dataset, origin = job.dataset, job.subject
    assert origin is not None
    if origin.sequence is None:
        discard(dataset, origin)  # What an earlier try left when its worker died.
        try:
            _read(job, dataset, origin)
        except jobs.Superseded:
            raise
        except Exception:
            discard(dataset, origin)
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
        discard(origin.dataset, origin)
        origin.file.delete()
    for draft in Import.objects.filter(dataset=None, created_at__lt=timezone.now() - DRAFT_LIFE):
        drop_staged(draft)


def drop_staged(staged: Import) -> None:
    staged.file.delete(save=False)
    staged.delete()


def _open(staged: Import) -> tuple[Table, list[dict[str, Any]]]:
    table = read_table(Path(staged.file.path), staged.name)
    return table, [row.values for row in islice(table.rows(), SAMPLE_ROWS)]


def _map(
    dataset: Dataset, table: Table, sample: list[dict[str, Any]], options: dict[str, str | None]
) -> Mapping:
    mapping = map_columns(dataset, table.columns, sample, **options)
    mapping.require_features()
    return mapping


def _read(job: Job, dataset: Dataset, origin: Import) -> None:
    table, sample = _open(origin)
    mapping = _map(dataset, table, sample, origin.options["columns"])
    ingestion = Ingestion(
        dataset, origin, mapping.features, add_classes=origin.options["add_classes"]
    )
    for chunk in chunks(map(mapping.item_of, table.rows())):
        jobs.report_progress(job, table.progress)
        ingestion.add(chunk)
    jobs.report_progress(job, 1)
    ingestion.commit(mapping.columns)
