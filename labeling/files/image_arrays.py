"""An .npz file of `images`, and perhaps `labels` and `classes`. Nothing in it is unpickled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import Archive, Damaged
from labeling.files.names import ID, LABEL
from labeling.files.pictures import check_pixels, picture_of
from labeling.files.table import Row, Table
from labeling.files.values import as_label, check_values, quoted

IMAGES, LABELS, CLASSES = "images.npy", "labels.npy", "classes.npy"


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class ImageArrays(Table):
    description, unit, has_images = "NumPy arrays", "Image", True

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        if IMAGES not in archive.sizes:
            found = ", ".join(quoted(name.removesuffix(".npy")) for name in [*archive.sizes][:10])
            raise BadInput(f"{quoted(archive.name)} has no array 'images', only {found}.")
        with archive.open(IMAGES) as file:
            self._shape = _image_shape(self._header(file, IMAGES))
        self.classes = [as_label(name) or "" for name in self._list(CLASSES, limits.CLASSES)]
        self._labels = self._list(LABELS, limits.ARCHIVE_FILES)
        if LABELS in archive.sizes and len(self._labels) != self._shape[0]:
            raise BadInput(f"There are {self._shape[0]:,} images but {len(self._labels):,} labels.")
        self.columns = [ID, LABEL] if self._labels else [ID]
        if others := sorted(archive.sizes.keys() - {IMAGES, LABELS, CLASSES}):
            names = ", ".join(quoted(name.removesuffix(".npy")) for name in others[:10])
            self._note(f"Only images, labels and classes are read, not {names}.")

    def rows(self) -> Iterator[Row]:
        count, *shape = self._shape
        with self.archive.open(IMAGES) as file:
            self._header(file, IMAGES)
            for number in range(count):
                pixels = np.frombuffer(_exactly(file, math.prod(shape)), np.uint8).reshape(shape)
                values: dict[str, Any] = {ID: number}
                if self._labels:
                    values[LABEL] = self._label(number)
                self._share = (number + 1) / count
                yield Row(number, values, partial(picture_of, pixels))

    def _label(self, number: int) -> Any:
        label = self._labels[number]
        if isinstance(label, str):
            check_values({LABEL: label}, f"Image {number}")
            return label
        if label == -1 or math.isnan(label):
            return None
        if not self.classes:
            return label
        if not 0 <= label < len(self.classes) or label % 1:
            raise BadInput(
                f"Image {number} has the label {label}, but there are {len(self.classes)} classes. "
                "Number them from 0, and write -1 for no label."
            )
        return self.classes[int(label)]

    def _list(self, member: str, most: int) -> list[Any]:
        if member not in self.archive.sizes:
            return []
        name = quoted(member.removesuffix(".npy"))
        with self.archive.open(member) as file:
            header = self._header(file, member)
            size = header.dtype.itemsize
            if header.dtype.kind not in "biufUS" or header.shape[1:] not in ((), (1,)) or not size:
                raise BadInput(f"The array {name} must be a list of numbers or texts.")
            count = math.prod(header.shape)
            if count > most or count * size > limits.IMAGE_BYTES:
                raise TooLarge(f"The array {name} is too large; it may have {most:,} entries.")
            values = np.frombuffer(_exactly(file, count * size), header.dtype).tolist()
        return [
            each.decode(errors="surrogateescape") if isinstance(each, bytes) else each
            for each in values
        ]

    def _header(self, file: IO[bytes], member: str) -> _Header:
        name, formats = quoted(member.removesuffix(".npy")), np.lib.format
        try:
            old = formats.read_magic(file) == (1, 0)
            read = formats.read_array_header_1_0 if old else formats.read_array_header_2_0
            shape, by_column, dtype = read(file)
        except Exception:  # The header is Python syntax, with all the errors that has.
            raise Damaged(f"The array {name} is damaged.") from None
        if dtype.hasobject:
            raise BadInput(
                f"The array {name} holds Python objects, which are not safe to load. "
                "Save it with a dtype of numbers or of str."
            )
        if by_column:
            raise BadInput(f"Save the array {name} in C order, with numpy.ascontiguousarray.")
        needed = math.prod(shape) * dtype.itemsize
        if min(shape, default=0) < 0 or needed > self.archive.sizes[member]:
            raise Damaged(f"The array {name} is shorter than its header says.")
        return _Header(shape, dtype)


def _image_shape(header: _Header) -> tuple[int, ...]:
    shape = header.shape
    if len(shape) < 3 or shape[3:] not in ((), (1,), (2,), (3,), (4,)) or 0 in shape[1:]:
        raise BadInput(
            f"The array 'images' has the shape {shape}. It must be (count, height, width), "
            "or (count, height, width, channels) with 1 to 4 channels."
        )
    if header.dtype != np.uint8:
        raise BadInput(
            f"The array 'images' holds {header.dtype}. Scale it to 0 to 255 and save it as uint8."
        )
    if shape[0] > limits.ARCHIVE_FILES:
        raise TooLarge(f"There are {shape[0]:,} images; the limit is {limits.ARCHIVE_FILES:,}.")
    check_pixels(shape[2], shape[1])
    return shape


def _exactly(file: IO[bytes], size: int) -> bytes:
    content = file.read(size)
    if len(content) < size:
        raise EOFError
    return content
