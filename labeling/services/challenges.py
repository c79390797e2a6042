"""How the methods outside the default blend fared in their turns."""

from typing import Any

from labeling.models import Dataset
from sslcore.catalog import METHODS

_SHOWN = ("labels", "answers", "accuracy", "blend_accuracy", "baseline_accuracy", "joined")


def challengers(dataset: Dataset) -> list[dict[str, Any]]:
    """Those whose turn has ended, the furthest ahead of the blend first."""
    ended = dataset.challenges.exclude(seconds=None).filter(method__in=list(METHODS))
    ranked = sorted(
        ended, key=lambda c: (bool(c.error), (c.blend_accuracy or 0) - (c.accuracy or 0))
    )
    return [
        {"name": each.method, "family": METHODS[each.method].family, "deep": each.deep}
        | {name: getattr(each, name) for name in (*_SHOWN, "seconds", "error")}
        for each in ranked
    ]
