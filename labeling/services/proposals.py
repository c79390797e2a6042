"""Annotators propose classes; owners add them after seeing what that costs."""

from dataclasses import dataclass

from django.db.models import QuerySet

from labeling.errors import BadInput, Conflict, NotFound
from labeling.files.values import class_key
from labeling.models import Dataset, LabelClass, User
from labeling.models.team import Proposal
from labeling.services.access import Role, locked, require, role_of
from labeling.services.classes import add_classes, clean_name, clean_text, find_class, new_names

MOST_OPEN_A_PERSON = 100


@dataclass(frozen=True)
class Cost:
    """What adding any class now would undo."""

    accepted_labels: int
    certificates: int
    running_audit: bool


def cost_of_a_class(dataset: Dataset) -> Cost:
    certificates = dataset.certificates.filter(withdrawn_at=None).count()
    return Cost(dataset.accepted_count, certificates, dataset.audits.running().exists())


def propose_class(
    *, user: User, dataset: Dataset, name: str, note: str = "", query_id: int | None = None
) -> Proposal:
    """With the item of the user's query as an example. Sending it twice stores it once."""
    require(user, dataset, Role.ANNOTATOR)
    name, note = clean_name(name, "class"), clean_text(note, "note")
    with locked(dataset):
        if not new_names(dataset, [name]):
            raise Conflict(f"There is a class for that already: {find_class(dataset, name)}.")
        query = dataset.queries.filter(pk=query_id, user=user).first() if query_id else None
        if query_id is not None and query is None:
            raise BadInput("You were not given such a query.")
        mine = dataset.proposals.open().filter(author=user)
        if mine.exclude(key=class_key(name)).count() >= MOST_OPEN_A_PERSON:
            raise Conflict(f"{MOST_OPEN_A_PERSON} of your proposals wait for an owner already.")
        proposal = mine.filter(key=class_key(name)).first()
        proposal = proposal or Proposal(dataset=dataset, author=user, key=class_key(name))
        proposal.name, proposal.note = name, note or proposal.note
        proposal.item_id = query.item_id if query else proposal.item_id
        proposal.save()
    return proposal


def proposals_for(*, user: User, dataset: Dataset) -> QuerySet[Proposal]:
    """Everyone's for an owner, otherwise the user's own. Latest first."""
    require(user, dataset, Role.ANNOTATOR)
    found = dataset.proposals.select_related("author", "item").order_by("-id")
    return found if role_of(user, dataset) == Role.OWNER else found.filter(author=user)


def accept_proposal(
    *, user: User, dataset: Dataset, proposal_id: int, withdraw: bool = False
) -> LabelClass:
    """Add the class. If that costs accepted labels, the owner must agree with `withdraw`."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        proposal = _open_proposal(dataset, proposal_id)
        if new_names(dataset, [proposal.name]):
            if dataset.accepted_count and not withdraw:
                raise Conflict(
                    f"A new class withdraws every certificate, and {dataset.accepted_count:,} "
                    "accepted labels would be open again. Agree to withdraw them, or decline."
                )
            add_classes(user=user, dataset=dataset, names=[proposal.name])
        _settle(proposal, Proposal.State.ACCEPTED)
        return find_class(dataset, proposal.name)


def decline_proposal(*, user: User, dataset: Dataset, proposal_id: int) -> Proposal:
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        proposal = _open_proposal(dataset, proposal_id)
        _settle(proposal, Proposal.State.DECLINED)
    return proposal


def _open_proposal(dataset: Dataset, proposal_id: int) -> Proposal:
    proposal = dataset.proposals.filter(pk=proposal_id).first()
    if proposal is None:
        raise NotFound("There is no such proposal.")
    if proposal.state != Proposal.State.OPEN:
        raise Conflict(f"The proposal {proposal.name!r} was {proposal.state} already.")
    return proposal


def _settle(proposal: Proposal, state: Proposal.State) -> None:
    """Together with other people's proposals of the same name."""
    proposal.dataset.proposals.open().filter(key=proposal.key).update(state=state)
    proposal.state = state
