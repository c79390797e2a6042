import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import make_blobs

from sslcore.learner import kernels
from sslcore.learner.calibration import Calibration, calibrate
from sslcore.learner.lesson import Lesson
from sslcore.learner.members import portfolio
from sslcore.learner.metric import learn_axes
from sslcore.pool import build_pool


def lesson_on(points, truth, count):
    pool = build_pool("table", [tuple(f"{value:.3f}" for value in row) for row in points])
    labels = np.where(np.arange(len(truth)) < count, truth, -1)
    classes = truth.max() + 1
    guess = softmax(2 * np.eye(classes, dtype=np.float32)[truth], axis=1)
    lesson = Lesson(pool, labels, pool.views[:count], truth[:count], classes, 0)
    return lesson.with_teacher(lambda scores: scores["teacher"], {"teacher": guess})


@pytest.fixture(scope="module")
def blobs():
    points, truth = make_blobs(300, 5, centers=3, cluster_std=2.0, random_state=1)
    return lesson_on(points, truth, 100), truth


def test_every_member_learns_an_easy_table_by_itself(blobs):
    lesson, truth = blobs
    for member in portfolio(lesson):
        scores = member.fit(lesson)(lesson.pool.views[100:])
        assert np.mean(scores.argmax(axis=1) == truth[100:]) > 0.95, member.name


def test_supervised_members_see_nothing_but_the_answered_rows(blobs):
    lesson, _ = blobs
    rows = lesson.rows
    bare = type(rows)(rows.dense, None, 0 * rows.smooth, 0 * rows.links)
    blind = Lesson(None, None, bare, lesson.answers, 3, 0)
    for member in (member for member in portfolio(lesson) if member.supervised):
        np.testing.assert_allclose(member.fit(blind)(bare), member.fit(lesson)(rows), atol=1e-4)


def test_leave_one_out_equals_refitting_without_each_row(blobs):
    lesson, _ = blobs
    gram = kernels.Kernel("dense", 1.0)(lesson.rows[:20], lesson.rows[:20]).astype(float)
    values = kernels.targets(lesson.answers[:20], 3)
    error, ridge = kernels.leave_one_out(gram, values)
    errors = []
    for row, rest in enumerate(~np.eye(20, dtype=bool)):
        alpha = np.linalg.solve(gram[rest][:, rest] + ridge * np.eye(19), values[rest])
        errors.append(gram[row, rest] @ alpha - values[row])
    assert error == pytest.approx(np.mean(np.square(errors)))


def test_ridge_on_centres_is_close_to_the_exact_one(blobs, monkeypatch):
    lesson, _ = blobs
    exact = kernels.tuned_ridge(lesson, [kernels.Kernel("dense", 1.0)])(lesson.pool.views)
    monkeypatch.setattr(kernels, "EXACT_ROWS", 60)
    monkeypatch.setattr(kernels, "CENTRES", 60)
    rough = kernels.tuned_ridge(lesson, [kernels.Kernel("dense", 1.0)])(lesson.pool.views)
    assert 0 < np.abs(rough - exact).mean() < 0.1 * np.abs(exact).mean()


def test_a_capped_lesson_keeps_its_rare_class():
    truth = np.r_[np.arange(199) % 2, 2]
    _, answers = lesson_on(np.arange(200.0)[:, None], truth, 200).at_most(10)
    assert set(answers) == {0, 1, 2}
    assert len(answers) <= 13


def test_the_learned_metric_stretches_the_column_that_matters():
    points = np.random.default_rng(0).normal(size=(200, 8))
    lengths = np.linalg.norm(learn_axes(lesson_on(points, (points[:, 3] > 0) * 1, 100)), axis=1)
    assert lengths[3] > 3 * np.delete(lengths, 3).max()


def test_calibration_learns_that_sure_items_are_sometimes_answered_otherwise():
    rng = np.random.default_rng(0)
    scores = np.column_stack([np.zeros(3000), rng.normal(0, 8, 3000)])
    answers = (rng.random(3000) < 0.05 + 0.9 * expit(scores[:, 1])).astype(int)
    proba = calibrate(scores, answers, np.ones(3000))(scores)
    sure = np.abs(scores[:, 1]) > 5
    assert 1 - proba[sure].max(axis=1).mean() == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("calibration", [Calibration(0.1, 2.0), Calibration(5.0, 0.1)])
def test_calibration_keeps_the_best_class_and_the_order_of_confidence(calibration):
    scores = np.random.default_rng(0).normal(0, 2, (200, 6))
    proba = calibration(scores)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    np.testing.assert_array_equal(proba.argmax(axis=1), scores.argmax(axis=1))
    order = np.argsort(softmax(scores, axis=1).max(axis=1))
    assert (np.diff(proba.max(axis=1)[order]) >= -1e-12).all()
