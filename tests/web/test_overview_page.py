import pytest
from django.urls import reverse

from labeling.models import Audit, Dataset
from labeling.services import answers, queries, workers
from tests.web import scenes
from tests.web.reading import words


def overview(client, dataset):
    return words(client.get(reverse("dataset", args=[dataset.pk])))


def add_round(dataset, **fields):
    versions = ["classes_version", "setup_version", "answers_version", "answer_count"]
    dataset.rounds.create(seconds=1, **dict.fromkeys(versions, 0) | fields)


def entry(name, accuracy, error=""):
    plain = {"supervised": name == "logistic", "answers": 40, "weight": 0.5, "seconds": 0.1}
    return plain | {"name": name, "accuracy": accuracy, "error": error}


def test_a_fresh_data_set_says_what_to_do_first(client, tickets):
    page = overview(client, tickets)
    assert "There are no labels yet. Start labelling" in page
    assert "0% of 6 items labelled" in page
    assert "Waiting: retraining." in page
    for too_early in ("Leaderboard", "Accuracy", "Forecast", "Audit now", "saved by"):
        assert too_early not in page


def test_a_job_is_listed_once_and_keeps_its_progress_between_its_steps(client, tickets):
    tickets.jobs.create(kind="round", state="running")
    tickets.jobs.create(kind="embed", progress=0.4)
    page = overview(client, tickets)
    assert "Retraining Computing embeddings 40% You can label meanwhile" in page
    assert "Waiting" not in page


def test_the_owner_sees_why_background_work_is_held_up(client, tickets):
    tickets.jobs.update(error="OSError: No space left on device")
    assert "goes on by itself. OSError: No space left" in overview(client, tickets)


@pytest.mark.parametrize(("in_use", "told"), [("supervised", True), ("vat", False)])
def test_the_owner_is_told_while_the_baseline_stands_in_for_a_method(client, tickets, in_use, told):
    Dataset.objects.update(method="vat", setup_version=0)
    add_round(tickets, report={"method": in_use, "labels": 4})
    assert ("The chosen method is not trained yet" in overview(client, tickets)) == told


def test_the_labelling_screen_says_where_the_data_set_stands(client, tickets):
    Dataset.objects.update(human_count=2)
    screen = reverse("label", args=[tickets.pk])
    add_round(tickets, report={"labels": 0, "advice": "There are no labels yet."})
    assert "the first model is on its way" in words(client.get(screen))
    add_round(tickets, report={"labels": 2, "advice": "Lower the target."})
    assert "Lower the target." in words(client.get(screen))


def test_the_owner_sees_why_a_round_failed(client, tickets):
    add_round(tickets, error="MemoryError: no room")
    assert "MemoryError: no room" in overview(client, tickets)


def test_the_latest_report_is_shown_beside_the_baseline(client, tickets):
    spot = {"answers": 20, "accuracy": 0.9, "low": 0.7, "high": 0.97, "baseline_accuracy": 0.8}
    board = [entry("self_training", None, "No room"), entry("logistic", 0.5), entry("poisson", 0.6)]
    report = {
        "labels": 60,
        "method": "poisson",
        "baseline": "logistic",
        "leaderboard": board,
        "spot_checks": spot,
        "forecast": [{"answers": 60, "accepted": 0}, {"answers": 200, "accepted": 4}],
        "answers_to_finish": 1433,
        "suggested_target": 0.9,
    }
    add_round(tickets, report=report)
    page = overview(client, tickets)
    for fact in [
        "90% likely 70% to 97%",
        "Supervised baseline 80%",
        "Poisson learning In use 60% 40 50% Logistic regression Baseline 50% 40 50% Self-training",
        "Failed: No room",
        "about 1,400 still needed",
        "A target of 90% looks within reach",
    ]:
        assert fact in page


def test_the_accuracy_curve_has_the_last_round_of_each_count_of_answers(client, tickets):
    for given, accuracy in [(10, 0.1), (10, 0.5), (40, 0.75)]:
        spot = {"answers": 4, "accuracy": accuracy, "low": 0, "high": 1, "baseline_accuracy": 0.25}
        add_round(tickets, answer_count=given, report={"spot_checks": spot, "advice": ""})
    page = client.get(reverse("dataset", args=[tickets.pk])).text
    assert '<polyline points="25.0,50.0 100.0,25.0"/>' in page
    assert '<polyline class="baseline" points="25.0,75.0 100.0,75.0"/>' in page
    assert '<polygon points="25.0,0.0 100.0,0.0 100.0,100.0 25.0,100.0"/>' in page


def test_balance_and_confusions_count_answers_and_are_kept_from_annotators(client, owner, tickets):
    billing = tickets.classes.get(name="billing").pk
    leased = queries.lease_queries(user=owner, dataset=tickets, count=4)
    tickets.queries.exclude(pk=leased[0].pk).update(suggestions=[[billing, 0.9]])
    for query, label in zip(leased, ["delivery", "delivery", "delivery", "billing"], strict=True):
        answers.answer_query(user=owner, query_id=query.pk, label=label)
    page = overview(client, tickets)
    assert "delivery 3 0 billing 1 0" in page
    assert "Times billingdelivery2" in page
    client.force_login(scenes.member(tickets, "annotator"))
    assert "delivery" not in overview(client, tickets)


def test_a_challenger_is_shown_with_its_lead_on_the_same_answers(client, tickets):
    add_round(tickets, report={"leaderboard": [entry("poisson", 0.6)]})
    turn = {"deep": False, "labels": 90, "answers": 40, "seconds": 1, "blend_accuracy": 0.75}
    tickets.challenges.create(method="self_training", accuracy=0.8, joined=True, **turn)
    tickets.challenges.create(method="co_training", error="No room", **turn)
    page = overview(client, tickets)
    assert "Self-training Joined the blend 80% +5.0 points 40" in page
    assert "Failed: No room" in page


def test_the_owner_sees_whether_a_worker_is_alive(client, tickets):
    assert "No worker" in overview(client, tickets)
    workers.report_alive("one", workers.CPU)
    assert "A worker is running" in overview(client, tickets)


def test_second_opinions_count_against_the_answers_saved(client, tickets):
    counts = {"item_count": 100, "human_count": 20, "accepted_count": 70, "answer_count": 23}
    Dataset.objects.update(**counts)
    add_round(tickets, report={"answers_to_finish": 8, "advice": ""})
    assert "23 answers given · 67 saved by the model · about 8 still needed" in overview(
        client, tickets
    )


def test_audit_now_is_refused_before_any_label_and_requested_after(client, owner, tickets):
    address = reverse("audit-now", args=[tickets.pk])
    assert "Answer some queries first" in words(client.post(address, follow=True))
    (query,) = queries.lease_queries(user=owner, dataset=tickets, count=1)
    answers.answer_query(user=owner, query_id=query.pk, label="billing")
    assert "Requested" in words(client.post(address, follow=True))


def test_a_running_audit_shows_its_progress_but_not_its_errors(client, tickets):
    add_round(tickets)
    evidence = {"rows": 5000, "draws": 90, "duel_draws": 10, "answers_needed": 70}
    hidden = {"errors": 431, "errors_known": 431, "candidate_right": 431, "error_bound": 431}
    tickets.audits.create(
        round=tickets.rounds.get(), items_version=1, last_answer=0, evidence=evidence | hidden
    )
    page = client.get(reverse("dataset-live", args=[tickets.pk]))
    assert "100 blind answers so far, and about 70 to go" in words(page)
    assert "431" not in page.text
    Dataset.objects.update(human_count=2)
    screen = words(client.get(reverse("label", args=[tickets.pk])))
    assert "audit 5,000 predictions" in screen
    assert "70" not in screen


@pytest.mark.long
def test_a_certificate_is_shown_until_its_owner_agrees_to_a_new_class(client, owner, work):
    dataset = scenes.certified(owner, work)
    promise = f"at least 95% of these {dataset.accepted_count:,} accepted labels"
    assert f"Certificate 1 Valid With 95% confidence, {promise}" in overview(client, dataset)
    dataset.audits.update(state=Audit.State.RECHECKING)
    assert "Certificate 1 Rechecking" in overview(client, dataset)

    address = reverse("classes", args=[dataset.pk])
    refused = words(client.post(address, {"names": "middle"}))
    assert f"{dataset.accepted_count:,} accepted labels would be open again" in refused
    assert promise in overview(client, dataset)
    client.post(address, {"names": "middle", "consent": "on"})
    page = overview(client, dataset)
    assert "Certificate 1 Withdrawn" in page
    assert "A class was added." in page
    assert promise not in page
