"""Frozen batches with a known truth, and a careless team to audit them."""

from dataclasses import replace

import numpy as np

from sslcore.gate.frozen import UNCLEAR, Frozen, draw_orders
from sslcore.gate.promise import risk_of_attempt
from sslcore.gate.review import Evidence, review


def freeze(candidate, baseline=None, *, rows=None, error=0.01, target=0.95, risks=(0.03,), seed=0):
    candidate = np.asarray(candidate)
    baseline = candidate if baseline is None else np.asarray(baseline)
    rows = np.ones(len(candidate), int) if rows is None else np.asarray(rows)
    duel, audit = draw_orders(rows, candidate != baseline, np.random.default_rng(seed))
    return Frozen(
        items=np.arange(len(candidate)),
        rows=rows,
        candidate=candidate,
        baseline=baseline,
        disputed=candidate != baseline,
        error=np.broadcast_to(np.float32(error), candidate.shape).copy(),
        estimate_worth=100.0,
        baseline_leads=False,
        duel_order=duel,
        audit_order=audit,
        classes=np.arange(3),
        class_shares=np.ones(3),
        labels=2000,
        target=target,
        risks=np.array(risks),
    )


def with_errors(count, errors):
    """Predictions for a truth of all zeros."""
    return (np.arange(count) < errors).astype(int)


def wrong_certificate(seed, attempts=3):
    """Whether a data set whose every batch is just over the allowed error gets a false promise.

    The truth is class 0. The team skips, says "can't tell", answers wrong predictions late, and
    labels in bulk, mostly right predictions, while the audit runs.
    """
    rng = np.random.default_rng(seed)
    risks = []
    for _ in range(attempts):
        risks.append(risk_of_attempt(risks))
        count = int(rng.integers(800, 4000))
        rows = rng.geometric(0.8, count)
        rows[:3] = rng.integers(1, 25, 3)
        order = rng.permutation(count)
        too_many = np.searchsorted(np.cumsum(rows[order]), 0.05 * rows.sum(), side="right") + 1
        candidate = np.zeros(count, int)
        candidate[order[:too_many]] = 1
        baseline = np.where(rng.random(count) < rng.choice([0, 0.01]), 2, candidate)
        # The model thinks the batch is good, and its doubts say nothing.
        error = np.where(rng.random(count) < 0.01, 0.2, rng.uniform(0.001, 0.03))
        frozen = freeze(candidate, baseline, rows=rows, error=error, risks=risks, seed=rng)
        frozen = replace(frozen, horizon=rng.choice([0, 0, 150, 400]))
        result, answered = _careless_audit(frozen, rng)
        if result.stage == "passed":
            accepted = rows * (result.batch.covered & ~frozen.holds(answered))
            return accepted[result.batch.labels != 0].sum() > 0.05 * accepted.sum()
    return False


def _careless_audit(frozen, rng):
    blind, answered, abandoned, verdict = {}, set(), set(), ""
    right = np.flatnonzero(frozen.candidate == 0)
    while True:
        result = review(frozen, Evidence(blind, answered, abandoned), verdict=verdict)
        if result.stage != "asking":
            return result, answered
        verdict = result.verdict
        for item, _ in result.ask[: rng.integers(1, 12)]:
            luck = rng.random()
            if luck < (0.7 if frozen.candidate[item] else 0.05):
                continue  # Skipped or slow: it comes up again.
            if luck > 0.999:
                abandoned.add(item)
                continue
            blind[item] = UNCLEAR if luck > 0.998 else 0
            answered.add(item)
        answered.update(rng.choice(right, rng.poisson(0.5)).tolist())
