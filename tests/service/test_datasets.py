import pytest

from labeling.models import Dataset, Item
from tests.service.client import blobs


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "d", "kind": "text", "classes": ["a"]}, "only one class"),
        ({"name": "d", "kind": "text", "classes": ["a", " A"]}, "only one class"),
        ({"name": "d", "kind": "sound"}, "kind"),
        ({"name": " ", "kind": "text"}, "name"),
        ({"name": "d" * 201, "kind": "text"}, "over 200 characters"),
        ({"name": "d", "kind": "text", "clases": []}, "Unknown field 'clases'"),
        (["d"], "dictionary"),
    ],
)
def test_a_bad_data_set_is_refused_with_its_cause(owner, body, cause):
    assert cause in owner.call("post", "datasets/", body, status=400)["detail"]
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "magic"}, "Unknown method"),
        ({"strategy": "magic"}, "Unknown strategy"),
        ({"target": 95}, "such as 0.95"),
        ({"target": "NaN"}, "target"),
        ({"budget": 0}, "budget"),
        ({"budget": 10**20}, "budget"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(texts, change, cause):
    assert cause in texts.call("patch", "", change, status=400)["detail"]


def test_settings_are_kept_and_used_by_the_next_round(texts, work):
    changes = {"method": "poisson", "strategy": "committee", "target": 0.9, "budget": 500}
    changes |= {"stream_rate": 0.2, "overlap": 0.1, "guidelines": "Read it twice."}
    assert changes.items() <= texts.call("patch", "", changes).items()
    texts.send([{"data": {"text": f"text of {name}"}, "label": name} for name in "ab"])
    work()
    assert texts.state()["round"]["method"] == "poisson"
    assert texts.call("patch", "", {"budget": None})["budget"] is None


def test_the_next_step_names_what_is_missing(owner, work):
    dataset = owner.create("text")
    assert "no items" in dataset.state()["next_step"]
    dataset.load(work, "text\none\ntwo\nthree")
    assert "no classes" in dataset.state()["next_step"]
    dataset.call("post", "classes/", {"name": "a"})
    assert "only one class" in dataset.state()["next_step"]
    assert "two classes" in dataset.call("post", "queries/", {}, status=409)["detail"]
    dataset.call("post", "classes/", {"name": "b"})
    assert "no labels yet" in dataset.state()["next_step"]
    assert "no labels yet" in dataset.call("post", "audits/", status=409)["detail"]
    owner.answer(dataset.queries(1)[0], "a")
    work()
    assert "one class only" in dataset.state()["next_step"]


def test_deleting_a_data_set_removes_its_rows_and_files(owner, work, settings):
    content, truth = blobs(100)
    dataset = owner.create("table", "abc")
    dataset.load(work, content)
    dataset.label(truth, 10)
    work()
    dataset.upload(content)
    dataset.call("delete", status=204)
    work()
    assert not Item.objects.exists()
    assert not [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_body_that_is_too_large_or_too_deep_is_refused(texts, settings):
    deep = "[" * 100_000 + "]" * 100_000
    texts.call("post", "items/", deep, content_type="application/json", status=413)
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    texts.send([{"data": {"text": "x" * 2000}}], status=413)


def test_a_call_without_its_final_slash_is_refused_not_redirected(owner):
    assert "final slash" in owner.call("post", "datasets", {}, status=404)["detail"]
