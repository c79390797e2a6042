"""An inverted index of some texts: for each word, the texts that hold it."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from labeling.services.arrays import Arrays

WORD_BYTES = 32
# Thai, Lao, Khmer, kana and Han put no spaces between words, so each pair of characters is one.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_PAIRS = re.compile(f"(?=([{_UNSPACED}]{{1,2}}))")
# `\w` lacks the vowel signs of Indic scripts; their full stops, U+0964 and U+0965, end a word.
_SPACED = re.compile(f"(?:[^\\W_{_UNSPACED}]+|[\u0900-\u0963\u0966-\u0dff])+")
# Latin, Greek and Cyrillic accents, and the optional vowels of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bc\u064b-\u0652]")
_ASCII_WORDS = bytes(each if bytes([each]).isalnum() else 32 for each in range(256)).lower()


def words_of(text: str) -> set[str]:
    """Without letter case or accents."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return {*_SPACED.findall(plain), *_PAIRS.findall(plain)}


def index_texts(texts: Iterable[str]) -> Arrays:
    """Of at most 65,536 texts. The holders of `words[n]` start at `holders[starts[n]]`."""
    import pyarrow as pa
    from pyarrow import compute

    split = compute.ascii_split_whitespace(pa.array(map(_spaced_words, texts), pa.large_string()))
    found = split.flatten().dictionary_encode()
    order = compute.sort_indices(found.dictionary).to_numpy()
    ranks = np.argsort(order)[found.indices.to_numpy()]
    pairs = np.sort(ranks << 16 | compute.list_parent_indices(split).to_numpy())
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    words = found.dictionary.take(order).cast(pa.large_binary()).to_pylist()
    return {
        "words": np.array(words, f"S{WORD_BYTES}"),
        "starts": (pairs >> 16).searchsorted(np.arange(len(words) + 1)),
        "holders": pairs.astype(np.uint16),
    }


def _spaced_words(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS)
    return " ".join(words_of(text)).encode()


def holding(index: Arrays, count: int, words: Iterable[str]) -> np.ndarray:
    """Which of the `count` texts have each number, and a word that starts with each other word."""
    found = np.ones(count, bool)
    for word in words:
        start = word.encode()[: WORD_BYTES - 1]
        whole = word.isdigit() and len(start) == len(word)
        first, last = index["words"].searchsorted([start, start + (b"\x01" if whole else b"\xff")])
        here = np.zeros(count, bool)
        here[index["holders"][index["starts"][first] : index["starts"][last]]] = True
        found &= here
    return found
