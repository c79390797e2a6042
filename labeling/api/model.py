"""The trained model, and the arrivals that it flags."""

from django.core.files import File
from django.http import FileResponse
from django.utils.text import slugify
from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.items import JSON_LINES, SentItem, read_items
from labeling.api.pages import Page
from labeling.api.shapes import Body, OpenReply, Params, Reply
from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Item, Job
from labeling.models.learning import Prediction
from labeling.services import predictions, stream
from labeling.services.access import Role

routes = Routes()


class Waiting(Params):
    wait = serializers.IntegerField(
        min_value=0,
        max_value=predictions.WAIT_SECONDS,
        default=predictions.WAIT_SECONDS,
        help_text="The most seconds to wait for the worker.",
    )


class FileToClassify(Body):
    file = serializers.FileField(help_text="Any file that an import reads, or one image.")


class ModelChoice(Params):
    fresh = serializers.BooleanField(
        default=True, help_text="False takes the model last built, even if labels have changed."
    )


class Classified(OpenReply):
    external_id = serializers.JSONField(allow_null=True)
    data = serializers.DictField()  # type: ignore[assignment]
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True,
        help_text="The likeliest class. Null for an item that is being checked blind.",
    )
    confidence = serializers.FloatField(allow_null=True, help_text="Its probability.")
    probabilities = serializers.DictField(
        child=serializers.FloatField(), help_text="By class, the likeliest first; at most 200."
    )


class PredictionReply(Reply):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Job.State.values)
    error = serializers.CharField(allow_null=True)
    results = Classified(many=True, allow_null=True, help_text="In the order sent, once done.")


class ArrivalReply(Reply):
    item = serializers.IntegerField(source="item_id")
    external_id = serializers.JSONField(source="item.external_id", allow_null=True)
    label_source = serializers.ChoiceField(Item.Source.values, source="item.source")


@routes.post(
    DATASET + "predict/",
    role=Role.REVIEWER,
    consumes={"application/json": SentItem(many=True)} | dict.fromkeys(JSON_LINES, SentItem()),
    params=Waiting,
    reply=PredictionReply,
    status=[200, 202],
)
def predict(call: Call) -> Prediction:
    """Classify new items, without adding them.

    A worker does it, with a model of all labels so far. If it has not finished within `wait`
    seconds, the status is 202, and the prediction can be fetched by its id.
    No certificate covers these labels.
    """
    return _outcome(call, predictions.predict(**call.scope, items=read_items(call)))


@routes.post(
    DATASET + "predict/file/",
    role=Role.REVIEWER,
    body=FileToClassify,
    params=Waiting,
    reply=PredictionReply,
    status=[200, 202],
)
def predict_file(call: Call) -> Prediction:
    """Classify the items in a file, without adding them."""
    return _outcome(call, predictions.predict(**call.scope, **call.body))


@routes.get(DATASET + "predictions/<int:prediction_id>/", role=Role.REVIEWER, reply=PredictionReply)
def get_prediction(call: Call, prediction_id: int) -> Prediction:
    """Fetch a prediction that you asked for. It is kept for an hour."""
    return predictions.get_prediction(**call.scope, prediction_id=prediction_id)


@routes.get(DATASET + "model/", role=Role.OWNER, params=ModelChoice, produces=["application/zip"])
def get_model(call: Call) -> FileResponse:
    """Download the model, for `sslcore.classifier.Classifier.load`.

    A worker builds it if the labels have changed. If that takes over 30 seconds, the status is 409,
    with `Retry-After`, and a later call gets it.
    """
    return model_response(call.dataset, predictions.open_model(**call.scope, **call.params))


@routes.get(DATASET + "arrivals/", role=Role.REVIEWER, reply=ArrivalReply, paged=True)
def list_arrivals(call: Call) -> Page:
    """List the arrivals that stream sampling has flagged for a person, oldest first."""
    return call.page(stream.flagged_arrivals(**call.scope).order_by("id"))


def model_response(dataset: Dataset, file: File) -> FileResponse:
    name = f"{slugify(dataset.name, allow_unicode=True) or 'model'}.fewlabel"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


def _outcome(call: Call, prediction: Prediction) -> Prediction:
    prediction = predictions.wait_for(prediction, call.params["wait"])
    if prediction.refusal:
        raise BadInput(prediction.refusal)
    if prediction.error:
        raise Conflict(prediction.error)
    call.status = 200 if prediction.results is not None else 202
    return prediction
