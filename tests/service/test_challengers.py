"""Slower methods, fitted beside the rounds."""

import pytest

from labeling.models import Dataset, Job
from sslcore.catalog import METHODS
from sslcore.learner import challenge
from tests.service.client import blobs
from workers import challengers


@pytest.fixture
def learning(owner, work):
    """A table too small to audit, with 90 answers to ranked queries."""
    content, truth = blobs(200)
    dataset = owner.create("table", "abc")
    dataset.load(work, content)
    for _ in range(3):
        dataset.label(truth, 30)
        work()
    return dataset, truth


@pytest.fixture
def classical(settings, learning, monkeypatch):
    settings.CHALLENGERS = True
    monkeypatch.setattr(challengers, "KINDS", {False: Job.Kind.CHALLENGE})
    return learning


def test_every_family_is_tried_and_a_failure_stops_no_other(classical, work, monkeypatch):
    dataset, truth = classical
    monkeypatch.setattr(
        "sslcore.inductive.wrapper.self_training.SelfTraining.fit", lambda *_: 1 / 0
    )
    dataset.label(truth, 5)
    work()
    tried = {each["family"]: each for each in dataset.state()["challengers"]}

    assert tried.keys() == {method.family for method in METHODS.values() if not method.deep}
    assert "ZeroDivisionError" in tried.pop("self-training")["error"]
    assert all(each["answers"] >= 30 and each["accuracy"] > 0.6 for each in tried.values())
    assert not dataset.state()["problems"]


def test_a_challenger_that_earns_a_place_joins_the_blend(classical, work, monkeypatch):
    dataset, truth = classical
    monkeypatch.setattr(challenge, "GAIN_TO_JOIN", -1)
    monkeypatch.setattr(challengers, "MOST_JOINED", 1)
    monkeypatch.setattr(challenge, "ALWAYS", set(METHODS) - {"pca", "harmonic"})
    for _ in range(2):
        dataset.label(truth, 4)
        work()
    state = dataset.state()
    (joined,) = [each["name"] for each in state["challengers"] if each["joined"]]
    members = {each["name"] for each in state["round"]["leaderboard"] if not each["error"]}
    assert members & {"pca", "harmonic"} == {joined}


@pytest.mark.long
def test_a_pinned_deep_method_is_trained_outside_the_round(learning, work, monkeypatch):
    dataset, _ = learning
    monkeypatch.setattr(challengers, "CPU_SECONDS", 1)
    dataset.call("patch", "", {"method": "mean_teacher"})
    work()
    *_, waiting, trained = Dataset.objects.get().rounds.values_list("report", flat=True)
    assert (waiting["method"], trained["method"]) == ("supervised", "mean_teacher")
    assert "being trained" in waiting["advice"]
