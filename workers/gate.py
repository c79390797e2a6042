"""Starting an audit, and storing what each review decides: more draws, a certificate, an end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from labeling.models import Audit, Dataset, Query, Round
from labeling.services import audits, jobs, queries
from labeling.services.access import locked
from sslcore.gate.frozen import Frozen
from workers.evidence import Case, answered_blind, setup_of
from workers.snapshot import Snapshot

State = Audit.State


def start_audit(dataset: Dataset, snapshot: Snapshot, frozen: Frozen, round_: Round) -> bool:
    """Tell whether the batch still holds, and so was stored. Call with the data set locked."""
    then, class_ids = snapshot.dataset, snapshot.class_ids
    if (dataset.target, dataset.budget) != (then.target, then.budget):
        return False  # The change has queued another round.
    # What came in meanwhile may shake a certificate, and reopen rows that this batch never weighed.
    if review_audits(dataset) or audits.withdrawals(dataset) != snapshot.withdrawals:
        return False
    stored = replace(
        frozen,
        items=snapshot.corpus.groups[frozen.items],
        candidate=class_ids[frozen.candidate],
        baseline=class_ids[frozen.baseline],
        classes=class_ids,
    )
    # People went on during the round, and saw suggestions for these, so none is blind any more.
    seen = dataset.answers.standing().filter(pk__gt=snapshot.last_answer, origin=None)
    leased = queries.leased_groups(dataset)
    stored = stored.without([*seen.values_list("group", flat=True), *leased])
    if dataset.answers_left is not None:  # They also used up some of the planned draws' budget.
        draws = dataset.answers_left - len(leased) - len(stored.duel_order)
        stored = replace(stored, horizon=max(min(stored.horizon, draws), 0))
    dataset.audits.create(
        round=round_,
        frozen=stored.to_bytes(),
        items_version=then.items_version,
        last_answer=snapshot.last_answer,
    )
    review_audits(dataset)
    return True


def review_audits(dataset: Dataset) -> bool:
    """Store what the gate now says of each, and tell whether it waits for answers.

    A review of a million rows takes a while, so people go on answering meanwhile. But nothing
    passes or fails on answers that have changed since: such a review is repeated under the lock.
    """
    cases = {audit.pk: Case.of(dataset, audit) for audit in dataset.audits.watched()}
    if not cases:
        return False
    # An item may have many thousands of copies to read through, and none ever goes.
    wanted = [group for case in cases.values() for group, _ in case.result.ask]
    items = queries.items_of(dataset, wanted, only_open=False)
    with locked(dataset):
        asked: list[tuple[int, str]] = []
        for audit in dataset.audits.watched():
            audit.refresh_from_db(fields=["state"])  # A withdrawal may just have ended it.
            if audit.state != State.ENDED:
                asked += _store(dataset, _up_to_date(dataset, audit, cases.get(audit.pk)))
        if asked:
            others = [group for group, _ in asked if group not in items]
            items |= queries.items_of(dataset, others, only_open=False)
            fresh = [Query(item_id=items[group], group=group, reason=why) for group, why in asked]
            queries.replace_queue(dataset, fresh)
        return bool(asked)


def _up_to_date(dataset: Dataset, audit: Audit, earlier: Case | None) -> Case:
    """An earlier review will do if it changes no state: later answers have queued the next one."""
    if earlier and earlier.setup == setup_of(dataset, audit):
        result = earlier.result
        if earlier.answers_version == dataset.answers_version:
            return earlier
        if (result.stage, audit.state) == ("passed", State.PASSED):
            return earlier
        if result.stage == "asking" and audit.state != State.PASSED:
            answered = answered_blind(dataset, audit, [group for group, _ in result.ask])
            if ask := [(group, why) for group, why in result.ask if group not in answered]:
                return replace(earlier, result=replace(result, ask=ask))
    return Case.of(dataset, audit)


def _store(dataset: Dataset, case: Case) -> list[tuple[int, str]]:
    audit, result = case.audit, case.result
    before = audit.state
    audit.verdict, findings = result.verdict, result.findings
    if result.stage == "passed":
        audit.state = State.PASSED
    elif before != State.RUNNING:
        audit.state = State.RECHECKING
        # A certificate's evidence is shown, and live errors would give away its predictions.
        findings = {name: findings[name] for name in ("accepted", "answers_needed")}
    audit.evidence |= findings
    audit.save(update_fields=["abandoned", "verdict", "evidence", "state"])

    if result.stage == "failed":
        audits.end(dataset, audit, result.why)
    elif result.stage == "passed" and before == State.RUNNING:
        audits.certify(dataset, audit, _labels(case))
    elif result.stage == "passed" and before == State.RECHECKING:
        audits.stop_asking(dataset)
    else:
        return result.ask
    jobs.setup_changed(dataset)
    return []


def _labels(case: Case) -> Iterator[tuple[Any, ...]]:
    batch = case.result.batch
    columns = batch.labels, (1 - batch.error.astype(float)).round(3), case.frozen.items
    return zip(*(column[batch.covered].tolist() for column in columns), strict=True)
