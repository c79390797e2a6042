"""Sentence embeddings. Torch is imported only when a model is first needed."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from sslcore.features.pretrained import load_pretrained

DEFAULT_ENCODERS = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

# Frequent in English and rare in other languages: they make up a sixth or more of English text.
_ENGLISH = re.compile(
    r"the|and|you|your|for|with|what|that|this|it|how|are|have|not|can|from|be|at|on|to|of|is|my|i"
)
_ENGLISH_SHARE = 0.1
_SAMPLE = 2000
# No model here reads more than a few hundred tokens, and tokenising the rest takes time.
_MAX_CHARACTERS = 4000


def choose_encoder(texts: Sequence[str]) -> str:
    """The English model for texts rich in English function words, else the multilingual one."""
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    words = [word for text in sample for word in re.findall(r"[^\W\d]+", text[:500].lower())]
    english = sum(_ENGLISH.fullmatch(word) is not None for word in words)
    return DEFAULT_ENCODERS["english" if english >= _ENGLISH_SHARE * len(words) else "multilingual"]


def class_prompt(name: str, description: str = "") -> str:
    """The text that stands for a class: `card_arrival` and `CardArrival` read as two words."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_/]+", " ", name).strip()
    return f"{words}: {description.strip()}" if description.strip() else words


def embed(texts: Sequence[str], encoder: str) -> np.ndarray:
    """One float32 unit row for each text. `encoder` is a model's name on the hub, or a folder."""
    model = _load(encoder)
    if not len(texts):
        return embed([""], encoder)[:0]
    vectors = model.encode(
        [text[:_MAX_CHARACTERS] for text in texts],
        batch_size=32,
        normalize_embeddings=True,
        show_progress_bar=False,
    )
    return np.asarray(vectors, dtype=np.float32)


@cache
def _load(encoder: str) -> Any:
    from sentence_transformers import SentenceTransformer

    model = load_pretrained(encoder, SentenceTransformer)
    return model.half() if model.device.type == "cuda" else model
