"""Writing a Parquet file, with the narrowest column types that change no value."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from labeling.files.archives import BLOCK_BYTES
from labeling.files.names import CONFIDENCE, SUGGESTION_COLUMNS
from labeling.files.parquet import HAD_INTEGERS, batch_rows
from labeling.files.values import as_text

ROW_GROUP_BYTES = 32 * 1024**2


def write_parquet(columns: list[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """A column's type depends on all its values, so the rows wait on disk until it is known."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kinds: list[set[str]] = [set() for _ in columns]
    sizes, rows = [], iter(rows)
    with tempfile.TemporaryFile() as waiting, tempfile.TemporaryFile() as file:
        while batch := list(islice(rows, batch_rows(columns))):
            cells = list(zip(*batch, strict=True))
            for seen, values in zip(kinds, cells, strict=True):
                seen.update(_kinds(values))
            # Later versions search for values that recur, which takes most of their time.
            sizes.append(waiting.write(marshal.dumps(cells, 2)))
        schema = pa.schema(map(_field, columns, kinds))
        waiting.seek(0)
        with ParquetWriter(file, schema, compression="zstd") as writer:
            group, held = [], 0
            for number, size in enumerate(sizes, 1):
                arrays = map(_array, schema, marshal.loads(waiting.read(size)))
                group.append(pa.RecordBatch.from_arrays(list(arrays), schema=schema))
                held += size
                if held >= ROW_GROUP_BYTES or number == len(sizes):
                    writer.write_table(pa.Table.from_batches(group))
                    group, held = [], 0
        file.seek(0)
        yield from iter(lambda: file.read(BLOCK_BYTES), b"")


def _kinds(values: Sequence[Any]) -> set[str]:
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return {"str"} if types else set()
    if types == {float}:
        is_whole = 0.0 in values or any(map(float.is_integer, filter(None, values)))
        return {"whole" if is_whole else "fraction"}
    return set(map(_kind, values))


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
        ({"small", "fraction"}, pa.float64(), HAD_INTEGERS),
        ({"vector"}, pa.list_(pa.float64()), None),
    ]:
        if kinds <= allowed:
            return pa.field(name, kind, metadata=metadata)
    return pa.field(name, pa.string())


def _array(field: Any, values: Sequence[Any]) -> Any:
    import pyarrow as pa

    if field.type == pa.string() and set(map(type, values)) - {str, type(None)}:
        values = [None if value is None else as_text(value) for value in values]
    return pa.array(values, field.type)
