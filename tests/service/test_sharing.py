"""Workers share a slow round's candidates, and hundreds of rounds take no more room."""

import numpy as np
import pytest

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import retention
from sslcore.learner import Record, learn
from tests.service.client import blobs
from workers import rounds, sharing
from workers.snapshot import take_snapshot
from workers.work import run_job


@pytest.fixture
def learning(owner, work):
    content, truth = blobs(200)
    dataset = owner.create("table", "abc")
    dataset.load(work, content)
    dataset.label(truth, 30)
    work()
    return dataset, truth


@pytest.fixture
def helped(monkeypatch):
    """Each time that a round has offered candidates, a helper acts while it fits its first one."""

    def arrange(after_helping=lambda: None):
        monkeypatch.setattr(sharing, "WORTH_SHARING_SECONDS", 0)
        fit = sharing.fit_member

        def with_a_helper(member, lesson):
            invited = Job.objects.filter(kind=Job.Kind.ASSIST)
            if not invited.filter(state=Job.State.RUNNING) and (job := invited.ready().first()):
                run_job(job.pk)
                after_helping()
            return fit(member, lesson)

        monkeypatch.setattr(sharing, "fit_member", with_a_helper)

    return arrange


def learned(dataset, **options):
    snapshot = take_snapshot(dataset.id)
    return learn(snapshot.features.pool(), snapshot.progress.labels, 3, record=Record(), **options)


def files(dataset, folder=""):
    return list(storage.walk(f"datasets/{dataset.id}{folder}"))


def test_a_shared_round_learns_exactly_what_one_worker_would(learning, helped):
    dataset, _ = learning
    helped()
    shared = sharing.Sharing(Job.objects.filter(dataset=dataset.id).first())
    together, alone = learned(dataset, fitter=shared), learned(dataset)
    assert shared.by_others == len(alone.scores) - 2  # All but its own first, in both turns.
    np.testing.assert_array_equal(together.proba, alone.proba)
    assert not files(dataset, "/candidates") and not Job.objects.filter(kind=Job.Kind.ASSIST)


def test_a_round_fits_itself_what_a_helper_loses(learning, helped, work):
    dataset, truth = learning

    def damage():
        for name in files(dataset, "/candidates"):
            with storage.writing(name) as file:
                file.write(b"cut short")

    helped(damage)
    dataset.label(truth, 10)
    work()
    report = Dataset.objects.get(pk=dataset.id).rounds.last().report
    assert report["labels"] == 40 and report["fitted_by_others"] == 0
    assert not any(standing["error"] for standing in report["leaderboard"])


def test_a_helper_with_other_items_fits_nothing(learning, helped, monkeypatch):
    dataset, _ = learning
    helped()
    pool = take_snapshot(dataset.id).features.pool()
    monkeypatch.setattr(sharing, "latest_pool", lambda _: pool.extended([("1", "2", "3")]))
    shared = sharing.Sharing(Job.objects.filter(dataset=dataset.id).first())
    assert len(learned(dataset, fitter=shared).proba) == len(pool) and not shared.by_others


def test_too_many_items_times_classes_is_said_and_labelling_goes_on(learning, work, monkeypatch):
    dataset, truth = learning
    monkeypatch.setattr(rounds, "MOST_CELLS", 300)
    dataset.label(truth, 10)
    work()
    assert "at most 100 items" in str(dataset.state()["problems"]) and dataset.queries()


@pytest.mark.long
def test_hundreds_of_rounds_take_no_more_room(owner, work, monkeypatch):
    monkeypatch.setattr(rounds, "WORTH_A_ROUND", 0)
    content, truth = blobs(400)
    dataset = owner.create("table", "abc")
    dataset.call("patch", body={"target": 0.999, "method": "poisson"})
    dataset.load(work, content)
    stored, sizes = Dataset.objects.get(pk=dataset.id), []
    for _ in range(250):
        dataset.label(truth, 1)
        work()
        sizes.append((len(files(dataset)), stored.rounds.count()))
    assert stored.rounds.last().pk - stored.rounds.first().pk > 240
    assert max(count for count, _ in sizes[100:]) <= max(count for count, _ in sizes[:100]) < 10
    assert max(kept for _, kept in sizes) <= retention.LATEST + 2 * retention.OLDER + 1
    assert stored.queries.count() < 400 + 250
