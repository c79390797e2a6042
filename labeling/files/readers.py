"""Opens a user's file or folder as a table. The content decides the format, not the name."""

import gzip
import re
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, cast

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import Archive, Folder, LoneFile, Unpacked, Zip, as_damage
from labeling.files.delimited import DelimitedTable
from labeling.files.image_arrays import ImageArrays
from labeling.files.image_folder import ImageFolder, is_image
from labeling.files.json_records import JsonTable, refuse_wrapper
from labeling.files.names import ANSWER_COLUMNS, has_columns, has_export_columns
from labeling.files.parquet import ParquetTable
from labeling.files.plain_text import PlainText, holds_a_table
from labeling.files.source import Source
from labeling.files.table import Hints, Table
from labeling.files.tools import doccano, flat, label_studio, prodigy
from labeling.files.values import listed, quoted
from labeling.files.xlsx import WORKBOOK, Worksheet

_JSON_START = re.compile(r"""[\s\[]*\{\s*["']|\s*\[\s*\]\s*\Z""")
_ZIP, _GZIP, _PARQUET = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b", b"PAR1\x15"
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
# A table in gzip in a ZIP archive is as deep as real files go.
_DEEPEST = 2

_SAVE = "Save the table as CSV (UTF-8) or xlsx, and import that."
_REPACK = "Unpack it, and import what is inside or a ZIP archive of that."
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": f"an old or password-protected Excel or office document. {_SAVE}",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a|.{257}ustar[\0 ]": (
        f"an archive, but neither ZIP nor gzip. {_REPACK}"
    ),
    rb"%PDF-": f"a PDF document. {_SAVE}",
    rb"SQLite format 3\x00": f"an SQLite database. {_SAVE}",
    rb"\x93NUMPY": "one NumPy array. Save it with numpy.savez(file, images=array).",
    rb"GIF8[79]a|II\*\0|MM\0\*|....ftyp(hei|avi|mif)": "a picture, but not JPEG, PNG or WebP.",
    rb"\{\\rtf": f"a rich text (RTF) document. {_SAVE}",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml))": f"a web page or an XML file. {_SAVE}",
}


def read_table(path: Path, name: str, hints: Hints | None = None) -> Table:
    """Open the file or folder at `path`, which its user calls `name`. It has at least one row.

    Faults in the header or the first row are refused here, and later ones while reading `rows`.
    """
    hints = hints or Hints()
    if path.is_dir():
        table = _archive(Folder(path), hints, depth=0)
    else:
        table = _file(path, name, hints, depth=0)
    if next(table.rows(), None) is None:
        what = "a header but no rows" if table.columns and not table.has_images else "no items"
        raise BadInput(f"{quoted(name)} has {what}.")
    return table


def _file(path: PathLike[str], name: str, hints: Hints, depth: int) -> Table:
    with Path(path).open("rb") as file:
        start = file.read(4096)
    if start.startswith((*_ZIP, _GZIP)) and depth > _DEEPEST:
        raise BadInput(f"{quoted(name)} is an archive inside other archives. {_REPACK}")
    if start.startswith(_ZIP):
        return _zip(Zip(path, name), hints, depth)
    if (size := Path(path).stat().st_size) > limits.FILE_BYTES:
        raise TooLarge(
            f"{quoted(name)} has {size:,} bytes; the limit is {limits.FILE_BYTES:,}. "
            "Split it, and import the parts."
        )
    if start.startswith(_GZIP):
        return _file(_gunzip(path, name), re.sub(r"(?i)\.gz(ip)?$", "", name), hints, depth + 1)
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise BadInput(f"{quoted(name)} is {what}")
    if _PICTURE.match(start):
        return _archive(LoneFile(path, name if is_image(name) else f"{name}.jpg"), hints, depth)
    if start.startswith(_PARQUET):
        return _by_its_tool(ParquetTable(path, name), hints)
    return _by_its_tool(_text(Source(path, name, hints.encoding), name.lower()), hints)


def _gunzip(path: PathLike[str], name: str) -> Unpacked:
    with as_damage(f"{quoted(name)} could not be unpacked as gzip."), gzip.open(path) as stream:
        return Unpacked(cast(IO[bytes], stream), name)


def _text(source: Source, name: str) -> Table:
    if name.endswith((".json", ".jsonl", ".ndjson")) or _JSON_START.match(source.start):
        return JsonTable(source)
    if name.endswith((".txt", ".text")) and not holds_a_table(source):
        return PlainText(source)
    return DelimitedTable(source)


def _by_its_tool(table: Table, hints: Hints) -> Table:
    first = next(table.rows(), None)
    if first is None:
        return table
    if label_studio.holds_tasks(table, first.values):
        return label_studio.Tasks(table)
    if flat.holds_tasks(table):
        return flat.FlatTasks(table)
    if has_columns(table.columns, ANSWER_COLUMNS):
        return flat.Answers(table)
    if prodigy.is_prodigy(table):
        return prodigy.Prodigy(table)
    if doccano.is_doccano(table):
        return doccano.Doccano(table, hints.classes)
    if isinstance(table, JsonTable) and table.lone_object and not has_export_columns(table.columns):
        refuse_wrapper(table.lone_object)
    return table


def _zip(archive: Zip, hints: Hints, depth: int) -> Table:
    if WORKBOOK in archive.sizes:
        return _by_its_tool(Worksheet(archive, hints.sheet), hints)
    if archive.sizes.keys() & {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}:
        raise BadInput(f"{quoted(archive.name)} is an office document, but not xlsx. {_SAVE}")
    if archive.sizes and all(member.endswith(".npy") for member in archive.sizes):
        return ImageArrays(archive)
    return _archive(archive, hints, depth)


def _archive(archive: Archive, hints: Hints, depth: int) -> Table:
    def read(member: str) -> Table:
        with archive.open(member) as stream:
            copy = Unpacked(stream, member)
        return _file(copy, member, hints, depth + 1)

    members = list(archive.sizes)
    if any(map(is_image, members)):
        return ImageFolder(archive, hints, read)
    if len(members) == 1:
        return read(members[0])
    if members and all(member.endswith((".csv", ".json", ".jsonl")) for member in members):
        tables = {PurePosixPath(member).stem: read(member) for member in members[: limits.CLASSES]}
        if len(tables) == len(members) and all(map(doccano.is_doccano, tables.values())):
            return doccano.DoccanoTeam(tables)
    found = f"but {listed(members)}. Import tables one at a time" if members else "nor any table"
    raise BadInput(f"{quoted(archive.name)} holds no images, {found}.")
