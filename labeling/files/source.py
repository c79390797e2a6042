"""A user's file as a stream of text."""

import codecs
import math
import re
from io import TextIOWrapper
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.values import quoted

BLOCK_BYTES = 256 * 1024
START_CHARACTERS = 4096

# Each encoding's head start against the library's measure of garbled text. Many code pages fit a
# few accented letters equally well, while bytes are hardly ever valid UTF-8 by chance.
_ENCODINGS = {"utf_8": math.inf, "utf_16": math.inf, "cp1252": 0.15, "cp932": 0.02} | dict.fromkeys(
    ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp949"], 0.0
)

_SAVE = "Save the table as CSV (UTF-8) and import that."
_UNPACK = "Unpack it and import the CSV or JSON file inside."
_OTHER_FORMATS = {
    rb"PK\x03\x04.*(xl/|\[Content_Types\]|opendocument)": (
        f"an Excel workbook (xlsx) or another office document. {_SAVE}"
    ),
    rb"\xd0\xcf\x11\xe0": f"an Excel workbook (xls) or another office document. {_SAVE}",
    rb"PK\x03\x04|PK\x05\x06": f"a zip archive. {_UNPACK}",
    rb"\x1f\x8b": f"a gzip archive. {_UNPACK}",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a": f"an archive. {_UNPACK}",
    rb"%PDF-": f"a PDF document. {_SAVE}",
    rb"PAR1\x15": f"a Parquet file. {_SAVE}",
    rb"SQLite format 3\x00": f"an SQLite database. {_SAVE}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture. Import a CSV or JSON file.",
    rb"\{\\rtf": f"a rich text (RTF) document. {_SAVE}",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml))": f"a web page or an XML file. {_SAVE}",
}

# Undecodable bytes become a lone surrogate, which the check of values refuses with its line.
codecs.register_error("fewlabel.mark", lambda error: ("\udfff", error.end))


class Source:
    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.size = path.stat().st_size
        if self.size > limits.FILE_BYTES:
            raise TooLarge(
                f"{quoted(name)} has {self.size:,} bytes; the limit is {limits.FILE_BYTES:,}. "
                "Split it, and import the parts."
            )
        with path.open("rb") as file:
            start = file.read(START_CHARACTERS)
        for signature, what in _OTHER_FORMATS.items():
            if re.match(signature, start, re.DOTALL):
                raise BadInput(f"{quoted(name)} is {what}")
        matches = from_bytes(
            _sample(path), cp_isolation=[*_ENCODINGS], threshold=1e6, preemptive_behaviour=False
        )
        if not matches:
            raise BadInput(f"{quoted(name)} is not text in a known encoding. {_SAVE}")
        _, self.encoding = min(map(_rank, matches))
        with self.open() as text:
            self.start = text.read(START_CHARACTERS)
        if self.start.count("\x00") > max(3, len(self.start) / 20):
            raise BadInput(
                f"{quoted(name)} is full of NUL characters: it is a binary file, or UTF-16 "
                f"without a byte order mark. {_SAVE}"
            )

    def open(self, newline: str | None = "") -> TextIOWrapper:
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        return self.path.open(encoding=encoding, errors="fewlabel.mark", newline=newline)


def _rank(match: CharsetMatch) -> tuple[float, str]:
    return min((match.chaos - _ENCODINGS[name], name) for name in match.could_be_from_charset)


def _sample(path: Path) -> bytes:
    """The first stretch that is not plain ASCII, so that memory does not grow with the file."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        sample += file.read(BLOCK_BYTES)
        if not file.read(1):
            return sample
    # In all these encodings, a byte below "0" at an odd offset ends a character.
    ends = (end for end in range(len(sample), 0, -2) if sample[end - 1] < ord("0"))
    return sample[: next(ends, 0)]
