from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F

from labeling.models import Answer, Audit, Item, Query
from labeling.services import audits, jobs
from sslcore.gate.frozen import Frozen
from tests.service.client import blobs
from workers import evidence, gate, rounds, snapshot
from workers.features import Features

CONTENT, TRUTH = blobs()


@pytest.fixture(autouse=True)
def _seeded_rounds(monkeypatch):
    default_rng, seeds = np.random.default_rng, iter(range(10**6))
    monkeypatch.setattr(
        np.random,
        "default_rng",
        lambda seed=None: default_rng(next(seeds) if seed is None else seed),
    )


@pytest.fixture
def auditing(owner, work):
    dataset = owner.create("table", "abc")
    dataset.call("patch", "", {"method": "supervised"})  # The quickest rounds.
    dataset.load(work, CONTENT)
    dataset.label_until("auditing", TRUTH, work)
    return dataset


@pytest.fixture
def certified(auditing, work):
    auditing.label_until("done", TRUTH, work)
    return auditing


def states(dataset):
    return [certificate["state"] for certificate in dataset.state()["certificates"]]


def relabel(dataset, rows, label=None):
    """Label rows by import, which is never evidence."""
    dataset.send(
        [
            {
                "external_id": row["id"],
                "data": {name: row[name] for name in "xyz"},
                "label": label or TRUTH[row["id"]],
            }
            for row in rows
        ]
    )


def accepted(dataset):
    return [row for row in dataset.export() if row["label_source"] == "accepted"]


def test_the_loop_ends_with_a_true_certificate_and_a_full_export(certified):
    state, rows = certified.state(), certified.export()
    assert state["answers"] < 400
    assert all(row["label"] for row in rows)
    assert np.mean([row["label"] == TRUTH[row["id"]] for row in rows]) > 0.99
    assert all(0.5 < float(row["confidence"]) <= 1 for row in accepted(certified))
    (certificate,) = state["certificates"]
    assert certificate["accepted"] == state["counts"]["accepted"] == len(accepted(certified))
    assert sum(each["accepted"] for each in certificate["classes"]) == certificate["accepted"]
    assert certificate["promise"].startswith("With 95% confidence, at least 95% of these")
    assert certified.queries() == []
    checks = Answer.objects.filter(query__reason__in=["spot_check", "duel", "audit"])
    assert set(checks.values_list("how", flat=True)) == {"blind"}
    certified.call("delete", status=204)


def test_audit_queries_are_blind_and_an_import_does_not_answer_them(auditing, work):
    drawn = auditing.queries(30)
    assert not any(query["suggestions"] for query in drawn)
    names = {query["item"]["external_id"] for query in drawn}
    relabel(auditing, [row for row in auditing.export() if row["id"] in names])
    work()
    assert auditing.state()["audit"]["draws"] == 0
    assert auditing.queries(30) == drawn
    assert not accepted(auditing)


def test_the_model_keeps_quiet_about_the_batch_of_a_running_audit(auditing, work):
    rows = [{"data": {name: row[name] for name in "xyz"}} for row in auditing.export()[:50]]
    new = {"data": {"x": 7, "y": 0, "z": 0}}
    asked = auditing.call("post", "predict/?wait=0", [new, *rows])
    work()
    first, *pool = auditing.call("get", f"predictions/{asked['id']}/")["results"]
    assert first["label"] == "a" and sum(each["label"] is None for each in pool) > 40


def test_a_skipped_draw_waits_for_a_colleague_but_not_for_an_absent_one(auditing, owner, work):
    colleague = auditing.join("colleague")
    while auditing.queries(1)[0]["reason"] != "audit":
        auditing.label(TRUTH, 1)
        work()
    (first,) = auditing.queries(1)
    (second,) = colleague.queries(1)
    owner.skip(first)
    colleague.client.answer(second, TRUTH[second["item"]["external_id"]])
    work()
    assert Audit.objects.get().evidence["draws"] == 0
    (again,) = colleague.queries(1)
    assert again["item"] == first["item"]
    colleague.client.skip(again)
    work()
    assert (Audit.objects.get().evidence["draws"], Audit.objects.get().evidence["errors"]) == (2, 1)


def test_a_draw_that_someone_walked_away_from_soon_goes_to_a_colleague(auditing):
    auditing.label(TRUTH, 10)
    (left_behind,) = auditing.queries(1)
    Query.objects.leased().update(leased_until=F("leased_until") - timedelta(minutes=3))
    assert auditing.join("colleague").queries(1)[0]["item"] == left_behind["item"]


def test_a_failed_audit_accepts_nothing_and_the_next_one_gets_less_risk(auditing, work):
    auditing.label(dict.fromkeys(TRUTH), 40)
    work()
    state = auditing.state()
    assert (state["phase"], state["counts"]["accepted"]) == ("learning", 0)
    assert "audited labels were wrong" in state["audit"]["outcome"]
    auditing.call("post", "audits/", status=202)
    work()
    first, second = Audit.objects.values_list("evidence", flat=True)
    assert (second["attempt"], second["risk"] < first["risk"]) == (2, True)
    auditing.call("post", "audits/", status=409)


def test_changing_the_target_ends_the_audit_but_not_the_count_of_attempts(auditing, work):
    auditing.call("patch", "", {"target": 0.9})
    assert not Query.objects.waiting().filter(reason="audit").exists()
    auditing.label_until("done", TRUTH, work)
    (certificate,) = auditing.state()["certificates"]
    assert (certificate["target"], certificate["attempt"]) == (0.9, 2)


def test_the_end_of_an_audit_leaves_second_opinions_in_peoples_hands(auditing, owner):
    item = Answer.objects.first().item
    second = item.dataset.queries.create(
        item=item, group=item.group, reason="second_opinion", state="leased", first_by=owner.user
    )
    audits.end(item.dataset, Audit.objects.get(), "Ended.")
    assert Query.objects.get(pk=second.pk).state == "leased"


def test_human_labels_override_and_may_call_for_more_draws(certified, work):
    rows = accepted(certified)
    relabel(certified, rows[:1], "c" if rows[0]["label"] != "c" else "a")
    work()
    assert states(certified) == ["valid"]
    assert rows[0]["id"] not in {row["id"] for row in accepted(certified)}

    relabel(certified, rows[1:400])
    work()
    assert (states(certified), certified.state()["phase"]) == (["rechecking"], "auditing")
    assert len(accepted(certified)) == len(rows) - 400
    certified.label_until("done", TRUTH, work)
    assert states(certified) == ["valid"]


def test_a_certificate_that_cannot_be_renewed_is_withdrawn(certified, work):
    relabel(certified, accepted(certified)[:400])
    work()
    certified.label(dict.fromkeys(TRUTH), 60)
    work()
    assert (states(certified), accepted(certified)) == (["withdrawn"], [])


def test_undoing_a_draw_takes_back_its_evidence(certified, owner, work):
    draw = Query.objects.filter(reason="audit", state="answered").earliest("answers__id")
    again = owner.undo({"id": draw.pk})
    work()
    assert states(certified) == ["rechecking"]
    owner.answer(again, TRUTH[again["item"]["external_id"]])
    work()
    assert states(certified) == ["valid"]


def test_items_that_arrive_later_are_not_covered_even_as_duplicates(auditing, work):
    copies = [row for row in auditing.export() if not row["label"]][:50]
    auditing.send(
        [{"external_id": f"n{r['id']}", "data": {k: r[k] for k in "xyz"}} for r in copies]
    )
    truth = TRUTH | {f"n{name}": label for name, label in TRUTH.items()}
    auditing.label_until("learning", truth, work)
    assert states(auditing) == ["valid"]
    assert not any(row["id"].startswith("n") for row in accepted(auditing))
    auditing.label_until("done", truth, work)


def test_class_changes_treat_certificates_by_their_risk(certified, work):
    certified.call("patch", f"classes/{certified.class_id('a')}/", {"name": "first"})
    before = accepted(certified)
    assert {row["label"] for row in before} == {"first", "b", "c"}

    certified.call("post", f"classes/{certified.class_id('b')}/merge/", {"into": "c"})
    work()
    assert states(certified) == ["valid"]
    assert {row["label"] for row in certified.export()} == {"first", "c"}
    assert certified.state()["certificates"][0]["accepted"] == len(before)

    certified.call("post", "classes/", {"name": "d"})
    assert (states(certified), accepted(certified)) == (["withdrawn"], [])
    assert certified.state()["certificates"][0]["withdrawn_because"] == "A class was added."


def test_archiving_a_class_reopens_its_items_and_keeps_the_answers(certified, work):
    answers, kept = (
        Answer.objects.count(),
        [row for row in accepted(certified) if row["label"] != "a"],
    )
    in_class = sum(row["label"] == "a" for row in certified.export())
    certified.call("delete", f"classes/{certified.class_id('a')}/")
    work()
    assert (certified.counts("open"), Answer.objects.count()) == ((in_class,), answers)
    assert accepted(certified) == kept
    assert certified.state()["certificates"][0]["accepted"] == len(kept)
    assert certified.state()["problems"] == []


def test_a_certificate_outlives_the_archiving_of_one_class(certified, work):
    certified.call("delete", f"classes/{certified.class_id('a')}/")
    truth = {name: None if label == "a" else label for name, label in TRUTH.items()}
    certified.label_until("learning", truth, work)
    assert states(certified) == ["valid"]


def test_a_spent_budget_starts_no_audit_and_leaves_the_worker_idle(owner, work):
    dataset = owner.create("table", "abc")
    dataset.load(work, CONTENT)
    dataset.call("patch", "", {"budget": 50})
    while dataset.label(TRUTH, 25):
        work()
    assert (dataset.state()["answers"], Audit.objects.count()) == (50, 0)


def test_an_audit_ends_when_an_import_labels_its_batch(auditing, work):
    relabel(auditing, auditing.export())
    work()
    assert (auditing.state()["phase"], auditing.queries()) == ("done", [])


def test_a_recheck_does_not_show_how_its_answers_compare_with_the_model(certified, work):
    relabel(certified, accepted(certified)[:400])
    work()
    (before,) = certified.state()["certificates"]
    certified.label(dict.fromkeys(TRUTH), 1)
    work()
    (after,) = certified.state()["certificates"]
    assert after["state"] == "rechecking"
    assert (after["errors"], after["classes"]) == (before["errors"], before["classes"])


def test_a_withdrawal_also_ends_the_audit_that_is_running(certified, work):
    copies = accepted(certified)
    certified.send(
        [{"external_id": f"n{r['id']}", "data": {k: r[k] for k in "xyz"}} for r in copies]
    )
    certified.call("post", "audits/", status=202)
    work()
    first, second = Audit.objects.all()
    assert second.state == "running"
    audits.end(first.dataset, first, "Withdrawn.")
    assert not Audit.objects.running().exists()


def test_a_withdrawal_during_a_round_discards_the_batch_that_it_froze(certified, work, monkeypatch):
    copies = accepted(certified)
    certified.send(
        [{"external_id": f"n{r['id']}", "data": {k: r[k] for k in "xyz"}} for r in copies]
    )
    certified.call("post", "audits/", status=202)
    run_round, frozen = rounds.run_round, []

    def busy_round(*args, **options):
        decision = run_round(*args, **options)
        if not frozen:
            frozen.append(decision.frozen)
            audit = Audit.objects.get()
            audits.end(audit.dataset, audit, "Withdrawn.")
            jobs.setup_changed(audit.dataset)
        return decision

    monkeypatch.setattr(rounds, "run_round", busy_round)
    work()
    assert frozen[0] and not certified.state()["problems"]
    assert all(audit.evidence["rows"] != frozen[0].rows.sum() for audit in Audit.objects.running())


def test_items_shown_with_a_suggestion_during_the_round_stay_out_of_its_batch(
    owner, work, monkeypatch
):
    dataset = owner.create("table", "abc")
    dataset.load(work, CONTENT)
    run_round, shown = rounds.run_round, []

    def busy_round(*args, **options):
        decision = run_round(*args, **options)
        if decision.frozen:
            shown.extend(query["id"] for query in dataset.label(TRUTH, 5) + dataset.queries(5))
        return decision

    monkeypatch.setattr(rounds, "run_round", busy_round)
    dataset.label_until("auditing", TRUTH, work)
    groups = Query.objects.filter(pk__in=shown).values_list("group", flat=True)
    assert len(groups) == 10
    assert not Frozen.from_bytes(Audit.objects.get().frozen).holds(groups).any()


def test_a_merge_ends_a_duel_that_is_not_decided(auditing):
    Audit.objects.update(verdict="")
    auditing.call("post", f"classes/{auditing.class_id('b')}/merge/", {"into": "c"})
    assert "merged during the duel" in auditing.state()["audit"]["outcome"]


def test_skipped_items_stay_out_of_a_batch_and_its_draws_fit_the_budget(owner, work, monkeypatch):
    dataset = owner.create("table", "abc")
    dataset.load(work, CONTENT)
    dataset.call("patch", "", {"method": "supervised", "budget": 400})
    for query in dataset.queries(20):
        owner.skip(query)
    run_round = rounds.run_round

    def long_plan(*args, **options):
        decision = run_round(*args, **options)
        return replace(decision, frozen=decision.frozen and replace(decision.frozen, horizon=999))

    monkeypatch.setattr(rounds, "run_round", long_plan)
    dataset.label_until("auditing", TRUTH, work)
    frozen = Frozen.from_bytes(Audit.objects.get().frozen)
    assert not frozen.holds(Query.objects.skipped().values_list("group", flat=True)).any()
    assert frozen.horizon == 400 - dataset.state()["answers"] - len(frozen.duel_order)


def during_the_next_review(monkeypatch, wanted, act):
    """Call `act` once, just after a review without the lock has reached the `wanted` stage."""
    review, pending = evidence.review, [act]

    def overtaken(*args, **options):
        result = review(*args, **options)
        if result.stage == wanted and pending:
            pending.pop()()
        return result

    monkeypatch.setattr(evidence, "review", overtaken)
    return pending


def test_no_certificate_rests_on_answers_undone_during_its_review(auditing, work, monkeypatch):
    given = []
    pending = during_the_next_review(
        monkeypatch, "passed", lambda: [auditing.client.undo(query) for query in given]
    )
    while pending:
        given += auditing.label(TRUTH, 35)
        work()
    assert states(auditing) == [] and not accepted(auditing)


def test_a_draw_answered_during_a_review_is_not_asked_again(auditing, work, monkeypatch):
    auditing.label(TRUTH, 1)
    meanwhile = []
    during_the_next_review(
        monkeypatch, "asking", lambda: meanwhile.extend(auditing.label(TRUTH, 5))
    )
    gate.review_audits(Audit.objects.get().dataset)
    asked = [query["item"] for query in auditing.queries(20)]
    assert len(meanwhile) == 5 and len(asked) == 20
    assert not any(query["item"] in asked for query in meanwhile)


def test_an_import_that_withdraws_a_certificate_counts_its_items_once(certified, work):
    answered = certified.counts("human")[0]
    certified.load(work, "id,x,y,z,label\nn1,9,9,9,d\nn2,8,9,9,\n", add_classes=True)
    assert states(certified) == ["withdrawn"]
    assert certified.counts("items", "human", "accepted") == (len(TRUTH) + 2, answered + 1, 0)


@pytest.mark.long
def test_a_certificate_issued_during_a_snapshot_is_not_remembered_once_withdrawn(
    certified, work, monkeypatch
):
    content, truth = blobs(seed=1)
    truth = TRUTH | {name.replace("r", "n"): label for name, label in truth.items()}
    certified.load(work, content.replace("r", "n"))
    features_of = Features.of

    def overtaken(dataset):
        monkeypatch.setattr(Features, "of", features_of)
        certified.label_until("done", truth, work)
        snapshot._covered.cache_clear()  # Those rounds ran in another process.
        return features_of(dataset)

    monkeypatch.setattr(Features, "of", overtaken)
    snapshot.take_snapshot(certified.id)
    second = Audit.objects.last()
    audits.end(second.dataset, second, "Withdrawn.")
    assert states(certified) == ["valid", "withdrawn"]
    open_rows = snapshot.take_snapshot(certified.id).progress.open_rows
    assert open_rows.sum() == Item.objects.filter(source="open").count()
