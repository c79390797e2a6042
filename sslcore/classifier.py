"""A trained model with its feature steps, for raw texts, rows or images, and its file."""

import json
import pickle
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from os import PathLike
from typing import IO, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sslcore.cells import as_text, content_of
from sslcore.features.embedder import Embedder
from sslcore.learner import Model
from sslcore.learner.lesson import Scorer
from sslcore.learner.model import Predictor
from sslcore.pool import Pool

FORMAT = 1
_BLOCK = 4096


@dataclass(frozen=True)
class Classifier:
    classes: list[str]
    columns: list[str]
    """Those that it reads from a row."""
    embedder: Embedder | None
    pool: Pool
    scorers: Mapping[str, Scorer]
    predictor: Predictor

    @classmethod
    def of(
        cls,
        pool: Pool,
        model: Model,
        classes: Sequence[str],
        columns: Sequence[str] = (),
        embedder: Embedder | None = None,
    ) -> Self:
        """`embedder` is what made the pool's embeddings, unless they are the user's own."""
        scorers = {name: model.scorers[name] for name in model.candidate.weights}
        return cls([*classes], [*columns], embedder, pool.for_new_rows(), scorers, model.candidate)

    def predict(self, items: Iterable[Any], vectors: ArrayLike | None = None) -> list[str]:
        return [self.classes[at] for at in self.predict_proba(items, vectors).argmax(axis=1)]

    def predict_proba(self, items: Iterable[Any], vectors: ArrayLike | None = None) -> np.ndarray:
        """One row for each item and one column for each of `classes`.

        An item is a text, a mapping from column names to cells, or an image as an array, Pillow
        image or file. A DataFrame will do for rows. Give `vectors` if the data set had its own.
        """
        contents = self._contents(items)
        own = None if vectors is None else np.asarray(vectors, np.float32)
        if self.pool.embedded and not self.embedder:
            if own is None or own.shape != (len(contents), self.pool.embedding_width):
                width = self.pool.embedding_width
                raise ValueError(f"This model needs a vector of {width} numbers for each item.")
        elif own is not None:
            raise ValueError("This model was not trained on vectors of your own.")
        proba = np.empty((len(contents), len(self.classes)), np.float32)
        for start in range(0, len(contents), _BLOCK):
            rows = slice(start, start + _BLOCK)
            given = None if own is None else own[rows]
            embeddings = self.embedder(contents[rows]) if self.embedder else given
            views = self.pool.transform(contents[rows], embeddings)
            scores = {name: scorer(views) for name, scorer in self.scorers.items()}
            proba[rows] = self.predictor(scores, views)
        return proba

    def save(self, file: str | PathLike[str] | IO[bytes]) -> None:
        about = {
            "format": FORMAT,
            "kind": self.pool.kind,
            "classes": self.classes,
            "columns": self.columns,
            "encoder": self.embedder and self.embedder.encoder,
            "made_with": {name: version(name) for name in ("numpy", "scikit-learn", "torch")},
        }
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("about.json", json.dumps(about, ensure_ascii=False, indent=1))
            with archive.open("model.pickle", "w", force_zip64=True) as member:
                pickle.dump(self, member, protocol=4)

    @classmethod
    def load(cls, file: str | PathLike[str] | IO[bytes], *, encoder: str | None = None) -> Self:
        """The file holds a pickle, which can run code: load only files that you trust.

        `encoder` says where the pretrained model is, if not under the name it had in training.
        """
        try:
            with zipfile.ZipFile(file) as archive:
                if (found := json.loads(archive.read("about.json"))["format"]) != FORMAT:
                    raise ValueError(f"The model file has format {found}, not {FORMAT}. Upgrade.")
                with archive.open("model.pickle") as member:
                    model = pickle.load(member)
        except (zipfile.BadZipFile, KeyError) as error:
            raise ValueError(f"This is not a whole Fewlabel model file ({error}).") from None
        if encoder and model.embedder:
            return replace(model, embedder=replace(model.embedder, encoder=encoder))
        return model

    def _contents(self, items: Any) -> list[Any]:
        if isinstance(items, str | bytes | Mapping | PathLike):
            raise ValueError("Give a list of items, even if there is only one.")
        if self.pool.kind == "image":
            return list(items)
        if hasattr(items, "columns"):
            items = items.astype(object).where(items.notna(), None).to_dict("records")
        items = list(items)
        rows = [item for item in items if not isinstance(item, str)]
        texts_will_do = self.pool.kind == "text"
        if not all(isinstance(row, Mapping) for row in (rows if texts_will_do else items)):
            raise ValueError(f"Each item must be a mapping with {', '.join(self.columns)}.")
        for name in self.columns:
            if rows and not any(name in row for row in rows):
                raise ValueError(f"There is no column {name!r}, which the model learned from.")
        if not texts_will_do:
            items = map(self._spelled, items)
        kind = self.pool.kind
        return [
            item if isinstance(item, str) else content_of(kind, item, self.columns)
            for item in items
        ]

    def _spelled(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        """In a column of decimal commas, the number 1.234 would read as over a thousand."""
        columns = zip(self.columns, self.pool.features.columns, strict=True)
        commas = [name for name, column in columns if column.decimal == ","]
        numbers = [name for name in commas if isinstance(row.get(name), float | np.floating)]
        return {**row, **{name: as_text(row[name]).replace(".", ",") for name in numbers}}
