"""Asking for work and answering it."""

from typing import Any

from rest_framework import serializers

from labeling.api.datasets import Counts
from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Body, OpenReply, Reply
from labeling.models import Answer, Query
from labeling.services import answers, overview, queries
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


class QueryItem(OpenReply):
    external_id = serializers.JSONField(allow_null=True)
    data = serializers.DictField()  # type: ignore[assignment]
    image = serializers.CharField(allow_null=True, help_text="The path of its image.")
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
    label = serializers.CharField(source="label.name", allow_null=True)  # type: ignore[assignment]
    counts = Counts(source="dataset.counts")


class SkipReply(Reply):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(["skipped"])


class UndoReply(QueryReply):
    counts = Counts()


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
    return overview.describe_queries(call.dataset, queries.lease_queries(**call.scope, **call.body))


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
    (again,) = overview.describe_queries(query.dataset, [query])
    return again | {"counts": query.dataset.counts}
