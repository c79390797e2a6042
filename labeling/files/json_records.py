"""JSON Lines, and JSON arrays of objects. Both are read one object at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.names import ID, LABEL, TEXT, VECTOR, find_column
from labeling.files.source import Source
from labeling.files.table import Row, Table
from labeling.files.values import check_column_count, check_values, class_key, quoted

CHUNK_CHARACTERS = 64 * 1024

# Files that were joined end to end keep their byte order marks.
_BETWEEN_ITEMS = re.compile(r"[\s,\ufeff]*")


class JsonTable(Table):
    description = "JSON"

    def __init__(self, source: Source) -> None:
        self.source, self.encoding = source, source.encoding
        keys: dict[str, Any] = {}
        count = 0
        with source.open(None) as file:
            for row in json_objects(file):
                count += 1
                keys.update(row.values)
                if len(keys) > limits.COLUMNS:
                    check_column_count(len(keys), f"Line {row.line}")
        self.lone_object = keys if count == 1 else None
        self._respelled = self._other_spellings([*keys])
        self.columns = [name for name in keys if name not in self._respelled]

    @property
    def progress(self) -> float:
        return self.source.progress

    def rows(self) -> Iterator[Row]:
        with self.source.open(None) as file:
            for row in json_objects(file):
                check_values(row.values, f"Line {row.line}")
                if self._respelled:
                    row.values = {self._respelled.get(k, k): v for k, v in row.values.items()}
                yield row

    def _other_spellings(self, keys: list[str]) -> dict[str, str]:
        """`Text` in some objects and `text` in others are one column, unless an object has both."""
        first = {class_key(name): name for name in reversed(keys)}
        others = {name: first[class_key(name)] for name in keys if first[class_key(name)] != name}
        if not others:
            return {}
        apart: set[str] = set()
        with self.source.open(None) as file:
            for row in json_objects(file):
                uses = Counter(others.get(name, name) for name in row.values)
                apart.update(name for name, count in uses.items() if count > 1)
        return {name: usual for name, usual in others.items() if usual not in apart}


def json_objects(file: TextIO) -> Iterator[Row]:
    return _Scanner(file).objects()


def refuse_wrapper(values: dict[str, Any]) -> None:
    """A file such as `{"data": [...]}` would otherwise come in as one giant item."""
    if any(
        isinstance(values.get(find_column([*values], name) or name), str) for name in (ID, TEXT)
    ):
        return
    for name, value in values.items():
        if value and isinstance(value, list | dict) and name not in (LABEL, VECTOR):
            raise BadInput(
                f"The file is a single JSON object, with its data inside {quoted(name)}. "
                "Save the items as a list of objects, or as one object a line."
            )


class _Scanner:
    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.text = ""
        self.position = 0
        self.line = 1
        self.decode = json.JSONDecoder(object_pairs_hook=self._object).raw_decode

    def objects(self) -> Iterator[Row]:
        in_array = False
        while character := self._next_character():
            if character == "{":
                line = self.line
                if values := self._decode_object():
                    yield Row(line, values)
            elif character == ("]" if in_array else "["):
                in_array = not in_array
                self.position += 1
            else:
                found = self.text[self.position :].partition("\n")[0]
                raise BadInput(
                    f"Line {self.line}: each item must be a JSON object, such as "
                    f'{{"text": "..."}}, but here is {quoted(found)}.'
                )
        if in_array:
            raise BadInput(f"Line {self.line}: the file ends before its list is closed with ].")

    def _next_character(self) -> str:
        while True:
            if gap := _BETWEEN_ITEMS.match(self.text, self.position):
                self._advance(gap.end())
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def _decode_object(self) -> dict[str, Any]:
        while True:
            try:
                values, end = self.decode(self.text, self.position)
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.position, error.pos)
                # The decoder points at the start of a token that the end of the chunk cut short.
                cut = error.msg.startswith("Unterminated") or len(self.text) - error.pos < 16
                if cut and self._read_more():
                    continue
                raise BadInput(_syntax_message(self.line, line, error)) from None
            except RecursionError:
                raise BadInput(
                    f"Line {self.line} is nested more than {limits.NESTING} levels deep."
                ) from None
            except ValueError:
                raise BadInput(f"Line {self.line} has a number with too many digits.") from None
            self._advance(end)
            return values

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values = dict(pairs)
        if len(values) < len(pairs):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise BadInput(f"Line {self.line} has the key {quoted(name)} twice. Rename one.")
        return values

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        rest = self.text[self.position :]
        if len(rest) > limits.RECORD_CHARACTERS:
            raise TooLarge(
                f"Line {self.line} starts an object of more than {limits.RECORD_CHARACTERS:,} "
                "characters. Save the items as a list of objects, or as one object a line."
            )
        more = self.file.read(max(CHUNK_CHARACTERS, len(rest)))
        self.text, self.position = rest + more, 0
        return bool(more)


def _syntax_message(start: int, line: int, error: json.JSONDecodeError) -> str:
    cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
    if "control character" in cause and error.doc[error.pos] == "\n":
        cause = "a string is not closed before the end of the line"
    place = "" if line == start else f" (noticed on line {line})"
    return f"Line {start} is not valid JSON: {cause}{place}."
