"""Querysets that are compiled once, for the reads behind every lease and answer.

Django takes several times longer to turn a queryset into SQL than the database takes to run it.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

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

    The rows are instances without `select_related`, or `values_list` tuples of numbers and strings.
    """

    @lru_cache(maxsize=64)
    def compiled(
        vendor: str, kinds: Sequence[type | int], **shape: Any
    ) -> tuple[type[Model] | None, str, Sequence[Any], list[int | None]]:
        places = count()
        stand_ins = [
            [_STAND_INS[int](next(places)) for _ in range(kind)]
            if isinstance(kind, int)
            else _STAND_INS[kind](next(places))
            for kind in kinds
        ]
        rows = build(*stand_ins, **shape)
        sql, constants = rows.query.sql_with_params()
        place_of = {value: place for place, value in enumerate(_flat(stand_ins))}
        model = rows.model if rows.query.default_cols else None
        return model, sql, constants, [place_of.get(value) for value in constants]

    @wraps(build)
    def run(*arguments: P.args, **shape: P.kwargs) -> list[Row]:
        if [] in arguments:
            return []
        model, sql, constants, places = compiled(
            connection.vendor, tuple(map(_kind, arguments)), **shape
        )
        given = list(_flat(arguments))
        values = [
            constant if place is None else given[place]
            for constant, place in zip(constants, places, strict=True)
        ]
        if model:
            return list(model._base_manager.raw(sql, values))  # type: ignore[arg-type]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor.fetchall()

    return run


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
