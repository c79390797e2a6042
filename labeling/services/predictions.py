"""The trained model: classifying new items with it, and downloading it. Workers do the work."""

import threading
import time
from base64 import b64encode
from collections.abc import Callable, Sequence

from django.core.files import File
from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict, NotFound, NotNow, TooFrequent, TooLarge
from labeling.models import Dataset, Item, Job, User
from labeling.models.learning import ModelFile, Prediction
from labeling.services import imports, jobs
from labeling.services.access import Role, locked, require
from labeling.services.ingest import NewItem

MOST_ITEMS = limits.ITEMS_PER_REQUEST
MOST_WAITING = 100
# Up to this many items, or a file of this size, do not wait behind slow jobs.
FEW_ITEMS, FEW_IMAGES, SMALL_FILE = 200, 8, 20_000
WAIT_SECONDS = 30
NO_MODEL = "There is no model yet. It needs labels of at least two classes."
# Only so many requests wait for a worker at once, so that the server has threads for annotators.
_waiting = threading.BoundedSemaphore(3)


def predict(
    *, user: User, dataset: Dataset, items: Sequence[NewItem] = (), file: File | None = None
) -> Prediction:
    """Queue items, or any file that an import reads, to be classified. Nothing is added."""
    require(user, dataset, Role.REVIEWER)
    _require_labels(dataset)
    for item in items:
        if bool(item.picture) != (dataset.kind == Dataset.Kind.IMAGE):
            raise BadInput(
                f"{item.where}: it {'cannot have' if item.picture else 'needs'} an image."
            )
    if file is None and not items:
        raise BadInput("The list of items is empty.")
    check_count(len(items))
    if Prediction.objects.filter(job__in=dataset.jobs.unfinished()).count() >= MOST_WAITING:
        raise TooFrequent(f"{MOST_WAITING} requests already wait for a worker.", WAIT_SECONDS)
    few = FEW_IMAGES if dataset.kind == Dataset.Kind.IMAGE else FEW_ITEMS
    quick = file.size <= SMALL_FILE if file else len(items) <= few
    upload = imports.stage_file(user=user, file=file) if file else None
    with locked(dataset):
        return Prediction.objects.create(
            job=jobs.enqueue(dataset, Job.Kind.PREDICT if quick else Job.Kind.PREDICT_MANY),
            author=user,
            items=[[item.external_id, item.data, _base64(item)] for item in items],
            upload=upload,
        )


def check_count(items: int) -> None:
    if items > MOST_ITEMS:
        raise TooLarge(
            f"Send at most {MOST_ITEMS:,} items at a time. For more, download the model."
        )


def get_prediction(*, user: User, dataset: Dataset, prediction_id: int) -> Prediction:
    require(user, dataset, Role.REVIEWER)
    mine = Prediction.objects.filter(pk=prediction_id, author=user, job__dataset=dataset)
    prediction = mine.select_related("job").defer("items").first()
    if prediction is None:
        raise NotFound("There is no such prediction. Each is kept for an hour.")
    return prediction


def wait_for(prediction: Prediction, seconds: float = WAIT_SECONDS) -> Prediction:
    """The prediction once it has ended, or as it is when the time is up."""
    row = Prediction.objects.filter(pk=prediction.pk)
    open_row = row.filter(results__isnull=True, refusal="", job__in=Job.objects.unfinished())
    _wait_while(open_row.exists, seconds)
    return row.select_related("job").defer("items").first() or prediction


def open_model(*, user: User, dataset: Dataset, fresh: bool = True) -> File:
    """The model of today's labels, built if need be; without `fresh`, the last one built."""
    require(user, dataset, Role.OWNER)
    _require_labels(dataset)
    built = ModelFile.objects.filter(dataset=dataset)
    wanted = built if not fresh else current_model(dataset)
    if (model := wanted.first()) is None or not model.file.storage.exists(model.file.name or ""):
        with locked(dataset):
            job = jobs.enqueue(dataset, Job.Kind.PREDICT)
        _wait_while(Job.objects.unfinished().filter(pk=job.pk).exists, WAIT_SECONDS)
        job.refresh_from_db()
        if job.state == Job.State.FAILED:
            raise Conflict(f"The model could not be built. {job.error}")
        if job.state != Job.State.DONE:
            raise NotNow("The model is still being built. Try again in a moment.", 10)
        model = built.get()
    return model.file.open()


def current_model(dataset: Dataset) -> QuerySet[ModelFile]:
    """One that took long to build stays current for a while, or a busy data set would have none."""
    same = Q(setup_version__gte=dataset.setup_version, answers_version__gte=dataset.answers_version)
    return ModelFile.objects.filter(same | Q(serves_until__gt=timezone.now()), dataset=dataset)


def has_labels(dataset: Dataset) -> bool:
    labelled = dataset.items.visible().filter(source=Item.Source.HUMAN)
    first = labelled.values_list("human_label", flat=True)[:1]
    return bool(first) and labelled.exclude(human_label=first[0]).exists()


def _base64(item: NewItem) -> str | None:
    return b64encode(item.picture.content).decode() if item.picture else None


def _require_labels(dataset: Dataset) -> None:
    if not has_labels(dataset):
        raise Conflict(NO_MODEL)


def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    if not _waiting.acquire(blocking=False):
        return
    try:
        started = time.monotonic()
        while condition() and (waited := time.monotonic() - started) < seconds:
            time.sleep(min(0.01 + waited / 10, 0.25))
    finally:
        _waiting.release()
