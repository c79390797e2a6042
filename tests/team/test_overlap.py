import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from labeling.models import Dataset, Query
from labeling.services import answers, queries
from tests.team.steps import answer_next, correct, label_of, listed


def test_a_second_opinion_goes_blind_to_someone_else_and_counts_as_an_answer(texts, other):
    first = answer_next(texts, "a")
    assert first["item"] not in [query["item"] for query in texts.queries(10)]
    second = answer_next(other, "a")
    assert (second["item"], second["suggestions"]) == (first["item"], [])
    assert (texts.state()["answers"], texts.counts("human")) == (2, (1,))
    assert texts.join("third").queries(1)[0]["item"] != first["item"]


def test_the_chosen_share_goes_to_two_and_nothing_while_one_person_is_alone(texts):
    texts.call("patch", "", {"overlap": 0.25})
    for _ in range(8):
        answer_next(texts, "a")
    other = texts.join("other")
    for _ in range(12):
        answer_next(texts, "a")
    assert texts.state()["phase"] == "done"
    assert [query["reason"] for query in other.queries(20)] == ["second_opinion"] * 3


def test_a_due_second_opinion_waits_for_an_item_drawn_at_random(texts, other):
    texts.call("patch", "", {"overlap": 0.2})
    leased = texts.queries(8)
    Query.objects.exclude(pk=leased[6]["id"]).update(suggestions=[[texts.class_id("a"), 0.5]])
    for query in leased:
        texts.client.answer(query, "a")
    assert Query.objects.second_opinions().get().item_id == leased[6]["item"]["id"]


def test_a_new_ranking_and_a_lapsed_lease_lose_no_second_opinion(texts, other, work):
    first = answer_next(texts, "a")
    other.queries(1)
    Query.objects.update(leased_until=timezone.now())
    assert texts.queries(1)[0]["item"] != first["item"]
    work()
    assert texts.join("third").queries(1)[0]["item"] == first["item"]


def test_undoing_and_answering_again_asks_for_one_second_opinion(texts, other):
    query = answer_next(texts, "a")
    for label in "ba":
        texts.client.undo(query)
        assert not Query.objects.second_opinions().exists()
        texts.client.answer(query, label)
    answer_next(other, "a")
    texts.client.undo(query)
    texts.client.answer(query, "b")
    assert Query.objects.second_opinions().count() == 1


def test_second_opinions_leave_a_budget_that_only_just_finishes_alone(texts, other):
    texts.call("patch", "", {"budget": 20})
    for person in [texts, other] * 10:
        answer_next(person, "a")
    assert texts.state()["phase"] == "done"


def test_overlap_adds_no_statement_to_handing_out_or_to_most_answers(texts, other):
    def statements(overlap):
        texts.call("patch", "", {"overlap": overlap})
        user, dataset = other.client.user, Dataset.objects.get()
        with CaptureQueriesContext(connection) as seen:
            (query,) = queries.lease_queries(user=user, dataset=dataset, count=1)
            answers.answer_query(user=user, query_id=query.pk, label="a")
        return len(seen)

    assert statements(0) == statements(0.05)


def test_neither_person_sees_the_others_answer(texts, other):
    first = answer_next(texts, "a")
    examples = f"classes/{texts.class_id('a')}/examples/"
    assert (other.call("get", examples), texts.call("get", examples)) == ([], [first["item"]])
    answer_next(other, "b")
    assert label_of(first) == "a"
    assert [entry["label"] for entry in listed(other, "history/")] == ["b"]
    assert other.call("get", examples) == []
    for path in ("review/", "team/"):
        other.call("get", path, status=403)


def test_the_team_report_shows_agreement_confusions_and_noise(texts, other):
    for at in range(20):
        answer_next(texts, "ab"[at % 2])
        answer_next(other, "b" if at < 12 else "ab"[at % 2])
    correct(other, "a")
    report = texts.call("get", "team/")
    assert report["alpha"] == pytest.approx(1 - 39 * 12 / (2 * 14 * 26))
    noise = report["disagreement"]
    assert (noise["pairs"], noise["differ"], noise["suggested_target"]) == (20, 6, 0.6)
    assert "lower the target to 60%" in noise["advice"]
    person = next(each for each in report["people"] if each["name"] == "other")
    assert (person["answers"], person["shared"], person["agreement"]) == (20, 20, 0.7)
    assert person["confusions"] == [{"said": "b", "others": "a", "count": 6}]
    assert person["seconds"] is not None
