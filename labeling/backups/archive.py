"""The backup's format: a ZIP archive, whose checksums and closing directory show any damage.

manifest.json  the format's number, the migrations, and each table's row count and last id
secret_key     the install's key, from which the secrets of webhooks are derived
tables/NAME    one table, as an Arrow stream compressed with Zstandard
images         likewise, names and contents; a ZIP reader keeps every member's entry in memory
uploads/NAME   a file whose import was not complete
"""

from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa

from labeling.backups.tables import Table
from labeling.models import Answer, Dataset, Item, User

FORMAT = 1
MANIFEST, SECRET_KEY, IMAGES, UPLOADS = "manifest.json", "secret_key", "images", "uploads"
IMAGE_SCHEMA = pa.schema([("name", pa.string()), ("content", pa.large_binary())])
IMAGES_A_BATCH = 32


def member_of(table: Table) -> str:
    return f"tables/{table._meta.model_name}"


def new_member(archive: ZipFile, name: str) -> IO[bytes]:
    return archive.open(name, "w", force_zip64=True)


def write_stream(
    archive: ZipFile, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> int:
    """Gives the number of rows."""
    options, rows = pa.ipc.IpcWriteOptions(compression="zstd"), 0
    with (
        new_member(archive, name) as member,
        pa.ipc.new_stream(member, schema, options=options) as stream,
    ):
        for batch in batches:
            stream.write_batch(batch)
            rows += len(batch)
    return rows


def read_stream(archive: ZipFile, name: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    with archive.open(name) as member:
        for batch in pa.ipc.open_stream(member):
            yield batch.select(schema.names)


def summary(manifest: dict[str, Any]) -> str:
    counts = {name: table["rows"] for name, table in manifest["tables"].items()}
    return ", ".join(
        f"{(rows := counts[member_of(table)]):,} {word}{'' if rows == 1 else 's'}"
        for table, word in {
            Dataset: "data set",
            Item: "item",
            Answer: "answer",
            User: "user",
        }.items()
    )
