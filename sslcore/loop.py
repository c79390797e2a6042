"""One round of the loop: arrays in, decisions out. The worker and the simulation both run this."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sslcore.active.batch import Ask, ask, next_queries
from sslcore.active.stream import Stream
from sslcore.active.synthesis import can_synthesise, synthesise
from sslcore.gate.advice import NOTHING_FLAGGED
from sslcore.gate.frozen import Frozen
from sslcore.gate.keeper import Keeper, Ruling, missing_classes
from sslcore.gate.sureness import guesses
from sslcore.gate.track import Scores, Track
from sslcore.graphs import transition_matrix
from sslcore.learner import Guest, Model, Record, learn
from sslcore.learner.fits import Fitter, fit_in_turn
from sslcore.pool import Pool, Views
from sslcore.state import Goal, Progress
from sslcore.types import Ints

# A round is worth running again after this many answers, or this share more labels.
MIN_STEP = 5
GROWTH = 0.2
# After k failed audits, the labels must grow by k times this share before the next one.
REST = 0.05
WATCHED_DRAWS = 1_000
SYNTHETIC_SHARE = 0.2


@dataclass(frozen=True)
class Memory:
    """What one round hands to the next. Start afresh when the classes change."""

    record: Record = field(default_factory=Record)
    track: Track = field(default_factory=Track)
    embedded: bool = False
    items: int = 0
    first_answers: int | None = None
    attempts: int = 0
    rest_until: float = 0

    def of(self, pool: Pool) -> Self:
        """Less what does not hold for this pool."""
        # How a model on words or pixels fared says nothing of one on embeddings.
        holds = self.embedded == pool.embedded and self.items <= len(pool)
        return self if holds else replace(self, record=Record(), track=Track())


@dataclass(frozen=True)
class Decision:
    model: Model
    memory: Memory
    queries: list[Ask]
    synthetic: list[tuple[str, ...]]
    """Made-up table rows to ask about as well."""
    frozen: Frozen | None
    """A batch for `sslcore.gate.review`; there are no queries then."""
    report: dict[str, Any]
    stream: Stream | None


def run_round(
    pool: Pool,
    progress: Progress,
    goal: Goal,
    memory: Memory,
    rng: np.random.Generator,
    *,
    queue: int | None = None,
    class_vectors: NDArray[np.float32] | None = None,
    contents: Sequence[Any] = (),
    synthetic: tuple[Views, Ints] | None = None,
    guests: Sequence[Guest] | None = None,
    stream: Stream | None = None,
    fitter: Fitter = fit_in_turn,
) -> Decision:
    """Fit, then freeze a batch or choose queries.

    There are as many queries as are worth answering before the next round, or at least `queue`,
    for people who go on answering while it runs. `contents` are needed to synthesise table rows.
    Items that arrived in the `stream` are asked about only if it flags them.
    """
    labels, memory = progress.labels, memory.of(pool)
    model = learn(
        pool,
        labels,
        len(progress.classes),
        record=memory.record,
        method=goal.method,
        class_vectors=class_vectors,
        synthetic=synthetic,
        guests=guests,
        fitter=fitter,
        seed=int(rng.integers(2**31)),
    )
    first_answers = progress.answers if memory.first_answers is None else memory.first_answers
    rest_until = memory.rest_until
    if progress.attempts > memory.attempts:
        rest_until = progress.labelled * (1 + REST * progress.attempts)

    scores = memory.track.scored(labels)
    missing = missing_classes(progress, progress.answers - first_answers)
    walk = transition_matrix(pool.graph)
    candidate, baseline = (guesses(p, labels, walk) for p in (model.proba, model.baseline_proba))
    keeper = Keeper(progress, goal, candidate, baseline, scores)
    resting = progress.labelled < rest_until
    if goal.learn_only:
        ruling = Ruling("")
    elif model.awaits(goal.method):
        ruling = Ruling(f"Keep labelling. {goal.method} is being trained in the background.")
    else:
        ruling = keeper.rule(missing, resting, rng, stream.rate if stream else 0)
    if stream:
        stream = stream.after(keeper.leader.proba, progress.open_rows > 0, rng)

    queries: list[Ask] = []
    made_up: list[tuple[str, ...]] = []
    if ruling.frozen:
        reasons = _gate_queries(ruling.frozen)
    else:
        count = max(_step(progress, ruling), queue or 0)
        proba = keeper.leader.proba
        queries = [Ask(item, "spot_check", []) for item in ruling.probes]
        passed = np.array(ruling.probes, np.int64)
        if stream:
            free = progress.free()
            flagged = [
                (item, why)
                for item, why in stream.flagged.items()
                if free[item] and item not in ruling.probes
            ]
            queries += [ask(item, why, proba) for item, why in flagged[:count]]
            passed = np.r_[passed, stream.start : len(pool)]
        others = replace(progress, skipped=np.r_[progress.skipped, passed])
        count = max(count - len(queries), 0)
        queries += next_queries(pool, model, proba, others, goal, count, missing, ruling.hunt, rng)
        if stream and not queries and not len(progress.leased):
            ruling.advice = NOTHING_FLAGGED
        reasons = {query.item: query.reason for query in queries}
        reasons |= dict.fromkeys(ruling.probes, "audit")  # They do not stand for the whole pool.
        if goal.synthesis and can_synthesise(pool) and progress.seen.sum() > 1:
            made_up = synthesise(pool, model, contents, labels, int(SYNTHETIC_SHARE * count), rng)

    watched = np.fromiter(reasons, np.int64)
    remembered = Memory(
        record=memory.record.watching(model, watched),
        track=memory.track.watching(
            watched, [*reasons.values()], (candidate, baseline), labels, progress.leased
        ),
        embedded=pool.embedded,
        items=len(pool),
        first_answers=first_answers,
        attempts=progress.attempts,
        rest_until=rest_until,
    )
    report = _report(model, progress, scores, ruling)
    return Decision(model, remembered, queries, made_up, ruling.frozen, report, stream)


def _step(progress: Progress, ruling: Ruling) -> int:
    step = GROWTH * progress.labelled
    if ruling.learn is not None:  # Slow down before an audit, so as not to overshoot its start.
        step = min(step, max(0.6 * ruling.learn, 0.02 * progress.labelled))
    return max(MIN_STEP, int(step))


def _gate_queries(frozen: Frozen) -> dict[int, str]:
    """The items that the gate is likely to ask about, each with its reason."""
    doubtful = np.argsort(-frozen.error)[: WATCHED_DRAWS // 2]
    picked = frozen.items[np.r_[frozen.duel_order, doubtful]].tolist()
    drawn = frozen.items[frozen.audit_order[:WATCHED_DRAWS]].tolist()
    return dict.fromkeys(drawn, "audit") | dict.fromkeys(picked, "uncertain")


def _report(model: Model, progress: Progress, scores: Scores, ruling: Ruling) -> dict[str, Any]:
    accepted = int((progress.rows - progress.open_rows)[progress.accepted >= 0].sum())
    return {
        "labels": progress.labelled,
        "method": model.method,
        "baseline": model.baseline,
        "leaderboard": [asdict(standing) for standing in model.leaderboard],
        "spot_checks": scores.spot_check_accuracy(),
        "forecast": [
            {"answers": progress.answers + answers, "accepted": accepted + more}
            for answers, more in ruling.forecast
        ],
        "answers_to_finish": ruling.answers_to_finish,
        "suggested_target": ruling.suggested_target,
        "advice": ruling.advice,
    }
