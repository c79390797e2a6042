"""The people who work on a data set."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.shapes import Body, Reply
from labeling.models import Member
from labeling.services import invitations, people, team
from labeling.services.access import Role

MEMBERS = DATASET + "members/"
INVITATIONS = DATASET + "invitations/"
ROLES = "`annotator`, `reviewer` or `owner`."
routes = Routes()


class NewMember(Body):
    user = serializers.CharField(source="name")
    role = serializers.CharField(help_text=ROLES)


class NewInvitation(Body):
    role = serializers.CharField(help_text=ROLES)
    note = serializers.CharField(default="", allow_blank=True, help_text="Whom it is for.")
    days = serializers.IntegerField(default=invitations.DAYS, help_text="Until it expires.")


class InvitationSecret(Body):
    secret = serializers.CharField(help_text="The last part of the link.")


class MemberReply(Reply):
    dataset = serializers.IntegerField(source="dataset_id")
    user = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(Role.values)


class InvitationReply(Reply):
    id = serializers.IntegerField()
    role = serializers.ChoiceField(Role.values)
    note = serializers.CharField()
    expires_at = serializers.DateTimeField()


class InvitationWithLink(InvitationReply):
    link = serializers.CharField(help_text="Shown only now. It works once.")
    secret = serializers.CharField()


class ConfusionReply(Reply):
    said = serializers.CharField()
    others = serializers.CharField(help_text="A reviewer's decision, or what most others said.")
    count = serializers.IntegerField()


class PersonReply(Reply):
    name = serializers.CharField()
    imported = serializers.BooleanField(help_text="A name from another tool, not an account.")
    answers = serializers.IntegerField()
    seconds = serializers.FloatField(allow_null=True, help_text="Median time an answer, lately.")
    shared = serializers.IntegerField(help_text="Items that someone else answered too.")
    agreement = serializers.FloatField(allow_null=True, help_text="With the others, on those.")
    reliability = serializers.FloatField(
        allow_null=True, help_text="The share of their answers that the consensus takes as right."
    )
    confusions = ConfusionReply(many=True)


class DisagreementReply(Reply):
    pairs = serializers.IntegerField(help_text="Random items that two people answered blind.")
    differ = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True)
    advice = serializers.CharField(help_text="Empty unless that is too often for the target.")
    suggested_target = serializers.FloatField(allow_null=True)


class TeamReply(Reply):
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's, for nominal data.")
    shared = serializers.IntegerField(help_text="The items that it rests on.")
    disagreement = DisagreementReply()
    people = PersonReply(many=True)


@routes.get(MEMBERS, role=Role.REVIEWER, reply=MemberReply, paged=True)
def list_members(call: Call) -> Page:
    """List the members and their roles."""
    return call.page(people.members_of(**call.scope))


@routes.post(MEMBERS, role=Role.OWNER, body=NewMember, reply=MemberReply, status=[201])
def set_member(call: Call) -> Member:
    """Add a member, or change their role."""
    return people.set_member(**call.scope, **call.body)


@routes.delete(MEMBERS + "<str:name>/", role=Role.OWNER)
def remove_member(call: Call, name: str) -> None:
    """Remove a member.

    Their answers stay, and their queries go to others.
    """
    people.remove_member(**call.scope, name=name)


@routes.get(INVITATIONS, role=Role.OWNER, reply=InvitationReply, paged=True)
def list_invitations(call: Call) -> Page:
    """List the invitations that can still be used."""
    return call.page(invitations.open_invitations(**call.scope))


@routes.post(
    INVITATIONS, role=Role.OWNER, body=NewInvitation, reply=InvitationWithLink, status=[201]
)
def invite(call: Call) -> dict[str, Any]:
    """Make a link that gives one person a role.

    On its page they sign in, or create an account.
    """
    invitation, secret = invitations.invite(**call.scope, **call.body)
    link = call.request.build_absolute_uri(reverse("invitation", args=[secret]))
    return vars(invitation) | {"link": link, "secret": secret}


@routes.delete(INVITATIONS + "<int:invitation_id>/", role=Role.OWNER)
def revoke_invitation(call: Call, invitation_id: int) -> None:
    """Revoke an invitation."""
    invitations.revoke(**call.scope, invitation_id=invitation_id)


@routes.post("invitations/accept/", body=InvitationSecret, reply=MemberReply)
def accept_invitation(call: Call) -> Member:
    """Accept an invitation with the account that you have."""
    return invitations.accept(user=call.user, **call.body)


@routes.get(DATASET + "team/", role=Role.REVIEWER, reply=TeamReply)
def get_team(call: Call) -> team.Team:
    """See how well people agree, and each person's speed and confusions."""
    return team.team_of(**call.scope)
