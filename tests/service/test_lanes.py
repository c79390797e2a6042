"""Who goes first. A job that "runs" here is one whose `work` does the checking meanwhile."""

from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.models import Dataset, Job, Worker
from labeling.services import jobs, workers
from workers import tasks
from workers.work import run_job

Kind, Lane = Job.Kind, Job.Lane


@pytest.fixture
def table(db):
    return lambda items: Dataset.objects.create(name="rows", kind="table", item_count=items)


def drain(queue):
    """The jobs in the order that one process takes them."""
    taken = []
    while job := workers.next_job(queue):
        assert jobs.run(job.pk, taken.append)
    return taken


def test_a_small_data_set_is_imported_and_learnt_while_a_huge_one_has_a_round(owner, table):
    huge = table(1_000_000)
    running = jobs.enqueue(huge, Kind.ROUND)

    def meanwhile(job):
        for kind in Kind:
            jobs.enqueue(huge, kind)
        small = owner.create("text", "ab")
        small.upload("text\none\ntwo\n")
        while job := workers.next_job(Lane.QUICK):
            assert job.dataset_id == small.id and run_job(job.pk)
        assert small.state()["round"]

    jobs.run(running.pk, meanwhile)
    assert Job.objects.filter(pk=running.pk, state="done", lane=Lane.LARGE).exists()


def test_a_large_file_and_the_rounds_after_it_leave_the_quick_lane(owner, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL_FILE_BYTES", 20)
    monkeypatch.setitem(jobs.SMALL_ITEMS, "text", 5)
    dataset = owner.create("text", "ab")
    dataset.send([{"data": {"text": "first"}}])
    upload = dataset.upload("text\n" + "".join(f"text {n}\n" for n in range(9)))
    assert workers.next_job(Lane.LARGE).pk == upload["id"]
    waiting = workers.next_job(Lane.QUICK)
    run_job(upload["id"])
    assert (workers.next_job(Lane.QUICK), workers.next_job(Lane.LARGE)) == (None, waiting)


def test_data_sets_take_turns_in_a_lane(table):
    busy, other = table(10), table(10)
    for kind in (Kind.EMBED, Kind.MAP, Kind.REVIEW):
        jobs.enqueue(busy, kind)
    jobs.enqueue(other, Kind.EMBED)
    Job.objects.update(since=timezone.now() - timedelta(seconds=1))
    assert [job.dataset for job in drain(Lane.SLOW)] == [busy, other, busy, busy]


def test_challengers_wait_for_all_that_a_person_waits_for(table):
    blend, pinned = table(10), table(10)
    Dataset.objects.filter(pk=pinned.pk).update(method="mean_teacher")
    optional = [jobs.enqueue(blend, kind) for kind in (Kind.CHALLENGE, Kind.DEEP)]
    awaited = [jobs.enqueue(pinned, Kind.DEEP), jobs.enqueue(table(10), Kind.PREDICT_MANY)]
    assert drain(Lane.SLOW) == awaited + optional


def test_imports_keep_their_order_when_the_first_is_postponed(owner):
    dataset = owner.create("text", "ab")
    first, second = (dataset.upload("text\none\n")["id"] for _ in range(2))
    Job.objects.filter(pk=first).update(not_before=timezone.now() + timedelta(minutes=1))
    assert not run_job(first) and not run_job(second)
    Job.objects.update(not_before=None)
    assert [job.pk for job in drain(Lane.QUICK) if job.subject] == [first, second]


def test_assistants_go_first_run_side_by_side_and_end_with_their_round(table):
    dataset, seen = table(1_000_000), []
    later = jobs.enqueue(dataset, Kind.MAP)

    def second(job):
        seen.append(jobs.should_make_way(job))
        jobs.enqueue(table(10), Kind.ROUND)
        seen.append(jobs.should_make_way(job))

    with jobs.assistants(dataset, 3):
        jobs.run(
            workers.next_job(Lane.SLOW).pk,
            lambda _: jobs.run(workers.next_job(Lane.SLOW).pk, second),
        )
    assert seen == [False, True]
    assert drain(Lane.SLOW) == [later]


def test_a_job_goes_to_the_gpu_only_while_a_gpu_worker_will_soon_take_it(table):
    dataset = table(10)

    def queue(kind, **fields):
        Job.objects.all().delete()
        jobs.enqueue(dataset, kind)
        Job.objects.update(progress=0, **fields)
        (only,) = workers.queues_with_work()
        assert workers.next_job(only).kind == kind
        return only

    workers.report_alive("one", "cpu")
    assert queue("deep") == "slow"
    workers.report_alive("two", "gpu")
    kinds = ("deep", "embed", "round", "challenge")
    assert [queue(kind) for kind in kinds] == ["gpu", "gpu", "quick", "slow"]
    assert queue("deep", created_at=timezone.now() - timedelta(minutes=6)) == "slow"
    assert queue("deep", attempts=1) == "slow"
    Worker.objects.filter(name="two").update(seen_at=timezone.now() - timedelta(minutes=1))
    assert (queue("deep"), workers.workers_alive()) == ("slow", {"cpu"})


@pytest.mark.parametrize("concurrency", [1, 3, 8])
def test_each_lane_has_a_celery_process_to_itself(concurrency):
    queues = tasks.cpu_queues(concurrency)
    assert len(queues) == max(concurrency, 3)
    assert all([lane] in queues for lane in Lane.values)
