"""A data set's overview, and the part of it that the page fetches again while things change."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from labeling.errors import Conflict
from labeling.models import Audit, Dataset
from labeling.services import datasets
from labeling.services import overview as facts
from labeling.services.access import Role
from labeling.web.charts import forecast_chart
from labeling.web.labelling import outbox_name
from labeling.web.pages import dataset_page, show, user_of

SHOWN_FILES = 5


@dataset_page(Role.ANNOTATOR)
def overview(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    outbox = outbox_name(user_of(request), dataset)
    return show(request, "overview/page.html", dataset, outbox=outbox, **_state(dataset))


@dataset_page(Role.ANNOTATOR)
def live(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    return show(request, "overview/live.html", dataset, **_state(dataset))


@require_POST
@dataset_page(Role.OWNER)
def audit_now(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    try:
        datasets.request_audit(user=user_of(request), dataset=dataset)
    except Conflict as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "The next round will audit the confident part, if there is one.")
    return redirect("dataset", dataset.pk)


def _state(dataset: Dataset) -> dict[str, Any]:
    latest = dataset.rounds.succeeded().last()
    report = latest.report if latest else {}
    certificates = dataset.certificates.prefetch_related("audit").order_by("-id")
    files = dataset.imports.filter(job__isnull=False).select_related("job").order_by("-id")
    return {
        "phase": dataset.phase,
        "next_step": facts.next_step(dataset),
        "problems": facts.problems(dataset),
        "class_count": dataset.classes.active().count(),
        "jobs": dataset.jobs.unfinished().select_related("subject").order_by("id"),
        "files": list(files[:SHOWN_FILES]),
        "audits": [_audit_progress(audit) for audit in dataset.audits.asking()],
        "failed_audit": _failed_audit(dataset),
        "certificates": [facts.describe_certificate(each) for each in certificates],
        "round": latest,
        "report": report,
        "leaderboard": sorted(
            report.get("leaderboard", []), key=lambda row: -(row["accuracy"] or 0)
        ),
        "forecast": forecast_chart(report.get("forecast", []), dataset.item_count),
    }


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
