"""Importing files."""

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.jobs import JobReply
from labeling.api.shapes import Body
from labeling.models import Job
from labeling.services import imports
from labeling.services.access import Role

routes = Routes()


class NewImport(Body):
    file = serializers.FileField(allow_empty_file=True)
    id_column = serializers.CharField(required=False, allow_blank=True, help_text="Blank: none.")
    text_column = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Repeat it for several."
    )
    label_column = serializers.CharField(required=False, allow_blank=True, help_text="Blank: none.")
    feature_columns = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Repeat it for each."
    )
    vector_column = serializers.CharField(
        required=False, allow_blank=True, help_text="The one with your own vectors. Blank: none."
    )
    encoding = serializers.CharField(required=False, help_text="Such as `cp1250`.")
    sheet = serializers.CharField(required=False, help_text="Default: the largest.")
    add_classes = serializers.BooleanField(
        required=False, help_text="Make new labels classes, which withdraws the certificates."
    )


@routes.post(DATASET + "imports/", role=Role.OWNER, body=NewImport, reply=JobReply, status=[202])
def import_file(call: Call) -> Job:
    """Import a file in the background, all or nothing.

    It may be CSV, TSV, xlsx, JSON, JSON Lines, Parquet, plain text, gzip of these, an export of
    Label Studio, doccano or Prodigy, a ZIP archive of images, or an .npz file of images.
    """
    options = call.body
    staged = imports.stage_file(user=call.user, file=options.pop("file"))
    return imports.start_import(**call.scope, staged=staged, **options)
