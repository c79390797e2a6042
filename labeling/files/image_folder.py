"""Images in a folder or ZIP archive: in a subfolder for each class, or with a table of metadata."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

from labeling.errors import BadInput, Refusal, TooLarge
from labeling.files.archives import Archive, clean_path
from labeling.files.names import ID, LABEL, find_column, has_export_columns, unused_name
from labeling.files.pictures import Picture, check_image_bytes, read_picture
from labeling.files.table import Hints, Row, Table
from labeling.files.values import as_text, class_key, listed, quoted

FILE_NAME, UNLABELLED = "file_name", "unlabelled"

# Those that cannot be decoded are listed too, so that the report names them.
_IMAGES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp",
    ".gif", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".svg",
)  # fmt: skip
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval"}
_NO_CLASS = {UNLABELLED, "unlabeled", "unsorted"}


def is_image(member: str) -> bool:
    return member.lower().endswith(_IMAGES)


class ImageFolder(Table):
    description, has_images = "images", True

    def __init__(self, archive: Archive, hints: Hints, read: Callable[[str], Table]) -> None:
        """`read` opens one of the archive's files as a table."""
        self.archive = archive
        self._members = sorted(filter(is_image, archive.sizes))
        for member in self._members:
            try:
                check_image_bytes(archive.sizes[member])
            except TooLarge as error:
                raise TooLarge(f"{quoted(member)}: {error}") from None
        tops = {member.partition("/")[0] + "/" for member in archive.sizes}
        self._wrapper = tops.pop() if len(tops) == 1 and "/" in self._members[0] else ""

        self._metadata: dict[str, dict[str, Any]] = {}
        self._missing: list[str] = []
        self.columns = [ID]
        others = sorted(member for member in archive.sizes if not is_image(member))
        ignored = [member for member in others if not self._take_metadata(member, read)]
        self.label_columns = [
            *filter(None, (find_column(self.columns, name) for name in (LABEL, "labels")))
        ][:1]
        self._members = list(dict.fromkeys([*self._metadata, *self._members]))
        self._labels = _folder_classes(self._members, hints.classes)
        if self._metadata and not self._folders_are_classes():
            self._labels = []
        if any(self._labels):
            self.columns.append(LABEL)

        ignored = [member.removeprefix(self._wrapper) for member in ignored]
        notes = {
            "Files that are no images were ignored": ignored,
            "The metadata names images that are not there": self._missing,
        }
        for what, names in notes.items():
            if names:
                self._note(f"{what}: {listed(names)}.")

    def rows(self) -> Iterator[Row]:
        for number, member in enumerate(self._members):
            values = {ID: member.removeprefix(self._wrapper), **self._metadata.get(member, {})}
            if self._labels and self._labels[number]:
                values[LABEL] = self._labels[number]
            self._share = (number + 1) / len(self._members)
            yield Row(number, values, partial(self._picture, member))

    def where(self, row: Row) -> str:
        return repr(self.name_of(row))

    def name_of(self, row: Row) -> str:
        return self._members[row.line].removeprefix(self._wrapper)

    def _folders_are_classes(self) -> bool:
        """Beside metadata, only if that has no labels and no image lies loose."""
        if self.label_columns or has_export_columns(self.columns):
            return False
        return all(
            label or _NO_CLASS & set(map(class_key, member.split("/")))
            for member, label in zip(self._members, self._labels, strict=True)
        )

    def _picture(self, member: str) -> Picture:
        return read_picture(self.archive.read(member))

    def _take_metadata(self, member: str, read: Callable[[str], Table]) -> bool:
        """Any table with a column of file names counts. One called metadata must be such."""
        if not member.lower().endswith(_TABLES):
            return False
        required = posixpath.basename(member).lower().startswith("metadata.")
        try:
            table = read(member)
        except Refusal as error:
            if required:
                raise type(error)(f"{quoted(member)}: {error}") from None
            return False
        column = find_column(table.columns, FILE_NAME) or find_column(table.columns, "filename")
        if column is None:
            if required:
                raise BadInput(f"{quoted(member)} needs a column {FILE_NAME!r}.")
            return False
        try:
            self._read_metadata(table, column, posixpath.dirname(member))
        except Refusal as error:
            raise type(error)(f"{quoted(member)}: {error}") from None
        return True

    def _read_metadata(self, table: Table, column: str, folder: str) -> None:
        names = {name: name for name in table.columns if name != column}
        if own_id := find_column(table.columns, ID):
            names[own_id] = ID
            if not has_export_columns(table.columns):  # There the path is ours, not the user's.
                names[column] = unused_name("path", table.columns)
        self.columns += [name for name in names.values() if name not in self.columns]
        by_name: dict[str, str | None] = {}
        for member in self._members:
            name = posixpath.basename(member)
            by_name[name] = None if name in by_name else member
        for row in table.rows():
            path = clean_path(as_text(row.values.get(column)))
            beside = posixpath.normpath(posixpath.join(folder, path))
            found = beside if beside in self.archive.sizes else by_name.get(path)
            if found is None or not is_image(found):
                self._missing.append(path)
                continue
            values = {names[name]: value for name, value in row.values.items() if name in names}
            if self._metadata.setdefault(found, values) != values:
                raise BadInput(f"{table.where(row)} describes {quoted(path)} a second time.")


def _folder_classes(members: Sequence[str], known: Collection[str]) -> list[str | None]:
    """Each image's class: its folder at the first level where folders differ, splits aside."""
    paths = [member.split("/")[:-1] for member in members]
    past_splits = False
    while any(paths):
        names = {class_key(path[0]) for path in paths if path}
        is_known = names <= set(known) and all(len(path) <= 1 for path in paths)
        are_splits = not past_splits and bool(names & _SPLITS) and names <= _SPLITS | _NO_CLASS
        if is_known or not (are_splits or (len(names) == 1 and all(paths))):
            break
        past_splits |= are_splits
        paths = [[] if not path or class_key(path[0]) in _NO_CLASS else path[1:] for path in paths]
    return [path[0] if path and class_key(path[0]) not in _NO_CLASS else None for path in paths]
