from collections import Counter

import numpy as np
import pytest

from sslcore.crowd import mistakes
from sslcore.crowd.agreement import krippendorff_alpha
from sslcore.crowd.consensus import dawid_skene
from sslcore.crowd.noise import too_noisy
from sslcore.pool import build_pool


def test_alpha_matches_the_worked_example_of_krippendorff_2011():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    items = [[value for value in item if value != "."] for item in zip(*observers, strict=True)]
    assert krippendorff_alpha(items) == pytest.approx(0.743, abs=5e-4)


def test_alpha_is_one_for_agreement_zero_for_chance_and_undefined_without_variety():
    assert krippendorff_alpha(["aa", "bbb", "c"]) == 1
    chance = np.random.default_rng(0).choice(3, (3000, 2), p=[0.8, 0.1, 0.1])
    assert krippendorff_alpha(chance.tolist()) == pytest.approx(0, abs=0.04)
    assert krippendorff_alpha(["aa", "aa", "b"]) is krippendorff_alpha([]) is None


def votes_of(accuracies, classes, seed, each=3):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=600).tolist()
    return truth, {
        item: {
            who: (label + (rng.random() > accuracies[who]) * rng.integers(1, classes)) % classes
            for who in rng.choice(len(accuracies), each, replace=False).tolist()
        }
        for item, label in enumerate(truth)
    }


@pytest.mark.parametrize(("classes", "seed"), [(2, 0), (5, 1), (40, 2)])
def test_the_consensus_finds_the_careful_people_and_beats_the_majority(classes, seed):
    accuracies = [0.97, 0.95, 0.6, 0.55, 0.55]
    truth, votes = votes_of(accuracies, classes, seed)
    consensus = dawid_skene(votes)
    majority = [Counter(cast.values()).most_common(1)[0][0] for cast in votes.values()]
    right = np.mean(np.equal(list(consensus.labels.values()), truth))
    assert right > np.mean(np.equal(majority, truth)) + 0.03
    assert [consensus.reliability[who] > 0.8 for who in range(5)] == [True] * 2 + [False] * 3


def test_known_classes_are_kept_and_tell_two_people_apart():
    votes = {item: {"careless": item % 2, "careful": 1 - item % 2} for item in range(12)}
    assert dawid_skene({0: votes[0]}).labels == {0: 0}
    consensus = dawid_skene(votes, {item: votes[item]["careful"] for item in range(6)} | {6: 7})
    assert consensus.labels == {item: cast["careful"] for item, cast in votes.items()} | {6: 7}
    assert dawid_skene({}).labels == {}


def test_people_are_called_noisy_only_on_significant_evidence():
    assert too_noisy(3, 3, 0.95) is too_noisy(100, 14, 0.95) is None
    advice, target = too_noisy(200, 38, 0.95)
    assert target == 0.8
    assert "19% of items (38 of 200" in advice
    assert "about 10% of the time" in advice
    assert too_noisy(200, 38, target) is None
    assert too_noisy(50, 50, 0.95)[1] is None


def test_people_whose_slips_the_target_allows_are_seldom_called_noisy():
    slips = np.random.default_rng(0).random((400, 150, 2)) < 0.05
    alarms = [too_noisy(150, differ, 0.95) for differ in slips.any(axis=2).sum(axis=1).tolist()]
    assert np.mean([alarm is not None for alarm in alarms]) < 0.05


@pytest.fixture(scope="module")
def clusters():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=240)
    points = 6 * np.eye(3)[truth] + rng.normal(size=(240, 3))
    return build_pool("table", [tuple(map(str, row)) for row in points]), 10 * truth + 5


@pytest.mark.parametrize("part", [100, 2500])
def test_flipped_labels_come_first_with_their_true_class(clusters, monkeypatch, part):
    monkeypatch.setattr(mistakes, "PART", part)
    pool, truth = clusters
    items, flipped = np.arange(40, 240), [3, 50, 120, 199]
    labels = truth[items]
    labels[flipped] = (labels[flipped] + 10) % 30
    suspects = mistakes.find_mistakes(pool, items, labels)
    assert sorted(suspects.rows[:4]) == flipped
    assert (suspects.likeliest[:4] == truth[items][suspects.rows[:4]]).all()
    assert len(suspects.rows) < 8


def test_a_label_is_doubted_less_among_careful_labels_than_among_careless_ones():
    odds = np.array([30.0] * 10 + [1.0] * 40 + [0.05] * 950)
    careless = np.r_[odds[:900], [1000.0] * 100]
    chances = [mistakes._at_fitted_rate(each, np.ones(1000)) for each in (odds, careless)]
    assert chances[0][10] == pytest.approx(mistakes.LEAST_SLIP_RATE)
    assert chances[1][10] == pytest.approx(0.12, abs=0.01)


def test_a_lone_class_and_the_only_label_of_a_class_raise_no_doubt(clusters):
    pool, truth = clusters
    assert not len(mistakes.find_mistakes(pool, np.arange(9), np.zeros(9, int)).rows)
    assert not len(mistakes.find_mistakes(pool, np.arange(0), np.zeros(0, int)).rows)
    assert 0 not in mistakes.find_mistakes(pool, np.arange(60), np.r_[99, truth[1:60]]).rows
