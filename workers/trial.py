"""A labelled file set up for `sslcore.simulation`, read just as an import would read it."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from labeling import limits, storage
from labeling.errors import BadInput, TooLarge
from labeling.files.layout import guess_layout
from labeling.files.readers import read_table
from labeling.files.values import class_key
from labeling.files.writers import FORMATS
from labeling.models import Dataset, Item
from labeling.services.columns import header_of, map_columns
from labeling.services.exports import export_row
from labeling.services.imports import SAMPLE_ROWS
from labeling.services.ingest import NewItem
from sslcore.features.encoder import EncoderUnavailable, embed
from sslcore.pool import build_pool
from sslcore.simulation import Simulation
from sslcore.state import Goal, Ints
from workers.corpus import content_of
from workers.embeddings import CHUNK, class_vectors, encoder_for


class Trial:
    def __init__(
        self, pool: Path, test: Path | None, kind: str | None, columns: dict[str, Any]
    ) -> None:
        self.dataset = Dataset(kind=kind or "")  # Never saved; it only holds the columns.
        self.items, contents = self._read(pool, columns)
        names = {class_key(item.label or ""): item.label or "" for item in reversed(self.items)}
        if len(names) < 2:
            raise BadInput(f"{pool.name} has one class only, so there is nothing to tell apart.")
        if len(names) > limits.CLASSES:
            raise TooLarge(f"{pool.name} has over {limits.CLASSES:,} classes.")
        self.numbers = {key: number for number, key in enumerate(sorted(names))}
        self.classes = [names[key] for key in self.numbers]
        self.truth = self._classes_of(self.items)

        distinct: dict[Any, int] = {}
        self.groups = np.array([distinct.setdefault(each, len(distinct)) for each in contents])
        self.note = ""
        self.encoder = encoder_for(contents) if self.dataset.kind == Dataset.Kind.TEXT else None
        self.pool = build_pool(
            self.dataset.kind, list(distinct), embeddings=self._embed(list(distinct))
        )
        self.test = None
        if test:
            items, contents = self._read(test, columns)
            views = self.pool.transform(contents, self._embed(contents))
            self.test = views, self._classes_of(items)

    def simulation(self, goal: Goal, *, noise: float, seed: int, class_names: bool) -> Simulation:
        vectors = None
        if self.encoder and class_names:
            vectors = class_vectors(self.encoder, [(name, "") for name in self.classes])
        first_rows = np.unique(self.groups, return_index=True)[1]
        truth, rows = self.truth[first_rows], np.bincount(self.groups)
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
        def rows() -> Iterator[list[Any]]:
            for item, group in zip(self.items, self.groups, strict=True):
                human = run.labels[group] >= 0
                number = run.labels[group] if human else run.accepted[group]
                yield export_row(
                    self.dataset,
                    item.external_id,
                    item.data,
                    self.classes[number] if number >= 0 else None,
                    Item.Source.HUMAN if human else Item.Source.ACCEPTED,
                    round(float(run.confidence[group]), 3),
                )

        return FORMATS[file_format].write(header_of(self.dataset), rows())

    def _read(self, path: Path, columns: dict[str, Any]) -> tuple[list[NewItem], list[Any]]:
        dataset = self.dataset
        try:
            table = read_table(path, path.name)
            sample = [row.values for row in islice(table.rows(), SAMPLE_ROWS)]
            dataset.kind = dataset.kind or guess_layout(table.columns, sample, **columns).kind
            mapping = map_columns(dataset, table.columns, sample, **columns)
            mapping.require_features()
            if mapping.layout.label_column is None:
                raise BadInput("There is no label column to answer from. Give --label-column.")
            items = [mapping.item_of(row) for row in table.rows()]
            if blank := next((item for item in items if item.label is None), None):
                raise BadInput(f"{blank.where} has no label; a simulation needs one in every row.")
        except BadInput as error:
            raise BadInput(f"{path.name}: {error}") from None
        dataset.columns = dataset.columns or mapping.columns
        return items, [content_of(dataset, item.data, mapping.features) for item in items]

    def _classes_of(self, items: list[NewItem]) -> Ints:
        """-1 for a test label that the pool does not have, which no prediction matches."""
        return np.array([self.numbers.get(class_key(item.label or ""), -1) for item in items])

    def _embed(self, texts: list[str]) -> np.ndarray | None:
        if self.encoder is None:
            return None
        digest = hashlib.sha256("\0".join([self.encoder, *texts]).encode()).hexdigest()
        name = f"simulations/{digest}"
        if (vectors := storage.load_cache(name)) is None:
            try:
                starts = tqdm(range(0, len(texts), CHUNK), desc="Embedding", leave=False)
                vectors = np.vstack([embed(texts[at : at + CHUNK], self.encoder) for at in starts])
            except EncoderUnavailable as error:
                self.encoder, self.note = None, f"Learning from words alone. {error}"
                return None
            storage.save_cache(name, vectors)
        return vectors
