"""Cursor pagination. A cursor holds the sort key of the last row, so a page is one indexed read,
and rows that come or go meanwhile neither repeat nor hide others."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from labeling.api.shapes import Params
from labeling.errors import BadInput

PAGE = 100
LARGEST_PAGE = 1_000


class PageParams(Params):
    limit = serializers.IntegerField(
        default=PAGE, min_value=1, max_value=LARGEST_PAGE, help_text="Results on a page."
    )
    cursor = serializers.CharField(required=False, help_text="As found in `next`.")


@dataclass
class Page:
    results: list[Any]
    next: str | None


@dataclass(frozen=True)
class Pager:
    request: Request
    limit: int
    cursor: str | None

    def __call__(self, rows: QuerySet[Any] | Sequence[Any]) -> Page:
        """Of models, in the order of `order_by` (names of values that are never null), then by id.

        A plain sequence has no sort key, so there the cursor is a position.
        """
        if not isinstance(rows, QuerySet):
            (start,) = self._read([]) or [0]
            end = start + self.limit
            return Page(list(rows[start:end]), self._link([], [end]) if end < len(rows) else None)
        order = [str(name) for name in rows.query.order_by]
        if not {"id", "-id", "pk", "-pk"} & set(order):
            order.append("pk")
        if last := self._read(order):
            rows = rows.filter(_after(order, last))
        found = list(rows.order_by(*order)[: self.limit + 1])
        if len(found) <= self.limit:
            return Page(found, None)
        key = [reduce(getattr, name.lstrip("-").split("__"), found[-2]) for name in order]
        return Page(found[:-1], self._link(order, key))

    def _link(self, order: list[str], key: list[Any]) -> str:
        plain = json.loads(json.dumps(key, default=str))
        cursor = self._signer(order).sign_object(plain)
        return replace_query_param(self.request.build_absolute_uri(), "cursor", cursor)

    def _read(self, order: list[str]) -> list[Any] | None:
        try:
            return self._signer(order).unsign_object(self.cursor) if self.cursor else None
        except signing.BadSignature:
            raise BadInput("This cursor is not from this list. Follow `next` as it is.") from None

    def _signer(self, order: list[str]) -> signing.Signer:
        return signing.Signer(salt=f"cursor {self.request.path} {order}", sep=".")


def _after(order: list[str], key: list[Any]) -> Q:
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    later = Q(**{f"{name}__{beyond}": key[0]})
    if len(order) == 1:
        return later
    # The first condition is implied by the second, but only it lets the database use an index.
    return Q(**{f"{name}__{beyond}e": key[0]}) & (later | _after(order[1:], key[1:]))
