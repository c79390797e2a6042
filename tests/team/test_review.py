import pytest

from labeling.models import Answer, Dataset, Item, Job
from labeling.services import labels
from tests.service.client import blobs
from tests.team.steps import answer_next, correct, decide, in_bulk, label_of, listed


def kinds(person):
    return [case["kind"] for case in listed(person, "review/")]


def test_a_decision_outranks_a_conflict_until_it_is_undone(texts, other, work):
    first, second = answer_next(texts, "a"), answer_next(other, "b")
    work()
    (case,) = listed(texts, "review/")
    assert (case["kind"], case["label"], case["chance"]) == ("conflict", "a", 0.5)
    assert [(each["user"], each["label"]) for each in case["answers"]] == [
        ("owner", "a"),
        ("other", "b"),
    ]
    decision = decide(texts, first, "b")
    assert decide(texts, first, "b") == decision
    assert (label_of(first), kinds(texts), texts.state()["answers"]) == ("b", [], 2)
    assert "reviewer has decided" in correct(other, "a", status=409)["detail"]
    other.client.undo(second, status=409)
    texts.call("post", f"decisions/{decision['id']}/undo/")
    assert (label_of(first), kinds(texts)) == ("a", ["conflict"])
    correct(other, "a")
    assert kinds(texts) == []


@pytest.mark.parametrize("route", ["correction", "decision", "bulk"])
def test_archiving_a_class_reopens_its_items_and_revives_no_replaced_label(texts, work, route):
    added = texts.call("post", "classes/", {"name": "c"})
    query = answer_next(texts, "a")
    if route == "correction":
        correct(texts, "c")
    else:
        decide(texts, query, "c") if route == "decision" else in_bulk(texts, [query], "c")
    texts.call("delete", f"classes/{added['id']}/")
    assert (label_of(query), texts.counts("human", "open")) == (None, (0, 20))
    work()
    (again,) = [each for each in texts.queries(20) if each["item"] == query["item"]]
    texts.client.answer(again, "b")
    assert label_of(query) == "b"


def test_undoing_a_second_decision_leaves_the_first(texts):
    query = answer_next(texts, "a")
    decide(texts, query, "b")
    texts.call("post", f"items/{query['item']['id']}/flag/", {})
    second = decide(texts, query, "b")
    assert decide(texts, query, "b") == second
    texts.call("post", f"decisions/{second['id']}/undo/")
    assert (label_of(query), kinds(texts)) == ("b", ["flag"])


def test_an_answer_by_id_keeps_its_class_when_two_swap_their_names(texts):
    (query,), a, b = texts.queries(1), texts.class_id("a"), texts.class_id("b")
    for class_id, name in [(a, "spare"), (b, "a"), (a, "b")]:
        texts.call("patch", f"classes/{class_id}/", {"name": name})
    path = f"queries/{query['id']}/answer/"
    texts.client.call("post", path, {"label": "a", "class_id": a + b}, status=400)
    assert texts.client.call("post", path, {"label": "a", "class_id": a})["label"] == "b"


def test_a_late_answer_does_not_overturn_a_decision(texts, other):
    (query,) = other.queries(1)
    decide(texts, query, None)
    assert other.queries(1) != [query]
    other.client.answer(query, "a")
    assert texts.counts("human", "unclear") == (0, 1)


def test_the_consensus_sides_with_whom_the_reviewer_found_right(texts, other, work):
    conflicts = []
    for at in range(10):
        conflicts.append(answer_next(texts, "ab"[at % 2]))
        answer_next(other, "ba"[at % 2])
    for at in range(6):
        decide(texts, conflicts[at], "ba"[at % 2])
    work()
    assert [label_of(query) for query in conflicts] == list("ba" * 5)
    learnt = labels.current_labels(Dataset.objects.get())
    assert learnt == dict(Item.objects.filter(source="human").values_list("group", "human_label"))


def test_named_imported_answers_are_votes(texts, work):
    texts.send([{"external_id": "t0", "data": {"text": "text 0"}, "label": "a"}])
    vote = Answer.objects.get()
    Answer.objects.update(author_name="one")
    for name in ("two", "three"):
        vote.pk, vote.author_name, vote.label_id = None, name, texts.class_id("b")
        vote.save()
    labels.relabel(Dataset.objects.get(), [vote.group])
    work()
    (case,) = listed(texts, "review/")
    assert (case["label"], len(case["answers"])) == ("b", 3)
    assert [each["imported"] for each in texts.call("get", "team/")["people"]] == [True] * 3


def test_merging_the_classes_of_a_conflict_ends_it(texts, other, work):
    texts.call("post", "classes/", {"name": "c"})
    query = answer_next(texts, "a")
    answer_next(other, "b")
    work()
    texts.call("post", f"classes/{texts.class_id('a')}/merge/", {"into": "b"})
    assert (kinds(texts), label_of(query)) == ([], "b")
    assert texts.client.answer(query, "a")["label"] == "b"


def test_a_flag_is_stored_once_comes_first_and_leaves_the_query_alone(texts, other, work):
    answer_next(texts, "a")
    conflict = answer_next(other, "b")
    (query,) = other.queries(1)
    for flagged, note in [(query, "odd"), (query, "two topics"), (conflict, "")]:
        other.client.call("post", f"queries/{flagged['id']}/flag/", {"note": note})
    work()
    first, _ = listed(texts, "review/")
    assert (first["flags"], first["suggestion"]) == (
        [{"user": "other", "note": "two topics"}],
        None,
    )
    assert (other.queries(1), kinds(texts)) == ([query], ["flag", "flag"])
    page = texts.call("get", "review/?limit=1")
    assert texts.client.http.get(page["next"]).json()["results"][0]["item"] == conflict["item"]
    texts.call("post", f"items/{conflict['item']['id']}/dismiss/")
    assert kinds(texts) == ["flag", "conflict"]
    texts.client.call("post", f"queries/{query['id']}/flag/", {}, status=404)
    other.client.call("post", f"queries/{query['id']}/flag/", {"note": "x" * 2001}, status=400)


def test_a_reviewer_is_not_shown_the_first_answer_to_their_own_second_opinion(texts, other):
    query = answer_next(other, "a")
    other.client.call("post", f"queries/{query['id']}/flag/", {})
    (mine,) = texts.queries(1)
    assert kinds(texts) == []
    texts.client.answer(mine, "a")
    assert kinds(texts) == ["flag"]


def test_a_wrong_label_is_found_and_checks_wait_for_enough_changes(owner, work):
    content, truth = blobs(150)
    header, *rows = content.splitlines()
    given = truth | {"r7": "a" if truth["r7"] != "a" else "b"}
    rows = [f"{row},{given[row.split(',')[0]] * (at < 100)}" for at, row in enumerate(rows)]
    dataset = owner.create("table", "abc")
    dataset.call("patch", "", {"method": "supervised"})
    dataset.load(work, "\n".join([f"{header},label", *rows]))
    (case,) = listed(dataset, "review/")
    assert (case["item"]["external_id"], case["suggestion"]) == ("r7", truth["r7"])
    decide(dataset, case, case["label"])
    dataset.label(truth, 5)
    work()
    assert Job.objects.filter(kind="review").count() == 1
    dataset.call("post", "review/check/", status=202)
    work()
    assert kinds(dataset) == []
    dataset.call("delete", status=204)


def test_a_label_that_two_people_gave_is_no_likely_mistake(owner, work):
    content, truth = blobs(100)
    header, *rows = content.splitlines()
    dataset = owner.create("table", "abc")
    dataset.call("patch", "", {"method": "supervised"})
    wrong = {key: "a" if truth[key] != "a" else "b" for key in ("r7", "r8")}
    rows = [f"{row},{(truth | wrong)[row.split(',')[0]]}" for row in rows]
    dataset.load(work, "\n".join([f"{header},label", *rows]))
    item = Item.objects.get(external_id="r7")
    same = {"item": item, "group": item.group, "label": item.human_label, "how": "imported"}
    for name in ("one", "another"):
        item.dataset.answers.create(author_name=name, **same)
    dataset.call("post", "review/check/")
    work()
    assert [case["item"]["external_id"] for case in listed(dataset, "review/")] == ["r8"]


def test_a_correction_supersedes_an_answer_and_an_undo_takes_back_both(texts):
    query = answer_next(texts, "a")
    assert correct(texts, "b") == correct(texts, "b")
    (entry,) = listed(texts, "history/")
    assert (entry["label"], entry["corrected"], label_of(query)) == ("b", True, "b")
    assert (Answer.objects.count(), texts.state()["answers"]) == (2, 1)
    assert correct(texts, None)["counts"]["unclear"] == 1
    texts.join("other").call("post", f"history/{entry['id']}/correct/", {"label": "a"}, status=404)
    texts.client.undo(query)
    assert (texts.counts("open"), listed(texts, "history/")) == ((20,), [])


def test_a_reviewer_can_correct_their_own_decision_from_the_history(texts):
    query = answer_next(texts, "a")
    decide(texts, query, "a")
    assert (correct(texts, "b")["label"], label_of(query)) == ("b", "b")


def test_a_bulk_label_replaces_earlier_ones_until_it_is_undone(texts, other):
    answered, leased = answer_next(texts, "a"), other.queries(3)[1:]
    made = in_bulk(texts, [answered, *leased], "b")
    assert (made["counts"]["human"], label_of(answered), texts.state()["answers"]) == (3, "b", 1)
    assert not {query["id"] for query in leased} & {query["id"] for query in other.queries(5)}
    for _ in range(2):
        undone = texts.call("post", f"bulks/{made['id']}/undo/")
    assert (undone["counts"]["human"], label_of(answered)) == (1, "a")
    assert listed(texts, "bulks/")[0]["undone_at"]


def test_a_bulk_label_with_a_foreign_item_changes_nothing(texts, owner):
    elsewhere = owner.create("text", "ab")
    elsewhere.send([{"external_id": "x", "data": {"text": "x"}}])
    in_bulk(texts, texts.queries(2) + elsewhere.queries(1), "a", status=400)
    in_bulk(texts, [], "a", status=400)
    assert not Answer.objects.exists()


def test_skipped_items_are_listed_until_somebody_labels_them(texts, other):
    mine, theirs = texts.queries(1)[0], other.queries(1)[0]
    texts.client.skip(mine)
    other.client.skip(theirs)
    assert [each["user"] for each in listed(texts, "skipped/")] == ["other", "owner"]
    (skipped,) = listed(other, "skipped/")
    other.client.answer(skipped, "a")
    assert [each["item"] for each in listed(texts, "skipped/")] == [mine["item"]]


def test_examples_are_a_few_items_of_the_class_that_nobody_doubts(texts):
    queries = [answer_next(texts, label) for label in "aaaabb"]
    texts.client.call("post", f"queries/{queries[4]['id']}/flag/", {})
    of = {name: texts.call("get", f"classes/{texts.class_id(name)}/examples/") for name in "ab"}
    assert of["b"] == [queries[5]["item"]]
    assert sum(query["item"] in of["a"] for query in queries[:4]) == len(of["a"]) == 3
