"""All that the review of an audit depends on: its frozen batch, and what people said since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from labeling.models import Answer, Audit, Dataset, LabelClass
from labeling.models.answers import AnswerQuerySet
from labeling.services import queries
from labeling.services.inserts import among
from sslcore.gate.frozen import UNCLEAR, Frozen
from sslcore.gate.review import Evidence, Review, review

State = Audit.State


@dataclass(frozen=True)
class Case:
    """A review, and the versions of the data set from before anything was read for it.

    Reading needs no lock. Every change comes with a new version, in one transaction, so if these
    versions still hold under the lock, so does the review.
    """

    audit: Audit
    frozen: Frozen
    result: Review
    answers_version: int
    setup: object

    @classmethod
    def of(cls, dataset: Dataset, audit: Audit) -> "Case":
        if audit.state != State.PASSED:
            audit.abandoned = sorted({*audit.abandoned, *queries.skipped_by_everyone(dataset)})
        frozen = _merged(dataset, _frozen(audit, audit.created_at))
        result = review(
            frozen,
            _evidence(dataset, audit),
            verdict=audit.verdict,
            passed_before=audit.state != State.RUNNING,
            answers_left=dataset.answers_left,
        )
        return cls(audit, frozen, result, dataset.answers_version, setup_of(dataset, audit))


def setup_of(dataset: Dataset, audit: Audit) -> object:
    """Changes with whatever a review depends on, other than answers and skips."""
    return dataset.setup_version, dataset.classes_version, audit.state, audit.verdict


def answered_blind(dataset: Dataset, audit: Audit, groups: Sequence[int]) -> set[int]:
    blind = _given_since(dataset, audit).filter(how=Answer.How.BLIND, group__in=among(list(groups)))
    return set(blind.values_list("group", flat=True))


def _evidence(dataset: Dataset, audit: Audit) -> Evidence:
    blind: dict[int, int] = {}
    # An import's answers are written before it completes, so their ids do not tell their time.
    later = dataset.imports.filter(sequence__gt=audit.items_version)
    imported = Answer.objects.standing().filter(origin__in=later).order_by()
    answered = set(imported.values_list("group", flat=True))
    for label, group, how in _given_since(dataset, audit).said("group", "how"):
        answered.add(group)
        if how == Answer.How.BLIND:
            blind.setdefault(group, UNCLEAR if label is None else label)
    archived = dataset.classes.filter(state=LabelClass.State.ARCHIVED)
    return Evidence(blind, answered, audit.abandoned, list(archived.values_list("id", flat=True)))


def _given_since(dataset: Dataset, audit: Audit) -> AnswerQuerySet:
    return dataset.answers.standing().filter(pk__gt=audit.last_answer)


@lru_cache(maxsize=16)
def _frozen(audit: Audit, created_at: object) -> Frozen:
    """`created_at` tells apart audits that had the same id in a restored database."""
    return Frozen.from_bytes(bytes(Audit.objects.values_list("frozen", flat=True).get(pk=audit.pk)))


def _merged(dataset: Dataset, frozen: Frozen) -> Frozen:
    """The batch with its labels as they are after any merges of classes."""
    merged = dataset.classes.filter(state=LabelClass.State.MERGED)
    for old, new in merged.values_list("id", "merged_into"):
        kept = frozen.classes != old
        if kept.all():  # It was merged before the freeze.
            continue
        frozen = replace(
            frozen,
            candidate=np.where(frozen.candidate == old, new, frozen.candidate),
            baseline=np.where(frozen.baseline == old, new, frozen.baseline),
            classes=frozen.classes[kept],
            class_shares=frozen.class_shares[kept],
        )
    return frozen
