"""Users, their tokens, and their roles in data sets."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Member, Token, User
from labeling.services.access import Role, locked, require

SIGN_IN_LINK_LIFE = timedelta(days=1)


def create_user(*, name: str, admin: bool = False, password: str | None = None) -> User:
    """Without a password, the user gets in by token or sign-in link."""
    user = User(username=name, is_superuser=admin)
    user.set_password(password)
    if User.objects.filter(username__iexact=name).exists():
        raise Conflict(f"The user {name} exists already.")
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from None
    user.save()
    return user


def find_user(name: str) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise BadInput(f"There is no user {name}. An operator adds one with `fewlabel adduser`.")
    return user


def issue_token(*, user: User, use: Token.Use = Token.Use.API) -> str:
    secret = secrets.token_hex(24)
    user.tokens.create(use=use, digest=_digest(secret))
    return secret


def user_of_token(secret: str) -> User | None:
    holders = User.objects.filter(is_active=True)
    return holders.filter(tokens__use=Token.Use.API, tokens__digest=_digest(secret)).first()


def sign_in_path(*, user: User, then: str = "") -> str:
    """The path of a link that signs the user in once, and leads on to the path `then`."""
    secret = issue_token(user=user, use=Token.Use.SIGN_IN)
    return reverse("sign-in-link", args=[secret], query={"next": then} if then else None)


def redeem_sign_in_link(secret: str) -> User | None:
    """The link's user, the first time only."""
    fresh = Token.objects.filter(
        use=Token.Use.SIGN_IN,
        digest=_digest(secret),
        created_at__gt=timezone.now() - SIGN_IN_LINK_LIFE,
        user__is_active=True,
    )
    token = fresh.select_related("user").first()
    return token.user if token and fresh.delete()[0] else None


def set_member(*, user: User, dataset: Dataset, name: str, role: str) -> Member:
    require(user, dataset, Role.OWNER)
    if role not in Role.values:
        raise BadInput(f"Unknown role {role!r}. Choose from: {', '.join(Role.values)}.")
    person = find_user(name)
    with locked(dataset):
        owners = list(dataset.members.filter(role=Role.OWNER).values_list("user", flat=True))
        if role != Role.OWNER and owners == [person.pk]:
            raise Conflict("The data set would have no owner. Make someone else an owner first.")
        return dataset.members.update_or_create(user=person, defaults={"role": role})[0]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
