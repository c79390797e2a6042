"""The job behind the review queue: weigh conflicting answers, and look for likely mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from django.db.models import F, Max, Q
from django.utils import timezone

from labeling.models import Answer, Dataset, Job
from labeling.models.team import Doubt
from labeling.services import jobs, labels, queries, review, team
from labeling.services.access import locked
from labeling.services.verdicts import Verdict
from sslcore.crowd.mistakes import find_mistakes
from workers.corpus import corpus_of
from workers.features import latest_pool
from workers.snapshot import Snapshot

Kind = Doubt.Kind
# Mistakes are looked for again once this many labels have changed, and this share of them.
FEWEST_CHANGES = 50
WORTH_A_CHECK = 0.1
MOST_MISTAKES = 1_000


def after_round(snapshot: Snapshot) -> None:
    dataset = snapshot.dataset
    if _is_due(dataset.checked, _state(dataset)):
        with locked(fresh := Dataset(pk=dataset.pk)):
            jobs.enqueue(fresh, Job.Kind.REVIEW)


def find_doubts(job: Job) -> None:
    dataset = job.dataset
    _replace(job, Kind.CONFLICT, _conflicts)
    state = _state(dataset)
    if _is_due(dataset.checked, state):
        with locked(dataset):  # First, so that a request made during the check is not forgotten.
            dataset.checked = state
            dataset.save(update_fields=["checked"])
        _replace(job, Kind.MISTAKE, _mistakes)


def _state(dataset: Dataset) -> dict[str, Any]:
    features = dataset.rounds.succeeded().values_list("features", flat=True).last()
    return {
        "answers": dataset.answers_version,
        "labels": dataset.human_count,
        "setup": [dataset.classes_version, features],
    }


def _is_due(then: dict[str, Any], now: dict[str, Any]) -> bool:
    if now["labels"] < review.FEWEST_LABELS:
        return False
    if then.get("setup") != now["setup"]:
        return True
    # Imports bring labels without counting as answers.
    changes = max(abs(now[name] - then[name]) for name in ("answers", "labels"))
    return bool(changes >= max(FEWEST_CHANGES, WORTH_A_CHECK * then["labels"]))


def _replace(job: Job, kind: Doubt.Kind, find: Callable[[Dataset], list[Doubt]]) -> None:
    """People work on while `find` runs, so the groups that they touch meanwhile are left alone."""
    dataset = job.dataset
    with locked(dataset):
        started, classes_version = timezone.now(), dataset.classes_version
        last = dataset.answers.aggregate(last=Max("id", default=0))["last"]
    found = find(dataset)
    with jobs.writing(job, 1 if kind == Kind.MISTAKE else 0.1):
        if dataset.classes_version != classes_version:
            labels.look_for_mistakes(dataset)  # What was found may name classes that are gone.
            return
        since = dataset.answers.filter(Q(pk__gt=last) | Q(undone_at__gte=started)).values("group")
        touched = set(since.values_list("group", flat=True))
        items = queries.items_of(dataset, [doubt.group for doubt in found], only_open=False)
        fresh = [doubt for doubt in found if doubt.group in items and doubt.group not in touched]
        for doubt in fresh:
            doubt.dataset, doubt.kind, doubt.item_id = dataset, kind, items[doubt.group]
        dataset.doubts.open().filter(kind=kind).exclude(group__in=since).delete()
        Doubt.objects.bulk_create(fresh)
        if kind == Kind.CONFLICT:
            _apply_consensus(dataset)


def _conflicts(dataset: Dataset) -> list[Doubt]:
    verdicts = {group: Verdict(said) for group, said in team.answered_twice(dataset).items()}
    consensus = team.consensus_of(verdicts)
    return [
        Doubt(
            group=group,
            label_id=consensus.labels[group],
            chance=round(1 - consensus.chances[group], 4),
            basis=verdict.basis,
        )
        for group, verdict in verdicts.items()
        if verdict.in_conflict
    ]


def _apply_consensus(dataset: Dataset) -> None:
    overruled = dataset.doubts.open().conflicts().exclude(label=F("item__human_label"))
    if groups := list(overruled.values_list("group", flat=True)):
        labels.labels_changed(dataset, groups)


def _mistakes(dataset: Dataset) -> list[Doubt]:
    pool = latest_pool(dataset)
    current = labels.current_labels(dataset)
    groups, given = (np.fromiter(each, np.int64) for each in (current, current.values()))
    at = corpus_of(dataset).positions(groups)
    known = (at >= 0) & (at < len(pool))
    groups, given = groups[known].tolist(), given[known]
    suspects = find_mistakes(pool, at[known], given)
    decisions = dataset.answers.in_force().filter(how=Answer.How.REVIEWED)
    confirmed = set(decisions.values_list("group", flat=True))
    for group, said in team.answered_twice(dataset).items():
        verdict = Verdict(said)
        if verdict.tally[current.get(group)] > 1:  # Two people hardly make the same slip.
            confirmed.add(group)
    columns = suspects.rows, suspects.chance.round(4), suspects.likeliest
    return [
        Doubt(group=groups[row], label_id=int(given[row]), chance=chance, suggestion_id=likeliest)
        for row, chance, likeliest in zip(*(column.tolist() for column in columns), strict=True)
        if groups[row] not in confirmed
    ][:MOST_MISTAKES]
