"""Reading a Parquet file, a batch of rows at a time."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import Any

import numpy as np

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import BLOCK_BYTES, as_damage, check_unpacked
from labeling.files.table import Row, Table
from labeling.files.values import check_values, quoted

BATCH_CELLS = 50_000
# However wide a table is, since each column of a batch has a fixed cost.
FEWEST_ROWS = 100
# Marks a column of decimals whose whole numbers were integers before the export.
HAD_INTEGERS = {b"fewlabel": b"had integers"}


class ParquetTable(Table):
    description, unit = "Parquet", "Row"

    def __init__(self, path: PathLike[str], name: str) -> None:
        self.path, self.name = path, name
        with self._open() as file:
            self.columns = file.schema_arrow.names
            self._class_names = _class_names(file.schema_arrow.metadata or {})
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked(sum(group.total_byte_size for group in groups), name)
            self._count = file.metadata.num_rows
        check_values(dict.fromkeys(self.columns, ""), quoted(name))
        if self._count > limits.ROWS:
            raise TooLarge(
                f"{quoted(name)} has {self._count:,} rows; the limit is {limits.ROWS:,}."
            )
        if twice := [each for each, count in Counter(self.columns).items() if count > 1]:
            raise BadInput(f"{quoted(name)} has the column {quoted(twice[0])} twice. Rename one.")

    def rows(self) -> Iterator[Row]:
        line, size = 0, min(1024, batch_rows(self.columns))
        with self._open() as file:
            for batch in file.iter_batches(size, use_threads=False):
                columns = map(_values, batch.schema, batch.columns)
                to_check = _not_plain_numbers(batch)
                for cells in zip(*columns, strict=True):
                    line += 1
                    values = dict(zip(self.columns, cells, strict=True))
                    for name, classes in self._class_names.items():
                        if isinstance(number := values.get(name), int):
                            values[name] = classes.get(number, number)
                    if to_check or self._class_names:
                        names = [*to_check, *self._class_names.keys() & values.keys()]
                        check_values({name: values[name] for name in names}, f"Row {line}")
                    self._share = line / self._count
                    yield Row(line, values)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile

        fault = f"{quoted(self.name)} is a damaged Parquet file."
        with (
            as_damage(fault, pa.ArrowException, ValueError, OverflowError),
            ParquetFile(fspath(self.path), buffer_size=BLOCK_BYTES, pre_buffer=False) as file,
        ):
            yield file


def batch_rows(columns: list[str]) -> int:
    return max(FEWEST_ROWS, BATCH_CELLS // max(len(columns), 1))


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, Any]]:
    """Hugging Face stores a class as its number in a list of names, and -1 for no label."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            column: {-1: None, **dict(enumerate(feature["names"]))}
            for column, feature in features.items()
            if "names" in feature and feature.get("_type") == "ClassLabel"
        }
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return {}


def _not_plain_numbers(batch: Any) -> list[str]:
    """The columns that may hold something which cannot be stored."""
    import pyarrow as pa

    def is_plain(column: Any) -> bool:
        if pa.types.is_floating(column.type):
            return not np.isinf(column.to_numpy(zero_copy_only=False)).any()
        return bool(pa.types.is_integer(column.type))

    columns = zip(batch.schema.names, batch.columns, strict=True)
    return [name for name, column in columns if not is_plain(column)]


def _values(field: Any, column: Any) -> list[Any]:
    import pyarrow as pa

    kind = field.type
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        texts = column.cast(pa.string()).to_pylist()
        return [text and _without_empty_fraction(text) for text in texts]
    if pa.types.is_float32(kind):  # Through text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_float64(column.type) and field.metadata != HAD_INTEGERS:
        numbers = column.to_numpy(zero_copy_only=False)
        missing = np.isnan(numbers)
        if missing.any():
            numbers = numbers.astype(object)
            numbers[missing] = None
        return list(numbers.tolist())
    values = column.to_pylist()
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind):
        return values
    if field.metadata == HAD_INTEGERS:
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
