"""Embeddings of a data set's items, made in short jobs and stored in chunks as they come."""

import hashlib
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from django.conf import settings

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import jobs
from labeling.services.access import locked
from sslcore.features.embedder import OFF, SAMPLE, Embedder, choose_embedder
from sslcore.features.encoder import class_prompt, embed
from sslcore.features.pretrained import EncoderUnavailable
from workers.corpus import corpus_of
from workers.threads import all_cores

BATCH = {"text": 1024, "table": 1024, "image": 32}
# Long texts go in smaller batches, so that one takes seconds. No encoder reads past the second.
BATCH_CHARACTERS, READ_CHARACTERS = 80_000, 1_000
JOB_SECONDS = 10
# A smaller last chunk is written again with the next one, so that a stream leaves few files.
CHUNK = 2_048


def embedder_for(kind: str, contents: Sequence[Any]) -> Embedder | None:
    return choose_embedder(kind, contents, _setting(kind))


def batch_size(embedder: Embedder, contents: Sequence[Any]) -> int:
    if embedder.kind == Dataset.Kind.IMAGE:
        return BATCH[embedder.kind]
    lengths = [min(len(str(each)), READ_CHARACTERS) for each in contents[:100]]
    return min(BATCH[embedder.kind], BATCH_CHARACTERS * len(lengths) // max(sum(lengths), 1))


def _setting(kind: str, chosen: str = "") -> str:
    """An encoder that was `chosen` earlier stays, unless the operator turns embeddings off."""
    setting: str = settings.IMAGE_ENCODER if kind == Dataset.Kind.IMAGE else settings.TEXT_ENCODER
    return OFF if setting.lower() == OFF else chosen or setting


@lru_cache(maxsize=32)
def _chosen(dataset: Dataset, created_at: object, sample: int, setting: str) -> Embedder | None:
    """The other arguments say when to choose again."""
    return choose_embedder(dataset.kind, corpus_of(dataset).contents, setting)


class Embeddings:
    """The stored chunks of one data set, each named by the items that it covers."""

    def __init__(self, dataset: Dataset, embedder: Embedder) -> None:
        self.embedder, self.contents = embedder, corpus_of(dataset).contents
        self.key = hashlib.sha256(repr(embedder).encode()).hexdigest()[:16]
        self.folder = f"{storage.folder_of(dataset)}/embeddings/{self.key}"
        ends = self._ends()
        self.chunks: list[tuple[int, int]] = []
        while self.done in ends:
            self.chunks.append((self.done, ends[self.done]))

    @classmethod
    def of(cls, dataset: Dataset) -> "Embeddings | None":
        """None where there is nothing to embed, or the user brought vectors."""
        if dataset.columns_with("vector") or not dataset.item_count:
            return None
        corpus = corpus_of(dataset)
        setting = _setting(dataset.kind, dataset.encoder)
        embedder = _chosen(dataset, dataset.created_at, min(len(corpus), SAMPLE), setting)
        return cls(dataset, embedder) if embedder else None

    @property
    def done(self) -> int:
        return self.chunks[-1][1] if self.chunks else 0

    def read(self, start: int, stop: int) -> np.ndarray:
        parts = [
            self._chunk(first, end)[max(start - first, 0) : stop - first]
            for first, end in self.chunks
            if first < stop and start < end
        ]
        return np.concatenate(parts)

    def add_some(self) -> None:
        start = stop = self.done
        parts: list[np.ndarray] = []
        until, batch = time.monotonic() + JOB_SECONDS, batch_size(self.embedder, self.contents)
        while stop < len(self.contents) and (not parts or time.monotonic() < until):
            parts.append(self.embedder(self.contents[stop : stop + batch]))
            stop += len(parts[-1])
        if not parts:
            return
        small = self.chunks.pop() if self.chunks and start - self.chunks[-1][0] < CHUNK else None
        if small:
            start, parts = small[0], [self._chunk(*small), *parts]
        storage.save_cache(self._name(start, stop), np.concatenate(parts))
        self.chunks.append((start, stop))
        if small:
            storage.remove(self._name(*small))

    def _ends(self) -> dict[int, int]:
        names = (re.fullmatch(r"(\d+)-(\d+)", name) for name in storage.names_in(self.folder))
        return dict(sorted((int(name[1]), int(name[2])) for name in names if name))

    def _chunk(self, start: int, stop: int) -> np.ndarray:
        vectors = storage.load_cache(self._name(start, stop))
        if vectors is None and (longer := self._ends().get(start, 0)) > stop:
            return self._chunk(start, longer)[: stop - start]  # Another job has added to it.
        if vectors is None:
            vectors = self.embedder(self.contents[start:stop])
            if len(vectors) == stop - start:  # Else it also covers items that came later.
                storage.save_cache(self._name(start, stop), vectors)
        return vectors

    def _name(self, start: int, stop: int) -> str:
        return f"{self.folder}/{start}-{stop}"


def embed_some(job: Job) -> None:
    dataset = job.dataset
    embeddings = Embeddings.of(dataset)
    if embeddings is None:
        return
    try:
        with all_cores():
            embeddings.add_some()
    except Exception as error:
        jobs.raise_unless_own_fault(error)
        reason = str(error) if isinstance(error, EncoderUnavailable) else jobs.explain(error)
        with locked(dataset):
            dataset.encoder_error = reason
            jobs.setup_changed(dataset)
        return
    with locked(dataset):
        dataset.encoder, dataset.encoder_error = embeddings.embedder.encoder, ""
        dataset.save(update_fields=["encoder", "encoder_error"])
        share = embeddings.done / len(embeddings.contents)
        if share < 1:
            more = jobs.enqueue(dataset, Job.Kind.EMBED)
            dataset.jobs.filter(pk=more.pk).update(progress=share)
        else:
            jobs.setup_changed(dataset)


def class_vectors(embedder: Embedder | None, classes: list[tuple[str, str]]) -> np.ndarray | None:
    """For (name, description) pairs; None unless the items are texts and the encoder is here."""
    if embedder is None or embedder.kind != Dataset.Kind.TEXT:
        return None
    return _class_vectors(embedder.encoder, tuple(class_prompt(*each) for each in classes))


@lru_cache(maxsize=32)
def _class_vectors(encoder: str, prompts: tuple[str, ...]) -> np.ndarray | None:
    try:
        return embed(prompts, encoder)
    except EncoderUnavailable:
        return None
