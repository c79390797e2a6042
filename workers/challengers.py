"""Slower methods, fitted beside the rounds: challengers in turn, and the fits that rounds use."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from django.conf import settings

from labeling.models import Dataset, Job
from labeling.services import jobs
from labeling.services.access import locked
from sslcore.catalog import METHODS
from sslcore.learner import Guest
from sslcore.learner.challenge import challenge, next_challenger, turns, withheld_rows
from sslcore.learner.guests import failed_guest, fit_guest
from sslcore.learner.record import BLEND, Record
from sslcore.pool import Pool
from workers.memory import load_guests, load_memory, save_guest
from workers.snapshot import Snapshot, take_snapshot

KINDS = {False: Job.Kind.CHALLENGE, True: Job.Kind.DEEP}
MOST_JOINED = 3
SOME_WEIGHT = 0.02
# After the first lap, a turn comes for every so many new labels.
LABELS_A_TURN = 10
# Open items that a method learns from: at most so many, and so many times classes.
ROWS, CELLS = 20_000, 1_000_000
# A deep method's budget on a CPU. On a GPU it takes several times its usual steps.
CPU_SECONDS, GPU_SECONDS, GPU_STEPS = 45, 90, 5
UNFINISHED = "It did not finish: its worker was stopped, or ran out of memory."


def after_round(
    snapshot: Snapshot, pool: Pool, guests: Mapping[str, Guest | None], record: Record
) -> None:
    """Queue the jobs that have something to do."""
    for deep, kind in KINDS.items():
        if _stale(snapshot, pool, guests, deep) or _next(snapshot, record, deep):
            with locked(Dataset(pk=snapshot.dataset.pk)):
                jobs.enqueue(snapshot.dataset, kind)


def take_turn(job: Job) -> None:
    """Renew the fits that rounds use, then give one challenger its turn."""
    snapshot, deep = take_snapshot(job.dataset_id), job.kind == Job.Kind.DEEP
    dataset, pool = snapshot.dataset, snapshot.features.pool()
    record = load_memory(dataset).of(pool).record
    options = _options(job, snapshot, deep)
    dataset.challenges.filter(deep=deep, seconds=None).update(seconds=0, error=UNFINISHED)
    for guest in _stale(snapshot, pool, load_guests(dataset), deep):
        _renew(job, guest, snapshot, pool, options)
    if name := _next(snapshot, record, deep):
        if _challenge(name, snapshot, pool, record, options):
            _renew(job, name, snapshot, pool, options)
        if _next(snapshot, record, deep):
            with locked(job.dataset):
                jobs.enqueue(dataset, KINDS[deep])


def _stale(
    snapshot: Snapshot, pool: Pool, guests: Mapping[str, Guest | None], deep: bool
) -> list[str]:
    progress = snapshot.progress
    return [
        name
        for name, guest in guests.items()
        if METHODS[name].deep == deep
        and progress.seen.sum() > 1
        and not (guest and guest.suits(pool, progress.seen) and not guest.is_stale(progress.labels))
    ]


def _next(snapshot: Snapshot, record: Record, deep: bool) -> str | None:
    dataset, progress = snapshot.dataset, snapshot.progress
    waiting = snapshot.features.will_switch
    if not settings.CHALLENGERS or dataset.method != BLEND or waiting or not dataset.open_count:
        return None
    if not len(withheld_rows(record, progress.labels)):
        return None
    tried = dict(dataset.challenges.filter(deep=deep).values_list("method", "labels"))
    rested = progress.labelled >= max(tried.values(), default=0) + LABELS_A_TURN
    # One that carries weight in the blend could add nothing to it, so it has no turn.
    last = dataset.rounds.succeeded().last()
    for standing in last.report["leaderboard"] if last else []:
        if standing["name"] in tried and standing["weight"] > SOME_WEIGHT:
            tried[standing["name"]] = progress.labelled
    name = next_challenger(tried, progress.labelled, deep=deep)
    first_lap = name is not None and name not in tried and name in turns(deep=deep)[0]
    return name if first_lap or rested else None


def _challenge(
    name: str, snapshot: Snapshot, pool: Pool, record: Record, options: dict[str, Any]
) -> bool:
    """Tell whether it has joined the blend."""
    dataset, progress = snapshot.dataset, snapshot.progress
    with locked(Dataset(pk=dataset.pk)):
        dataset.challenges.filter(method=name).delete()
        row = dataset.challenges.create(
            method=name, deep=METHODS[name].deep, labels=progress.labelled
        )
    last = dataset.rounds.succeeded().last()
    started, baseline = time.perf_counter(), last.report["baseline"] if last else ""
    try:
        verdict = challenge(name, pool, progress.labels, record, baseline, **options)
        found = asdict(verdict) | {"joined": verdict.earned}
    except Exception as error:  # One failing method never stops the others.
        jobs.raise_unless_own_fault(error)
        found = {"error": jobs.explain(error)}
    with locked(Dataset(pk=dataset.pk)):
        dataset.challenges.filter(pk=row.pk).update(**found, seconds=time.perf_counter() - started)
        joined = dataset.challenges.filter(joined=True)
        joined.filter(pk__in=[c.pk for c in joined.order_by("-gain")[MOST_JOINED:]]).update(
            joined=False
        )
        return joined.filter(pk=row.pk).exists()


def _renew(job: Job, name: str, snapshot: Snapshot, pool: Pool, options: dict[str, Any]) -> None:
    progress = snapshot.progress
    fit = name, pool, progress.labels, len(progress.classes)
    try:
        if job.attempts >= jobs.MAX_ATTEMPTS:
            raise MemoryError(UNFINISHED)
        guest = fit_guest(*fit, **options)
    except Exception as error:
        jobs.raise_unless_own_fault(error)
        guest = failed_guest(*fit, jobs.explain(error))
    save_guest(snapshot.dataset, guest)
    if name == snapshot.dataset.method:  # The gate waits for it. The blend can use it next time.
        with locked(job.dataset):
            jobs.setup_changed(job.dataset)


def _options(job: Job, snapshot: Snapshot, deep: bool) -> dict[str, Any]:
    limit = {"limit": min(ROWS, CELLS // len(snapshot.progress.classes))}
    if not deep:
        return limit
    import torch

    budget: dict[str, Any] = {"max_seconds": CPU_SECONDS}
    if torch.cuda.is_available():
        budget = {"max_seconds": GPU_SECONDS, "effort": GPU_STEPS}
    # Reporting raises, and so cancels the fit, once the job is another worker's or is deleted.
    return limit | budget | {"progress": partial(jobs.report_progress, job)}
