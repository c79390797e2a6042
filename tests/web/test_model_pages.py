import csv
import io

import pytest
from django.urls import reverse

from labeling.models import Dataset
from labeling.services import bulk, datasets, predictions
from tests.web import scenes
from tests.web.reading import words


@pytest.fixture
def model_page(owner, monkeypatch):
    texts = [f"{topic} {n}" for n in range(10) for topic in ("charged twice", "late parcel")]
    tickets = scenes.with_texts(owner, texts)
    monkeypatch.setattr(predictions, "_wait_while", lambda condition, seconds: None)
    datasets.update_dataset(user=owner, dataset=tickets, method="supervised")
    ids = list(tickets.items.in_order().values_list("id", flat=True))
    for label, chosen in [("billing", ids[::2]), ("delivery", ids[1::2])]:
        bulk.label_items(user=owner, dataset=tickets, item_ids=chosen, label=label)
    return reverse("model", args=[tickets.pk])


def test_typed_texts_wait_for_a_worker_then_show_and_download(client, model_page, work):
    results = client.post(model_page, {"texts": "<b>late parcel\n\n=charged twice"}).url
    assert "Waiting for a worker" in words(client.get(results))
    work()
    assert "&lt;b&gt;late parcel" in client.get(results).text
    assert "For 2 items" in words(client.get(results))
    assert [name for name, _ in client.get(results).context["tally"]] == ["delivery", "billing"]
    content = client.get(results.rstrip("/") + ".csv").getvalue().decode("utf-8-sig")
    rows = [(row["text"], row["suggestion"]) for row in csv.DictReader(io.StringIO(content))]
    assert rows == [("<b>late parcel", "delivery"), ("'=charged twice", "billing")]


def test_a_download_that_is_not_ready_says_so_on_the_model_page(client, model_page):
    page = client.get(model_page + "file/", follow=True)
    assert (page.request["PATH_INFO"], "still being built" in words(page)) == (model_page, True)


def test_the_download_calls_the_id_column_what_the_data_set_does(client, model_page, work):
    columns = [{"name": "Ticket #", "role": "id"}, {"name": "text", "role": "feature"}]
    Dataset.objects.update(columns=columns)
    results = client.post(model_page, {"file": scenes.upload("Ticket #,text\nT-1,late parcel")}).url
    work()
    content = client.get(results.rstrip("/") + ".csv").getvalue().decode("utf-8-sig")
    assert content.startswith("Ticket #,text,suggestion,confidence\r\nT-1,late parcel,delivery,")
