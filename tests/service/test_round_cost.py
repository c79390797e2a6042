"""What a round asks of the database while it keeps annotators waiting."""

from contextlib import contextmanager

import pytest
from django.db import connection

from labeling.models import Dataset
from labeling.services import access, jobs
from tests.service.client import blobs


def test_a_rounds_work_under_the_lock_does_not_grow_with_items_or_labels(owner, work, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("It counts SQLite's steps.")
    writing, steps = access.writing, []

    @contextmanager
    def counting():
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        with writing():
            yield
        connection.connection.set_progress_handler(None, 0)

    def steps_of_a_round():
        work()
        jobs.setup_changed(Dataset.objects.get())
        steps.clear()
        with monkeypatch.context() as patch:
            patch.setattr(access, "writing", counting)
            work()
        return len(steps)

    monkeypatch.setattr("workers.rounds.QUEUE", 20)
    dataset = owner.create("table", "abcd")  # Nobody has chosen d, so no audit starts.
    dataset.call("patch", "", {"method": "supervised"})
    content, truth = blobs(200)
    dataset.load(work, content)
    dataset.label(truth, 10)
    small = steps_of_a_round()
    # Copies, so that the learner has no more to do and asks no more questions.
    dataset.send([{"external_id": n, "data": dict.fromkeys("xyz", 0)} for n in range(3000)])
    dataset.send([{"external_id": 0, "data": dict.fromkeys("xyz", 0), "label": "a"}])
    assert dataset.counts("human") == (3010,)
    assert 0 < steps_of_a_round() < 1.5 * small
