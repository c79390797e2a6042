"""Users, their tokens, and their roles in data sets."""

import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict, NotFound
from labeling.files.values import check_values
from labeling.models import Dataset, Member, Query, Token, User
from labeling.prepared import prepared
from labeling.services.access import Role, digest_of, locked, require
from labeling.services.classes import clean_text
from labeling.services.queries import release

SIGN_IN_LINK_LIFE = timedelta(days=1)


def create_user(*, name: str, admin: bool = False, password: str | None = None) -> User:
    """Without a password, the user gets in by token or sign-in link."""
    user = new_user(name=name, admin=admin, password=password)
    user.save()
    return user


def new_user(
    *, name: str, admin: bool = False, guest: bool = False, password: str | None = None
) -> User:
    """Checked, but not saved: hashing a password takes too long to do under a lock."""
    name = User.normalize_username(name)
    check_values({"name": name}, "The user")
    user = User(username=name, is_superuser=admin, is_guest=guest)
    user.set_password(password)
    if other := User.objects.filter(username__iexact=name).first():
        state = "exists already" if other.is_active else "was removed, but the name is still taken"
        raise Conflict(f"The user {name} {state}.")
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from None
    return user


def find_user(name: str, *, removed_too: bool = False) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None or not (user.is_active or removed_too):
        raise BadInput(f"There is no user {name}. An operator adds one with `fewlabel adduser`.")
    return user


def new_secret() -> str:
    return secrets.token_hex(24)


def issue_token(*, user: User, use: Token.Use = Token.Use.API, name: str = "") -> str:
    secret = new_secret()
    name = clean_text(name, "token's name", limits.NAME_CHARACTERS)
    user.tokens.create(use=use, name=name, digest=digest_of(secret))
    return secret


def api_tokens(user: User) -> QuerySet[Token]:
    return user.tokens.filter(use=Token.Use.API).order_by("id")


def revoke_token(*, user: User, token_id: int) -> None:
    if not api_tokens(user).filter(pk=token_id).delete()[0]:
        raise NotFound("You have no such token.")


def user_of_token(secret: str) -> User | None:
    return next(iter(_holder(digest_of(secret))), None)


@prepared
def _holder(digest: str) -> QuerySet[User]:
    return User.objects.filter(is_active=True, tokens__use=Token.Use.API, tokens__digest=digest)


def sign_in_path(*, user: User, then: str = "") -> str:
    """The path of a link that signs the user in once, and leads on to the path `then`."""
    secret = issue_token(user=user, use=Token.Use.SIGN_IN)
    return reverse("sign-in-link", args=[secret], query={"next": then} if then else None)


def redeem_sign_in_link(secret: str) -> User | None:
    """The link's user, the first time only."""
    fresh = fresh_links(Token.Use.SIGN_IN, secret).filter(user__is_active=True)
    token = fresh.select_related("user").first()
    return token.user if token and fresh.delete()[0] else None


def fresh_links(use: Token.Use, secret: str) -> QuerySet[Token]:
    since = timezone.now() - SIGN_IN_LINK_LIFE
    return Token.objects.filter(use=use, digest=digest_of(secret), created_at__gt=since)


def check_role(role: str) -> None:
    if role not in Role.values:
        raise BadInput(f"Unknown role {role!r}. Choose from: {', '.join(Role.values)}.")


def members_of(*, user: User, dataset: Dataset) -> QuerySet[Member]:
    require(user, dataset, Role.REVIEWER)
    return dataset.members.select_related("user").order_by("user__username")


def set_member(*, user: User, dataset: Dataset, name: str, role: str) -> Member:
    require(user, dataset, Role.OWNER)
    check_role(role)
    person = find_user(name)
    with locked(dataset):
        if role != Role.OWNER:
            _step_down(dataset, person)
        return dataset.members.update_or_create(user=person, defaults={"role": role})[0]


def remove_member(*, user: User, dataset: Dataset, name: str) -> None:
    """Their answers stay, and the queries in their hands go back to the queue."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        member = dataset.members.filter(user__username__iexact=name).first()
        if member is None:
            raise NotFound("There is no such member.")
        _step_down(dataset, member.user)
        leave(dataset, member.user)


def leave(dataset: Dataset, person: User) -> None:
    """Call with the data set locked."""
    for query in dataset.queries.leased().filter(user=person):
        release(query, Query.State.LAPSED)
    # Nothing may wait for them as for someone who is still labelling.
    dataset.queries.filter(user=person).exclude(leased_at=None).update(leased_at=None)
    dataset.members.filter(user=person).delete()


def _step_down(dataset: Dataset, person: User) -> None:
    """A former owner's invitations end too, or one of them could let them back in."""
    owners = list(dataset.members.filter(role=Role.OWNER).values_list("user", flat=True))
    if owners == [person.pk]:
        raise Conflict("The data set would have no owner. Make someone else an owner first.")
    dataset.invitations.filter(author=person).delete()
