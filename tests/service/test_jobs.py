from labeling.models import Job, Round
from tests.service.client import blobs
from workers import features, rounds
from workers import work as worker


def test_many_answers_cause_one_round(texts, owner, work):
    work()
    for number, query in enumerate(texts.queries(6)):
        owner.answer(query, "ab"[number % 2])
    work()
    assert Round.objects.count() == 2
    assert texts.state()["round"]["labels"] == 6
    assert all(query["suggestions"] for query in texts.queries(3))


def test_a_failed_round_shows_its_reason_and_labelling_goes_on(texts, owner, work, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(rounds, "run_round", lambda *_, **__: 1 / 0)
        work()
    assert "ZeroDivisionError" in texts.state()["problems"][0]
    owner.answer(texts.queries(1)[0], "a")
    work()
    assert (texts.state()["problems"], texts.state()["round"]["labels"]) == ([], 1)


def test_a_job_that_is_delivered_twice_runs_once(texts):
    job = Job.objects.get()
    assert [worker.run_job(job.pk), worker.run_job(job.pk)] == [True, False]


def test_damaged_caches_are_rebuilt(texts, owner, work, settings):
    work()
    features._pools.clear()
    for path in settings.MEDIA_ROOT.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:50])
    owner.answer(texts.queries(1)[0], "a")
    work()
    assert (texts.state()["problems"], texts.state()["round"]["labels"]) == ([], 1)


def test_synthetic_rows_train_the_model_but_enter_no_count_or_export(owner, work, monkeypatch):
    content, truth = blobs(200)
    dataset = owner.create("table", "abc")
    dataset.load(work, content)
    dataset.call("patch", "", {"synthesis": True})
    dataset.label(truth, 12)
    work()
    first, second, *_ = [query for query in dataset.queries(30) if query["item"]["synthetic"]]
    assert [float(cell) for cell in first["item"]["data"].values()]
    owner.answer(first, "a")
    owner.answer(second, None)

    run_round, taught = rounds.run_round, []

    def watch(*args, **options):
        taught.extend(options["synthetic"][1])
        return run_round(*args, **options)

    monkeypatch.setattr(rounds, "run_round", watch)
    work()
    assert taught == [0]
    assert dataset.counts("items", "human", "unclear") == (200, 12, 0)
    assert [row["id"] for row in dataset.export()] == list(truth)
