import pickle

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from sslcore import catalog
from sslcore.learner import Record, learn, members, record
from sslcore.pool import build_pool


def as_cells(points):
    return [tuple(f"{value:.3f}" for value in row) for row in points]


@pytest.fixture(scope="module")
def blobs():
    points, truth = make_blobs(400, 5, centers=3, cluster_std=2.0, random_state=1)
    return build_pool("table", as_cells(points[:300])), truth[:300], points[300:], truth[300:]


def first(count, truth):
    return np.where(np.arange(len(truth)) < count, truth, -1)


def rounds(pool, truth, counts, classes=3, **options):
    history = Record()
    for count in counts:
        model = learn(pool, first(count, truth), classes, record=history, **options)
        history = history.watching(model, np.arange(count, count + 60))
    return model, history


def standing(model, name):
    return next(row for row in model.leaderboard if row.name == name)


@pytest.mark.parametrize("count", [0, 1, 2, 12])
def test_probabilities_are_valid_however_few_the_answers(blobs, count):
    pool, truth, *_ = blobs
    model = learn(pool, first(count, truth), 5, record=Record())
    for proba in (model.proba, model.baseline_proba, model.predict(pool.views[:7])):
        assert proba.dtype == np.float32
        assert proba.shape[1] == 5
        assert (proba >= 0).all()
        np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-4)


def test_a_few_answers_label_the_pool_and_rows_outside_it(blobs):
    pool, truth, outside, outside_truth = blobs
    model = learn(pool, first(12, truth), 3, record=Record())
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95
    predicted = model.predict(pool.transform(as_cells(outside))).argmax(axis=1)
    assert np.mean(predicted == outside_truth) > 0.95
    np.testing.assert_allclose(model.predict(pool.views), model.proba, atol=1e-3)


def test_a_class_that_never_comes_up_loses_its_share(blobs):
    pool, truth, *_ = blobs
    assert learn(pool, first(200, truth), 4, record=Record()).proba[:, 3].sum() < 1


def test_the_same_seed_gives_the_same_model(blobs):
    pool, truth, *_ = blobs
    one, other = (rounds(pool, truth, [10, 30])[0] for _ in range(2))
    np.testing.assert_array_equal(one.proba, other.proba)


def test_the_leaderboard_counts_only_answers_that_came_after_the_fit(blobs):
    pool, truth, *_ = blobs
    assert standing(rounds(pool, truth, [20])[0], "auto").accuracy is None
    model, _ = rounds(pool, truth, [20, 45])
    assert standing(model, "auto").answers == standing(model, "poisson").answers == 25
    assert not any(row.error for row in model.leaderboard)
    best = max(row.accuracy or 0 for row in model.leaderboard if row.supervised)
    assert standing(model, model.baseline).accuracy == best


def add_member(monkeypatch, member):
    usual = members.portfolio
    monkeypatch.setattr("sslcore.learner.round.portfolio", lambda *given: [*usual(*given), member])


def test_a_member_that_predicts_badly_loses_its_weight(blobs, monkeypatch):
    pool, truth, *_ = blobs
    wrong = 8 * np.eye(3, dtype=np.float32)[(truth + 1) % 3]
    add_member(monkeypatch, members.Member("liar", lambda _: lambda views: views.links @ wrong, 3))
    model, _ = rounds(pool, truth, [20, 80])
    assert standing(model, "liar").weight < 0.15
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95


@pytest.mark.parametrize(
    "fit", [lambda _: 1 / 0, lambda _: lambda views: np.full((len(views), 3), np.nan)]
)
def test_a_failing_member_shows_its_error_and_the_round_goes_on(blobs, monkeypatch, fit):
    pool, truth, *_ = blobs
    add_member(monkeypatch, members.Member("broken", fit))
    model, _ = rounds(pool, truth, [20])
    assert standing(model, "broken").error
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95


def test_a_pinned_method_alone_is_the_candidate(blobs):
    pool, truth, *_ = blobs
    model, _ = rounds(pool, truth, [20], method="poisson")
    assert {row.name: row.weight for row in model.leaderboard if row.weight} == {"poisson": 1}
    assert standing(model, model.baseline).supervised


def test_a_failing_pinned_method_falls_back_to_the_baseline(blobs, monkeypatch):
    pool, truth, *_ = blobs
    monkeypatch.setattr("sslcore.transductive.poisson.PoissonLearning.fit", lambda *_, **__: 1 / 0)
    model, _ = rounds(pool, truth, [20], method="poisson")
    assert standing(model, "poisson").error == "division by zero"
    np.testing.assert_array_equal(model.proba, model.baseline_proba)


def test_supervised_is_the_baseline_alone(blobs):
    pool, truth, *_ = blobs
    model, _ = rounds(pool, truth, [20], method="supervised")
    np.testing.assert_array_equal(model.proba, model.baseline_proba)


def test_an_unknown_method_or_class_is_refused(blobs):
    pool, truth, *_ = blobs
    with pytest.raises(ValueError, match="no method 'magic'"):
        learn(pool, truth, 3, record=Record(), method="magic")
    with pytest.raises(ValueError, match="class below 2"):
        learn(pool, truth, 2, record=Record())


def test_synthetic_rows_teach_a_class_that_no_item_has(blobs):
    pool, truth, outside, outside_truth = blobs
    labels = np.where(truth == 2, -1, first(30, truth))
    made_up = pool.transform(as_cells(outside[:30])), outside_truth[:30]
    model = learn(pool, labels, 3, record=Record(), synthetic=made_up)
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.9


def test_the_record_stays_bounded_and_survives_pickling_and_a_larger_pool(blobs, monkeypatch):
    pool, truth, outside, outside_truth = blobs
    monkeypatch.setattr(record, "MAX_ANSWERED", 30)
    monkeypatch.setattr(record, "MAX_WAITING", 70)
    smaller = build_pool("table", as_cells(outside))
    _, history = rounds(smaller, outside_truth, [10, 25, 40])
    assert len(history.items) == len(set(history.items)) <= 100
    model = learn(pool, first(90, truth), 3, record=pickle.loads(pickle.dumps(history)))
    assert standing(model, "auto").answers == 30


@pytest.fixture(scope="module")
def named():
    rng = np.random.default_rng(0)
    names = np.eye(16, dtype=np.float32)[:4]
    truth = np.arange(200) % 4
    vectors = (names[truth] + 0.2 * rng.normal(size=(200, 16))).astype(np.float32)
    pool = build_pool("text", ["some text"] * 200, embeddings=vectors)
    return pool, truth, names


def test_class_names_label_items_before_any_answer(named):
    pool, truth, names = named
    for count in (0, 2):
        model = learn(pool, first(count, truth), 4, record=Record(), class_vectors=names)
        assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95


def test_misleading_class_names_give_way_to_answers(named):
    pool, truth, names = named
    model, _ = rounds(pool, truth, [0, 10, 30], 4, class_vectors=names[::-1])
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95


def test_irrelevant_columns_do_not_hide_the_relevant_one():
    points = np.random.default_rng(0).uniform(-1, 1, (600, 30))
    truth = (np.abs(points[:, 0] + 0.2) > 0.5).astype(int)
    model, _ = rounds(build_pool("table", as_cells(points)), truth, [50, 100, 150], 2)
    assert np.mean(model.proba.argmax(axis=1)[150:] == truth[150:]) > 0.9


def test_random_answers_earn_no_confidence(blobs):
    noise = np.random.default_rng(0).integers(3, size=300)
    model, _ = rounds(blobs[0], noise, [40, 100, 160, 220])
    assert model.proba[220:].max(axis=1).mean() < 0.45


def test_class_vectors_from_another_encoder_do_not_fail_the_round(named):
    pool, truth, names = named
    model, _ = rounds(pool, truth, [0, 20], 4, class_vectors=names[:, :8])
    assert standing(model, "class_names").error
    assert np.mean(model.proba.argmax(axis=1) == truth) > 0.95


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name, each in catalog.METHODS.items() if not each.deep])
def test_any_classical_method_can_be_pinned(blobs, name):
    pool, truth, outside, outside_truth = blobs
    model, _ = rounds(pool, truth, [30], method=name)
    assert (standing(model, name).error, standing(model, name).weight) == ("", 1)
    predicted = model.predict(pool.transform(as_cells(outside))).argmax(axis=1)
    assert np.mean(predicted == outside_truth) > 0.8
