import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from labeling.models import Answer, Dataset, Item, Query
from labeling.services import datasets


def ids(queries):
    return [query["item"]["external_id"] for query in queries]


def test_there_is_blind_work_before_any_round_has_run(texts):
    queries = texts.queries(5)
    assert len(set(ids(queries))) == 5
    assert texts.state()["phase"] == "preparing"
    texts.client.answer(queries[0], "a")
    assert Answer.objects.get().how == "blind"


def test_asking_twice_gives_the_same_queries_and_others_get_different_ones(texts):
    mine = texts.queries(8)
    assert texts.queries(8) == mine
    assert texts.queries(10)[:8] == mine
    assert texts.queries(10)[:8] == mine, "A reload must show the item that was on the screen."
    assert not set(ids(mine)) & set(ids(texts.join("other").queries(20)))


def test_an_answer_sent_twice_is_stored_once_and_never_overwritten(texts, owner):
    (query,) = texts.queries(1)
    assert owner.answer(query, "a") == owner.answer(query, " A ")
    assert "Undo" in owner.answer(query, "b", status=409)["detail"]
    assert Answer.objects.get().label.name == "a"


def test_an_unknown_class_is_refused_and_the_query_stays(texts, owner):
    (query,) = texts.queries(1)
    assert owner.answer(query, "c", status=400)["detail"] == (
        "Unknown class 'c'. The classes are: a, b."
    )
    assert texts.queries(1) == [query]


def test_undo_gives_the_query_back_and_keeps_the_old_answer_on_record(texts, owner):
    (query,) = texts.queries(1)
    owner.answer(query, "a")
    assert owner.undo(query)["counts"]["human"] == 0
    assert texts.queries(1) == [query]
    owner.answer(query, "b")
    assert [row["label"] for row in texts.export() if row["label"]] == ["b"]
    assert (Answer.objects.count(), texts.state()["answers"]) == (2, 1)


def test_a_skipped_item_goes_to_someone_else_and_can_be_found_again(texts, owner):
    first, second, *rest = texts.queries(20)
    owner.skip(first)
    owner.skip(second)
    assert ids(texts.join("other").queries(1)) == ids([first])
    for query in rest:
        owner.answer(query, "a")
    assert texts.queries() == []
    assert ids(texts.queries(skipped=True)) == ids([second])
    assert texts.counts("human", "open") == (18, 2)


def test_cant_tell_is_no_label_and_is_not_asked_again(texts, owner):
    (query,) = texts.queries(1)
    owner.answer(query, None)
    assert texts.counts("human", "unclear", "open") == (0, 1, 19)
    assert len(texts.queries(20)) == 19
    assert not any(row["label"] or row["label_source"] for row in texts.export())


def test_an_expired_lease_goes_to_someone_else_and_a_late_answer_is_kept(texts, owner):
    late = texts.queries(20)
    Query.objects.update(leased_until=timezone.now())
    other = texts.join("other")
    assert len(other.queries(19)) == 19
    owner.answer(late[0], "a")
    assert texts.counts("human") == (1,)


def test_identical_items_are_asked_about_once(owner, work):
    dataset = owner.create("text", "ab")
    dataset.load(work, "id,text\n1,same\n2,same\n3,other\n4,same\n")
    queries = dataset.queries()
    assert sorted(query["item"]["data"]["text"] for query in queries) == ["other", "same"]
    for query in queries:
        owner.answer(query, "a")
    assert (dataset.counts("human"), dataset.state()["phase"]) == ((4,), "done")


def test_no_more_queries_go_out_than_the_budget_has_answers(texts, owner):
    texts.call("patch", "", {"budget": 5})
    mine, other = texts.queries(3), texts.join("other")
    for query in other.queries(10):
        other.client.answer(query, "a")
    for query in mine:
        owner.answer(query, "b")
    assert (texts.state()["answers"], texts.queries()) == (5, [])
    assert "budget is spent" in texts.state()["next_step"]


@pytest.mark.django_db(transaction=True)
def test_people_who_ask_at_the_same_moment_never_get_the_same_item(texts):
    datasets.update_dataset(user=texts.client.user, dataset=Dataset.objects.get(), overlap=0)

    def label_all(member):
        while queries := member.queries(2):
            for query in queries:
                member.client.answer(query, "a")
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(label_all, [texts.join(f"user{n}") for n in range(4)]))
    assert sorted(Answer.objects.values_list("item", flat=True)) == sorted(
        Item.objects.values_list("id", flat=True)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_counts_match_the_items_after_any_run_of_actions(texts, seed):
    rng, people, held = random.Random(seed), [texts, texts.join("other")], []
    for step in range(60):
        person = rng.choice(people)
        held += [(person.client, query) for query in person.queries(2, skipped=True)]
        client, query = rng.choice(held[-6:])
        path, body = rng.choice(
            [("answer", {"label": label}) for label in ("a", "b", None)]
            + [("skip", {}), ("undo", {})]
        )
        reply = client.http.post(f"/api/v1/queries/{query['id']}/{path}/", body)
        assert reply.status_code in (200, 409)
        if step % 9 == 0:
            text = {"text": f"text {rng.randrange(25)}"}
            texts.send([{"external_id": step, "data": text, "label": rng.choice(["a", None])}])
        if step % 14 == 0:
            Query.objects.update(leased_until=timezone.now())
    counts = Counter(texts.state()["counts"])
    assert counts.pop("items") == Item.objects.count()
    assert counts == Counter(Item.objects.values_list("source", flat=True))
    assert texts.state()["answers"] == Answer.objects.standing().exclude(query=None).count()
