"""How a batch is chosen when the budget cannot finish the pool."""

import numpy as np
import pytest

from sslcore.gate.calibration import fit_error_curve
from sslcore.gate.cost import AuditCost
from sslcore.gate.guard import threats
from sslcore.gate.plan import OpenItems, Plan
from sslcore.gate.track import Scores


@pytest.mark.parametrize("seed", range(5))
def test_without_its_threats_no_class_loses_more_than_allowed(seed):
    rng = np.random.default_rng(seed)
    lost, allowed = rng.random((300, 4), np.float32) ** 12, rng.uniform(0, 30, 4)
    out = threats(lost, allowed)
    assert (lost[~out].sum(axis=0) <= allowed + 1e-4).all() and out.mean() < 0.6


def test_only_the_likeliest_losses_of_an_endangered_class_are_threats():
    lost = np.array([[0.5, 0], [0.1, 0.3], [0.4, 0], [0.1, 0.3]], np.float32)
    assert list(threats(lost, np.array([0.3, 1.0]))) == [True, False, True, False]


def test_a_model_that_seems_flawless_still_leaves_half_of_a_budget_to_the_audit():
    confidence = 1 - np.geomspace(1e-4, 0.5, 10_000)
    seen = confidence[::20]
    curve = fit_error_curve(seen, seen < 0.6, np.ones(500, bool), np.ones(500))
    rows, nothing = np.ones(10_000, int), np.zeros((10_000, 1), np.float32)
    items = OpenItems(confidence, rows, rows < 0, nothing, np.zeros(1), np.ones(1))
    choice = Plan(items, curve, AuditCost(0.05, 0.03), 300).within(700, 0.045)
    assert choice.size > 5000 and 700 - choice.learn >= 480 and choice.risk == 0.045


def test_errors_among_random_sure_items_raise_the_estimate_and_probes_are_no_spot_checks():
    def probed(errors):
        right = np.tile(np.arange(100) >= errors, (2, 1)).T
        ones = np.ones((100, 2), np.float32)
        return Scores(right, 0.9 * ones, ones, np.ones(100), ones[:, 0] > 0, ones[:, 0] < 0)

    nothing = np.empty(0, bool)
    curve = fit_error_curve(np.empty(0), nothing, nothing, np.empty(0))
    clean, before, faulty = (
        each.typical(np.array([0.99]))[0]
        for each in (probed(0).checked(curve, False, 1), curve, probed(20).checked(curve, False, 1))
    )
    assert clean < before < faulty / 2
    assert (probed(0).fresh_draws(), probed(0).spot_check_accuracy()) == (100, None)
