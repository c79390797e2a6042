"""Which encoding a file has. Where its bytes allow several readings, the user has to say."""

import codecs
import io
import re
from itertools import filterfalse, islice
from typing import IO

from charset_normalizer import from_bytes

from labeling.errors import BadInput
from labeling.files.values import quoted

ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Windows-1252 (Western)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB18030 (Simplified Chinese)",
    "big5": "Big5 (Traditional Chinese)",
    "cp949": "CP949 (Korean)",
}
WESTERN = "cp1252"
SAMPLE_LINES = 100
LINE_BYTES = 4096

# UTF-32's marks begin with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}


class UnclearEncoding(BadInput):
    """The file may be fine, once its encoding is stated."""


def encoding_of(file: IO[bytes], name: str, stated: str | None) -> str:
    """By its byte order mark, else as stated, else UTF-8 or an unmistakable Windows-1252."""
    start = file.read(4)
    if marked := next((each for each, marks in _MARKS.items() if start.startswith(marks)), None):
        return marked
    if stated:
        return _codec(stated)
    file.seek(0)
    lines = iter(lambda: file.readline(LINE_BYTES), b"")
    sample = list(islice(filterfalse(bytes.isascii, lines), SAMPLE_LINES))
    if not sample or any("\ufffd" not in line.decode(errors="replace") for line in sample):
        return "utf-8"
    words = list(filterfalse(bytes.isascii, re.split(rb'[\s,;"]', b"\n".join(sample))))
    readings = from_bytes(
        b" ".join(words), cp_isolation=[*ENCODINGS], threshold=1e6, preemptive_behaviour=False
    )
    least = min((each.chaos for each in readings), default=0)
    likeliest = [each for each in readings if each.chaos <= least + 0.01]
    if len(likeliest) == 1 and WESTERN in likeliest[0].could_be_from_charset:
        return WESTERN
    codings = [
        code for code in ENCODINGS if any(code in e.could_be_from_charset for e in likeliest)
    ]
    raise UnclearEncoding(_question(name, words, codings or [WESTERN]))


def _codec(stated: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(b"id,text\n"), stated, errors="replace").read()
        return codecs.lookup(stated).name.removesuffix("-sig")
    except (LookupError, ValueError):
        known = ", ".join(ENCODINGS)
        raise BadInput(f"Unknown encoding {quoted(stated)}. Usual ones are {known}.") from None


def _question(name: str, words: list[bytes], codings: list[str]) -> str:
    word = max(words, key=lambda word: len({word.decode(code, "replace") for code in codings}))
    spellings: dict[str, str] = {}
    for code in codings:
        spellings.setdefault(word.decode(code, "replace"), code)
    shown = ", or ".join(f"{quoted(text)} in {code}" for text, code in [*spellings.items()][:4])
    return (
        f"{quoted(name)} is not UTF-8, and its bytes do not tell its encoding for certain: "
        f"it may say {shown}. State the encoding, or save the file as UTF-8."
    )
