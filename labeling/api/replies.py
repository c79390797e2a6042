"""The shape of each reply."""

from typing import Any

from labeling.models import Audit, Dataset, Job, LabelClass, Round
from labeling.services import overview
from labeling.services.datasets import SETTINGS


def dataset_summary(dataset: Dataset) -> dict[str, Any]:
    return {
        "id": dataset.pk,
        "name": dataset.name,
        "kind": dataset.kind,
        "phase": dataset.phase,
        "counts": dataset.counts,
    }


def dataset_detail(dataset: Dataset) -> dict[str, Any]:
    latest, audit = dataset.rounds.succeeded().last(), dataset.audits.last()
    return dataset_summary(dataset) | {
        **{name: getattr(dataset, name) for name in SETTINGS},
        "classes": list(dataset.classes.active().values_list("name", flat=True)),
        "answers": dataset.answer_count,
        "next_step": overview.next_step(dataset),
        "problems": overview.problems(dataset),
        "jobs": [job_detail(job) for job in dataset.jobs.unfinished().select_related("subject")],
        "round": latest and round_detail(latest),
        "audit": audit and audit_detail(audit),
        "certificates": [
            overview.describe_certificate(certificate)
            for certificate in dataset.certificates.prefetch_related("audit")
        ],
    }


def round_detail(round_: Round) -> dict[str, Any]:
    return round_.report | {
        "id": round_.pk,
        "finished_at": round_.finished_at,
        "seconds": round_.seconds,
        "answers": round_.answer_count,
        "features": round_.features,
        "error": round_.error,
    }


def audit_detail(audit: Audit) -> dict[str, Any]:
    """Without its errors so far, which would tell annotators what the model had predicted."""
    shown = {name: audit.evidence[name] for name in ("rows", "draws", "answers_needed")}
    return shown | {"id": audit.pk, "state": audit.state, "outcome": audit.outcome}


def job_detail(job: Job) -> dict[str, Any]:
    return {
        "id": job.pk,
        "kind": job.kind,
        "state": job.state,
        "progress": job.progress,
        "error": job.error or None,
        "report": (job.subject and job.subject.report) or None,
    }


def class_detail(label_class: LabelClass) -> dict[str, Any]:
    return {"id": label_class.pk, "name": label_class.name, "description": label_class.description}
