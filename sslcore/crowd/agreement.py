"""Krippendorff's alpha for nominal data: agreement beyond chance, for any number of people.

It is one minus the ratio of two disagreements: that between answers to the same item, and that
between any two answers. People need not have answered the same items.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable


def krippendorff_alpha(items: Iterable[Collection[Hashable]]) -> float | None:
    """From each item's answers, one a person. 1 is full agreement and 0 is chance.

    Items with one answer are left out. It is undefined, so None, if the rest show one class only.
    """
    totals: Counter[Hashable] = Counter()
    within = 0.0
    for answers in items:
        if len(answers) > 1:
            counts = Counter(answers)
            totals.update(counts)
            within += _unlike_pairs(counts) / (len(answers) - 1)
    if len(totals) < 2:
        return None
    return 1 - within / (_unlike_pairs(totals) / (totals.total() - 1))


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())
