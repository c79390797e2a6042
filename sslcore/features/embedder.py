"""Which pretrained model embeds a data set's items, and which part of them it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sslcore.features.columns import infer_column
from sslcore.features.encoder import choose_encoder, embed
from sslcore.features.image import are_tiny
from sslcore.features.image_encoder import DEFAULT_IMAGE_ENCODER, embed_images

OFF = "none"
# The first items decide, so that the choice stays as more arrive.
SAMPLE = 2000


@dataclass(frozen=True)
class Embedder:
    kind: str
    encoder: str
    """A model's name on the hub, or a folder."""
    columns: tuple[int, ...] = ()
    """A table's free-text columns."""

    def __call__(self, contents: Sequence[Any]) -> np.ndarray:
        """Raises `EncoderUnavailable` where the model cannot be had."""
        if self.kind == "image":
            return embed_images(contents, self.encoder)
        return embed(_texts(contents, self.columns), self.encoder)


def choose_embedder(kind: str, contents: Sequence[Any], encoder: str = "") -> Embedder | None:
    """None for a table without free text, for tiny images, and if `encoder` is "none"."""
    if encoder.lower() == OFF:
        return None
    sample = contents[:SAMPLE]
    if kind == "image":
        skipped = not encoder and are_tiny(sample)
        return None if skipped else Embedder(kind, encoder or DEFAULT_IMAGE_ENCODER)
    cells = zip(*sample, strict=True) if kind == "table" else ()
    columns = tuple(at for at, each in enumerate(cells) if infer_column(each).kind == "text")
    if kind == "table" and not columns:
        return None
    texts = _texts(sample, columns) if columns else contents
    return Embedder(kind, encoder or choose_encoder(texts), columns)


def _texts(contents: Sequence[Any], columns: tuple[int, ...]) -> Sequence[str]:
    return [" ".join(row[at] for at in columns) for row in contents] if columns else contents
