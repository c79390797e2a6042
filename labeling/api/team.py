"""The people who work on a data set."""

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Body, Reply
from labeling.models import Member
from labeling.services import people
from labeling.services.access import Role

routes = Routes()


class NewMember(Body):
    user = serializers.CharField(source="name")
    role = serializers.CharField(help_text="`annotator`, `reviewer` or `owner`.")


class MemberReply(Reply):
    user = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(Role.values)


@routes.post(DATASET + "members/", role=Role.OWNER, body=NewMember, reply=MemberReply, status=[201])
def set_member(call: Call) -> Member:
    """Add a member, or change their role."""
    return people.set_member(**call.scope, **call.body)
