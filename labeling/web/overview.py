"""A data set's overview, and the part of it that the page fetches again while things change."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from labeling.errors import Conflict
from labeling.models import Audit, Dataset, Job
from labeling.services import challenges, datasets, trends, workers
from labeling.services import overview as facts
from labeling.services.access import Role, role_of
from labeling.web.charts import accuracy_chart, forecast_chart
from labeling.web.labelling import outbox_name
from labeling.web.pages import dataset_page, show, user_of
from labeling.web.wording import JOB_TITLES

SHOWN_FILES = 5
SHOWN_JOBS = 50


@dataset_page(Role.ANNOTATOR)
def overview(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    outbox = outbox_name(user_of(request), dataset)
    return show(request, "overview/page.html", dataset, outbox=outbox, **_state(request, dataset))


@dataset_page(Role.ANNOTATOR)
def live(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    return show(request, "overview/live.html", dataset, **_state(request, dataset))


@require_POST
@dataset_page(Role.OWNER)
def audit_now(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    try:
        datasets.request_audit(user=user_of(request), dataset=dataset)
    except Conflict as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "An audit of the surest labels starts shortly, if it could pass.")
    return redirect("dataset", dataset.pk)


def _state(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    latest = dataset.rounds.succeeded().last()
    report = latest.report if latest else {}
    certificates = dataset.certificates.prefetch_related("audit").order_by("-id")
    files = dataset.imports.filter(job__isnull=False).select_related("job").order_by("-id")
    audits = [_audit_progress(audit) for audit in dataset.audits.asking()]
    state = {
        "phase": dataset.phase,
        "next_step": facts.next_step(dataset),
        "problems": facts.problems(dataset),
        "class_count": dataset.classes.active().count(),
        "files": list(files[:SHOWN_FILES]),
        "worker_alive": workers.CPU in workers.workers_alive(),
        "audits": audits,
        "saved": facts.answers_saved(dataset),
        "still_needed": audits[-1]["needed"] if audits else report.get("answers_to_finish"),
        "certificates": [facts.describe_certificate(each) for each in certificates],
    }
    if role_of(user_of(request), dataset) == Role.ANNOTATOR:
        return state
    leaderboard = report.get("leaderboard", [])
    if not any(row["answers"] or row["error"] for row in leaderboard):
        leaderboard = []
    # No round runs during an audit or after the last item, so its outlook would be stale.
    outlook = report if state["phase"] == "learning" else {}
    return (
        state
        | _balance(dataset)
        | _background_work(dataset)
        | {
            "proposals": dataset.proposals.open().count(),
            "failed_audit": _failed_audit(dataset),
            "round": latest,
            "report": report,
            "leaderboard": sorted(leaderboard, key=lambda row: -(row["accuracy"] or 0)),
            "challengers": challenges.challengers(dataset),
            "forecast": forecast_chart(
                outlook.get("forecast", []), dataset.open_count + dataset.accepted_count
            ),
            "suggested_target": outlook.get("suggested_target"),
            "curve": accuracy_chart(trends.accuracy_curve(dataset)),
            "confusions": trends.confusions(dataset),
        }
    )


def _background_work(dataset: Dataset) -> dict[str, Any]:
    """A long job goes back to the queue between its steps, and keeps its progress there."""
    shown = dataset.jobs.unfinished().filter(kind__in=JOB_TITLES).select_related("subject")
    jobs = list(shown.order_by("id")[:SHOWN_JOBS])
    begun = [job for job in jobs if job.state == Job.State.RUNNING or job.progress]
    kinds, under_way = dict.fromkeys(job.kind for job in jobs), {job.kind for job in begun}
    plain = "pixels" if dataset.kind == Dataset.Kind.IMAGE else "words"
    return {
        "begun": begun,
        "waiting": [kind for kind in kinds if kind not in under_way],
        "embedding": plain if Job.Kind.EMBED in kinds else "",
    }


def _balance(dataset: Dataset) -> dict[str, Any]:
    """The largest class first. Formatted here, since a template is slow at a thousand rows."""
    counts = sorted(facts.class_counts(dataset), key=lambda each: -each["human"] - each["accepted"])
    sizes = [each["human"] + each["accepted"] for each in counts]
    if not any(sizes):
        return {}
    browse = reverse("browse", args=[dataset.pk])
    rows = [
        {
            "name": each["name"],
            "url": f"{browse}?{urlencode({'label': each['name']})}",
            "human": f"{each['human']:,}",
            "accepted": f"{each['accepted']:,}",
            "human_width": f"{each['human'] / sizes[0]:.1%}",
            "both_width": f"{size / sizes[0]:.1%}",
        }
        for each, size in zip(counts, sizes, strict=True)
    ]
    return {"balance": rows, "unseen": sizes.count(0)}


def _audit_progress(audit: Audit) -> dict[str, Any]:
    """Counts only: its errors would tell annotators what the model had predicted."""
    given = audit.evidence["draws"] + audit.evidence["duel_draws"]
    needed = audit.evidence["answers_needed"]
    return {
        "rechecking": audit.state == Audit.State.RECHECKING,
        "rows": audit.evidence["rows"],
        "given": given,
        "needed": needed,
        "total": given + needed,
    }


def _failed_audit(dataset: Dataset) -> str:
    """Why the latest audit ended without a certificate, if it did."""
    audit = dataset.audits.last()
    return audit.outcome if audit and not dataset.certificates.filter(audit=audit).exists() else ""
