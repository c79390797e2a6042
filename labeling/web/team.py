"""A reviewer's pages: the review queue, and how the team is doing."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling.models import Dataset
from labeling.models.team import Doubt
from labeling.services import asked, review, team
from labeling.services.access import Role
from labeling.web.labelling import outbox_name
from labeling.web.pages import dataset_page, show, user_of

CASES = 50
MOST_OPTIONS = 4


@dataset_page(Role.REVIEWER)
def review_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """A batch of cases at once. Its script shows them one by one and saves over the REST API."""
    user = user_of(request)
    if request.method == "POST":
        review.request_check(user=user, dataset=dataset)
        messages.success(request, "The check is on its way. Reload in a moment for its findings.")
        return redirect("review", dataset.pk)
    kind = request.GET.get("kind", "")
    kind = kind if kind in Doubt.Kind.values else ""
    passed = request.GET.get("passed", "")
    start = int(passed) if passed.isdecimal() and len(passed) < 9 else 0
    counts = review.queue_counts(user=user, dataset=dataset)
    queue = review.review_queue(user=user, dataset=dataset, kind=kind)
    total = counts[kind] if kind else sum(counts.values())
    start = start if start < total else 0
    cases = review.cases_of(dataset, list(queue[start : start + CASES]))
    return show(
        request,
        "team/review.html",
        dataset,
        kind=kind,
        counts=counts,
        everything=sum(counts.values()),
        cases=[_shown(dataset, case) for case in cases],
        auditing=dataset.audits.asking().exists(),
        too_few=dataset.human_count < review.FEWEST_LABELS and review.FEWEST_LABELS,
        setup={
            "dataset": dataset.pk,
            "classes": list(dataset.classes.active().values("id", "name", "description")),
            "outbox": outbox_name(user, dataset),
            "start": start,
            "total": total,
        },
    )


@dataset_page(Role.REVIEWER)
def team_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    shown = team.team_of(user=user_of(request), dataset=dataset)
    return show(request, "team/team.html", dataset, team=shown, latest=team.LATEST_SHARED)


def _shown(dataset: Dataset, case: review.Case) -> dict[str, Any]:
    item, suggestion = case.doubt.item, case.doubt.suggestion
    current = item.human_label and item.human_label.name
    said = [suggestion and suggestion.name, *(answer.label_name for answer in case.answers)]
    others = [name for name in dict.fromkeys(said) if name and name != current]
    return vars(case) | {
        "item": asked.describe_item(item, dataset.columns_with("feature")),
        "current": current,
        "others": others[: MOST_OPTIONS - 1],
    }
