"""Checking an image file, and making the copies that pages show in its place."""

import io
import warnings
from dataclasses import dataclass, field

import numpy as np
from PIL import ExifTags, Image

from labeling import limits
from labeling.errors import TooLarge
from labeling.files.archives import Damaged
from sslcore.features.pictures import FORMATS, upright

THUMBNAIL_SIDE = 256
THUMBNAIL, UPRIGHT = ".thumbnail.jpg", ".upright.jpg"
CONTENT_TYPES = {".jpg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}

_LONGEST_JPEG_SIDE = 65_500

# Our own limit on pixels is lower, and is checked straight after the header.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True, slots=True)
class Picture:
    content: bytes
    suffix: str
    """By its content, whatever its file was called."""
    copies: dict[str, bytes] = field(default_factory=dict)
    """By the suffix that they add to its name. A small image is its own thumbnail."""


def read_picture(content: bytes) -> Picture:
    """Decode it in full, so that no damaged file is stored."""
    check_image_bytes(len(content))
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as opened:
            check_pixels(*opened.size)
            suffix = {"PNG": ".png", "WEBP": ".webp"}.get(opened.format or "", ".jpg")
            large = max(opened.size) > THUMBNAIL_SIDE
            turned = opened.getexif().get(ExifTags.Base.Orientation, 1) != 1
            opened.draft(None, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
            image = upright(opened, THUMBNAIL_SIDE)
    except Image.DecompressionBombError:
        raise TooLarge(f"The image has more than {limits.IMAGE_PIXELS:,} pixels.") from None
    except (TooLarge, MemoryError):
        raise
    except Exception:  # Pillow's decoders raise errors of many kinds.
        raise Damaged("The image is damaged, or is no JPEG, PNG or WebP file.") from None
    copies = {THUMBNAIL: _jpeg(image, THUMBNAIL_SIDE)} if large else {}
    if turned and suffix != ".jpg":  # Browsers agree on rotation only for JPEG.
        copies[UPRIGHT] = _jpeg(image, _LONGEST_JPEG_SIDE)
    return Picture(content, suffix, copies)


def picture_of(pixels: np.ndarray) -> Picture:
    """A lossless file of an array of bytes, with one to four channels."""
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    large = max(image.size) > THUMBNAIL_SIDE
    copies = {THUMBNAIL: _jpeg(image, THUMBNAIL_SIDE)} if large else {}
    return Picture(file.getvalue(), ".png", copies)


def check_pixels(width: int, height: int) -> None:
    if width * height > limits.IMAGE_PIXELS:
        raise TooLarge(
            f"The image has {width:,} x {height:,} pixels; the limit is {limits.IMAGE_PIXELS:,}."
        )


def check_image_bytes(size: int) -> None:
    if size > limits.IMAGE_BYTES:
        raise TooLarge(f"The image has {size:,} bytes; the limit is {limits.IMAGE_BYTES:,}.")


def _jpeg(image: Image.Image, side: int) -> bytes:
    image, file = upright(image, side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=88)
    return file.getvalue()
