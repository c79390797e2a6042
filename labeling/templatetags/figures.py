"""Numbers and names as the pages print them."""

import math
from typing import Any

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString

from labeling.files.values import as_text
from labeling.models import Dataset
from labeling.web.wording import how_title, job_title, method_title

register = template.Library()
register.filter(how_title)
register.filter(job_title)
register.filter(method_title)


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    return "\N{EN DASH}" if share is None else f"{round(share * 100, digits):g}%"


@register.filter
def percent_at_least(share: float) -> str:
    """Rounded down, so that neither a bound nor progress is overstated."""
    return percent(math.floor(round(share * 1000, 6)) / 1000)


@register.filter
def points_over(share: float | None, other: float | None) -> str:
    if share is None or other is None:
        return percent(None)
    return f"{100 * (share - other):+z.1f} points".replace("-", "\N{MINUS SIGN}")


@register.filter
def roughly(estimate: int) -> int:
    return int(float(f"{estimate:.2g}"))


@register.filter
def over(part: int, whole: int) -> float:
    return part / whole if whole else 0


@register.filter
def breakable(name: str) -> SafeString:
    """Let a long `snake_case` name wrap between its words."""
    return SafeString(escape(name).replace("_", "_<wbr>"))


@register.filter
def item_parts(item: dict[str, Any], dataset: Dataset) -> dict[str, list[tuple[str, str]]]:
    """Its columns with their values: those to read as prose, and the others."""
    texts = dataset.columns_with("feature") if dataset.kind == Dataset.Kind.TEXT else []
    cells = [(name, as_text(value)) for name, value in item["data"].items()]
    return {
        "texts": [cell for cell in cells if cell[0] in texts],
        "cells": [cell for cell in cells if cell[0] not in texts],
    }
