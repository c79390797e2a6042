"""Tries that are cut short. tests/faults does the same to real processes."""

import errno
import sqlite3
from datetime import timedelta

import pytest
from django.db import DatabaseError, OperationalError, connection, transaction
from django.utils import timezone

from labeling import storage
from labeling.models import Dataset, Item, Job, Worker
from labeling.outages import is_outage
from labeling.services import holds, imports, ingest, jobs, recovery, workers
from sslcore.features.pretrained import EncoderUnavailable
from workers import rounds, scheduler
from workers.work import run_job


def claim_and_die(job_id):
    """The row is left running, and nobody has its lock."""
    with holds.holding() as hold:
        return jobs._claim(job_id, hold, "")


def state_of(job):
    return Job.objects.values_list("state", "attempts").get(pk=job.pk)


def full_disk(*args, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def pause_is_over():
    Job.objects.update(not_before=None)


@pytest.fixture
def job(texts):
    return Job.objects.get()


def test_a_job_is_queued_again_as_soon_as_its_process_is_gone(job):
    claim_and_die(job.pk)
    jobs.sweep()
    assert state_of(job) == ("queued", 1)
    assert claim_and_die(job.pk).repeated


def test_a_living_job_is_left_alone_whatever_this_machines_clock_says(job, monkeypatch):
    tomorrow = timezone.now() + timedelta(days=1)
    workers.report_alive("one", "cpu")

    def meanwhile(job):
        monkeypatch.setattr(timezone, "now", lambda: tomorrow)
        jobs.sweep(trust_silence=True)
        assert not job.repeated

    jobs.run(job.pk, meanwhile, "one")
    assert state_of(job) == ("done", 1)


def test_a_job_that_always_kills_its_worker_stops_with_a_reason(texts, job):
    for _ in range(jobs.MAX_ATTEMPTS):
        assert claim_and_die(job.pk)
        jobs.sweep()
    assert not run_job(job.pk)
    assert "worker died" in texts.state()["problems"][0]


def test_a_job_that_always_hangs_stops_with_a_reason(texts, job):
    def hang(job):
        Job.objects.update(since=timezone.now() - timedelta(minutes=31))
        jobs.sweep()

    for _ in range(jobs.MAX_ATTEMPTS):
        assert jobs.run(job.pk, hang)
    assert "stopped after 30 minutes" in texts.state()["problems"][0]


@pytest.mark.parametrize(("trust_silence", "state"), [(True, "queued"), (False, "done")])
def test_a_halted_worker_loses_its_job(job, trust_silence, state):
    workers.report_alive("one", "cpu")
    Worker.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    jobs.run(job.pk, lambda _: jobs.sweep(trust_silence=trust_silence), "one")
    assert state_of(job) == (state, 1)


def test_silence_is_trusted_only_by_a_worker_that_has_long_been_heard_itself(db, monkeypatch):
    presence = scheduler.Presence("cpu", None)

    def steady_at(*seconds):
        for second in seconds:
            monkeypatch.setattr(scheduler, "wall_clock", lambda second=second: second)
            presence.report()
        return presence.steady

    assert not steady_at(0, 5, 10)
    assert steady_at(*range(15, 40, 5))
    assert not steady_at(100, 105)


def test_a_shutdown_does_not_count_against_a_job(job):
    with pytest.raises(SystemExit):
        jobs.run(job.pk, lambda _: exit())
    assert state_of(job) == ("queued", 0)
    jobs.run(job.pk, lambda _: recovery.hand_back("one"), "one")
    assert state_of(job) == ("queued", 0)


def test_an_assistant_is_never_tried_twice(job):
    with jobs.assistants(job.dataset, 2):
        first, second = Job.objects.filter(kind="assist")
        claim_and_die(first.pk)
        jobs.sweep()
        jobs.run(second.pk, full_disk)
        assert not Job.objects.unfinished().filter(kind="assist").exists()


def test_an_import_whose_worker_died_is_done_again_from_the_start(owner, work, monkeypatch):
    dataset = owner.create("text", "ab")
    job = claim_and_die(dataset.upload("text\n" + "same\n" * 5)["id"])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(ingest.Ingestion, "commit", lambda *_: exit())
        imports.run_import(job)
    assert (Item.objects.count(), dataset.counts("items")) == (5, (0,))
    jobs.sweep()
    work()
    assert (Item.objects.count(), dataset.counts("items")) == (5, (5,))


def test_an_old_try_of_an_import_cannot_clear_up_the_new_one(owner, monkeypatch):
    dataset = owner.create("text", "ab")
    old = claim_and_die(dataset.upload("text\none\ntwo\n")["id"])
    jobs.sweep()
    commit = ingest.Ingestion.commit

    def after_the_old_try_woke_up(*args):
        with pytest.raises(jobs.Superseded):
            imports.run_import(old)
        return commit(*args)

    monkeypatch.setattr(ingest.Ingestion, "commit", after_the_old_try_woke_up)
    run_job(old.pk)
    assert dataset.counts("items") == (2,)


def test_an_import_outlasts_a_full_disk(owner, work, monkeypatch):
    dataset = owner.create("text", "ab")
    with monkeypatch.context() as patch:
        patch.setattr(ingest.Ingestion, "commit", full_disk)
        run_job(number := dataset.upload("text\none\ntwo\n")["id"])
    waiting = owner.call("get", f"jobs/{number}/")
    assert waiting["state"] == "queued" and "No space left" in waiting["error"]
    pause_is_over()
    work()
    assert (owner.call("get", f"jobs/{number}/")["error"], dataset.counts("items")) == (None, (2,))


def test_in_an_endless_outage_an_import_gives_up_and_a_round_does_not(texts, job):
    upload = texts.upload("text\none\n")["id"]
    for _ in range(jobs.MAX_INTERRUPTIONS + 1):
        pause_is_over()
        assert jobs.run(upload, full_disk) and jobs.run(job.pk, full_disk)
    assert dict(Job.objects.values_list("kind", "state")) == {"import": "failed", "round": "queued"}
    assert not Job.objects.ready().exists()


@pytest.mark.parametrize("step", ["run_round", "save_memory"])
def test_a_round_that_meets_a_full_disk_is_made_up_for_unasked(texts, job, monkeypatch, step):
    """One step comes before the round is stored, and one after."""
    with monkeypatch.context() as patch:
        patch.setattr(rounds, step, full_disk)
        run_job(job.pk)
    pause_is_over()
    run_job(job.pk)
    assert texts.state()["round"] and not texts.state()["problems"]
    assert storage.names_in(f"{storage.folder_of(job.dataset)}/memory")


@pytest.mark.parametrize("step", ["run_round", "save_memory"])
def test_a_slow_old_round_never_overwrites_a_newer_one(
    texts, owner, job, work, settings, monkeypatch, step
):
    """It stalls before it is stored, or between that and its files."""
    for query, label in zip(texts.queries(4), "abab", strict=True):
        owner.answer(query, label)
    real, newer = getattr(rounds, step), []

    def stored():
        dataset = job.dataset
        memory = settings.MEDIA_ROOT / storage.folder_of(dataset) / "memory"
        arrays = [settings.MEDIA_ROOT / each.path for each in dataset.array_files.all()]
        files = {path: path.read_bytes() for path in [*memory.iterdir(), *arrays]}
        return files, list(dataset.rounds.values()), list(dataset.queries.order_by("id").values())

    def stall(*args, **options):
        monkeypatch.setattr(rounds, step, real)
        recovery.hand_back("halted")
        for query, label in zip(texts.queries(4), "baba", strict=True):
            owner.answer(query, label)
        work()
        newer.append(stored())
        return real(*args, **options)

    monkeypatch.setattr(rounds, step, stall)
    run_job(job.pk, "halted")
    assert newer == [stored()]


def test_files_written_for_a_deleted_data_set_are_removed(texts, job):
    name = f"{storage.folder_of(job.dataset)}/late"

    def write_late(job):
        texts.call("delete")
        storage.save_cache(name, 1)

    jobs.run(job.pk, write_late)
    assert not Dataset.objects.exists() and storage.load_cache(name) is None


def test_a_full_sqlite_database_is_an_outage(tmp_path):
    database = sqlite3.connect(tmp_path / "small")
    database.execute("PRAGMA max_page_count = 2")
    with pytest.raises(sqlite3.Error) as full:
        database.execute("CREATE TABLE big AS SELECT zeroblob(100000)")
    database.close()
    assert is_outage(full.value)


def test_a_fault_of_the_work_is_no_outage(db):
    with pytest.raises(DatabaseError) as wrong, transaction.atomic():
        connection.cursor().execute("SELECT * FROM nowhere")
    no_download = EncoderUnavailable()
    no_download.__cause__ = ConnectionRefusedError()
    for error in (wrong.value, no_download, FileNotFoundError(), OperationalError(), MemoryError()):
        assert not is_outage(error)
