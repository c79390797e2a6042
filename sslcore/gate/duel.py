"""A sequential sign test of the candidate against the baseline, on rows where they disagree."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaln

from sslcore.gate.promise import DUEL_LEVEL

# Below this chance of a win, further draws are not worth their cost.
FUTILE = 0.15


def candidate_wins(outcomes: NDArray[np.int_], limit: int) -> bool | None:
    """Judge the draws so far (+1 a win, -1 a loss, 0 both wrong) of at most `limit`.

    None means that it is too early to say. The evidence is the likelihood ratio of a win rate
    uniform on (1/2, 1) against 1/2, which under "no better" ever reaches 1 / level with
    probability at most the level.
    """
    wins, losses = np.cumsum(outcomes > 0), np.cumsum(outcomes < 0)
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
