"""Taking the labels out."""

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Params
from labeling.files.writers import FORMATS
from labeling.services import exports
from labeling.services.access import Role

routes = Routes()


class ExportScope(Params):
    scope = serializers.ChoiceField(
        exports.SCOPES,
        default="accepted",
        help_text="`human`: people's labels only. `accepted`: certified ones too. "
        "`suggestions`: also the model's guess for each open item, in columns of its own.",
    )


@routes.get(
    DATASET + "export.<slug:file_format>",
    role=Role.REVIEWER,
    params=ExportScope,
    produces=list(dict.fromkeys(exports.CONTENT_TYPES.values())),
    name="export",
)
def export(call: Call, file_format: str) -> StreamingHttpResponse:
    """Download the items with their labels, streamed.

    The format is `csv`, `xlsx`, `jsonl`, `json` or `parquet`; for texts and tables also
    `label-studio`, and for images `zip`.
    """
    return as_attachment(exports.export(**call.scope, file_format=file_format, **call.params))


@routes.get(
    DATASET + "answers.<slug:file_format>",
    role=Role.OWNER,
    produces=[each.content_type for each in FORMATS.values()],
    name="export-answers",
)
def export_answers(call: Call, file_format: str) -> StreamingHttpResponse:
    """Download every answer with its author and time, streamed.

    The format is `csv`, `xlsx`, `jsonl`, `json` or `parquet`.
    """
    return as_attachment(exports.export_answers(**call.scope, file_format=file_format))


def as_attachment(download: exports.Download) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        download.content,
        content_type=download.content_type,
        headers={"Content-Disposition": content_disposition_header(True, download.name)},
    )
