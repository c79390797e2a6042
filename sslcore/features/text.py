"""Texts as weighted word counts, beside their sentence embeddings when those are ready."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from sslcore.features.parts import Parts, embeddings_for
from sslcore.features.projection import Projection, sample_runs

_MAX_CHARACTERS = 4000
_VOCABULARY_SAMPLE = 30_000
_VOCABULARY = 50_000
_TOPICS = 128
# Thai, Japanese and Chinese have no spaces, so each of their characters is a token.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_DIGIT = re.compile(r"\d")


def terms(text: str) -> list[str]:
    """Words, signs, pairs of them, word stems, the shapes of numbers, and how the text opens."""
    tokens = _TOKEN.findall(text[:_MAX_CHARACTERS].lower())
    pairs = [f"{first} {second}" for first, second in pairwise(["<start>", *tokens])]
    stems = [f"{token[:5]}-" for token in tokens if len(token) >= 5 and token.isalpha()]
    shapes = [
        "#" + _DIGIT.sub("0", token) for token in tokens if not token.isalpha() and token.isalnum()
    ]
    return tokens + pairs + stems + shapes


class Words:
    """Unit rows of TF-IDF weights."""

    def __init__(self, texts: Sequence[str], seed: int) -> None:
        self.vectorizer = TfidfVectorizer(
            analyzer=terms, sublinear_tf=True, min_df=2, max_features=_VOCABULARY, dtype=np.float32
        )
        # The two made-up texts keep the vocabulary from being empty.
        self.vectorizer.fit([*sample_runs(texts, _VOCABULARY_SAMPLE, seed), ".", "."])

    def __call__(self, texts: Sequence[str]) -> sparse.csr_array:
        return sparse.csr_array(self.vectorizer.transform(texts))


class Topics:
    """Latent semantic analysis of single words. Pairs would make texts alike by their phrasing."""

    def __init__(self, vocabulary: Words, words: sparse.csr_array, width: int, seed: int) -> None:
        self.singles = np.array(
            [" " not in term for term in vocabulary.vectorizer.get_feature_names_out()]
        )
        self.projection = Projection(normalize(words[:, self.singles]), width, seed)

    def __call__(self, words: sparse.csr_array) -> np.ndarray:
        return normalize(self.projection(words[:, self.singles]))


class TextFeatures:
    """Words, with embeddings as the dense view, or else topics found in the words."""

    def fit(self, texts: Sequence[str], embeddings: np.ndarray | None, seed: int) -> Parts:
        self.words = Words(texts, seed)
        words = self.words(texts)
        self.topics = Topics(self.words, words, _TOPICS, seed) if embeddings is None else None
        return Parts(self._dense(texts, words, embeddings), words)

    def transform(self, texts: Sequence[str], embeddings: np.ndarray | None) -> Parts:
        words = self.words(texts)
        return Parts(self._dense(texts, words, embeddings), words)

    def _dense(
        self, texts: Sequence[str], words: sparse.csr_array, embeddings: np.ndarray | None
    ) -> np.ndarray:
        return self.topics(words) if self.topics else embeddings_for(texts, embeddings)
