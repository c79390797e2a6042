"""Links that let one person into a data set, with an account that they have or now make."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, NotFound
from labeling.models import Dataset, Member, User
from labeling.models.team import Invitation
from labeling.services.access import Role, author, digest_of, includes, locked, require, writing
from labeling.services.classes import clean_text
from labeling.services.people import check_role, new_secret, new_user

DAYS = 7
MOST_DAYS = 30


def invite(
    *, user: User, dataset: Dataset, role: str, note: str = "", days: int = DAYS
) -> tuple[Invitation, str]:
    """The invitation and its secret, which cannot be had again."""
    check_role(role)
    if not 1 <= days <= MOST_DAYS:
        raise BadInput(f"An invitation lasts 1 to {MOST_DAYS} days.")
    secret = new_secret()
    with locked(dataset):
        require(user, dataset, Role.OWNER)
        invitation = dataset.invitations.create(
            role=role,
            note=clean_text(note, "note", limits.NAME_CHARACTERS),
            digest=digest_of(secret),
            author=author(user),
            expires_at=timezone.now() + timedelta(days=days),
        )
    return invitation, secret


def open_invitations(*, user: User, dataset: Dataset) -> QuerySet[Invitation]:
    require(user, dataset, Role.OWNER)
    return dataset.invitations.open()


def revoke(*, user: User, dataset: Dataset, invitation_id: int) -> None:
    with locked(dataset):
        if not open_invitations(user=user, dataset=dataset).filter(pk=invitation_id).delete()[0]:
            raise NotFound("There is no such invitation. It may have been used meanwhile.")


def find(secret: str) -> Invitation:
    invitation = Invitation.objects.open().filter(digest=digest_of(secret)).first()
    if invitation is None:
        raise NotFound("This invitation was used or revoked, or has expired. Ask for a new one.")
    return invitation


def accept(*, user: User, secret: str) -> Member:
    """Use it up. It never lowers a role, and stays unused if it would give the user nothing."""
    dataset = find(secret).dataset
    with locked(dataset):
        invitation = find(secret)
        member = dataset.members.filter(user=user).first()
        if member and includes(member.role, invitation.role):
            return member
        invitation.delete()
        return dataset.members.update_or_create(user=user, defaults={"role": invitation.role})[0]


def accept_as_new_user(*, secret: str, name: str, password: str) -> Member:
    """The link is checked first, so that without one nobody learns which names are taken."""
    find(secret)
    user = new_user(name=name, guest=True, password=password)
    with writing():
        user.save()
        return accept(user=user, secret=secret)
