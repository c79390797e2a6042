"""One round of learning: fit every member, weigh them by the record, pick the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sslcore import catalog
from sslcore.learner.blend import Blend, fit_blend
from sslcore.learner.fits import Fit, Fitter, fit_in_turn
from sslcore.learner.guests import Guest
from sslcore.learner.lesson import Lesson, Scorer
from sslcore.learner.members import Member, from_catalog, portfolio
from sslcore.learner.model import Model, Predictor, Standing
from sslcore.learner.names import fit_names
from sslcore.learner.record import BLEND, Evidence, Record
from sslcore.options import is_deep
from sslcore.pool import Pool, Views

SUPERVISED = "supervised"
NAMES = "class_names"


@dataclass
class _Fits:
    """The members that have been tried so far, and what came of each."""

    fitter: Fitter
    members: dict[str, Member] = field(default_factory=dict)
    fits: dict[str, Fit] = field(default_factory=dict)

    def add(self, members: list[Member], lesson: Lesson) -> None:
        for member, fit in zip(members, self.fitter(members, lesson), strict=True):
            self.members[member.name], self.fits[member.name] = member, fit

    @property
    def scores(self) -> dict[str, np.ndarray]:
        return {name: fit.scores for name, fit in self.fits.items() if fit.scores is not None}

    @property
    def scorers(self) -> dict[str, Scorer]:
        return {name: fit.scorer for name, fit in self.fits.items() if fit.scorer}

    def blend(self, evidence: Evidence) -> Blend:
        members = [self.members[name] for name in self.scores]
        guests = [member.name for member in members if member.guest]
        return fit_blend(evidence, {member.name: member.prior for member in members}, guests)

    def baseline(self, evidence: Evidence) -> str | None:
        names = [name for name in self.scores if self.members[name].supervised]
        return max(names, key=lambda name: evidence.accuracy(name)[0] or 0, default=None)


def learn(
    pool: Pool,
    labels: np.ndarray,
    classes: int,
    *,
    record: Record,
    method: str = BLEND,
    class_vectors: np.ndarray | None = None,
    synthetic: tuple[Views, np.ndarray] | None = None,
    guests: Sequence[Guest] | None = None,
    seed: int = 0,
    fitter: Fitter = fit_in_turn,
) -> Model:
    """Fit the baselines and the candidate: the blend, the baseline alone or one catalog method.

    `labels` has a class number or -1 for each item. `class_vectors` are the embeddings of the
    classes' names. `synthetic` holds made-up rows and their answers. `guests` join the blend. If
    they are given at all, a pinned deep method is taken from among them and never fitted here.
    """
    labels = np.array(labels, dtype=np.int64)
    if method not in (BLEND, SUPERVISED, *catalog.METHODS):
        catalog.load(method)  # Refuses a name that it does not have.
    if labels.shape != (len(pool),) or labels.min() < -1 or labels.max() >= classes:
        raise ValueError(f"Give each of the {len(pool)} items a class below {classes}, or -1.")
    lesson, seen = Lesson.of(pool, labels, classes, seed, synthetic)
    evidence = record.evidence(labels)

    fits, names = _Fits(fitter), None
    members = [member for member in portfolio(lesson) if member.supervised or method == BLEND]
    present = [guest.member() for guest in guests or () if guest.suits(pool, seen)]
    members += [member for member in present if method in (BLEND, member.name)]
    if method not in (BLEND, SUPERVISED) and (guests is None or not is_deep(method)):
        members = [member for member in members if not member.guest] + [from_catalog(method)]
    if method == BLEND and class_vectors is not None and pool.embedded and pool.kind == "text":
        # Unlike other members, this one needs no answers and knows the classes that have none.
        # Its prior is high until the classes have a few answers each.
        prior = 1 + 10 * classes / (len(lesson.rows) + classes)
        member = Member(NAMES, lambda _: partial(_of_classes, by_name, seen), prior, portable=False)
        try:
            names = by_name = fit_names(pool, labels, class_vectors, seed)
            members.append(member)
        except Exception as error:
            fits.members[NAMES], fits.fits[NAMES] = member, Fit.failed(error)

    if lesson.classes > 1:
        fits.add([member for member in members if not member.student], lesson)
    if fits.scores and method == BLEND:
        taught = lesson.with_teacher(fits.blend(evidence), fits.scores)
        fits.add([member for member in members if member.student], taught)

    baseline = fits.baseline(evidence)
    alone = blend = fit_blend(evidence, {baseline: 1}) if baseline else None
    if fits.scores and method == BLEND:
        blend = fits.blend(evidence)
    elif method in fits.scores:
        blend = fit_blend(evidence, {method: 1})
    candidate = Predictor(blend, names, seen, lesson.rows)
    return Model(
        proba=candidate(fits.scores, pool.views),
        baseline_proba=Predictor(alone, None, seen, lesson.rows)(fits.scores, pool.views),
        method=method if method == BLEND or method in fits.scores else SUPERVISED,
        baseline=baseline or members[0].name,
        leaderboard=_leaderboard(fits, candidate.weights, evidence, method),
        labels=labels,
        scores=fits.scores,
        scorers=fits.scorers,
        candidate=candidate,
    )


def _of_classes(scorer: Scorer, classes: np.ndarray, views: Views) -> np.ndarray:
    return scorer(views)[:, classes]


def _leaderboard(
    fits: _Fits, weights: Mapping[str, float], evidence: Evidence, method: str
) -> list[Standing]:
    total = sum(weights.values()) or 1.0
    standings = [
        Standing(
            member.name,
            member.supervised,
            *evidence.accuracy(member.name),
            weights.get(member.name, 0.0) / total,
            fits.fits[member.name].seconds,
            fits.fits[member.name].error,
        )
        for member in fits.members.values()
    ]
    if method == BLEND:
        seconds = sum(fit.seconds for fit in fits.fits.values())
        standings.insert(0, Standing(BLEND, False, *evidence.accuracy(BLEND), 1.0, seconds, ""))
    return sorted(standings, key=lambda standing: -(standing.accuracy or 0))
