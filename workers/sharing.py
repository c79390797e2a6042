"""A slow round offers its candidates to idle workers, and fits those that nobody takes.

Every worker has the pool, so only the answers go out and only fits come back, as files. The round
depends on no helper: a fit that does not arrive in time, or arrives damaged, it makes itself.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from labeling import storage
from labeling.models import Dataset, Job
from labeling.models.rounds import Candidate
from labeling.services import jobs
from sslcore.learner.fits import Fit, fit_in_turn, fit_member
from sslcore.learner.lesson import Lesson
from sslcore.learner.members import Member
from sslcore.pool import Pool
from workers.features import latest_pool

# Quicker rounds would lose more by passing files around than they gain.
WORTH_SHARING_SECONDS = 3.0
# A helper may first have to load the pool, and may be on a slower machine.
PATIENCE, LEAST_PATIENCE_SECONDS = 3, 15.0
POLL_SECONDS = 0.05
State = Candidate.State


@dataclass(frozen=True)
class _Offer:
    members: dict[str, Member]
    lesson: dict[str, Any]
    """Its fields, but for the pool."""
    pool: object


class Sharing:
    """A `Fitter` for one round."""

    def __init__(self, job: Job) -> None:
        self.job, self.by_others = job, 0
        last = job.dataset.rounds.succeeded().values_list("report__leaderboard", flat=True).last()
        self.seconds = {standing["name"]: standing["seconds"] for standing in last or ()}

    def __call__(self, members: Sequence[Member], lesson: Lesson) -> list[Fit]:
        # The slowest go first, so that everybody finishes at about the same time.
        offered = sorted((each for each in members if each.portable), key=self._cost, reverse=True)
        if len(offered) < 2 or sum(map(self._cost, offered)) < WORTH_SHARING_SECONDS:
            return fit_in_turn(members, lesson)
        dataset = self.job.dataset
        _clear(dataset)  # What a killed round or a late helper left.
        try:
            with jobs.assistants(dataset, len(rows := self._offer(offered, lesson)) - 1):
                fits = {
                    member.name: fit_member(member, lesson)
                    for member in sorted(members, key=self._cost, reverse=True)
                    if member.name not in rows or _take(rows[member.name])
                }
                patience = max(PATIENCE * self._cost(offered[0]), LEAST_PATIENCE_SECONDS)
                deadline = time.monotonic() + patience
                for member in offered:
                    if member.name not in fits:
                        fit = self._collect(rows[member.name], deadline)
                        fits[member.name] = fit or fit_member(member, lesson)
        finally:
            _clear(dataset)
        return [fits[member.name] for member in members]

    def _cost(self, member: Member) -> float:
        return float(self.seconds.get(member.name, 0))

    def _offer(self, members: list[Member], lesson: Lesson) -> dict[str, Candidate]:
        folder = f"{_folder(self.job.dataset)}/{uuid4().hex}"
        named = {member.name: member for member in members}
        fields = {name: value for name, value in vars(lesson).items() if name != "pool"}
        offer = _Offer(named, fields, _mark(lesson.pool))
        storage.save_cache(f"{folder}/offer", offer)
        rows = (Candidate(dataset=self.job.dataset, folder=folder, name=name) for name in named)
        return {row.name: row for row in Candidate.objects.bulk_create(rows)}

    def _collect(self, row: Candidate, deadline: float) -> Fit | None:
        helper = Job.objects.filter(dataset=self.job.dataset_id, kind=Job.Kind.ASSIST)
        working = Candidate.objects.filter(pk=row.pk, state=State.TAKEN)
        while working.exists() and helper.filter(state=Job.State.RUNNING).exists():
            if time.monotonic() > deadline:
                break
            time.sleep(POLL_SECONDS)
        fit: Fit | None = storage.load_cache(f"{row.folder}/{row.name}")
        self.by_others += fit is not None
        return fit


def assist(job: Job) -> None:
    waiting = job.dataset.candidates.filter(state=State.WAITING)
    first = waiting.first()
    offer: _Offer | None = storage.load_cache(f"{first.folder}/offer") if first else None
    if first is None or offer is None:
        return
    pool = latest_pool(job.dataset)
    if _mark(pool) != offer.pool:  # Items or embeddings have come in since.
        return
    lesson = Lesson(pool=pool, **offer.lesson)
    for row in list(waiting.filter(folder=first.folder).order_by("id")):
        if jobs.should_make_way(job):
            return
        if _take(row):
            name, fit = f"{row.folder}/{row.name}", fit_member(offer.members[row.name], lesson)
            if not fit.error:  # It may be this machine's, such as a lack of memory.
                storage.save_cache(name, fit)
            if not Candidate.objects.filter(pk=row.pk).update(state=State.RETURNED):
                storage.remove_all(row.folder)


def _take(row: Candidate) -> bool:
    return bool(Candidate.objects.filter(pk=row.pk, state=State.WAITING).update(state=State.TAKEN))


def _mark(pool: Pool) -> object:
    """Equal where two workers hold the same items on the same features."""
    return pool.space, pool.views.shape, pool.centre.tobytes()


def _folder(dataset: Dataset) -> str:
    return f"{storage.folder_of(dataset)}/candidates"


def _clear(dataset: Dataset) -> None:
    dataset.candidates.all().delete()
    storage.remove_all(_folder(dataset))
