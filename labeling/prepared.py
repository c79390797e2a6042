"""Querysets that are compiled once, for the reads behind every lease and answer.

Django takes several times longer to turn a queryset into SQL than the database takes to run it.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar, cast

from django.db import connection
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

# For each type of argument, values that no queryset contains of its own accord.
_STAND_INS: dict[type, Callable[[int], Any]] = {
    int: lambda place: place - 2**31,
    str: lambda place: f"\1{place}",
    datetime: lambda place: datetime.fromtimestamp(place, UTC),
}


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Make a function that returns a queryset return its rows instead.

    `build` runs once, on stand-ins for its positional arguments, so it may only pass those on to
    filters. They are ints, strings, datetimes, or lists of ints. Keyword arguments reach it as they
    are, for slices and branches, and each combination of them is compiled on its own.

    The rows are whole instances without `select_related`, or the tuples of `values_list`.
    """

    @lru_cache(maxsize=64)
    def compiled(vendor: str, kinds: Sequence[type | int], shape: Sequence[Any]) -> _Statement:
        places = count()
        stand_ins = [
            [_STAND_INS[int](next(places)) for _ in range(kind)]
            if isinstance(kind, int)
            else _STAND_INS[kind](next(places))
            for kind in kinds
        ]
        return _Statement(cast(Any, build)(*stand_ins, **dict(shape)), stand_ins)

    @wraps(build)
    def run(*arguments: P.args, **shape: P.kwargs) -> list[Row]:
        if [] in arguments:
            return []
        kinds = tuple(map(_kind, arguments))
        return compiled(connection.vendor, kinds, tuple(shape.items())).run(arguments)

    return run


class _Statement:
    def __init__(self, rows: QuerySet[Any, Any], stand_ins: Sequence[Any]) -> None:
        self.compiler = rows.query.get_compiler(rows.db)
        self.sql, self.parameters = self.compiler.as_sql()
        self.converters = self.compiler.get_converters([each[0] for each in self.compiler.select])
        self.model = rows.model if rows.query.default_cols else None
        self.places = {value: place for place, value in enumerate(_flat(stand_ins))}

    def run(self, arguments: Sequence[Any]) -> list[Any]:
        given, places = list(_flat(arguments)), self.places
        values = [given[places[each]] if each in places else each for each in self.parameters]
        with connection.cursor() as cursor:
            cursor.execute(self.sql, values)
            rows = self.compiler.apply_converters(cursor.fetchall(), self.converters)
        if self.model:
            return [self.model.from_db(self.compiler.using, (), row) for row in rows]
        return list(map(tuple, rows))


def _kind(argument: Any) -> type | int:
    """A list's length, or else the argument's type."""
    if isinstance(argument, list):
        return len(argument)
    return next((kind for kind in _STAND_INS if isinstance(argument, kind)), type(argument))


def _flat(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, list):
            yield from argument
        else:
            yield connection.ops.adapt_unknown_value(argument)
