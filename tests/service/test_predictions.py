"""The trained model, through the API and the pages."""

import base64
import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from labeling.models import Import, Query
from labeling.services import predictions
from sslcore.classifier import Classifier
from workers import predictions as worker

NEW = [{"external_id": "007", "data": {"Text": "a tram"}}, {"data": {"text": "one pear"}}]


@pytest.fixture
def trained(owner, work, monkeypatch):
    """A text data set. A request that waits for a worker does that work itself."""
    monkeypatch.setattr(predictions, "_wait_while", lambda _, seconds: seconds and work())
    dataset = owner.create("text", ["fruit", "ride"])
    words = {"fruit": "apple pear", "ride": "bus tram"}
    dataset.send(
        [
            {"data": {"text": f"{words[name]} {n}"}, "label": name}
            for n in range(6)
            for name in words
        ]
    )
    return dataset


def test_new_items_are_classified_and_not_added(trained):
    first, second = trained.call("post", "predict/", NEW, status=200)["results"]
    assert (first["external_id"], first["label"], second["label"]) == ("007", "ride", "fruit")
    assert first["confidence"] == first["probabilities"]["ride"] > 0.5
    assert sum(first["probabilities"].values()) == pytest.approx(1, abs=1e-4)
    assert trained.counts("items") == (12,)


def test_the_downloaded_model_gives_the_same_answers(trained):
    results = trained.call("post", "predict/", NEW)["results"]
    model = Classifier.load(io.BytesIO(trained.call("get", "model/")))
    served = [[each["probabilities"][name] for name in model.classes] for each in results]
    np.testing.assert_allclose(model.predict_proba(["a tram", "one pear"]), served, atol=1e-5)


def test_the_model_follows_the_labels_and_leaves_one_file(trained, settings):
    trained.call("get", "model/")
    trained.call("patch", f"classes/{trained.class_id('ride')}/", {"name": "trip"})
    last = Classifier.load(io.BytesIO(trained.call("get", "model/?fresh=false")))
    assert last.classes == ["fruit", "ride"]
    assert trained.call("post", "predict/", NEW)["results"][0]["label"] == "trip"

    (file,) = settings.MEDIA_ROOT.glob("datasets/*/model/*")
    file.write_bytes(b"cut short")
    worker._loaded.clear()
    assert trained.call("post", "predict/", NEW)["results"][0]["label"] == "trip"


def test_a_caller_who_will_not_wait_fetches_the_result_later(trained, work):
    asked = trained.call("post", "predict/?wait=0", NEW, status=202)
    assert (asked["state"], asked["results"]) == ("queued", None)
    work()
    assert len(trained.call("get", f"predictions/{asked['id']}/")["results"]) == 2
    trained.join("ana", "reviewer").call("get", f"predictions/{asked['id']}/", status=404)


def test_a_file_is_classified_whatever_its_labels_and_then_removed(trained):
    file = SimpleUploadedFile("new.csv", b"id;TEXT;label\n1;a tram;unheard of\n2;one pear;\n")
    results = trained.call("post", "predict/file/", {"file": file}, format="multipart")["results"]
    assert [(each["external_id"], each["label"]) for each in results] == [
        ("1", "ride"),
        ("2", "fruit"),
    ]
    assert not Import.objects.filter(dataset=None).exists()


def test_images_are_classified(trained, owner):
    def image(shade, **more):
        file = io.BytesIO()
        Image.new("L", (9, 9), shade).save(file, "PNG")
        return {"image": base64.b64encode(file.getvalue()).decode(), **more}

    dataset = owner.create("image", ["dark", "light"])
    dataset.send([image(n, label="dark" if n < 99 else "light") for n in (0, 9, 20, 230, 240, 250)])
    results = dataset.call("post", "predict/", [image(235), image(5)])["results"]
    assert [each["label"] for each in results] == ["light", "dark"]
    assert "needs an image" in dataset.call("post", "predict/", NEW, status=400)["detail"]


def test_an_item_that_the_caller_is_asked_blind_gets_no_prediction(trained):
    trained.send([NEW[1]])
    Query.objects.filter(pk=trained.queries(1)[0]["id"]).update(reason="audit")
    shown, hidden = trained.call("post", "predict/", NEW)["results"]
    assert (shown["label"], hidden["label"], hidden["probabilities"]) == ("ride", None, {})


def test_bad_requests_name_their_cause(trained, texts):
    def refusal(dataset, items, status=400):
        return dataset.call("post", "predict/", items, status=status)["detail"]

    assert "Item 2: its data has no 'text'" in refusal(trained, [NEW[0], {"data": {"x": 1}}])
    assert "empty" in refusal(trained, [])
    assert "two classes" in refusal(texts, NEW, status=409)


def test_the_page_classifies_typed_texts_as_text(trained, owner, client):
    client.force_login(owner.user)
    typed = {"texts": "=1+1 <b>tram</b>\n\npear"}
    page = client.post(f"/datasets/{trained.id}/model/", typed, follow=True)
    assert "=1+1 &lt;b&gt;tram" in page.text and "ride" in page.text
    rows = (
        client.get(page.request["PATH_INFO"].rstrip("/") + ".csv").getvalue().decode().splitlines()
    )
    assert rows[0].endswith("id,text,suggestion,confidence") and len(rows) == 3
    assert ",=1+1" not in rows[1]


def test_the_baseline_never_stands_in_for_a_pinned_method_that_failed(trained, monkeypatch):
    monkeypatch.setattr("sslcore.transductive.poisson.PoissonLearning.fit", lambda *_, **__: 1 / 0)
    trained.call("patch", body={"method": "poisson"})
    assert "poisson failed" in str(trained.call("post", "predict/", NEW, status=409))
