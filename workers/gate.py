"""Reviewing a data set's audits and certificates against the answers given since each froze."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from labeling.models import Answer, Audit, Dataset, LabelClass, Query
from labeling.services import audits, jobs, queries
from labeling.services.access import locked
from sslcore.gate.frozen import UNCLEAR, Frozen
from sslcore.gate.review import Evidence, Review, review

State = Audit.State


@dataclass(frozen=True)
class _Case:
    """All that a review depends on, as read at one moment."""

    audit: Audit
    merges: list[tuple[int, int]]
    evidence: Evidence
    answers_left: int | None
    answers_version: int
    setup: object

    @classmethod
    def read(cls, dataset: Dataset, audit: Audit) -> "_Case":
        if audit.state != State.PASSED:
            audit.abandoned = sorted({*audit.abandoned, *queries.skipped_by_everyone(dataset)})
        merged = dataset.classes.filter(state=LabelClass.State.MERGED)
        return cls(
            audit,
            list(merged.values_list("id", "merged_into")),
            _evidence(dataset, audit),
            dataset.answers_left,
            dataset.answers_version,
            _setup(dataset, audit),
        )

    @cached_property
    def frozen(self) -> Frozen:
        return _merged(_frozen(self.audit, self.audit.created_at), self.merges)

    def review(self) -> Review:
        return review(
            self.frozen,
            self.evidence,
            verdict=self.audit.verdict,
            passed_before=self.audit.state != State.RUNNING,
            answers_left=self.answers_left,
        )


def review_audits(dataset: Dataset) -> bool:
    """Store what the gate now says of each, and tell whether it waits for answers.

    A review of a million rows takes a while, so people go on answering meanwhile. But nothing
    passes or fails on answers that have changed since: such a review is repeated under the lock.
    """
    with locked(dataset):
        cases = [_Case.read(dataset, audit) for audit in dataset.audits.watched()]
    if not cases:
        return False
    reviews = {case.audit.pk: (case, case.review()) for case in cases}
    with locked(dataset):
        asked: list[tuple[int, str]] = []
        for audit in dataset.audits.watched():
            audit.refresh_from_db(fields=["state"])  # A withdrawal may just have ended it.
            if audit.state != State.ENDED:
                asked += _store(dataset, *_up_to_date(dataset, audit, reviews.get(audit.pk)))
        if asked:
            items = queries.items_of(dataset, [group for group, _ in asked], only_open=False)
            fresh = [Query(item_id=items[group], group=group, reason=why) for group, why in asked]
            queries.replace_queue(dataset, fresh)
        return bool(asked)


def _up_to_date(
    dataset: Dataset, audit: Audit, earlier: tuple[_Case, Review] | None
) -> tuple[_Case, Review]:
    """An earlier review will do if it changes no state: later answers have queued the next one."""
    if earlier and earlier[0].setup == _setup(dataset, audit):
        case, result = earlier
        if case.answers_version == dataset.answers_version:
            return earlier
        if (result.stage, audit.state) == ("passed", State.PASSED):
            return earlier
        if result.stage == "asking" and audit.state != State.PASSED:
            answered = _evidence(dataset, audit).blind
            if ask := [(group, why) for group, why in result.ask if group not in answered]:
                return case, replace(result, ask=ask)
    case = _Case.read(dataset, audit)
    return case, case.review()


def _setup(dataset: Dataset, audit: Audit) -> object:
    return dataset.setup_version, dataset.classes_version, audit.state, audit.verdict


def _store(dataset: Dataset, case: _Case, result: Review) -> list[tuple[int, str]]:
    audit, frozen = case.audit, case.frozen
    passed_before = audit.state != State.RUNNING
    before = audit.state
    audit.verdict, findings = result.verdict, result.findings
    if result.stage == "passed":
        audit.state = State.PASSED
    elif passed_before:
        audit.state = State.RECHECKING
        # A certificate's evidence is shown, and live errors would give away its predictions.
        findings = {name: findings[name] for name in ("accepted", "answers_needed")}
    audit.evidence |= findings
    audit.save(update_fields=["abandoned", "verdict", "evidence", "state"])

    if result.stage == "failed":
        audits.end(dataset, audit, result.why)
    elif result.stage == "passed" and not passed_before:
        audits.certify(dataset, audit, _labels(frozen, result))
    elif result.stage == "passed" and before == State.RECHECKING:
        audits.stop_asking(dataset)
    else:
        return result.ask
    jobs.setup_changed(dataset)
    return []


def _labels(frozen: Frozen, result: Review) -> Iterator[tuple[Any, ...]]:
    batch = result.batch
    columns = batch.labels, (1 - batch.error.astype(float)).round(3), frozen.items
    return zip(*(column[batch.covered].tolist() for column in columns), strict=True)


def _evidence(dataset: Dataset, audit: Audit) -> Evidence:
    blind: dict[int, int] = {}
    answered = set()
    since = dataset.answers.standing()
    # An import's answers are written before it completes, so their ids do not tell their time.
    since = since.filter(pk__gt=audit.last_answer) | since.filter(
        origin__sequence__gt=audit.items_version
    )
    for label, group, how in since.said("group", "how"):
        answered.add(group)
        if how == Answer.How.BLIND:
            blind.setdefault(group, UNCLEAR if label is None else label)
    archived = dataset.classes.filter(state=LabelClass.State.ARCHIVED)
    return Evidence(blind, answered, audit.abandoned, list(archived.values_list("id", flat=True)))


@lru_cache(maxsize=16)
def _frozen(audit: Audit, created_at: object) -> Frozen:
    """`created_at` tells apart audits that had the same id in a restored database."""
    return Frozen.from_bytes(bytes(Audit.objects.values_list("frozen", flat=True).get(pk=audit.pk)))


def _merged(frozen: Frozen, merges: list[tuple[int, int]]) -> Frozen:
    """The batch with its labels as they are after these merges of classes."""
    for old, new in merges:
        kept = frozen.classes != old
        frozen = replace(
            frozen,
            candidate=np.where(frozen.candidate == old, new, frozen.candidate),
            baseline=np.where(frozen.baseline == old, new, frozen.baseline),
            classes=frozen.classes[kept],
            class_shares=frozen.class_shares[kept],
        )
    return frozen
