from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy.special import log_softmax

from sslcore import catalog
from sslcore.learner import Record, learn, methods
from sslcore.learner.challenge import challenge, next_challenger, turns, withheld_rows
from sslcore.learner.guests import failed_guest, fit_guest
from sslcore.learner.lesson import Lesson
from sslcore.learner.members import ALWAYS
from sslcore.pool import build_pool

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=400)
POINTS = 2.5 * TRUTH[:, None] * [1, 0] + RNG.normal(size=(400, 2))
ROWS = [tuple(map(str, point)) for point in POINTS]
LABELS = np.where(np.arange(400) < 200, TRUTH, -1)
BEST = log_softmax(np.outer(2.5 * (POINTS[:, 0] - 1.25), [0, 1]), axis=1)


@pytest.fixture(scope="module")
def pool():
    return build_pool("table", ROWS)


def record_of(blend):
    """Items 100 to 199 were predicted in rounds of twenty."""
    items = np.arange(100, 200)
    return Record(items, items // 20 * 20, {"auto": blend[items], "logistic": BEST[items]})


def test_every_family_has_a_turn_before_any_has_two():
    for deep in (False, True):
        outside = [m for m in catalog.METHODS.values() if m.deep == deep and m.name not in ALWAYS]
        laps, tried = turns(deep=deep), {}
        assert sorted(catalog.METHODS[name].family for name in laps[0]) == sorted(
            {method.family for method in outside}
        )
        while name := next_challenger(tried, 100, deep=deep):
            tried[name] = 100
        assert list(tried) == [*chain(*laps)] and len(tried) == len(outside)
        assert next_challenger(tried, 300, deep=deep) == laps[0][0]


def test_whole_rounds_are_withheld_and_only_when_enough_is_left():
    record = record_of(BEST)
    assert list(record.items[withheld_rows(record, LABELS)]) == list(range(160, 200))
    assert not len(withheld_rows(record, np.where(np.arange(400) < 150, -1, LABELS)))
    assert not len(withheld_rows(Record(), LABELS))


def test_a_challenger_joins_only_a_blend_that_it_improves(pool):
    clueless = log_softmax(np.random.default_rng(1).normal(size=(400, 2)), axis=1)
    against_best = challenge("self_training", pool, LABELS, record_of(BEST), "logistic")
    against_clueless = challenge("self_training", pool, LABELS, record_of(clueless), "logistic")

    assert (against_best.earned, against_clueless.earned) == (False, True)
    assert against_best.answers == 40
    assert against_best.blend_accuracy == against_best.baseline_accuracy > 0.8


def test_a_challenger_never_sees_the_answers_that_it_is_tested_on(pool):
    flipped = np.where((np.arange(400) >= 160) & (LABELS >= 0), 1 - LABELS, LABELS)
    honest, fooled = (
        challenge("harmonic", pool, labels, record_of(BEST), "") for labels in (LABELS, flipped)
    )
    assert honest.accuracy + fooled.accuracy == pytest.approx(1)


@pytest.mark.parametrize("name", ["self_training", "harmonic"])
def test_a_guest_is_blended_in_while_its_pool_grows_and_its_classes_stay(pool, name):
    guest = fit_guest(name, pool, LABELS, 3)
    grown, labels = (
        pool.extended([(f"{3.5 * (n % 2) - 0.5}", f"{n / 9}") for n in range(5)]),
        np.r_[LABELS, [-1] * 5],
    )
    model = learn(grown, labels, 3, record=Record(), guests=[guest])
    assert model.candidate.weights[name] > 0
    np.testing.assert_array_equal(model.scores[name][:400], guest.scores)
    np.testing.assert_allclose(np.exp(model.scores[name][400:]).sum(axis=1), 1, atol=0.03)
    assert list(model.scores[name][400:].argmax(axis=1)) == [0, 1, 0, 1, 0]

    labels[-1] = 2
    assert name not in learn(grown, labels, 3, record=Record(), guests=[guest]).scores
    assert not guest.is_stale(labels) and guest.is_stale(np.r_[TRUTH[:230], labels[230:]])


def test_a_guest_gets_no_credit_for_rounds_that_it_missed(pool):
    guest = fit_guest("self_training", pool, LABELS, 2)
    first = learn(pool, np.where(np.arange(400) < 10, TRUTH, -1), 2, record=Record())
    record = Record().watching(first, np.arange(10, 200))
    record = replace(record, scores=record.scores | {"auto": BEST[10:200]})
    weights = learn(pool, LABELS, 2, record=record, guests=[guest]).candidate.weights
    assert weights[guest.name] < 0.1 * sum(weights.values())


def test_a_pinned_deep_method_is_awaited_until_it_is_fitted_or_has_failed(pool):
    def learned(*guests):
        return learn(pool, LABELS, 2, record=Record(), method="mean_teacher", guests=guests)

    fitted = replace(fit_guest("pca", pool, LABELS, 2), name="mean_teacher")
    waiting, done = learned(), learned(fitted)
    failed = learned(failed_guest("mean_teacher", pool, LABELS, 2, "It diverged."))

    assert [m.awaits("mean_teacher") for m in (waiting, done, failed)] == [True, False, False]
    assert [m.method for m in (waiting, done, failed)] == [
        "supervised",
        "mean_teacher",
        "supervised",
    ]
    assert "It diverged." in [standing.error for standing in failed.leaderboard]


def test_a_method_reads_the_views_of_a_text_that_it_was_made_for():
    """The words tell the classes apart, and the embeddings are noise."""
    texts = [f"{('apple pear', 'bus tram')[each]} w{n % 7}" for n, each in enumerate(TRUTH[:80])]
    pool = build_pool("text", texts, embeddings=np.random.default_rng(0).normal(size=(80, 4)))
    lesson, _ = Lesson.of(pool, np.where(np.arange(80) < 20, TRUTH[:80], -1), 2, seed=0)
    on_words = methods.fit_method("naive_bayes", lesson)
    assert list(on_words(pool.views).argmax(axis=1)) == list(TRUTH[:80])

    embeddings, words = methods.fit_method("co_training", lesson).args[0].views_
    assert (len(embeddings), len(words)) == (4, pool.views.words.shape[1])
