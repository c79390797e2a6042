"""Which items a round learns from, on what features, and their cached pool."""

import re
from dataclasses import dataclass

import numpy as np

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import jobs
from labeling.services.access import locked
from sslcore.features.embedder import Embedder
from sslcore.pool import Pool, build_pool, features_suit
from workers.corpus import Corpus, corpus_of, identity
from workers.embeddings import Embeddings

# Rounds switch to embeddings once nearly all items have one, and stay while half do. Items that
# wait for theirs are left out until then, so steady arrivals never cost a round its features.
SWITCH, STAY = 0.98, 0.5
# A grown pool is stored again once it has this share more items than the stored one.
WORTH_STORING = 0.05
_PLAIN = {"text": "words", "table": "columns", "image": "pixels"}


@dataclass(frozen=True)
class Features:
    dataset: Dataset
    corpus: Corpus
    embeddings: Embeddings | None
    wanting: bool
    """Whether some items have yet to be embedded."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Features":
        corpus, embeddings = corpus_of(dataset), Embeddings.of(dataset)
        if embeddings is None or embeddings.done >= len(corpus):
            return cls(dataset, corpus, embeddings, wanting=False)
        last = dataset.rounds.succeeded().values_list("features", flat=True).last()
        enough = (STAY if last == "embeddings" else SWITCH) * len(corpus)
        if dataset.encoder_error or embeddings.done < enough:
            return cls(dataset, corpus, None, wanting=True)
        return cls(dataset, corpus.start(embeddings.done), embeddings, wanting=True)

    @property
    def name(self) -> str:
        if self.dataset.columns_with("vector"):
            return "vectors"
        return "embeddings" if self.embeddings else _PLAIN[self.dataset.kind]

    @property
    def will_switch(self) -> bool:
        return self.wanting and not self.embeddings and not self.dataset.encoder_error

    @property
    def embedder(self) -> Embedder | None:
        return self.embeddings.embedder if self.embeddings else None

    def ask_for_embeddings(self) -> None:
        """After a failure, only once that job has been forgotten."""
        if not self.wanting:
            return
        with locked(dataset := Dataset(pk=self.dataset.pk)):
            last = dataset.jobs.filter(kind=Job.Kind.EMBED).order_by("id").last()
            if last and last.state == Job.State.FAILED:
                dataset.encoder_error = last.error
                dataset.save(update_fields=["encoder_error"])
            elif not (last and dataset.encoder_error):
                jobs.enqueue(dataset, Job.Kind.EMBED)

    def pool(self) -> Pool:
        """The stored pool, grown by any later items; else a new one.

        A file's name says how many items its features were fitted on. Going by that and not by
        what this process holds, all workers learn on the same features.
        """
        size, contents = len(self.corpus), self.corpus.contents
        folder = f"{storage.folder_of(self.dataset)}/features"
        source = self.embeddings.key if self.embeddings else self.name
        found = (re.fullmatch(rf"{source}-(\d+)", name) for name in storage.names_in(folder))
        newest = max((int(name[1]) for name in found if name), default=0)
        fitted = newest if features_suit(newest, size) else size
        name = f"{folder}/{source}-{fitted}"
        key = identity(self.dataset), name
        pool, stored = _pools.pop(key, (None, 0))
        _pools.clear()
        if pool is None:
            pool = storage.load_cache(name)
            stored = len(pool or ())
        if pool is None or len(pool) > size:
            pool = build_pool(
                self.dataset.kind, contents[:fitted], embeddings=self._vectors(0, fitted)
            )
        if len(pool) < size:
            pool = pool.extended(contents[len(pool) :], self._vectors(len(pool), size))
        if newest <= size and (newest != fitted or size > (1 + WORTH_STORING) * stored):
            storage.save_cache(name, pool, alone=True)
            stored = size
        _pools[key] = pool, stored
        return pool

    def _vectors(self, start: int, stop: int) -> np.ndarray | None:
        if self.embeddings:
            return self.embeddings.read(start, stop)
        return self.corpus.own_vectors(start, stop)


_pools: dict[object, tuple[Pool, int]] = {}


def latest_pool(dataset: Dataset) -> Pool:
    """Its items are the corpus's first `len(pool)`."""
    return Features.of(dataset).pool()
