"""A labelled file set up for `sslcore.simulation`, read just as an import would read it."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.utils import timezone
from tqdm import tqdm

from labeling import limits, storage
from labeling.errors import BadInput, TooLarge
from labeling.files.values import as_vector, class_key
from labeling.models import Dataset, Item
from labeling.services.exports import Exported, write_items
from labeling.services.ingest import NewItem
from labeling.services.reading import Reading
from sslcore.cells import as_text, content_of
from sslcore.features.embedder import Embedder
from sslcore.features.pretrained import EncoderUnavailable
from sslcore.pool import build_pool
from sslcore.simulation import Simulation
from sslcore.state import Goal
from sslcore.types import Ints
from workers.embeddings import batch_size, class_vectors, embedder_for

EMBEDDINGS, EMBEDDINGS_LIFE = "simulations", timedelta(days=7)


class Trial:
    def __init__(
        self, pool: Path, test: Path | None, kind: str | None, columns: dict[str, Any]
    ) -> None:
        self.dataset = Dataset(kind=kind or "")  # Never saved; it only holds the columns.
        self.notes: list[str] = []
        self.items, contents = self._read(pool, columns)
        names = {class_key(item.label or ""): item.label or "" for item in reversed(self.items)}
        if len(names) < 2:
            raise BadInput(f"{pool.name} has one class only, so there is nothing to tell apart.")
        if len(names) > limits.CLASSES:
            raise TooLarge(f"{pool.name} has over {limits.CLASSES:,} classes.")
        self.numbers = {key: number for number, key in enumerate(sorted(names))}
        self.classes = [names[key] for key in self.numbers]
        self.truth = self._classes_of(self.items)

        own = self.dataset.columns_with("vector") if self.dataset.kind != Dataset.Kind.IMAGE else []
        looks = (
            (content, *(as_text(item.data[name]) for name in own))
            for content, item in zip(contents, self.items, strict=True)
        )
        distinct: dict[Any, int] = {}
        self.groups = np.array([distinct.setdefault(each, len(distinct)) for each in looks])
        self.first_rows = np.unique(self.groups, return_index=True)[1]
        contents = [contents[row] for row in self.first_rows]
        given = self._own_vectors([self.items[row] for row in self.first_rows])
        self.embedder = embedder_for(self.dataset.kind, contents) if given is None else None
        try:
            vectors = _embed(self.embedder, contents) if self.embedder else given
        except EncoderUnavailable as error:
            vectors = self.embedder = None
            self.notes.append(f"Learning without an encoder. {error}")
        self.pool = build_pool(self.dataset.kind, contents, embeddings=vectors)
        self.test = None
        if test:
            items, contents = self._read(test, columns)
            vectors = _embed(self.embedder, contents) if self.embedder else self._own_vectors(items)
            self.test = self.pool.transform(contents, vectors), self._classes_of(items)

    def simulation(self, goal: Goal, *, noise: float, seed: int, class_names: bool) -> Simulation:
        classes = [(name, "") for name in self.classes]
        vectors = class_vectors(self.embedder, classes) if class_names else None
        truth, rows = self.truth[self.first_rows], np.bincount(self.groups)
        return Simulation(
            self.pool, self.classes, truth, rows, goal, self.test, vectors, noise, seed
        )

    def result(self, run: Simulation) -> dict[str, Any]:
        labels = run.accepted[self.groups]
        right = (labels == self.truth)[labels >= 0]
        return {
            "curve": run.curve,
            "human_labels": run.answers,
            "accepted": len(right),
            "accepted_accuracy": float(right.mean()) if len(right) else None,
            "finished": not run.open_rows.any(),
            "items": len(self.items),
            "open": int(run.open_rows.sum()),
            "audits": [
                {"passed": each.stage == "passed", "outcome": each.why}
                | {name: value for name, value in each.findings.items() if name != "classes"}
                for _, each in run.audits
            ],
            "advice": run.report.get("advice", ""),
            "suggested_target": run.report.get("suggested_target"),
        }

    def export(self, run: Simulation, file_format: str) -> Iterator[bytes]:
        def exported(item: NewItem, group: int) -> Exported:
            human = run.labels[group] >= 0
            number = run.labels[group] if human else run.accepted[group]
            return Exported(
                item.external_id,
                item.data,
                self.classes[number] if number >= 0 else None,
                Item.Source.HUMAN if human else Item.Source.ACCEPTED,
                None if human or number < 0 else round(float(run.confidence[group]), 3),
                item.picture,
            )

        return write_items(self.dataset, file_format, map(exported, self.items, self.groups))

    def _read(self, path: Path, columns: dict[str, Any]) -> tuple[list[NewItem], list[Any]]:
        dataset = self.dataset
        try:
            reading = Reading(dataset, path, **columns)
            dataset.kind, mapping = reading.kind, reading.mapping
            if mapping.layout.label_column is None:
                raise BadInput("There is no label column to answer from. Give --label-column.")
            items = list(reading.items())
            self.notes += reading.notes().get("notes", [])
            if blank := next((item for item in items if item.label is None), None):
                raise BadInput(f"{blank.where} has no label; a simulation needs one in every row.")
        except BadInput as error:
            raise BadInput(f"{path.name}: {error}") from None
        dataset.columns = dataset.columns or mapping.columns
        return items, [
            item.picture.content
            if item.picture
            else content_of(dataset.kind, item.data, mapping.features)
            for item in items
        ]

    def _own_vectors(self, items: list[NewItem]) -> np.ndarray | None:
        own = self.dataset.columns_with("vector")
        return np.array([as_vector(item.data[own[0]]) for item in items]) if own else None

    def _classes_of(self, items: list[NewItem]) -> Ints:
        """-1 for a test label that the pool does not have, which no prediction matches."""
        return np.array([self.numbers.get(class_key(item.label or ""), -1) for item in items])


def _embed(embedder: Embedder, contents: list[Any]) -> np.ndarray:
    """Each batch is kept a while, for a run that is repeated or was cut short."""
    _forget_old_embeddings()
    parts, size = [], batch_size(embedder, contents)
    with tqdm(desc="Embedding", total=len(contents), leave=False, delay=1) as bar:
        for start in range(0, len(contents), size):
            batch = contents[start : start + size]
            name = f"{EMBEDDINGS}/{hashlib.sha256(repr((embedder, batch)).encode()).hexdigest()}"
            if (vectors := storage.load_cache(name)) is None:
                vectors = embedder(batch)
                storage.save_cache(name, vectors)
            parts.append(vectors)
            bar.update(len(batch))
    return np.vstack(parts)


def _forget_old_embeddings() -> None:
    for name in storage.walk(EMBEDDINGS):
        with suppress(FileNotFoundError):  # Another run removed it.
            if default_storage.get_modified_time(name) < timezone.now() - EMBEDDINGS_LIFE:
                storage.remove(name)
