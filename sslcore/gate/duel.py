"""A sequential sign test of the candidate against the baseline, on rows where they disagree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaln

from sslcore.gate.audit import Batch
from sslcore.gate.cost import AuditCost
from sslcore.gate.frozen import Frozen, answered_start
from sslcore.gate.promise import DUEL_LEVEL
from sslcore.types import Ints, Mask

# Below this chance of a win, further draws are not worth their cost.
FUTILE = 0.08


class Duel:
    def __init__(self, frozen: Frozen, answers: Ints) -> None:
        self.frozen = frozen
        self.disputed = frozen.disputed
        drawn = answered_start(frozen.duel_order, answers)
        self.won = answers[drawn] == frozen.candidate[drawn]
        self.lost = answers[drawn] == frozen.baseline[drawn]
        self.lost &= ~self.won  # Both are right after their classes were merged.
        self.wins = candidate_wins(self.won.astype(int) - self.lost, len(frozen.duel_order))

    def verdict(self, answered: Mask, answers_left: float) -> str:
        if self.wins is None:
            return ""
        if self.wins:
            return "candidate"
        with_them, without = self._audit_draws("baseline"), self._audit_draws("open")
        by_hand = (self.disputed & ~answered).sum()
        cheaper = without + by_hand < with_them or without <= answers_left < with_them
        return "open" if cheaper else "baseline"

    def outcome(self, verdict: str) -> Batch:
        frozen = self.frozen
        from_baseline = verdict != "candidate" if verdict else frozen.baseline_leads
        error = frozen.error
        if from_baseline != frozen.baseline_leads:
            right = self.lost if from_baseline else self.won
            error = np.where(self.disputed, 1 - (right.sum() + 1) / (len(right) + 2), error)
        labels = frozen.baseline if from_baseline else frozen.candidate
        return Batch(~self.disputed | (verdict != "open"), labels, error.astype(np.float32))

    def findings(self, verdict: str) -> dict[str, Any]:
        rows = self.frozen.rows
        return {
            "agreed": int(rows[~self.disputed].sum()),
            "disputed": int(rows[self.disputed].sum()),
            "duel_draws": len(self.won),
            "candidate_right": int(self.won.sum()),
            "baseline_right": int(self.lost.sum()),
            "verdict": verdict,
        }

    def _audit_draws(self, verdict: str) -> float:
        batch, frozen = self.outcome(verdict), self.frozen
        rows = frozen.rows * batch.covered
        cost = AuditCost(1 - frozen.target, frozen.risk)
        return float(cost.draws(batch.error @ rows / max(rows.sum(), 1), rows.sum()))


def candidate_wins(outcomes: NDArray[np.int_], limit: int) -> bool | None:
    """Judge the draws so far (+1 a win, -1 a loss, 0 both wrong) of at most `limit`.

    None means that it is too early to say. The evidence is the likelihood ratio of a win rate
    uniform on (1/2, 1) against 1/2, which under "no better" ever reaches 1 / level with
    probability at most the level.
    """
    wins, losses = np.cumsum(outcomes > 0, dtype=int), np.cumsum(outcomes < 0, dtype=int)
    if np.any(_log_evidence(wins, losses) >= -np.log(DUEL_LEVEL)):
        return True
    drawn = len(outcomes)
    if drawn >= limit:
        return False
    if drawn >= 10 and _chance_to_win(wins[-1], losses[-1], drawn, limit) < FUTILE:
        return False
    return None


def _log_evidence(wins: NDArray[np.int_], losses: NDArray[np.int_]) -> NDArray[np.float64]:
    upper_half = np.maximum(betainc(losses + 1, wins + 1, 0.5), 1e-300)
    return (wins + losses + 1) * np.log(2) + betaln(wins + 1, losses + 1) + np.log(upper_half)


def _chance_to_win(wins: int, losses: int, drawn: int, limit: int) -> float:
    """The beta-binomial chance that the evidence suffices at the last draw."""
    more = round((limit - drawn) * (wins + losses + 1) / (drawn + 1))
    won = np.arange(more + 1)
    final = (wins + won, losses + more - won)
    log_chance = betaln(final[0] + 1, final[1] + 1) - betaln(wins + 1, losses + 1)
    log_chance -= betaln(won + 1, more - won + 1) + np.log(more + 1)
    return float(np.exp(log_chance)[_log_evidence(*final) >= -np.log(DUEL_LEVEL)].sum())
