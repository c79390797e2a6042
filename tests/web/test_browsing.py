import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse

from labeling.errors import BadInput, Conflict, Forbidden
from labeling.services import answers, bulk, classes, items, queries, review
from labeling.services.browsing import describing, rows, stored
from labeling.services.browsing.finding import Filters, find
from labeling.services.ingest import NewItem
from labeling.services.suggestions import store_suggestions, suggestions_by_group
from tests.web import scenes
from tests.web.reading import words


def found(user, dataset, **filters):
    """What browsing shows of each match, by its external id."""
    dataset.refresh_from_db()
    result = find(user=user, dataset=dataset, filters=Filters(**filters))
    shown = describing.describe_rows(dataset, result, result.rows.tolist())
    return {item["external_id"]: item for item in shown}


def on_map(user, dataset, **filters):
    dataset.refresh_from_db()
    result = find(user=user, dataset=dataset, filters=Filters(**filters))
    return describing.describe_map(dataset, result)


def suggest(dataset, billing):
    """Store suggestions that give each item, in order, this chance of `billing`."""
    groups = np.array(dataset.items.in_order().values_list("group", flat=True))
    class_ids = np.array(dataset.classes.active().values_list("id", flat=True))
    proba = np.zeros((len(groups), len(class_ids)))
    proba[:, 0], proba[:, 1] = billing, 1 - np.array(billing)
    store_suggestions(dataset, groups, class_ids, proba)


def item_id(dataset, external_id):
    return dataset.items.get(external_id=external_id).pk


@pytest.fixture
def suggested(tickets):
    suggest(tickets, [0.9, 0.2, 0.99, 0.4, 0.7, 0.5])
    return tickets


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("card", [0, 1]),
        ("LOST car", [0]),
        ("ard", []),
        ("gebuhr", [2]),
        ("strasse", [2]),
        ("東京", [3]),
        ("京東", []),
        ("الطلب", [4]),
        ("120", [1]),
        ("50%_' OR", []),
        ("नमस्ते", [5]),
        ("a" * 60, [6]),
    ],
)
def test_search_finds_the_beginnings_of_words_in_any_script(owner, search, expected):
    texts = ["I lost my card", "Cards cost 120", "Gebühr, Straße 1200", "私は東京に住む"]
    dataset = scenes.with_texts(owner, [*texts, "لم يصل الطَلب", "नमस्ते।", "a" * 70])
    assert list(found(owner, dataset, q=search)) == expected


def test_a_search_without_any_word_is_refused(owner, tickets):
    with pytest.raises(BadInput, match="letters or digits"):
        found(owner, tickets, q="%?")


def test_the_index_grows_block_by_block_and_finds_what_a_scan_finds(owner, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK", 7)
    rng, vocabulary = np.random.default_rng(0), ["ab", "abc", "b", "bc", "cab", "d"]
    texts = [" ".join(rng.choice(vocabulary, 3)) for _ in range(40)]
    dataset = scenes.with_texts(owner, texts[:3])
    for start, stop in [(3, 7), (7, 16), (16, 17), (17, 40)]:
        rows.index_rows(dataset, lambda share: None)
        new = [NewItem("", at, {"text": texts[at]}) for at in range(start, stop)]
        items.add_items(user=owner, dataset=dataset, items=new)
        for word in vocabulary:
            expected = [at for at in range(stop) if f" {word}" in f" {texts[at]}"]
            assert list(found(owner, dataset, q=word)) == expected
        assert rows.unindexed(dataset) == stop - start


def test_a_search_says_how_many_items_it_cannot_find_yet(client, tickets, work, monkeypatch):
    for module in ("rows", "finding"):
        monkeypatch.setattr(f"labeling.services.browsing.{module}.ON_THE_SPOT", 2)
    address = reverse("browse", args=[tickets.pk], query={"q": "parcel"})
    assert "6 new items are still being indexed" in words(client.get(address))
    work()
    assert "The parcel never arrived" in words(client.get(address))


def test_a_damaged_file_is_made_again(owner, tickets, work):
    found(owner, tickets)
    work()
    for file in tickets.array_files.all():
        default_storage.delete(file.path)
        file.path = default_storage.save(f"{file.path}.cut", ContentFile(b"PK\3\4"))
        file.save()
    tickets.jobs.all().delete()
    tickets.queries.all().delete()
    assert list(found(owner, tickets, q="parcel")) == [1]
    work()
    assert on_map(owner, tickets)["count"] == 6


def test_filters_and_orders_tell_labels_from_suggestions(owner, suggested):
    bulk.label_items(
        user=owner, dataset=suggested, item_ids=[item_id(suggested, 1)], label="billing"
    )
    review.flag_item(user=owner, dataset=suggested, item_id=item_id(suggested, 3))
    everything = found(owner, suggested)
    shown = [
        (each["label"], each["suggestion"], each["confidence"]) for each in everything.values()
    ]
    assert shown[:2] == [(None, "billing", 0.9), ("billing", None, None)]
    assert shown[5] == (None, None, None)
    for filters, expected in [
        ({"label": "Billing"}, [0, 1, 2, 4]),
        ({"label": "billing", "source": "open"}, [0, 2, 4]),
        ({"source": "human"}, [1]),
        ({"annotator": "first"}, [1]),
        ({"annotator": "nobody"}, []),
        ({"flagged": True}, [3]),
        ({"confidence_from": 0.7, "confidence_to": 0.9}, [0, 4]),
        ({"order": "least_confident"}, [3, 4, 0, 2, 1, 5]),
        ({"order": "most_confident"}, [2, 0, 4, 3, 1, 5]),
        ({"order": "newest", "q": "the"}, [3, 2, 1]),
    ]:
        assert list(found(owner, suggested, **filters)) == expected, filters


def test_remembered_labels_match_the_stored_ones_after_any_change(owner):
    rng, names = np.random.default_rng(0), ["a", "b", "c"]
    dataset = scenes.with_texts(owner, [f"text {at % 15}" for at in range(20)], names)
    ids, asked = list(dataset.items.values_list("id", flat=True)), []
    scope = {"user": owner, "dataset": dataset}

    def answer():
        for query in queries.lease_queries(**scope, count=1):
            answers.answer_query(user=owner, query_id=query.pk, label=rng.choice([*names, None]))
            asked.append(query.pk)

    def undo():
        if asked:
            answers.undo_query(user=owner, query_id=asked.pop())

    def label_many():
        bulk.label_items(**scope, item_ids=rng.choice(ids, 2).tolist(), label=rng.choice(names))

    def undo_many():
        if earliest := dataset.bulks.filter(undone_at=None).first():
            bulk.undo_bulk(**scope, bulk_id=earliest.pk)

    for change in rng.choice([answer, undo, label_many, undo_many], 40):
        change()
        dataset.refresh_from_db()
        now = dataset.items.exclude(source="open").order_by("id").values_list("id", "human_label")
        assert stored.human_labels(dataset).T.tolist() == [[pk, label or 0] for pk, label in now]


def test_a_consensus_that_a_job_changes_shows_without_a_new_answer(owner, tickets):
    first = tickets.items.get(external_id=0)
    billing, delivery = tickets.classes.active()
    bulk.label_items(user=owner, dataset=tickets, item_ids=[first.pk], label=billing.name)
    assert found(owner, tickets)[0]["label"] == "billing"
    tickets.doubts.create(item=first, group=first.group, kind="conflict", label=delivery)
    tickets.items.filter(pk=first.pk).update(human_label=delivery)
    tickets.answers_version += 1
    tickets.save()
    assert found(owner, tickets)[0]["label"] == "delivery"


def test_suggestions_follow_merges_and_end_with_an_archived_class(owner):
    dataset = scenes.with_texts(
        owner, scenes.TICKETS[:2], ["billing", "delivery", "money", "other"]
    )
    suggest(dataset, [0.9, 0.1])
    billing, delivery, *_ = dataset.classes.active()
    classes.merge_class(user=owner, dataset=dataset, class_id=billing.pk, into="money")
    classes.archive_class(user=owner, dataset=dataset, class_id=delivery.pk)
    assert list(suggestions_by_group(dataset).values()) == [("money", 0.9)]


def test_an_item_asked_blind_shows_through_no_filter_order_or_map(client, owner, tickets, work):
    found(owner, tickets)
    work()
    suggest(tickets, [0.9, 0.2, 0.99, 0.4, 0.7, 0.6])
    tickets.queries.all().delete()
    blind = tickets.items.get(external_id=2)
    tickets.queries.create(item=blind, group=blind.group, reason="spot_check")

    shown = found(owner, tickets)[2]
    assert (shown["suggestion"], shown["confidence"], shown["colour"]) == (None, None, None)
    assert blind.group not in suggestions_by_group(tickets)
    for filters in [
        {"label": "billing"},
        {"confidence_from": 0},
        {"like": item_id(tickets, 0)},
        {"area": (0, 0, 10_000, 10_000)},
    ]:
        assert 0 in found(owner, tickets, **filters)
        assert 2 not in found(owner, tickets, **filters)
    for order in ("least_confident", "most_confident"):
        assert list(found(owner, tickets, order=order))[-1] == 2
    assert blind.pk not in on_map(owner, tickets)["ids"]
    with pytest.raises(Conflict, match="asked blind"):
        found(owner, tickets, like=blind.pk)
    page = client.get(reverse("browse-item", args=[tickets.pk, blind.pk]))
    assert "Hidden for a blind check" in words(page)
    assert "99%" not in page.text


def test_an_answer_is_hidden_while_someone_else_is_asked_about_its_item(client, owner, tickets):
    (query,) = queries.lease_queries(user=owner, dataset=tickets, count=1)
    answers.answer_query(user=owner, query_id=query.pk, label="billing")
    address = f"/api/v1/datasets/{tickets.pk}/browse/{query.item_id}/"
    assert [each["label"] for each in client.get(address).json()["answers"]] == ["billing"]
    tickets.queries.create(item=query.item, group=query.group, reason="audit")
    shown = client.get(address).json()
    assert (shown["label"], shown["answers"], shown["withheld"]) == (None, [], True)


@pytest.mark.long
def test_nothing_that_an_audit_may_draw_has_a_prediction(owner, work):
    dataset = scenes.two_clusters(owner)
    scenes.answer_until(lambda each: each.phase == "auditing", dataset, owner, work)
    assert not found(owner, dataset, confidence_from=0)
    assert not found(owner, dataset, source="open", label="left")
    assert not suggestions_by_group(dataset)
    work()
    assert set(on_map(owner, dataset, source="open")["labels"]) == {-1}

    scenes.answer_until(lambda each: each.accepted_count, dataset, owner, work)
    accepted = found(owner, dataset, source="accepted", label="left")
    assert (
        len(accepted)
        == dataset.items.filter(source="accepted", accepted_label__name="left").count()
    )
    assert all(at % 2 == 0 and item["confidence"] > 0.5 for at, item in accepted.items())

    def state():
        dataset.refresh_from_db()
        return dataset.counts, list(dataset.items.in_order().values_list("source", "human_label"))

    before, ids = state(), list(dataset.items.values_list("id", flat=True))
    made = bulk.label_items(user=owner, dataset=dataset, item_ids=ids, label="left")
    assert state()[0]["human"] == len(ids)
    bulk.undo_bulk(user=owner, dataset=dataset, bulk_id=made.pk)
    assert state() == before

    third = dataset.classes.create(name="third", key="third", state="active")
    left = dataset.classes.get(name="left")
    classes.merge_class(user=owner, dataset=dataset, class_id=left.pk, into=third.name)
    assert found(owner, dataset, source="accepted", label="third").keys() == accepted.keys()
    dataset.audits.update(state="rechecking")
    assert not found(owner, dataset, source="accepted", label="third")


def test_the_map_and_more_like_this_keep_a_cluster_together(owner, work):
    points = np.random.default_rng(0).normal(size=(120, 2)) + 12 * (np.arange(120) % 2)[:, None]
    dataset = scenes.with_rows(owner, "table", [{"x": x, "y": y} for x, y in points], ["a", "b"])
    work()
    dataset.queries.all().delete()
    with pytest.raises(Conflict, match="once it is on the map"):
        found(owner, dataset, like=item_id(dataset, 7))
    work()
    alike = list(found(owner, dataset, like=item_id(dataset, 7)))
    assert alike[0] == 7
    assert {at % 2 for at in alike[:60]} == {1}
    drawn = on_map(owner, dataset)
    x, y = drawn["x"][1::2], drawn["y"][1::2]
    assert list(found(owner, dataset, area=(min(x), min(y), max(x), max(y)))) == [*range(1, 120, 2)]


def test_annotators_may_not_browse(tickets):
    with pytest.raises(Forbidden):
        found(scenes.member(tickets, "annotator"), tickets)


def test_the_api_pages_through_the_matches_and_refuses_bad_filters(client, tickets):
    address = f"/api/v1/datasets/{tickets.pk}/browse/"
    first = client.get(address, {"q": "the", "limit": 2}).json()
    second = client.get(first["next"]).json()
    assert [each["external_id"] for each in first["results"] + second["results"]] == [1, 2, 3]
    assert client.get(f"{address}count/", {"q": "the"}).json() == {"count": 3, "unsearched": 0}
    for bad in [{"area": "1,2"}, {"label": "nothing"}, {"order": "up"}, {"confidence_to": "nan"}]:
        assert client.get(address, bad).status_code == 400, bad
        page = client.get(reverse("browse", args=[tickets.pk]), bad)
        assert "No item matches" in words(page)
    assert client.get(f"{address}999/").status_code == 404


def test_all_that_match_are_labelled_only_if_they_are_still_the_same(client, owner, suggested):
    view = "label=billing&confidence=0.8-0.949"
    counted = client.get(f"{reverse('browse', args=[suggested.pk])}?{view}").context["fingerprint"]
    form = {"view": view, "all": counted, "label": "delivery"}
    address = reverse("browse-label", args=[suggested.pk])
    suggest(suggested, [0.9] * 6)
    assert "nothing was labelled" in words(client.post(address, form, follow=True))
    suggest(suggested, [0.9, 0.2, 0.99, 0.4, 0.7, 0.5])
    assert "1 item labelled delivery" in words(client.post(address, form, follow=True))
    assert list(found(owner, suggested, source="human")) == [0]
    client.post(reverse("browse-undo", args=[suggested.pk, suggested.bulks.get().pk]))
    assert not found(owner, suggested, source="human")


def test_a_result_shows_where_it_matches_as_text(client, owner):
    dataset = scenes.with_texts(owner, ["filler " * 100 + "<em>Needle</em> in hay"])
    page = client.get(reverse("browse", args=[dataset.pk]), {"q": "need"}).text
    assert "filler &lt;em&gt;<mark>Need</mark>le&lt;/em&gt; in hay" in page
    assert page.count("filler") < 10
