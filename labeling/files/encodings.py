"""Which encoding a file has. Where chardet is unsure, the user has to say."""

import codecs
import io
from itertools import filterfalse, islice
from pathlib import Path

from labeling.errors import BadInput, UnclearEncoding
from labeling.files.values import is_storable, quoted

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
    "cp874": "Windows-874 (Thai)",
    "cp932": "Shift JIS (Japanese)",
    "gb18030": "GB18030 (Simplified Chinese)",
    "big5hkscs": "Big5 (Traditional Chinese)",
    "cp949": "CP949 (Korean)",
    "iso8859-2": "ISO 8859-2 (Central European)",
    "koi8-r": "KOI8-R (Cyrillic)",
    "mac-roman": "Mac Roman (Western)",
    "cp850": "DOS 850 (Western)",
    "cp866": "DOS 866 (Cyrillic)",
}
WESTERN = "cp1252"
SAMPLE_LINES = 200
LINE_CHARACTERS = 4096
# The confidence that any encoding but the most common one needs.
SURE = 0.25

# UTF-32's marks begin with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}


def encoding_of(path: Path, name: str, stated: str | None) -> str:
    """By its byte order mark, else as stated, else UTF-8 if a line is, else as chardet finds."""
    with path.open("rb") as file:
        start = file.read(4)
    if marked := next((each for each, marks in _MARKS.items() if start.startswith(marks)), None):
        return marked
    if stated:
        return _codec(stated)
    with path.open(encoding="utf-8", errors="surrogateescape") as text:
        lines = iter(lambda: text.readline(LINE_CHARACTERS), "")
        sample = list(islice(filterfalse(str.isascii, lines), SAMPLE_LINES))
    if not sample or any(map(is_storable, sample)):
        return "utf-8"
    return _detected("".join(sample).encode(errors="surrogateescape"), name)


def _detected(sample: bytes, name: str) -> str:
    from chardet import detect

    found = detect(sample, compat_names=False, include_encodings=[*ENCODINGS][1:])
    code = found["encoding"] or WESTERN
    if code == WESTERN or found["confidence"] >= SURE:
        return code
    word = next(filterfalse(bytes.isascii, sample.split()))
    raise UnclearEncoding(
        f"{quoted(name)} is not UTF-8, and its bytes do not tell its encoding for certain: it may "
        f"say {quoted(word.decode(code, 'replace'))} in {code}, "
        f"or {quoted(word.decode(WESTERN, 'replace'))} in {WESTERN}. "
        "State the encoding, or save the file as UTF-8."
    )


def _codec(stated: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(b"id,text\n"), stated, errors="replace").read()
        return codecs.lookup(stated).name.removesuffix("-sig")
    except (LookupError, ValueError):
        known = ", ".join(ENCODINGS)
        raise BadInput(f"Unknown encoding {quoted(stated)}. Usual ones are {known}.") from None
