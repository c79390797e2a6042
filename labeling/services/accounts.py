"""What only an operator does to accounts: making the first, changing rights, removing one."""

from typing import Literal, get_args

from labeling.errors import NotFound
from labeling.models import Dataset, Token, User
from labeling.models.team import Invitation
from labeling.services import people
from labeling.services.access import Role, digest_of, locked, writing

Rights = Literal["guest", "user", "admin"]
RIGHTS = get_args(Rights)


def first_user_secret() -> str | None:
    """For whoever reads the server's output, as long as there is no user. It ends earlier ones."""
    if User.objects.exists():
        return None
    secret = people.new_secret()
    Token.objects.filter(use=Token.Use.FIRST_USER).delete()
    Token.objects.create(use=Token.Use.FIRST_USER, digest=digest_of(secret))
    return secret


def check_first_user_secret(secret: str) -> None:
    if User.objects.exists() or not people.fresh_links(Token.Use.FIRST_USER, secret).exists():
        raise _used()


def create_first_user(*, secret: str, name: str, password: str) -> User:
    with writing():
        check_first_user_secret(secret)
        if not people.fresh_links(Token.Use.FIRST_USER, secret).delete()[0]:
            raise _used()
        return people.create_user(name=name, admin=True, password=password)


def set_rights(*, name: str, rights: Rights) -> None:
    user = people.find_user(name)
    user.is_guest, user.is_superuser = rights == "guest", rights == "admin"
    with writing():
        user.save(update_fields=["is_guest", "is_superuser"])
        if not user.is_superuser:  # Those made as an admin could let them back in.
            owned = user.memberships.filter(role=Role.OWNER).values("dataset")
            Invitation.objects.filter(author=user).exclude(dataset__in=owned).delete()


def remove_user(*, name: str, forget_name: bool = False) -> list[Dataset]:
    """Their answers stay. Gives the data sets that they leave with no owner but the admins.

    Safe to repeat, also to forget the name later.
    """
    user = people.find_user(name, removed_too=True)
    user.is_active = user.is_superuser = False
    user.set_unusable_password()
    with writing():
        user.save()
        user.tokens.all().delete()
        Invitation.objects.filter(author=user).delete()
    owned = list(Dataset.objects.filter(members__user=user, members__role=Role.OWNER))
    for dataset in Dataset.objects.filter(members__user=user):
        with locked(dataset):
            people.leave(dataset, user)
    if forget_name:
        user.username = f"removed user {user.pk}"  # No other name can have a space.
        user.save(update_fields=["username"])
    return [each for each in owned if not each.members.filter(role=Role.OWNER).exists()]


def _used() -> NotFound:
    return NotFound(
        "This link was used already, or has expired. While there is no user, `fewlabel serve` "
        "prints a new one each time it starts."
    )
