import numpy as np
import pytest
from sklearn.datasets import make_blobs

from sslcore.active import scores
from sslcore.active.strategies import STRATEGIES, choose
from sslcore.learner import Record, learn
from sslcore.pool import build_pool


def table(points):
    return build_pool("table", [tuple(f"{value:.3f}" for value in row) for row in points])


def fitted(pool, truth, count):
    labels = np.where(np.arange(len(pool)) < count, truth, -1)
    return pool, learn(pool, labels, truth.max() + 1, record=Record()), labels


def ask(state, count, strategy, *, available=None, pending=()):
    everything = np.ones(len(state[0]), bool)
    return choose(
        *state,
        count,
        strategy=strategy,
        available=everything if available is None else available,
        pending=np.array(pending, int),
        rng=np.random.default_rng(0),
    )


@pytest.fixture(scope="module")
def clusters():
    centres = 20 * np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 2]])
    points, truth = make_blobs(300, centers=centres, random_state=0)
    pool = table(points)
    return {count: fitted(pool, truth, count) for count in (0, 1, 30)}, truth


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("answers", [0, 1, 30])
def test_a_batch_is_full_and_holds_only_different_free_items(clusters, strategy, answers):
    state = clusters[0][answers]
    available = np.arange(300) % 2 == 0
    items, reasons = ask(state, 40, strategy, available=available, pending=range(100, 200))
    assert len(set(items)) == len(reasons) == 40
    assert set(items) <= set(np.flatnonzero(available)) - {*range(answers), *range(100, 200)}
    assert set(reasons) <= {"coverage", "uncertain", "disagreement"}
    assert len(ask(state, 1000, strategy)[0]) == 300 - answers
    assert len(ask(state, 5, strategy, available=np.zeros(300, bool))[0]) == 0


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ten_items_at_two_positions_give_six_different_ones(strategy):
    state = fitted(table([[0.5], [1.5]] * 5), np.arange(10) % 2, 0)
    assert len(set(ask(state, 6, strategy)[0])) == 6


def test_the_first_queries_visit_every_cluster(clusters):
    states, truth = clusters
    assert set(truth[ask(states[0], 50, "auto")[0][:5]]) == set(range(5))


def test_clusters_that_are_being_answered_come_last(clusters):
    states, truth = clusters
    pending = [np.flatnonzero(truth == cluster)[0] for cluster in (0, 1, 2)]
    assert set(truth[ask(states[0], 2, "auto", pending=pending)[0]]) == {3, 4}


@pytest.mark.parametrize("strategy", ["auto", "least_confident", "margin", "entropy", "committee"])
def test_uncertain_queries_lie_near_the_boundary(strategy):
    points = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    state = fitted(table(points), (points[:, 0] > 0).astype(int), 100)
    assert np.abs(points[ask(state, 10, strategy)[0], 0]).mean() < 0.2


def test_scores_follow_their_definitions():
    proba = np.array([[0.5, 0.3, 0.2], [1, 0, 0]])
    np.testing.assert_allclose(scores.least_confident(proba), [0.5, 0])
    np.testing.assert_allclose(scores.margin(proba), [0.8, 0])
    np.testing.assert_allclose(scores.entropy(proba), [1.029653 / np.log(3), 0], atol=1e-6)
    votes = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 2], [0, 1, 3]])
    np.testing.assert_allclose(scores.vote_entropy(votes), [0, 0.5, 1])


def test_an_unknown_strategy_is_refused(clusters):
    with pytest.raises(ValueError, match="no strategy 'best'"):
        ask(clusters[0][0], 1, "best")
