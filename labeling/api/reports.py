"""What the learner and the gate report about a data set."""

from typing import Any

from rest_framework import serializers

from labeling.api.shapes import OpenReply, Reply
from labeling.models import Audit, Dataset, Round
from labeling.services import challenges, overview


class RoundReply(OpenReply):
    id = serializers.IntegerField()
    finished_at = serializers.DateTimeField()
    seconds = serializers.FloatField()
    answers = serializers.IntegerField(help_text="Answers that it started from.")
    labels = serializers.IntegerField(help_text="Distinct labelled items that it learned from.")
    features = serializers.CharField(help_text="What items were compared by.")
    method = serializers.CharField()
    baseline = serializers.CharField(help_text="The supervised model to beat.")
    leaderboard = serializers.ListField(child=serializers.DictField())
    spot_checks = serializers.JSONField(allow_null=True, help_text="Accuracy on random items.")
    forecast = serializers.ListField(
        child=serializers.DictField(), help_text="Accepted labels to expect for so many answers."
    )
    answers_to_finish = serializers.IntegerField(allow_null=True)
    suggested_target = serializers.FloatField(allow_null=True)
    advice = serializers.CharField()


class ChallengerReply(OpenReply):
    name = serializers.CharField()
    family = serializers.CharField()
    deep = serializers.BooleanField()
    accuracy = serializers.FloatField(allow_null=True)
    blend_accuracy = serializers.FloatField(allow_null=True, help_text="On the same answers.")
    seconds = serializers.FloatField()
    error = serializers.CharField()


class AuditReply(Reply):
    # Not its errors so far, which would tell annotators what the model had predicted.
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Audit.State.values)
    rows = serializers.IntegerField(source="evidence.rows", help_text="Labels in its batch.")
    draws = serializers.IntegerField(source="evidence.draws", help_text="Of those, checked.")
    answers_needed = serializers.IntegerField(source="evidence.answers_needed")
    outcome = serializers.CharField(help_text="Why it ended.")


class CertificateReply(OpenReply):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(["valid", "rechecking", "withdrawn"])
    promise = serializers.CharField()
    outside_promise = serializers.CharField()
    issued_at = serializers.DateTimeField()
    withdrawn_at = serializers.DateTimeField(allow_null=True)
    withdrawn_because = serializers.CharField()
    target = serializers.FloatField()
    confidence = serializers.FloatField()
    accepted = serializers.IntegerField(help_text="Labels that it covers.")
    draws = serializers.IntegerField(help_text="Labels that were checked blind.")
    errors = serializers.IntegerField(help_text="Of those, wrong.")  # type: ignore[assignment]
    method = serializers.CharField()
    baseline = serializers.CharField()
    verdict = serializers.CharField(help_text="Whose labels stood where the two disagreed.")
    classes = serializers.ListField(child=serializers.DictField())


def reports(dataset: Dataset) -> dict[str, Any]:
    latest = dataset.rounds.succeeded().last()
    return {
        "round": latest and _described(latest),
        "challengers": challenges.challengers(dataset),
        "audit": dataset.audits.last(),
        "certificates": [
            overview.describe_certificate(certificate)
            for certificate in dataset.certificates.prefetch_related("audit")
        ],
    }


def _described(round_: Round) -> dict[str, Any]:
    return round_.report | {
        "id": round_.pk,
        "finished_at": round_.finished_at,
        "seconds": round_.seconds,
        "answers": round_.answer_count,
        "features": round_.features,
        "error": round_.error,
    }
