"""What pages and the API say about a data set, in plain words and plain data."""

from typing import Any

from labeling.models import Audit, Certificate, Dataset, Job, Round
from labeling.services.browsing.stored import count_labels
from labeling.services.overlap import disagreement
from sslcore.gate.promise import CONFIDENCE

_WITHOUT_ENCODER = {
    "text": "Texts are compared by their words alone.",
    "image": "Images are compared by their pixels alone.",
    "table": "Free text in the rows is compared by its words alone.",
}


def next_step(dataset: Dataset) -> str:
    """Where the data set stands and what to do about it."""
    last_import = dataset.jobs.filter(kind=Job.Kind.IMPORT).order_by("id").last()
    if not dataset.item_count:
        if last_import and last_import.state == Job.State.FAILED:
            return f"The import failed and added nothing. {last_import.error}"
        importing = last_import and last_import.state != Job.State.DONE
        return "The import is running." if importing else "There are no items yet. Import a file."
    classes = dataset.classes.active().count()
    if classes < 2:
        there = "is only one class" if classes else "are no classes yet"
        return f"There {there}. Labelling needs at least two to tell apart: add them."
    if audit := dataset.audits.asking().last():
        if audit.state == Audit.State.RECHECKING:
            return (
                "Later answers used up a certificate's margin. A few blind answers will renew it."
            )
        # Nothing that moves with an answer: the labelling screen would betray the predictions.
        return f"Keep labelling. Your answers now audit {audit.evidence['rows']:,} predictions."
    if not dataset.open_count:
        return "Nothing is left to label. Export the labels."
    if dataset.answers_left == 0:
        return "The budget is spent. Export the labels, or raise the budget to go on."
    if not dataset.human_count:
        return "There are no labels yet. Start labelling; the model learns from the first answers."
    if too_noisy := disagreement(dataset).advice:
        return too_noisy
    latest = dataset.rounds.succeeded().last()
    if latest is None or latest.report.get("labels") == 0:
        return "Keep labelling; the first model is on its way."
    return latest.report["advice"]


def problems(dataset: Dataset) -> list[str]:
    """Failures that an owner should know of. None of them stops labelling."""
    found = []
    job = dataset.jobs.filter(kind=Job.Kind.ROUND).exclude(state__in=["queued", "running"])
    last_round, last_job = dataset.rounds.last(), job.order_by("id").last()
    if error := (last_round and last_round.error) or (last_job and last_job.error):
        found.append(f"The last round failed; the next answer starts another. {error}")
    if held := dataset.jobs.filter(state=Job.State.QUEUED).exclude(error="").first():
        found.append(f"Background work is held up, and goes on by itself. {held.error}")
    if last_round and (stand_in := stand_in_for_method(dataset, last_round)):
        found.append(stand_in)
    if dataset.encoder_error:
        found.append(f"{_WITHOUT_ENCODER[dataset.kind]} {dataset.encoder_error}")
    return found


def stand_in_for_method(dataset: Dataset, latest: Round) -> str:
    """Says so while the chosen method has not been trained, and the baseline does its work."""
    if dataset.method == "supervised" or latest.report.get("method") != "supervised":
        return ""
    if latest.setup_version != dataset.setup_version or not latest.report["labels"]:
        return ""
    return "The chosen method is not trained yet, so suggestions come from the supervised baseline."


def answers_saved(dataset: Dataset) -> int:
    """One for each accepted label, less the answers that went beyond one for each item."""
    extra = dataset.answer_count - dataset.human_count - dataset.unclear_count
    return max(dataset.accepted_count - max(extra, 0), 0)


def class_counts(dataset: Dataset) -> list[dict[str, Any]]:
    human, accepted = count_labels(dataset)
    return [
        {"id": pk, "name": name, "description": description}
        | {"human": human.get(pk, 0), "accepted": accepted.get(pk, 0)}
        for pk, name, description in dataset.classes.active().values_list(
            "id", "name", "description"
        )
    ]


def describe_certificate(certificate: Certificate) -> dict[str, Any]:
    audit = certificate.audit
    evidence = audit.evidence
    names = dict(certificate.dataset.classes.values_list("id", "name"))
    return evidence | {
        "id": certificate.pk,
        "state": certificate.state,
        "issued_at": certificate.issued_at,
        "withdrawn_at": certificate.withdrawn_at,
        "withdrawn_because": audit.outcome,
        "method": certificate.method,
        "baseline": certificate.baseline,
        "confidence": CONFIDENCE,
        "promise": (
            f"With {CONFIDENCE:.0%} confidence, at least {evidence['target'] * 100:g}% of these "
            f"{evidence['accepted']:,} accepted labels are what your annotators would have "
            "answered."
        ),
        "outside_promise": (
            "The promise is about these labels as a whole. Figures for a single class are only "
            "estimates, and items that arrived later are not covered."
        ),
        "classes": [each | {"name": names[each["id"]]} for each in evidence["classes"]],
    }
