from dataclasses import replace

import numpy as np
import pytest

from sslcore import loop
from sslcore.gate.promise import hunting_queries
from sslcore.pool import build_pool
from sslcore.simulation import Simulation
from sslcore.state import Goal, Progress


def clusters(sizes, gap=7.0):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = gap * np.eye(len(sizes))[truth] + rng.normal(size=(len(truth), len(sizes)))
    return build_pool("table", [tuple(f"{x:.3f}" for x in row) for row in points]), truth


def play(sizes, gap=7.0, *, noise=0.0, classes=None, **goal):
    pool, truth = clusters(sizes, gap)
    names = [f"c{number}" for number in range(classes or len(sizes))]
    run = Simulation(pool, names, truth, np.ones(len(truth), int), Goal(**goal), noise=noise)
    run.advice = [run.report.get("advice", "") for _ in run.run()]
    return run


def accuracy(run):
    return np.mean((run.accepted == run.truth)[run.accepted >= 0])


def test_an_easy_pool_is_finished_with_few_answers():
    run = play([700, 700, 700])
    assert run.answers < 350 and not run.open_rows.any()
    assert accuracy(run) > 0.99


def test_a_small_pool_is_cheaper_by_hand():
    run = play([50, 50])
    assert (run.answers, run.audits) == (100, [])


def test_a_budget_too_small_to_finish_buys_the_confident_part():
    run = play([2000, 2000], gap=1.9, budget=400)
    assert run.answers == 400 and run.open_rows.any()
    assert np.sum(run.accepted >= 0) > 1000 and accuracy(run) >= 0.95


def test_a_rare_class_is_not_lost_within_the_allowed_error():
    run = play([2940, 60], gap=3.0)
    assert np.mean(np.maximum(run.labels, run.accepted)[run.truth == 1] == 1) >= 0.8
    assert np.sum(run.accepted >= 0) > 1500


def test_one_stray_answer_for_a_class_does_not_hold_up_the_gate_for_good():
    pool, truth = clusters([700, 700, 700])
    run = Simulation(pool, "abcd", truth, np.ones(len(truth), int))
    run.labels[0] = 3
    next(_ for _ in run.run() if run.audits or run.answers > 500)
    assert run.audits


def test_a_declared_class_is_hunted_for_a_stated_number_of_answers():
    run = play([1000, 1000], classes=3)
    assert run.audits[0][0].labels >= hunting_queries(3)
    assert any("Nobody has chosen “c2”" in advice for advice in run.advice)
    assert not run.open_rows.any() and run.answers < 600


@pytest.mark.long
def test_noisy_answers_certify_nothing_and_a_target_is_offered_that_can_be_met():
    run = play([2000, 2000], noise=0.1, budget=1500)
    assert np.all(run.accepted < 0) and len(run.audits) <= 4
    assert "answers may be inconsistent" in run.report["advice"]
    again = play([2000, 2000], noise=0.1, target=run.report["suggested_target"])
    assert np.sum(again.accepted >= 0) > 2000


def test_a_candidate_that_is_bad_on_purpose_gives_way_to_the_baseline(monkeypatch):
    learn = loop.learn

    def sabotaged(*args, **options):
        model = learn(*args, **options)
        proba = model.proba.copy()
        proba[::5] = proba[::5, ::-1]
        return replace(model, proba=proba)

    monkeypatch.setattr(loop, "learn", sabotaged)
    run = play([1000, 1000])
    assert run.audits[-1][1].verdict == "baseline"
    assert accuracy(run) > 0.99 and run.answers < 500


def test_about_one_query_in_ten_is_a_blind_spot_check(monkeypatch):
    next_queries, asked = loop.next_queries, []

    def watched(*args):
        asked.extend(queries := next_queries(*args))
        return queries

    monkeypatch.setattr(loop, "next_queries", watched)
    run = play([500, 500], learn_only=True, budget=300)
    checks = [query for query in asked if query.reason == "spot_check"]
    assert 0.07 < len(checks) / len(asked) < 0.12
    assert not any(query.suggestions for query in checks)
    shown = run.report["spot_checks"]
    assert shown["low"] < shown["accuracy"] <= shown["high"]


def test_the_forecast_rises_with_the_answers_and_ends_where_the_pool_is_finished():
    pool, truth = clusters([1500, 1500], gap=2.5)
    run = Simulation(pool, "ab", truth, np.ones(len(truth), int))
    next(_ for _ in run.run() if run.answers > 150)
    answers, accepted = zip(*(point.values() for point in run.report["forecast"]), strict=True)
    assert list(accepted) == sorted(accepted) and accepted[0] == 0
    assert answers[-1] + accepted[-1] == pytest.approx(3000, rel=0.02)


def test_spot_checks_of_a_model_on_words_do_not_judge_the_one_on_embeddings():
    truth = np.arange(200) % 2
    texts = [f"text {number}" for number in range(200)]
    words, embedded = (
        build_pool("text", texts, embeddings=vectors)
        for vectors in (None, np.eye(2, dtype=np.float32)[truth])
    )
    rng, labels, rows = np.random.default_rng(0), np.full(200, -1), np.ones(200, int)
    labels[:30] = truth[:30]

    def run(pool, memory):
        progress = Progress("ab", labels, np.full(200, -1), rows, rows * (labels < 0))
        return loop.run_round(pool, progress, Goal(learn_only=True), memory, rng, queue=50)

    first = run(words, loop.Memory())
    asked = [query.item for query in first.queries]
    labels[asked] = truth[asked]
    assert run(words, first.memory).report["spot_checks"]["answers"] == 5
    assert run(embedded, first.memory).report["spot_checks"] is None


def test_a_model_too_weak_for_the_target_says_so_and_offers_a_lower_one():
    pool, truth = clusters([400, 400], gap=1.2)
    goal = Goal(method="supervised")
    run = Simulation(pool, ["a", "b"], truth, np.ones(len(truth), int), goal)
    offers = (run.report for _ in run.run() if run.report.get("suggested_target"))
    assert 0.5 <= next(offers)["suggested_target"] < 0.95 and run.answers < 500
