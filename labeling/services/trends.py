"""How a data set's model has fared so far. It tells nothing about any open item."""

from collections import Counter
from typing import Any

from django.db.models.functions import Coalesce

from labeling.models import Answer, Dataset

CURVE_POINTS = 40
RECENT_ANSWERS = 1_000
CONFUSIONS = 8


def accuracy_curve(dataset: Dataset) -> list[dict[str, Any]]:
    """The spot checks as some of the rounds saw them, the latest included."""
    last_rounds = dict(dataset.rounds.succeeded().values_list("answer_count", "id"))
    ids = sorted(last_rounds.values(), reverse=True)
    rounds = dataset.rounds.filter(pk__in=ids[:: len(ids) // CURVE_POINTS + 1])
    points = rounds.order_by("answer_count").values_list("answer_count", "report__spot_checks")
    return [spot | {"given": given} for given, spot in points if spot]


def confusions(dataset: Dataset) -> list[dict[str, Any]]:
    """What people most often answered in place of a suggestion, in their recent answers."""
    recent = dataset.answers.filter(how=Answer.How.SUGGESTED, undone_at=None).order_by("-id")
    now = dict(dataset.classes.values_list("id", Coalesce("merged_into", "id")))
    names = dict(dataset.classes.active().values_list("id", "name"))
    pairs = Counter(
        (names.get(now[suggestions[0][0]]), names.get(now[label]))
        for label, suggestions in recent.values_list("label", "query__suggestions")[:RECENT_ANSWERS]
        if label and suggestions
    )
    return [
        {"suggested": suggested, "answered": answered, "count": count}
        for (suggested, answered), count in pairs.most_common()
        if suggested and answered and suggested != answered
    ][:CONFUSIONS]
