"""Asking for work and answering it."""

from typing import Any

from rest_framework import serializers

from labeling.api.datasets import Counts
from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.shapes import Body, Id, OpenReply, Reply
from labeling.models import Answer, Dataset, Item, Query
from labeling.models.team import Doubt
from labeling.services import answers, asked, history, queries, review
from labeling.services.access import Role

QUERY = "queries/<int:query_id>/"
routes = Routes()


class Lease(Body):
    count = serializers.IntegerField(default=10)
    skipped = serializers.BooleanField(
        default=False, help_text="Items that you skipped return once there is no other work."
    )


class NewAnswer(Body):
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="A class's name, or null for \"can't tell\"."
    )
    class_id = Id(
        required=False, help_text="Counts in place of `label`, and outlasts a change of name."
    )

    @classmethod
    def read(cls, sent: Any) -> dict[str, Any]:
        body = super().read(sent)
        return {"label": body.get("class_id", body["label"])}


class NewFlag(Body):
    note = serializers.CharField(default="", allow_blank=True)


class QueryItem(OpenReply):
    id = serializers.IntegerField()
    external_id = serializers.JSONField(allow_null=True)
    data = serializers.DictField()  # type: ignore[assignment]
    image = serializers.CharField(allow_null=True, help_text="The path of its image.")
    thumbnail = serializers.CharField(allow_null=True, help_text="The path of a small copy.")
    synthetic = serializers.BooleanField(help_text="Made up by the learner.")


class Suggestion(Reply):
    label = serializers.CharField()  # type: ignore[assignment]
    probability = serializers.FloatField()


class QueryReply(OpenReply):
    id = serializers.IntegerField()
    reason = serializers.ChoiceField(Query.Reason.values)
    item = QueryItem()
    suggestions = Suggestion(many=True, help_text="Empty for a blind query: show no guess then.")


class AnswerReply(Reply):
    id = serializers.IntegerField()
    label = serializers.CharField(source="label_name", allow_null=True)  # type: ignore[assignment]
    counts = Counts(source="dataset.counts")


class SkipReply(Reply):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(["skipped"])


class UndoReply(QueryReply):
    counts = Counts()


class FlagReply(Reply):
    id = serializers.IntegerField()
    item = serializers.IntegerField(source="item_id")
    note = serializers.CharField()


class HistoryEntry(Reply):
    id = serializers.IntegerField()
    query = serializers.IntegerField()
    item = QueryItem()
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="What you last said, which others may have overruled."
    )
    corrected = serializers.BooleanField()
    answered_at = serializers.DateTimeField()


class CorrectionReply(HistoryEntry):
    counts = Counts()


class SkippedReply(Reply):
    id = serializers.IntegerField(help_text="Of the query. You can still answer your own.")
    user = serializers.CharField(allow_null=True)
    item = QueryItem()


@routes.post(
    DATASET + "queries/",
    role=Role.ANNOTATOR,
    body=Lease,
    reply=QueryReply,
    many=True,
    name="queries",
)
def lease_queries(call: Call) -> list[dict[str, Any]]:
    """Get your next queries.

    Asking again renews your unanswered ones and tops them up to `count`.
    """
    return asked.describe_queries(call.dataset, queries.lease_queries(**call.scope, **call.body))


@routes.post(QUERY + "answer/", role=Role.ANNOTATOR, body=NewAnswer, reply=AnswerReply)
def answer_query(call: Call, query_id: int) -> Answer:
    """Answer a query that you were given.

    Sending it twice stores it once. A different label is a 409 until you undo.
    """
    return answers.answer_query(user=call.user, query_id=query_id, **call.body)


@routes.post(QUERY + "skip/", role=Role.ANNOTATOR, reply=SkipReply)
def skip_query(call: Call, query_id: int) -> dict[str, Any]:
    """Pass a query on to someone else."""
    answers.skip_query(user=call.user, query_id=query_id)
    return {"id": query_id, "state": "skipped"}


@routes.post(QUERY + "undo/", role=Role.ANNOTATOR, reply=UndoReply)
def undo_query(call: Call, query_id: int) -> dict[str, Any]:
    """Take back your answer or skip, and get the query again."""
    query = answers.undo_query(user=call.user, query_id=query_id)
    (again,) = asked.describe_queries(query.dataset, [query])
    return again | {"counts": query.dataset.counts}


@routes.post(QUERY + "flag/", role=Role.ANNOTATOR, body=NewFlag, reply=FlagReply)
def flag_query(call: Call, query_id: int) -> Doubt:
    """Ask a reviewer to look at a query's item.

    The query stays yours to answer or skip. Flagging it again replaces your note.
    """
    return review.flag_query(user=call.user, query_id=query_id, **call.body)


@routes.get(DATASET + "history/", role=Role.ANNOTATOR, reply=HistoryEntry, paged=True)
def list_own_answers(call: Call) -> Page:
    """List your own answers to queries, latest first."""
    page = call.page(history.own_answers(**call.scope))
    page.results = [_entry(call, *each) for each in history.with_corrections(page.results)]
    return page


@routes.post(
    DATASET + "history/<int:answer_id>/correct/",
    role=Role.ANNOTATOR,
    body=NewAnswer,
    reply=CorrectionReply,
)
def correct_answer(call: Call, answer_id: int) -> dict[str, Any]:
    """Correct one of your answers.

    This changes the label, but not an audit's evidence. Sending it twice stores it once.
    """
    corrected = history.correct_answer(**call.scope, answer_id=answer_id, **call.body)
    return _entry(call, *corrected) | {"counts": call.dataset.counts}


@routes.get(DATASET + "skipped/", role=Role.ANNOTATOR, reply=SkippedReply, paged=True)
def list_skipped(call: Call) -> Page:
    """List the open items that you skipped or, for a reviewer, that anyone did."""
    page = call.page(history.skipped_queries(**call.scope))
    page.results = [
        {
            "id": query.pk,
            "user": query.user and query.user.username,
            "item": shown_item(call.dataset, query.item),
        }
        for query in page.results
    ]
    return page


def shown_item(dataset: Dataset, item: Item) -> dict[str, Any]:
    return asked.describe_item(item, dataset.columns_with("feature", "extra"))


def _entry(call: Call, answer: Answer, latest: Answer) -> dict[str, Any]:
    return {
        "id": answer.pk,
        "query": answer.query_id,
        "item": shown_item(call.dataset, answer.item),
        "label": latest.label_name,
        "corrected": latest != answer,
        "answered_at": answer.created_at,
    }
