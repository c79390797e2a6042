"""What was found, as plain data for pages and the API."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labeling.models import Answer, Dataset, Item, LabelClass
from labeling.services.asked import describe_item
from labeling.services.browsing.atlas import SIDE
from labeling.services.browsing.finding import Found, places_shown
from labeling.services.browsing.shown import OPEN, SOURCES

MOST_POINTS = 20_000
# Hues this far apart never repeat, and classes that are near in order get distant ones.
GOLDEN_ANGLE = 137.508


def describe_rows(dataset: Dataset, found: Found, rows: Sequence[int]) -> list[dict[str, Any]]:
    shown, classes = found.shown, colour_classes(dataset)
    items = Item.objects.in_bulk(shown.rows.ids[rows].tolist())
    flags = dataset.doubts.open().flags().filter(group__in=shown.rows.groups[rows].tolist())
    flagged = set(flags.values_list("group", flat=True))
    columns = dataset.columns_with("feature", "extra")

    def describe(row: int) -> dict[str, Any]:
        item, confidence = items[int(shown.rows.ids[row])], float(shown.confidence[row])
        label = classes.get(int(shown.class_ids[row]), {})
        is_open = shown.sources[row] == OPEN
        return describe_item(item, columns) | {
            "source": SOURCES[shown.sources[row]],
            "label": None if is_open else label.get("name"),
            "suggestion": label.get("name") if is_open else None,
            "colour": label.get("colour"),
            "confidence": None if np.isnan(confidence) else confidence,
            "withheld": bool(shown.withheld[row]),
            "flagged": item.group in flagged,
        }

    return [describe(row) for row in rows]


def describe_one(dataset: Dataset, found: Found) -> dict[str, Any]:
    """With the answers and flags of its group, unless its label is withheld."""
    (item,) = describe_rows(dataset, found, found.rows.tolist())
    groups = [] if item["withheld"] else found.shown.rows.groups[found.rows].tolist()
    answers = dataset.answers.standing().filter(group__in=groups)
    flags = dataset.doubts.open().flags().filter(group__in=groups).order_by("id")
    return item | {
        "answers": [_answer(each) for each in answers.select_related("author", "label")],
        "flags": [
            {"author": each.author and each.author.username, "note": each.note}
            for each in flags.select_related("author")
        ],
    }


def describe_map(dataset: Dataset, found: Found) -> dict[str, Any]:
    shown, classes = found.shown, colour_classes(dataset)
    places = places_shown(dataset, shown)
    rows = found.rows[places[found.rows, 0] >= 0]
    count = len(rows)
    if count > MOST_POINTS:  # A group is a hash, so this is a random sample that stays the same.
        rows = rows[np.argpartition(shown.rows.groups[rows], MOST_POINTS)[:MOST_POINTS]]
    class_ids = shown.class_ids[rows]
    numbers = np.where(np.isin(class_ids, [*classes]), np.searchsorted([*classes], class_ids), -1)
    return {
        "side": SIDE,
        "count": count,
        "classes": list(classes.values()),
        "ids": shown.rows.ids[rows].tolist(),
        "x": places[rows, 0].tolist(),
        "y": places[rows, 1].tolist(),
        "labels": numbers.tolist(),
        "open": (shown.sources[rows] == OPEN).tolist(),
    }


def colour_classes(dataset: Dataset) -> dict[int, dict[str, str]]:
    """Active classes by ascending id. Retiring one changes no other's colour."""
    ever = dataset.classes.order_by("id").values_list("id", "name", "state")
    return {
        pk: {"name": name, "colour": _colour(number)}
        for number, (pk, name, state) in enumerate(ever)
        if state == LabelClass.State.ACTIVE
    }


def _colour(number: int) -> str:
    lightness = (0.58, 0.74, 0.66)[number % 3]
    return f"oklch({lightness} 0.17 {(265 + number * GOLDEN_ANGLE) % 360:.0f})"


def _answer(answer: Answer) -> dict[str, Any]:
    return {
        "label": answer.label_name,
        "author": answer.author_name or (answer.author and answer.author.username),
        "how": answer.how,
        "created_at": answer.created_at,
    }
