"""The latest model's guess for every item, less those that must stay blind."""

from dataclasses import dataclass

import numpy as np

from labeling.models import Dataset, Job, LabelClass
from labeling.services.arrays import load_arrays, save_arrays
from labeling.services.blindness import blindness_of

NAME = "suggestions"


@dataclass(frozen=True)
class Suggestions:
    """One entry a group, in ascending order of `groups`."""

    groups: np.ndarray
    class_ids: np.ndarray
    confidence: np.ndarray


_NONE = Suggestions(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))


def store_suggestions(
    dataset: Dataset,
    groups: np.ndarray,
    class_ids: np.ndarray,
    proba: np.ndarray,
    job: Job | None = None,
) -> None:
    """`proba` has a row for each of `groups` and a column for each of `class_ids`."""
    likeliest = proba.argmax(axis=1)
    confidence = proba[np.arange(len(proba)), likeliest].astype(np.float32)
    # A model that finds all classes equally likely suggests nothing.
    guessed = np.flatnonzero(confidence > 1.001 / len(class_ids))
    order = guessed[np.argsort(groups[guessed])]
    stored = Suggestions(groups[order], class_ids[likeliest[order]], confidence[order])
    save_arrays(dataset, NAME, vars(stored), job)


def shown_suggestions(dataset: Dataset) -> Suggestions:
    """None at all during an audit: an item's neighbours would give its prediction away."""
    stored = load_arrays(dataset, NAME)
    blindness = blindness_of(dataset)
    if stored is None or blindness.auditing:
        return _NONE
    class_ids = _as_they_are_now(dataset, stored["class_ids"])
    shown = (class_ids > 0) & ~np.isin(stored["groups"], blindness.asked_blind)
    return Suggestions(stored["groups"][shown], class_ids[shown], stored["confidence"][shown])


def suggestions_by_group(dataset: Dataset) -> dict[int, tuple[str, float]]:
    """Each group's class name and confidence. Use them for open items only."""
    shown = shown_suggestions(dataset)
    names = dict(dataset.classes.values_list("id", "name"))
    columns = shown.groups, shown.class_ids, shown.confidence.astype(float).round(3)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {group: (names[label], confidence) for group, label, confidence in rows}


def _as_they_are_now(dataset: Dataset, class_ids: np.ndarray) -> np.ndarray:
    """The ids after any merges, and 0 for an archived class."""
    classes = list(dataset.classes.order_by("id").values_list("id", "state", "merged_into"))
    active = {pk for pk, state, _ in classes if state == LabelClass.State.ACTIVE}
    now = np.array([(into or pk) if (into or pk) in active else 0 for pk, _, into in classes])
    return now[np.searchsorted([pk for pk, _, _ in classes], class_ids)]
