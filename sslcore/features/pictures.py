"""Image files as people see them: upright, on white, in grey or RGB."""

from io import BytesIO
from os import PathLike
from typing import IO, TypeAlias

import numpy as np
from PIL import Image, ImageOps

FORMATS = ("JPEG", "PNG", "WEBP")

Picture: TypeAlias = np.ndarray | Image.Image | str | PathLike[str] | bytes | IO[bytes]


def upright(picture: Picture, side: int) -> Image.Image:
    """An array, Pillow image, path, open file or file's content, in mode "L" or "RGB".

    A JPEG file may come at a fraction of its size, with both sides still at least `side`.
    """
    if isinstance(picture, np.ndarray):
        pixels = np.atleast_3d(picture)
        return _flat(Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels))
    if isinstance(picture, Image.Image):
        return _flat(ImageOps.exif_transpose(picture))
    file = BytesIO(picture) if isinstance(picture, bytes) else picture
    with Image.open(file, formats=FORMATS) as opened:
        opened.draft(None, (side, side))
        return _flat(ImageOps.exif_transpose(opened))


def _flat(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits, which `convert` would cut off at 255.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert(mode)
