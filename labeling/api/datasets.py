"""Data sets, their settings and their progress."""

from typing import Any

from rest_framework import serializers

from labeling import limits
from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.jobs import JobReply
from labeling.api.pages import Page
from labeling.api.reports import AuditReply, CertificateReply, ChallengerReply, RoundReply, reports
from labeling.api.shapes import Body, Params, Reply
from labeling.models import Dataset, Job
from labeling.services import datasets, deletion, overview
from labeling.services.access import Role

routes = Routes()


class Counts(Reply):
    items = serializers.IntegerField(help_text="The sum of the other four.")
    human = serializers.IntegerField()
    accepted = serializers.IntegerField()
    unclear = serializers.IntegerField(help_text='Answered with "can\'t tell".')
    open = serializers.IntegerField()


class DatasetSummary(Reply):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Dataset.Kind.values)
    phase = serializers.ChoiceField(["preparing", "learning", "auditing", "done"])
    counts = Counts()


class DatasetChanges(Body):
    name = serializers.CharField(required=False)
    method = serializers.CharField(required=False, help_text="`auto`, or a method's name.")
    strategy = serializers.CharField(required=False, help_text="How queries are chosen.")
    synthesis = serializers.BooleanField(required=False, help_text="Also ask about made-up rows.")
    target = serializers.FloatField(
        required=False, help_text="The share of accepted labels that must be right."
    )
    budget = serializers.IntegerField(
        required=False, allow_null=True, help_text="The most answers to ask for."
    )
    stream_rate = serializers.FloatField(
        required=False, allow_null=True, help_text="The share of new arrivals to put to a person."
    )
    overlap = serializers.FloatField(
        required=False, help_text="The share of items that go to two people."
    )
    guidelines = serializers.CharField(
        required=False, allow_blank=True, help_text="Instructions that annotators see."
    )


class DatasetReply(DatasetSummary, DatasetChanges):
    classes = serializers.ListField(child=serializers.CharField())
    answers = serializers.IntegerField(help_text="Answers to queries, which the budget counts.")
    next_step = serializers.CharField(help_text="What to do next, in plain words.")
    problems = serializers.ListField(child=serializers.CharField())
    jobs = JobReply(many=True, help_text="Unfinished work that the next queries depend on.")
    round = RoundReply(allow_null=True, help_text="The latest model.")
    audit = AuditReply(allow_null=True, help_text="The latest audit.")
    challengers = ChallengerReply(many=True, help_text="Slower methods tried against the blend.")
    certificates = CertificateReply(many=True)

    def get_fields(self) -> dict[str, serializers.Field]:
        """A setting is optional in a change, but a reply has them all."""
        fields = super().get_fields()
        for field in fields.values():
            field.required = True
        return fields


class NewDataset(Body):
    name = serializers.CharField()
    kind = serializers.ChoiceField(Dataset.Kind.values)
    classes = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=limits.CLASSES,
        help_text="Without them, the first import's labels become the classes.",
    )


class DatasetFilters(Params):
    name = serializers.CharField(required=False, help_text="The exact name.")
    search = serializers.CharField(
        required=False, source="name__icontains", help_text="A part of the name."
    )
    kind = serializers.ChoiceField(Dataset.Kind.values, required=False)


@routes.get("datasets/", params=DatasetFilters, reply=DatasetSummary, paged=True)
def list_datasets(call: Call) -> Page:
    """List your data sets, oldest first."""
    return call.page(Dataset.objects.open_to(call.user).filter(**call.params))


@routes.post("datasets/", body=NewDataset, reply=DatasetReply, status=[201])
def create_dataset(call: Call) -> dict[str, Any]:
    """Create a data set, with you as its owner."""
    return _described(datasets.create_dataset(user=call.user, **call.body))


@routes.get(DATASET, role=Role.ANNOTATOR, reply=DatasetReply)
def get_dataset(call: Call) -> dict[str, Any]:
    """Read a data set's settings, progress and certificates."""
    return _described(call.dataset)


@routes.patch(DATASET, role=Role.OWNER, body=DatasetChanges, reply=DatasetReply)
def update_dataset(call: Call) -> dict[str, Any]:
    """Change a data set's name or settings.

    A new `target` ends a running audit. Certificates keep the target they were issued at.
    """
    return _described(datasets.update_dataset(**call.scope, **call.body))


@routes.delete(DATASET, role=Role.OWNER)
def delete_dataset(call: Call) -> None:
    """Delete a data set with its items, answers and files."""
    deletion.delete_dataset(**call.scope)


@routes.post(DATASET + "audits/", role=Role.OWNER, reply=JobReply, status=[202])
def request_audit(call: Call) -> Job:
    """Audit the confident part now.

    If no part is sure enough, the data set's `next_step` says so once the job is done.
    """
    return datasets.request_audit(**call.scope)


def _described(dataset: Dataset) -> dict[str, Any]:
    stored = [*DatasetSummary().fields, *DatasetChanges().fields]
    return {
        **{name: getattr(dataset, name) for name in stored},
        "classes": dataset.classes.active().values_list("name", flat=True),
        "answers": dataset.answer_count,
        "next_step": overview.next_step(dataset),
        "problems": overview.problems(dataset),
        "jobs": dataset.jobs.unfinished().foreground().select_related("subject"),
        **reports(dataset),
    }
