"""Parquet files, read and written a batch of rows at a time."""

import marshal
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from os import PathLike, fspath
from typing import Any

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import BLOCK_BYTES, Damaged, check_unpacked
from labeling.files.names import CONFIDENCE, SUGGESTION_COLUMNS
from labeling.files.table import Row, Table
from labeling.files.values import as_text, check_column_count, check_values, quoted

BATCH_CELLS = 100_000
# Marks a column of decimals whose whole numbers were integers before the export.
_HAD_INTEGERS = {b"fewlabel": b"had integers"}


class ParquetTable(Table):
    description, unit = "Parquet", "Row"

    def __init__(self, path: PathLike[str], name: str) -> None:
        self.path, self.name = path, name
        with self._open() as file:
            self.columns = file.schema_arrow.names
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked(sum(group.total_byte_size for group in groups), name)
            self._count = file.metadata.num_rows
        check_column_count(len(self.columns), quoted(name))
        if self._count > limits.ROWS:
            raise TooLarge(
                f"{quoted(name)} has {self._count:,} rows; the limit is {limits.ROWS:,}."
            )
        if twice := [each for each in self.columns if self.columns.count(each) > 1]:
            raise BadInput(f"{quoted(name)} has the column {quoted(twice[0])} twice. Rename one.")

    def rows(self) -> Iterator[Row]:
        line, size = 0, min(1024, BATCH_CELLS // max(len(self.columns), 1))
        with self._open() as file:
            for batch in file.iter_batches(size, use_threads=False):
                columns = map(_values, batch.schema, batch.columns)
                for cells in zip(*columns, strict=True):
                    line += 1
                    values = dict(zip(self.columns, cells, strict=True))
                    check_values(values, f"Row {line}")
                    self._share = line / self._count
                    yield Row(line, values)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        try:
            with ParquetFile(fspath(self.path), buffer_size=BLOCK_BYTES, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise Damaged(f"{quoted(self.name)} is a damaged Parquet file: {error!r}") from None


def _values(field: Any, column: Any) -> list[Any]:
    import pyarrow as pa

    kind = field.type
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        texts = column.cast(pa.string()).to_pylist()
        return [text and _without_empty_fraction(text) for text in texts]
    if pa.types.is_float32(kind):  # Through text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    values = column.to_pylist()
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind):
        return values
    if field.metadata == _HAD_INTEGERS:
        return [int(each) if isinstance(each, float) and each % 1 == 0 else each for each in values]
    try:
        return list(map(_plain, values))
    except UnicodeDecodeError:
        raise BadInput(f"The column {quoted(field.name)} holds binary data. Remove it.") from None


def _without_empty_fraction(time: str) -> str:
    whole, _, rest = time.partition(".")
    zone = rest.lstrip("0")
    return time if zone[:1].isdigit() else whole + zone


def _plain(value: Any) -> Any:
    """As JSON can hold it. NaN is how pandas spells a missing number."""
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, bytes):
        return value.decode()
    return value if value is None or isinstance(value, str | int) else str(value)


def write_parquet(columns: list[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """A column's type depends on all its values, so the rows wait on disk until it is known."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kinds: list[set[str]] = [set() for _ in columns]
    sizes, rows = [], iter(rows)
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as file:
        while batch := list(islice(rows, BATCH_CELLS // len(columns))):
            cells = list(zip(*batch, strict=True))
            for seen, values in zip(kinds, cells, strict=True):
                seen.update(map(_kind, values))
            sizes.append(waiting.write(marshal.dumps(cells)))
        schema = pa.schema(map(_field, columns, kinds))
        waiting.seek(0)
        with ParquetWriter(file, schema, compression="zstd") as writer:
            for size in sizes:
                arrays = map(_array, schema, marshal.loads(waiting.read(size)))
                writer.write_table(pa.Table.from_arrays(list(arrays), schema=schema))
        file.seek(0)
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")


def _kind(value: Any) -> str:
    if value is None or isinstance(value, str | bool):
        return type(value).__name__
    if isinstance(value, float):
        return "whole" if value.is_integer() else "fraction"
    if isinstance(value, int):
        return "small" if abs(value) <= 2**53 else "large" if abs(value) < 2**63 else "str"
    if isinstance(value, list) and all(isinstance(each, float) for each in value):
        return "vector"
    return "str"


def _field(name: str, kinds: set[str]) -> Any:
    """The column's own type where that keeps every value exactly, and otherwise text."""
    import pyarrow as pa

    kinds = kinds - {"NoneType"}
    if not kinds:
        is_number = name in (CONFIDENCE, SUGGESTION_COLUMNS[1])
        return pa.field(name, pa.float64() if is_number else pa.string())
    for allowed, kind, metadata in [
        ({"bool"}, pa.bool_(), None),
        ({"small", "large"}, pa.int64(), None),
        ({"whole", "fraction"}, pa.float64(), None),
        ({"small", "fraction"}, pa.float64(), _HAD_INTEGERS),
        ({"vector"}, pa.list_(pa.float64()), None),
    ]:
        if kinds <= allowed:
            return pa.field(name, kind, metadata=metadata)
    return pa.field(name, pa.string())


def _array(field: Any, values: Sequence[Any]) -> Any:
    import pyarrow as pa

    if field.type == pa.string():
        values = [None if value is None else as_text(value) for value in values]
    return pa.array(values, field.type)
