"""The label or suggestion that may be shown for each row. Every list, filter and map starts here,
so none of them can give away what is blind.
"""

from dataclasses import dataclass

import numpy as np

from labeling.models import Dataset, Item
from labeling.services.blindness import blindness_of
from labeling.services.browsing import stored
from labeling.services.browsing.rows import Rows, rows_of
from labeling.services.suggestions import shown_suggestions

SOURCES = Item.Source.values
OPEN, HUMAN, ACCEPTED, UNCLEAR = map(SOURCES.index, ["open", "human", "accepted", "unclear"])


@dataclass(frozen=True)
class Shown:
    rows: Rows
    sources: np.ndarray
    """Positions in `SOURCES`."""
    class_ids: np.ndarray
    """The label or, on an open row, the suggestion; 0 for neither."""
    confidence: np.ndarray
    """NaN unless that is an accepted label or a suggestion."""
    withheld: np.ndarray
    asked_blind: np.ndarray
    auditing: bool


def shown_of(dataset: Dataset) -> Shown:
    rows = rows_of(dataset)
    guesses = shown_suggestions(dataset)
    place = rows.place_in(guesses.groups)
    class_ids = np.append(guesses.class_ids, 0)[place]
    confidence = np.append(guesses.confidence.astype(float).round(3), np.nan)[place]
    sources = np.full(len(rows), OPEN)

    ids, labels, thousandths = stored.accepted_labels(dataset)
    at = rows.of_ids(ids)
    known = at >= 0  # The others arrived during this request.
    sources[at[known]], class_ids[at[known]] = ACCEPTED, labels[known]
    confidence[at[known]] = thousandths[known] / 1000

    ids, labels = stored.human_labels(dataset)
    at = rows.of_ids(ids)
    at, labels = at[at >= 0], labels[at >= 0]
    sources[at] = np.where(labels == stored.UNCLEAR, UNCLEAR, HUMAN)
    class_ids[at], confidence[at] = labels, np.nan

    blindness = blindness_of(dataset)
    asked_blind = rows.among(blindness.asked_blind)
    predicted = (sources == OPEN) | (sources == ACCEPTED)
    withheld = asked_blind | (predicted & rows.among(blindness.drawable))
    withheld |= ~predicted & rows.among(blindness.asked)
    class_ids[withheld], confidence[withheld] = 0, np.nan
    return Shown(rows, sources, class_ids, confidence, withheld, asked_blind, blindness.auditing)
