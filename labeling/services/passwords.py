"""Changing a password, and limiting the guesses at one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from labeling.errors import BadInput, TooFrequent
from labeling.models import User
from labeling.models.people import PasswordTry
from labeling.services.access import digest_of

TRIES = 10
TRIES_FROM_ALL_ADDRESSES = 100
TRIES_AT_ALL_NAMES = 100
WINDOW = timedelta(minutes=10)
SIGNED_IN = "signed in"


@contextmanager
def password_try(name: str, *, known_as: str = "", address: str = "") -> Iterator[None]:
    """Around a check of this user's password, which raises if it is wrong. Limits the guessing.

    A caller who has been this user before is `known_as` something and has a count of their own, so
    nobody else's guesses can lock them out. All others count by name and address, and by
    each of the two alone.

    A try counts before its check, so that guesses sent together cannot all slip through, and
    names without an account count alike, so that the refusal tells nobody which exist.
    """
    PasswordTry.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    own = digest_of(repr((name, known_as or address)))
    limits = {own: TRIES}
    if not known_as:
        limits[digest_of(repr(name))] = TRIES_FROM_ALL_ADDRESSES
        limits[digest_of(repr([address]))] = TRIES_AT_ALL_NAMES
    made = [PasswordTry.objects.create(name=count).pk for count in limits]
    this = PasswordTry.objects.filter(pk__in=made)
    if any(PasswordTry.objects.filter(name=count).count() > most for count, most in limits.items()):
        this.delete()
        raise TooFrequent(
            f"Too many wrong passwords. Wait {WINDOW.seconds // 60} minutes, or ask whoever "
            "runs this server for a sign-in link.",
            WINDOW.seconds,
        )
    yield
    (this | PasswordTry.objects.filter(name=own)).delete()


def change_password(*, user: User, old: str, new: str) -> None:
    """Signs the user's browsers out; API tokens stay. A first password needs no `old`."""
    if user.has_usable_password():
        with password_try(user.username, known_as=SIGNED_IN):
            if not user.check_password(old):
                raise BadInput("That is not your current password.")
    try:
        validate_password(new, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages)) from None
    user.set_password(new)
    user.save(update_fields=["password"])
