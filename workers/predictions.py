"""Building the trained model's file when it is asked for, and classifying new items with it."""

from base64 import b64decode
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import Any
from uuid import uuid4

from django.core.files.storage import default_storage
from django.utils import timezone

from labeling import storage
from labeling.errors import BadInput, Conflict, Refusal
from labeling.files.pictures import read_picture
from labeling.files.values import as_vector, class_key
from labeling.models import Dataset, Job, Query
from labeling.models.learning import ModelFile, Prediction
from labeling.services import imports, jobs, predictions
from labeling.services.blindness import blindness_of
from labeling.services.identity import group_of
from labeling.services.ingest import NewItem
from labeling.services.reading import Reading
from sslcore.classifier import Classifier
from sslcore.features.pretrained import EncoderUnavailable
from sslcore.learner import learn
from workers.memory import load_guests, load_memory
from workers.snapshot import take_snapshot

# With more classes than this, a reply has the probabilities of the likeliest ones only.
MOST_CLASSES = 200
# A model that was this slow to build serves for so many times as long, whatever changes.
SLOW_BUILD, SERVES_FOR = timedelta(seconds=10), 5
_CHECKS = (Query.Reason.SPOT_CHECK, Query.Reason.DUEL, Query.Reason.AUDIT)


def predict(job: Job) -> None:
    """Serve every prediction that joined this job. With none, it only builds the model."""
    dataset, classifier = job.dataset, _classifier(job)
    waiting = job.predictions.filter(results__isnull=True, refusal="").order_by("id")
    for number in list(waiting.values_list("id", flat=True)):
        prediction, outcome = waiting.get(pk=number), dict[str, Any]()
        try:
            hidden = _blind_groups(dataset)
            outcome["results"] = _classify(dataset, classifier, _items(dataset, prediction), hidden)
        except (Refusal, ValueError, EncoderUnavailable) as error:
            outcome["refusal"] = str(error)
        waiting.filter(pk=number).update(items=[], **outcome)
        if prediction.upload:
            imports.drop_staged(prediction.upload)


def _blind_groups(dataset: Dataset) -> set[int]:
    """Those that somebody holds as a check, or that an audit may still draw."""
    held = dataset.queries.leased().filter(reason__in=_CHECKS).values_list("group", flat=True)
    return {*held, *blindness_of(dataset).drawable.tolist()}


def _items(dataset: Dataset, prediction: Prediction) -> list[NewItem]:
    sent: Iterable[NewItem]
    if upload := prediction.upload:
        path = storage.local_file(upload.file.name)
        sent = Reading(dataset, path, upload.name, label_column="").items()
    else:
        sent = (
            NewItem(f"Item {n}", key, data, picture=image and read_picture(b64decode(image)))
            for n, (key, data, image) in enumerate(prediction.items, 1)
        )
    items = list(islice(sent, predictions.MOST_ITEMS + 1))
    predictions.check_count(len(items))
    return items


def _classify(
    dataset: Dataset, model: Classifier, items: list[NewItem], hidden: set[int]
) -> list[dict[str, Any]]:
    """Items of the `hidden` groups get no prediction."""
    own = dataset.columns_with("vector")
    rows = [_under(model.columns + own, item) for item in items]
    contents: list[Any] = [item.picture.content for item in items if item.picture]
    vectors = [as_vector(row.get(name)) for row in rows for name in own]
    proba = model.predict_proba(contents or rows, vectors or None).astype(float).round(5)
    orders = (-proba).argsort(axis=1, kind="stable")[:, :MOST_CLASSES].tolist()
    results = []
    for item, row, chances, order in zip(items, rows, proba.tolist(), orders, strict=True):
        cells = map(row.get, model.columns + own)
        shown = group_of(item.picture.content if item.picture else cells) not in hidden
        results.append(
            {
                "external_id": item.external_id,
                "data": item.data,
                "label": model.classes[order[0]] if shown else None,
                "confidence": chances[order[0]] if shown else None,
                "probabilities": {model.classes[at]: chances[at] for at in order if shown},
            }
        )
    return results


def _under(columns: list[str], item: NewItem) -> dict[str, Any]:
    """The item's cells under the model's spelling of their names."""
    spelled = {class_key(name): value for name, value in item.data.items()}
    row = {
        name: item.data.get(name, spelled[class_key(name)])
        for name in columns
        if class_key(name) in spelled
    }
    if columns and not row:
        raise BadInput(f"{item.where}: its data has no {columns[0]!r}.")
    return row


def _classifier(job: Job) -> Classifier:
    job.dataset.refresh_from_db()
    built = predictions.current_model(job.dataset).first()
    name = built.file.name if built else None
    if not name or not default_storage.exists(name):
        return _build(job)
    if name not in _loaded:
        try:
            with default_storage.open(name) as file:
                _keep(name, Classifier.load(file))
        except Exception as error:  # Damaged, or from other library versions: it is only a cache.
            jobs.raise_unless_own_fault(error)
            return _build(job)
    return _loaded[name]


def _build(job: Job) -> Classifier:
    started = timezone.now()
    snapshot = take_snapshot(job.dataset_id)
    then, progress, pool = snapshot.dataset, snapshot.progress, snapshot.features.pool()
    model = learn(
        pool,
        progress.labels,
        len(progress.classes),
        record=load_memory(then).of(pool).record,
        method=then.method,
        guests=list(filter(None, load_guests(then).values())),
        **snapshot.beside_labels(pool),
    )
    if not model.scores:
        raise Conflict(predictions.NO_MODEL)
    if model.awaits(then.method):
        raise Conflict(f"{then.method} is still being trained. Try again in a minute or two.")
    if model.method != then.method:
        raise Conflict(f"{then.method} failed, as the overview explains. Choose another method.")
    columns = then.columns_with("feature")
    classifier = Classifier.of(pool, model, progress.classes, columns, snapshot.features.embedder)
    with storage.writing(name := f"{storage.folder_of(then)}/model/{uuid4().hex}") as file:
        classifier.save(file)
    taken = timezone.now() - started
    with jobs.writing(job, 0.5):
        row = ModelFile.objects.filter(dataset=then).first() or ModelFile(dataset=then)
        versions, old = (then.setup_version, then.answers_version), row.file.name
        newer = bool(old) and (row.setup_version, row.answers_version) > versions
        if not newer:
            row.file, (row.setup_version, row.answers_version) = name, versions
            row.serves_until = started + taken * (SERVES_FOR if taken > SLOW_BUILD else 0)
            row.save()
    if unused := name if newer else old:
        storage.remove(unused)
    _keep(name, classifier)
    return classifier


_loaded: dict[str, Classifier] = {}


def _keep(name: str, classifier: Classifier) -> None:
    _loaded.clear()
    _loaded[name] = classifier
