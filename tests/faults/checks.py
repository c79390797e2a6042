"""What must be true after the faults. Each check gives a sentence for everything that is not."""

import csv
import io
import json
from collections import Counter

from django.db import connection
from django.db.models import Count

from labeling.models import Answer, Certificate, Dataset, Import, Item, Job
from sslcore.gate.frozen import Frozen


def answers(team):
    stored = Counter(Answer.objects.filter(origin=None).values_list("query", "label__name"))
    acknowledged = Counter(team.answers.items())
    yield from (f"The answer {each} is lost." for each in acknowledged - stored)
    yield from (f"The answer {each} is there once too often." for each in stored - acknowledged)


def imports(team):
    for job in Job.objects.filter(pk__in=team.uploads).exclude(state=Job.State.DONE):
        yield f"The acknowledged {job} is {job.state}: {job.error}"
    for origin in Import.objects.filter(sequence=None):
        if origin.items.exists() or origin.answers.exists():
            yield f"Import {origin.pk} is half done."
    for project in filter(None, [*team.projects, team.archive]):
        rows = list(
            csv.DictReader(io.StringIO(team.call("GET", f"datasets/{project.id}/export.csv")))
        )
        if sorted(row["id"] for row in rows) != sorted(project.truth):
            yield f"Data set {project.id} has {len(rows)} rows, not its {len(project.truth)}."
        labelled = {row["id"]: row["label"] for row in rows if row["label_source"] == "human"}
        if not labelled.items() <= project.truth.items():
            yield f"Data set {project.id} has a human label that nobody gave."
        if project is team.archive and len(labelled) != sum(map(bool, project.truth.values())):
            yield "Imported labels are lost."


def counts(team):
    for dataset in Dataset.objects.all():
        rows = Counter(dict(dataset.items.values_list("source").annotate(Count("id"))))
        counted = {"items": rows.total()} | {source: rows[source] for source in Item.Source.values}
        given = dataset.answers.filter(origin=None).count()
        if (dataset.counts, dataset.answer_count) != (counted, given):
            yield f"Data set {dataset.pk} says {dataset.counts}, and has {counted}."


def certificates(team):
    for project in team.projects:
        issued = Certificate.objects.filter(dataset=project.id, withdrawn_at=None)
        if not issued:
            yield f"Data set {project.id} ended without a certificate."
        for certificate in issued:
            if flaw := _flaw(certificate, project.truth):
                yield f"{certificate} {flaw}."
    if Item.objects.filter(source=Item.Source.ACCEPTED, certificate=None).exists():
        yield "An accepted label has no certificate."


def _flaw(certificate, truth):
    audit = certificate.audit
    if audit.round.error or not audit.round.report or audit.state != audit.State.PASSED:
        return "has no whole round, or no passed audit"
    frozen = Frozen.from_bytes(bytes(audit.frozen))
    if frozen.labels != audit.round.report["labels"]:
        return "has a batch that another round froze"
    predicted = dict(
        zip(frozen.items, zip(frozen.candidate, frozen.baseline, strict=True), strict=True)
    )
    accepted = list(
        certificate.items.filter(source=Item.Source.ACCEPTED).select_related("accepted_label")
    )
    if len(accepted) != audit.evidence["accepted"]:
        return f"covers {len(accepted)} labels, and says {audit.evidence['accepted']}"
    if any(item.accepted_label_id not in predicted.get(item.group, ()) for item in accepted):
        return "covers a label that was not frozen"
    wrong = sum(item.accepted_label.name != truth[item.external_id] for item in accepted)
    return wrong > (1 - frozen.target) * len(accepted) and f"covers {wrong} wrong labels"


def jobs(team):
    for job in Job.objects.filter(state=Job.State.FAILED).exclude(kind=Job.Kind.ASSIST):
        yield f"The {job} failed: {job.error}"
    for project in team.projects:
        state = team.state(project)
        if state["phase"] != "done" or state["problems"]:
            yield f"Data set {project.id} is {state['phase']}: {state['problems']}"


def database(team):
    if connection.vendor == "sqlite":
        found = connection.cursor().execute("PRAGMA integrity_check").fetchall()
        yield from (f"SQLite: {line}" for (line,) in found if line != "ok")


CHECKS = (answers, imports, counts, certificates, jobs, database)


def logged_errors(log):
    """How often each kind of exception was logged with its traceback."""
    lines = (json.loads(line) for line in log.read_text().splitlines() if line.startswith('{"'))
    return Counter(
        f"{line['logger']}: {_last_error(line['exception'])}"
        for line in lines
        if "exception" in line
    )


def _last_error(trace):
    after_frames = trace.rpartition("\n  File ")[2].splitlines()[1:]
    return next((line for line in after_frames if line[:1].strip()), "")[:90]
