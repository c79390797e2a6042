"""Reviewing a data set's audits and certificates against the answers given since each froze."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from labeling.models import Answer, Audit, Dataset, LabelClass, Query
from labeling.services import audits, jobs, queries
from labeling.services.access import locked
from sslcore.gate.frozen import UNCLEAR, Frozen
from sslcore.gate.review import Evidence, Review, review

State = Audit.State


def review_audits(dataset: Dataset) -> bool:
    """Store what the gate now says of each, and tell whether it waits for answers."""
    # Under the lock, so that no answer or undo slips in between a review and its certificate.
    with locked(dataset):
        asked: list[tuple[int, str]] = []
        for audit in dataset.audits.watched():
            audit.refresh_from_db(fields=["state"])  # A withdrawal may just have ended it.
            if audit.state != State.ENDED:
                asked += _review(dataset, audit)
        if asked:
            items = queries.items_of(dataset, [group for group, _ in asked], only_open=False)
            fresh = [Query(item_id=items[group], group=group, reason=why) for group, why in asked]
            queries.replace_queue(dataset, fresh)
        return bool(asked)


def _review(dataset: Dataset, audit: Audit) -> list[tuple[int, str]]:
    frozen = _merged(dataset, _frozen(audit, audit.created_at))
    passed_before = audit.state != State.RUNNING
    if audit.state != State.PASSED:
        audit.abandoned = sorted({*audit.abandoned, *queries.skipped_by_everyone(dataset)})
    result = review(
        frozen,
        _evidence(dataset, audit),
        verdict=audit.verdict,
        passed_before=passed_before,
        answers_left=dataset.answers_left,
    )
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


def _merged(dataset: Dataset, frozen: Frozen) -> Frozen:
    """The batch with its labels as they are after any merges of classes."""
    merges = dataset.classes.filter(state=LabelClass.State.MERGED)
    for old, new in merges.values_list("id", "merged_into"):
        kept = frozen.classes != old
        frozen = replace(
            frozen,
            candidate=np.where(frozen.candidate == old, new, frozen.candidate),
            baseline=np.where(frozen.baseline == old, new, frozen.baseline),
            classes=frozen.classes[kept],
            class_shares=frozen.class_shares[kept],
        )
    return frozen
