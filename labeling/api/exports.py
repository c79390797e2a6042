"""Taking the labels out."""

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.files.writers import FORMATS
from labeling.services import exports
from labeling.services.access import Role

routes = Routes()


@routes.get(
    DATASET + "export.<slug:file_format>",
    role=Role.REVIEWER,
    produces=[each.content_type for each in FORMATS.values()],
    name="export",
)
def export(call: Call, file_format: str) -> StreamingHttpResponse:
    """Download the items with their labels, streamed."""
    content = exports.export(**call.scope, file_format=file_format)
    name = f"{slugify(call.dataset.name, allow_unicode=True) or 'export'}.{file_format}"
    return StreamingHttpResponse(
        content,
        content_type=FORMATS[file_format].content_type,
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
