"""Creating, configuring and deleting data sets."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Job, Query, User
from labeling.services import audits, jobs, stream
from labeling.services.access import Role, author, locked, require, require_creator
from labeling.services.classes import add_classes, clean_name, clean_text
from sslcore.options import check_options

SETTINGS = ("method", "strategy", "synthesis", "target", "budget")
# Unlike those, these are no part of the learner's `Goal`.
TEAM_SETTINGS = ("guidelines", "overlap", "stream_rate")
GUIDELINES_CHARACTERS = 50_000


@transaction.atomic
def create_dataset(*, user: User, name: str, kind: str, classes: Sequence[str] = ()) -> Dataset:
    """Without `classes`, the first import's labels become the classes."""
    require_creator(user)
    if kind not in Dataset.Kind.values:
        raise BadInput(f"Unknown kind {kind!r}. Choose from: {', '.join(Dataset.Kind.values)}.")
    dataset = Dataset.objects.create(name=clean_name(name, "data set"), kind=kind)
    if owner := author(user):
        dataset.members.create(user=owner, role=Role.OWNER)
    if classes and len(add_classes(user=user, dataset=dataset, names=classes)) < 2:
        raise BadInput("There is only one class. A data set needs at least two to tell apart.")
    return dataset


def update_dataset(*, user: User, dataset: Dataset, **changes: Any) -> Dataset:
    """Change the name or any setting. Certificates keep the target they were issued at."""
    require(user, dataset, Role.OWNER)
    known = ("name", *SETTINGS, *TEAM_SETTINGS)
    if unknown := changes.keys() - known:
        raise BadInput(f"Cannot change {min(unknown)!r}. Choose from: {', '.join(known)}.")
    if "guidelines" in changes:
        changes["guidelines"] = clean_text(
            changes["guidelines"], "text of the guidelines", GUIDELINES_CHARACTERS
        )
    if not 0 <= changes.get("overlap", 0) <= 1:
        raise BadInput("The overlap is a share of the items, from 0 to 1.")
    if (rate := changes.get("stream_rate")) is not None and not 0 < rate <= 1:
        raise BadInput("The stream rate is a share of new items, over 0 and up to 1, or empty.")
    if "name" in changes:
        changes["name"] = clean_name(changes["name"], "data set")
    with locked(dataset):
        try:
            check_options(**{key: changes.get(key, getattr(dataset, key)) for key in SETTINGS})
        except ValueError as error:
            raise BadInput(str(error)) from None
        if changes.get("target", dataset.target) != dataset.target:
            for audit in dataset.audits.running():
                audits.end(dataset, audit, "The target was changed.")
        if changes.get("overlap") == 0:
            dataset.queries.second_opinions().filter(state=Query.State.WAITING).delete()
        for key, value in changes.items():
            setattr(dataset, key, value)
        if "stream_rate" in changes:
            stream.rate_changed(dataset)
        if changes and changes.keys() <= {"guidelines", "overlap"}:  # The learner sees neither.
            dataset.save()
        else:
            jobs.setup_changed(dataset)
    return dataset


def request_audit(*, user: User, dataset: Dataset) -> Job:
    """Have the next round freeze the confident part, if there is one."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        if dataset.audits.running().exists():
            raise Conflict("An audit is already running.")
        if not dataset.open_count:
            raise Conflict("No item is open, so there is nothing to audit.")
        if not dataset.human_count:
            raise Conflict("There are no labels yet. Answer some queries first.")
        if dataset.answers_left == 0:
            raise Conflict("The budget is spent, and an audit needs answers. Raise it first.")
        dataset.audit_requested = True
        return jobs.setup_changed(dataset)
