"""Nothing that a team does besides answering blind may change what an audit finds."""

import pytest

from labeling.models import Audit, Dataset, Item, Query
from labeling.models.team import Doubt
from tests.service.test_gate import TRUTH, _seeded_rounds, auditing
from tests.team.steps import answer_next, correct, decide, in_bulk, label_of, listed

__all__ = ["_seeded_rounds", "auditing"]


def truth_of(query):
    return TRUTH[query["item"]["external_id"]]


def wrong_for(query):
    return "a" if truth_of(query) != "a" else "b"


@pytest.fixture
def findings(work):
    def draws_and_errors():
        work()
        evidence = Audit.objects.get().evidence
        return evidence["draws"], evidence["errors"]

    return draws_and_errors


def test_only_its_authors_undo_changes_the_evidence(auditing, findings):
    auditing.call("patch", "", {"overlap": 1})
    other = auditing.join("other", "reviewer")
    (query,) = auditing.queries(1)
    auditing.client.answer(query, wrong_for(query))
    assert findings() == (1, 1)

    *draws, second = [each for each in other.queries(500) if each["reason"] != "coverage"]
    assert {each["reason"] for each in draws} == {"audit"}
    other.client.answer(second, truth_of(query))
    correct(auditing, truth_of(query))
    assert (label_of(query), findings()) == (truth_of(query), (1, 1))

    auditing.client.undo(query)
    assert findings() == (0, 0)
    auditing.client.answer(query, wrong_for(query))
    decide(other, query, truth_of(query))
    auditing.client.undo(query, status=409)
    assert (label_of(query), findings()) == (truth_of(query), (1, 1))


def test_undoing_an_old_skip_neither_shows_a_draws_prediction_nor_takes_its_place(auditing):
    draw, skipper = Query.objects.waiting().order_by("rank").first(), auditing.join("other").client
    old = Query.objects.create(
        **{name: getattr(draw, name) for name in ("dataset", "item", "group")},
        reason="uncertain",
        suggestions=[[auditing.class_id("a"), 0.9]],
        state="skipped",
        user=skipper.user,
    )
    assert [skipper.undo({"id": old.pk})["suggestions"] for _ in range(2)] == [[], []]
    assert auditing.queries(1)[0]["id"] == draw.pk
    skipper.answer({"id": old.pk}, "a")
    assert old.answers.get().how == "suggested"


def test_a_draw_labelled_in_bulk_is_still_asked_and_shown_nowhere(auditing, findings):
    drawn = auditing.queries(1)
    batch = Item.objects.filter(source="open").exclude(queries__isnull=False)[:15]
    in_bulk(auditing, drawn + [{"item": {"id": item.pk}} for item in batch], "a")
    assert (findings(), auditing.queries(1)) == ((0, 0), drawn)
    auditing.call("post", "review/check/")
    findings()
    hidden = set(Item.objects.filter(answers__how="bulk").values_list("id", flat=True))
    assert Doubt.objects.mistakes().filter(item__in=hidden).exists()
    examples = auditing.call("get", f"classes/{auditing.class_id('a')}/examples/")
    shown = [case["item"] for case in listed(auditing, "review/")] + examples
    assert examples
    assert not hidden & {item["id"] for item in shown}
    auditing.call("patch", "", {"target": 0.9})  # This ends the audit.
    assert hidden & {case["item"]["id"] for case in listed(auditing, "review/")}


@pytest.mark.long
def test_second_opinions_take_none_of_the_budget_from_an_audit(auditing):
    auditing.call("patch", "", {"overlap": 1, "budget": 1000})
    other = auditing.join("other")
    answer_next(auditing, "a")
    assert "second_opinion" not in {query["reason"] for query in other.queries(500)}


@pytest.mark.long
def test_accepting_a_proposal_takes_consent_once_labels_are_accepted(auditing, work):
    auditing.label_until("done", TRUTH, work)
    proposal = auditing.join("other").call("post", "proposals/", {"name": "d"})
    accepted = Dataset.objects.get().accepted_count
    cost = {"accepted_labels": accepted, "certificates": 1, "running_audit": False}
    assert auditing.call("get", "classes/cost/") == cost
    path = f"proposals/{proposal['id']}/accept/"
    assert f"{accepted:,} accepted labels" in auditing.call("post", path, {}, status=409)["detail"]
    auditing.call("post", path, {"withdraw": True})
    assert (auditing.counts("accepted"), auditing.state()["classes"]) == ((0,), list("abcd"))
