"""The classes that items are sorted into."""

from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Body, Reply
from labeling.models import LabelClass
from labeling.services import classes, overview
from labeling.services.access import Role

CLASSES = DATASET + "classes/"
CLASS = CLASSES + "<int:class_id>/"
routes = Routes()


class NewClass(Body):
    name = serializers.CharField()


class ClassChanges(Body):
    name = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)


class Merge(Body):
    into = serializers.CharField(help_text="The name of the class that stays.")


class ClassReply(Reply):
    id = serializers.IntegerField()
    name = serializers.CharField()
    description = serializers.CharField()


class CountedClass(ClassReply):
    human = serializers.IntegerField()
    accepted = serializers.IntegerField()


@routes.get(CLASSES, role=Role.ANNOTATOR, reply=CountedClass, many=True)
def list_classes(call: Call) -> list[dict[str, Any]]:
    """List the classes, each with its numbers of labels."""
    return overview.class_counts(call.dataset)


@routes.post(CLASSES, role=Role.OWNER, body=NewClass, reply=ClassReply, status=[201])
def add_class(call: Call) -> LabelClass:
    """Add a class, which withdraws all certificates."""
    (added,) = classes.add_classes(**call.scope, names=[call.body["name"]])
    return added


@routes.patch(CLASS, role=Role.OWNER, body=ClassChanges, reply=ClassReply)
def edit_class(call: Call, class_id: int) -> LabelClass:
    """Rename or describe a class."""
    return classes.edit_class(**call.scope, class_id=class_id, **call.body)


@routes.delete(CLASS, role=Role.OWNER)
def archive_class(call: Call, class_id: int) -> None:
    """Archive a class and reopen its items."""
    classes.archive_class(**call.scope, class_id=class_id)


@routes.post(CLASS + "merge/", role=Role.OWNER, body=Merge, reply=ClassReply)
def merge_class(call: Call, class_id: int) -> LabelClass:
    """Merge a class into another."""
    return classes.merge_class(**call.scope, class_id=class_id, **call.body)
