"""What rounds learn from: embeddings as they come, later items, and the user's own vectors."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from labeling import storage
from labeling.models import Dataset, Job, Round
from sslcore import pool as pools
from sslcore.features.embedder import Embedder
from sslcore.features.pretrained import EncoderUnavailable
from tests.service.client import blobs
from workers import embeddings, features
from workers.work import run_job


@pytest.fixture
def embedded(settings, monkeypatch):
    """Every item that a stand-in encoder was given. One job embeds eight."""
    seen = []

    def embed(self, contents):
        seen.extend(contents)
        return np.array([[len(str(each)), hash(each) % 7] for each in contents], np.float32)

    settings.TEXT_ENCODER = settings.IMAGE_ENCODER = "stand-in"
    monkeypatch.setattr(Embedder, "__call__", embed)
    monkeypatch.setattr(embeddings, "_class_vectors", lambda *_: None)
    monkeypatch.setattr(embeddings, "JOB_SECONDS", 0)
    monkeypatch.setattr(embeddings, "BATCH", dict.fromkeys(embeddings.BATCH, 8))
    return seen


def run(kind):
    return run_job(Job.objects.ready().get(kind=kind).pk)


def used():
    return list(Round.objects.values_list("features", flat=True))


def test_embedding_goes_on_where_it_stopped_and_shows_progress(texts, work, embedded, settings):
    run("round"), run("embed")
    assert [(job["kind"], job["progress"]) for job in texts.state()["jobs"]] == [("embed", 0.4)]
    work()
    assert used() == ["words", "embeddings"]
    assert embedded == [f"text {n}" for n in range(20)]
    assert len(list(settings.MEDIA_ROOT.glob("datasets/*/embeddings/*/*"))) == 1


def test_arrivals_that_wait_for_their_embeddings_cost_a_round_nothing(texts, work, embedded):
    work()
    texts.send([{"data": {"text": f"later {n}"}} for n in range(12)])
    run("round")
    assert (used()[-1], len(features.latest_pool(Dataset.objects.get()))) == ("embeddings", 20)
    work()
    assert (len(embedded), len(features.latest_pool(Dataset.objects.get()))) == (32, 32)
    assert used().count("words") == 1 and not texts.state()["problems"]


def test_a_damaged_chunk_of_embeddings_is_made_again(texts, owner, work, embedded, settings):
    work()
    features._pools.clear()
    for path in settings.MEDIA_ROOT.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:50])
    owner.answer(texts.queries(1)[0], "a")
    work()
    assert (used()[-1], len(embedded), texts.state()["problems"]) == ("embeddings", 40, [])


@pytest.mark.parametrize("error", [EncoderUnavailable("No network."), OSError("No network.")])
def test_without_an_encoder_texts_stay_on_words_and_say_so(
    texts, work, embedded, monkeypatch, error
):
    def fail(*_):
        raise error

    monkeypatch.setattr(Embedder, "__call__", fail)
    work()
    assert set(used()) == {"words"}
    assert "No network." in texts.state()["problems"][0]


def test_images_start_on_pixels_and_switch_to_embeddings(owner, work, embedded):
    def image(shade):
        file = io.BytesIO()
        Image.new("RGB", (40, 50), (shade, 0, 0)).save(file, "PNG")
        return {"image": base64.b64encode(file.getvalue()).decode()}

    owner.create("image", "ab").send([image(shade) for shade in range(10)])
    work()
    assert (used(), len(embedded)) == (["pixels", "embeddings"], 10)


def test_a_table_is_embedded_only_if_it_has_free_text(owner, work, embedded):
    owner.create("table", "abc").load(work, blobs(40)[0])
    rows = [f"{n % 5},the parcel {n} came late and it was badly damaged" for n in range(40)]
    notes = owner.create("table", "ab")
    notes.load(work, "\n".join(["size,note", *rows]))
    assert used() == ["columns", "columns", "embeddings"]
    notes.call("patch", "", {"synthesis": True})
    for number, query in enumerate(notes.queries(6)):
        owner.answer(query, "ab"[number % 2])
    work()
    assert (notes.state()["round"]["labels"], notes.state()["problems"]) == (6, [])


def test_own_vectors_take_the_place_of_the_encoder(owner, work, embedded):
    """The texts say nothing of the class."""
    rows = [
        {"id": n, "text": f"item {n}", "vector": [n % 2, n / 999], "label": "ab"[n % 2] * (n < 6)}
        for n in range(40)
    ]
    dataset = owner.create("text", "ab")
    dataset.load(work, "\n".join(map(json.dumps, rows)), "rows.jsonl", vector_column="vector")
    assert (used(), embedded) == (["vectors"], [])
    for query in dataset.queries(10):
        if query["suggestions"]:
            assert query["suggestions"][0]["label"] == "ab"[query["item"]["external_id"] % 2]


def test_later_items_join_the_pool_without_a_rebuild(owner, work, monkeypatch):
    monkeypatch.setattr(pools, "_SMALL", 10)
    dataset = owner.create("table", "abc")
    dataset.load(work, blobs(100)[0])
    for count, fitted in [(30, 100), (15, 100), (10, 155)]:
        dataset.send([{"data": {"x": n, "y": count, "z": 0}} for n in range(count)] * 2)
        work()
        features._pools.clear()
        stored = Dataset.objects.get()
        assert features.latest_pool(stored).fitted == fitted
        assert features.corpus_of(stored).rows.sum() == stored.item_count


def test_a_process_gives_up_its_pool_for_the_one_that_another_stored(texts, work):
    work()
    dataset = Dataset.objects.get()
    other = pools.build_pool("text", [f"text {n}" for n in range(19)])
    storage.save_cache(f"datasets/{dataset.pk}/features/words-19", other, alone=True)
    pool = features.latest_pool(dataset)
    assert (pool.fitted, len(pool)) == (19, 20)


def test_a_chunk_that_another_job_has_lengthened_is_not_embedded_again(texts, embedded):
    run("round"), run("embed")
    listed = embeddings.Embeddings.of(Dataset.objects.get())
    run("embed")
    assert (len(listed.read(0, 8)), len(embedded)) == (8, 16)


def test_a_job_leaves_no_files_of_a_data_set_deleted_meanwhile(
    texts, embedded, monkeypatch, settings
):
    def embed(self, contents):
        texts.call("delete")
        return np.ones((len(contents), 2))

    run("round")
    monkeypatch.setattr(Embedder, "__call__", embed)
    run("embed")
    assert not list(settings.MEDIA_ROOT.glob("datasets/*"))


def test_an_encoder_that_kills_its_worker_is_reported_and_tried_again_later(
    texts, owner, work, embedded
):
    run("round")
    Job.objects.filter(kind="embed").update(state="failed", error="The worker died.")
    for expected in ("words", "embeddings"):
        owner.answer(texts.queries(1)[0], "a")
        work()
        assert (used()[-1], len(texts.state()["problems"])) == (expected, expected == "words")
        Job.objects.all().delete()


@pytest.mark.long
def test_texts_switch_to_the_real_sentence_model(texts, work, settings):
    settings.TEXT_ENCODER = ""
    work()
    if problems := texts.state()["problems"]:
        pytest.skip(problems[0])
    assert used() == ["words", "embeddings"]
