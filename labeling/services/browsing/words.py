"""An inverted index of some texts: for each word, the texts that hold it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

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


def words_of(text: str) -> set[str]:
    """Without letter case or accents."""
    if text.isascii():
        return set(_SPACED.findall(text.lower()))
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return {*_SPACED.findall(plain), *_PAIRS.findall(plain)}


def index_texts(texts: Iterable[str]) -> Arrays:
    """Of at most 65,536 texts. The holders of `words[n]` start at `holders[starts[n]]`."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        for word in words_of(text):
            holders[word].append(position)
    words = sorted(holders)  # UTF-8 keeps this order.
    return {
        "words": np.array([word.encode() for word in words], f"S{WORD_BYTES}"),
        "starts": np.cumsum([0, *(len(holders[word]) for word in words)]),
        "holders": np.fromiter(chain.from_iterable(holders[word] for word in words), np.uint16),
    }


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
