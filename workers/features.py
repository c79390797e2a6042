"""Which items a round learns from, on what features, and their cached pool."""

from dataclasses import dataclass

import numpy as np

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import jobs
from labeling.services.access import locked
from sslcore.features.embedder import Embedder
from sslcore.pool import Pool, build_pool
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
            return cls(dataset, corpus, None, wanting=not dataset.encoder_error)
        return cls(dataset, corpus.start(embeddings.done), embeddings, wanting=True)

    @property
    def name(self) -> str:
        if self.corpus.vectors is not None:
            return "vectors"
        return "embeddings" if self.embeddings else _PLAIN[self.dataset.kind]

    @property
    def embedder(self) -> Embedder | None:
        return self.embeddings.embedder if self.embeddings else None

    def ask_for_embeddings(self) -> None:
        if self.wanting:
            with locked(Dataset(pk=self.dataset.pk)):
                jobs.enqueue(self.dataset, Job.Kind.EMBED)

    def pool(self) -> Pool:
        """From this process's memory or from storage, grown by any later items; else built."""
        size, contents = len(self.corpus), self.corpus.contents
        source = self.embeddings.key if self.embeddings else self.name
        name = f"{storage.folder_of(self.dataset)}/features/{source}"
        key = identity(self.dataset), name
        pool, stored = _pools.pop(key, (None, 0))
        _pools.clear()
        if pool is None or not pool.can_grow_to(size):
            pool = storage.load_cache(name)
            stored = len(pool or ())
        if pool is None or not pool.can_grow_to(size):
            pool = build_pool(self.dataset.kind, contents, embeddings=self._vectors(0, size))
            stored = stored if stored > size else 0  # A worker with newer items was quicker.
        elif len(pool) < size:
            pool = pool.extended(contents[len(pool) :], self._vectors(len(pool), size))
        if size > (1 + WORTH_STORING) * stored:
            storage.save_cache(name, pool, alone=True)
            stored = size
        _pools[key] = pool, stored
        return pool

    def _vectors(self, start: int, stop: int) -> np.ndarray | None:
        if self.embeddings:
            return self.embeddings.read(start, stop)
        return None if self.corpus.vectors is None else self.corpus.vectors[start:stop]


_pools: dict[object, tuple[Pool, int]] = {}


def latest_pool(dataset: Dataset) -> Pool:
    """Its items are the corpus's first `len(pool)`."""
    return Features.of(dataset).pool()
