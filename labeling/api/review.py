"""The review queue, and labelling many items at once."""

from typing import Any

from rest_framework import serializers

from labeling.api.datasets import Counts
from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.jobs import JobReply
from labeling.api.pages import Page
from labeling.api.queries import AnswerReply, FlagReply, NewAnswer, NewFlag, QueryItem, shown_item
from labeling.api.shapes import Body, Id, Params, Reply
from labeling.models import Answer, Job
from labeling.models.answers import Bulk
from labeling.models.team import Doubt
from labeling.services import bulk, review
from labeling.services.access import Role

REVIEW = DATASET + "review/"
ITEM = DATASET + "items/<int:item_id>/"
BULKS = DATASET + "bulks/"
routes = Routes()


class CaseFilter(Params):
    kind = serializers.ChoiceField(Doubt.Kind.values, required=False)


class NewBulk(Body):
    items = serializers.ListField(child=Id(), source="item_ids", max_length=bulk.MOST_ITEMS)
    label = serializers.CharField()  # type: ignore[assignment]


class CaseAnswer(Reply):
    user = serializers.CharField(source="who", help_text="Empty for an import without names.")
    label = serializers.CharField(source="label_name", allow_null=True)  # type: ignore[assignment]
    how = serializers.ChoiceField(Answer.How.values)


class CaseFlag(Reply):
    user = serializers.CharField(source="author.username", allow_null=True)
    note = serializers.CharField()


class CaseReply(Reply):
    kind = serializers.ChoiceField(Doubt.Kind.values)
    item = QueryItem()
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="Its human label; for a conflict, the consensus."
    )
    suggestion = serializers.CharField(allow_null=True, help_text="For a likely mistake only.")
    chance = serializers.FloatField(allow_null=True, help_text="That the label is wrong.")
    answers = CaseAnswer(many=True)
    flags = CaseFlag(many=True)


class BulkReply(Reply):
    id = serializers.IntegerField()
    label = serializers.CharField(source="label.name")  # type: ignore[assignment]
    count = serializers.IntegerField(help_text="Items selected; identical ones follow.")
    user = serializers.CharField(source="author.username", allow_null=True)
    created_at = serializers.DateTimeField()
    undone_at = serializers.DateTimeField(allow_null=True)


class BulkChange(BulkReply):
    counts = Counts(source="dataset.counts")


@routes.get(REVIEW, role=Role.REVIEWER, params=CaseFilter, reply=CaseReply, paged=True)
def list_review_queue(call: Call) -> Page:
    """List the items to review: flags, then conflicts, then likely mistakes."""
    page = call.page(review.review_queue(**call.scope, **call.params))
    page.results = [_case(call, case) for case in review.cases_of(call.dataset, page.results)]
    return page


@routes.post(REVIEW + "check/", role=Role.REVIEWER, reply=JobReply, status=[202])
def look_for_mistakes(call: Call) -> Job:
    """Look for likely mistakes now, without waiting for more answers."""
    return review.request_check(**call.scope)


@routes.post(ITEM + "decide/", role=Role.REVIEWER, body=NewAnswer, reply=AnswerReply)
def decide_item(call: Call, item_id: int) -> Answer:
    """Decide an item's label, and take it off the review queue.

    The decision outranks everyone's answers, and is never audit evidence.
    """
    return review.decide(**call.scope, item_id=item_id, **call.body)


@routes.post(DATASET + "decisions/<int:answer_id>/undo/", role=Role.REVIEWER)
def undo_decision(call: Call, answer_id: int) -> None:
    """Take back a decision of yours."""
    review.undo_decision(**call.scope, answer_id=answer_id)


@routes.post(ITEM + "flag/", role=Role.REVIEWER, body=NewFlag, reply=FlagReply)
def flag_item(call: Call, item_id: int) -> Doubt:
    """Put any item on the review queue."""
    return review.flag_item(**call.scope, item_id=item_id, **call.body)


@routes.post(ITEM + "dismiss/", role=Role.REVIEWER)
def dismiss_flags(call: Call, item_id: int) -> None:
    """Close an item's flags without deciding its label."""
    review.dismiss_flags(**call.scope, item_id=item_id)


@routes.get(BULKS, role=Role.REVIEWER, reply=BulkReply, paged=True)
def list_bulks(call: Call) -> Page:
    """List the labellings in bulk, latest first."""
    return call.page(call.dataset.bulks.select_related("label", "author").order_by("-id"))


@routes.post(BULKS, role=Role.REVIEWER, body=NewBulk, reply=BulkChange, status=[201])
def label_in_bulk(call: Call) -> Bulk:
    """Give many items one label.

    It replaces their earlier labels, uses none of the budget, and is never audit evidence.
    """
    return bulk.label_items(**call.scope, **call.body)


@routes.post(BULKS + "<int:bulk_id>/undo/", role=Role.REVIEWER, reply=BulkChange)
def undo_bulk(call: Call, bulk_id: int) -> Bulk:
    """Undo a labelling in bulk."""
    return bulk.undo_bulk(**call.scope, bulk_id=bulk_id)


def _case(call: Call, case: review.Case) -> dict[str, Any]:
    doubt = case.doubt
    return {
        "kind": doubt.kind,
        "item": shown_item(call.dataset, doubt.item),
        "label": doubt.item.human_label,
        "suggestion": doubt.suggestion,
        "chance": None if doubt.kind == Doubt.Kind.FLAG else doubt.chance,
        "answers": case.answers,
        "flags": case.flags,
    }
