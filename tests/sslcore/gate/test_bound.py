import numpy as np
import pytest
from scipy.stats import hypergeom

from sslcore.gate.bound import _mixture, error_bound
from sslcore.gate.promise import RISK, risk_of_attempt

SETTINGS = {"risk": 0.05, "allowed": 0.05, "expected": 0.02}


def by_brute_force(wrong, rows):
    rates, weights = _mixture(0.05, 0.02)
    counts, best = np.arange(rows + 1), rows
    for drawn in range(1, len(wrong) + 1):
        likelihood = hypergeom.pmf(wrong[:drawn].sum(), rows, counts, drawn)
        mixture = weights @ likelihood[np.round(rates * rows).astype(int)]
        best = min(best, counts[likelihood > 0.05 * mixture].max() + wrong[drawn:].sum())
    return best


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_is_the_largest_count_never_ruled_out(seed):
    wrong = np.random.default_rng(seed).random(60) < 0.03
    assert error_bound(wrong, 300, **SETTINGS) == by_brute_force(wrong, 300)


def test_looking_after_every_draw_misses_the_truth_no_more_than_the_risk():
    rng = np.random.default_rng(0)
    batch = np.arange(2000) < 101

    def lowest_bound(wrong):
        return min(error_bound(wrong[:at], 2000, **SETTINGS) for at in np.flatnonzero(wrong)[:12])

    assert 0 < np.mean([lowest_bound(rng.permutation(batch)) < 101 for _ in range(300)]) <= 0.05


def test_no_draws_bound_nothing_and_all_draws_give_the_count():
    assert error_bound(np.zeros(0, bool), 500, **SETTINGS) == 500
    assert error_bound(np.arange(500) % 50 == 0, 500, **SETTINGS) == 10


def test_a_batch_far_worse_than_expected_is_never_bounded_below_its_known_errors():
    assert error_bound(np.ones(40, bool), 100, **SETTINGS) >= 40


def test_all_attempts_together_take_no_more_than_the_risk():
    for budgets_end_at in [(), (0,), (1, 2, 7)]:
        risks = []
        for attempt in range(500):
            risks.append(risk_of_attempt(risks, last=attempt in budgets_end_at))
        assert min(risks) > 0 and 0.999 * RISK < sum(risks) <= RISK


def test_at_a_planned_length_the_bound_is_the_exact_one_and_is_sharper():
    wrong = np.arange(500) % 36 == 9
    bound = error_bound(wrong, 3000, **SETTINGS, horizon=500)
    chances = hypergeom.cdf(wrong.sum(), 3000, [bound, bound + 1], 500)
    assert chances[0] > 0.85 * 0.05 >= chances[1]
    assert bound < 0.9 * error_bound(wrong, 3000, **SETTINGS)
    assert error_bound(wrong[:499], 3000, **SETTINGS, horizon=500) > 1.1 * bound
