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
    id_column = serializers.CharField(required=False, allow_blank=True)
    text_column = serializers.CharField(required=False)
    label_column = serializers.CharField(required=False, allow_blank=True)
    add_classes = serializers.BooleanField(required=False)


@routes.post(DATASET + "imports/", role=Role.OWNER, body=NewImport, reply=JobReply, status=[202])
def import_file(call: Call) -> Job:
    """Import a file in the background, all or nothing."""
    options = call.body
    staged = imports.stage_file(user=call.user, file=options.pop("file"))
    return imports.start_import(**call.scope, staged=staged, **options)
