"""The classes that items are sorted into."""

from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.queries import QueryItem, shown_item
from labeling.api.shapes import Body, Id, Params, Reply
from labeling.models import LabelClass
from labeling.models.team import Proposal
from labeling.services import classes, examples, overview, proposals
from labeling.services.access import Role

CLASSES = DATASET + "classes/"
CLASS = CLASSES + "<int:class_id>/"
PROPOSALS = DATASET + "proposals/"
PROPOSAL = PROPOSALS + "<int:proposal_id>/"
routes = Routes()


class NewClass(Body):
    name = serializers.CharField()


class ClassChanges(Body):
    name = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)


class Merge(Body):
    into = serializers.CharField(help_text="The name of the class that stays.")


class NewProposal(Body):
    name = serializers.CharField()
    note = serializers.CharField(default="", allow_blank=True)
    query = Id(source="query_id", required=False, help_text="Your query whose item needs it.")


class ProposalFilter(Params):
    state = serializers.ChoiceField(Proposal.State.values, required=False)


class Acceptance(Body):
    withdraw = serializers.BooleanField(
        default=False, help_text="Agree that the accepted labels are withdrawn."
    )


class ProposalReply(Reply):
    id = serializers.IntegerField()
    name = serializers.CharField()
    note = serializers.CharField()
    item = serializers.IntegerField(source="item_id", allow_null=True)
    user = serializers.CharField(source="author.username", allow_null=True)
    state = serializers.ChoiceField(Proposal.State.values)
    created_at = serializers.DateTimeField()


class CostReply(Reply):
    accepted_labels = serializers.IntegerField(help_text="They would be open again.")
    certificates = serializers.IntegerField(help_text="They would be withdrawn.")
    running_audit = serializers.BooleanField(help_text="It would end.")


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


@routes.get(CLASS + "examples/", role=Role.ANNOTATOR, reply=QueryItem, many=True)
def list_examples(call: Call, class_id: int) -> list[dict[str, Any]]:
    """Get up to three items that people gave this class."""
    found = examples.examples_of(**call.scope, class_id=class_id)
    return [shown_item(call.dataset, item) for item in found]


@routes.get(CLASSES + "cost/", role=Role.OWNER, reply=CostReply)
def get_cost_of_a_class(call: Call) -> proposals.Cost:
    """See what adding a class now would undo."""
    return proposals.cost_of_a_class(call.dataset)


@routes.get(PROPOSALS, role=Role.ANNOTATOR, params=ProposalFilter, reply=ProposalReply, paged=True)
def list_proposals(call: Call) -> Page:
    """List your proposed classes or, for an owner, everyone's."""
    return call.page(proposals.proposals_for(**call.scope).filter(**call.params))


@routes.post(PROPOSALS, role=Role.ANNOTATOR, body=NewProposal, reply=ProposalReply, status=[201])
def propose_class(call: Call) -> Proposal:
    """Propose a class to the owners.

    Sending it twice stores it once.
    """
    return proposals.propose_class(**call.scope, **call.body)


@routes.post(PROPOSAL + "accept/", role=Role.OWNER, body=Acceptance, reply=ClassReply)
def accept_proposal(call: Call, proposal_id: int) -> LabelClass:
    """Add a proposed class.

    If that would withdraw accepted labels, it is a 409 unless you send `withdraw`.
    """
    return proposals.accept_proposal(**call.scope, proposal_id=proposal_id, **call.body)


@routes.post(PROPOSAL + "decline/", role=Role.OWNER, reply=ProposalReply)
def decline_proposal(call: Call, proposal_id: int) -> Proposal:
    """Decline a proposed class."""
    return proposals.decline_proposal(**call.scope, proposal_id=proposal_id)
