"""The first user, guests, removed users, and the limit on guesses."""

from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.core.management import CommandError
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone

from labeling.errors import BadInput, TooFrequent
from labeling.models import Answer, Token, User
from labeling.services import accounts, invitations, passwords, people
from tests.service.client import Client
from tests.service.test_commands import run

PASSWORD = "plum-kettle-41"
FORM = {"name": "first", "password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def welcome(db):
    return reverse("first-user", args=[accounts.first_user_secret()])


def test_the_first_link_makes_one_admin_and_outlasts_a_look_or_a_slip(client, welcome):
    assert Browser().get(welcome).status_code == 200
    assert (
        "too common"
        in client.post(welcome, FORM | dict.fromkeys(["password", "again"], "password")).text
    )
    assert client.post(welcome, FORM).url == "/"
    assert get_user(client).is_superuser
    assert Browser().post(welcome, FORM | {"name": "second"}).status_code == 404
    assert (User.objects.count(), accounts.first_user_secret()) == (1, None)


@pytest.mark.parametrize(
    "end",
    [
        lambda: run("adduser", "other"),
        accounts.first_user_secret,
        lambda: Token.objects.update(created_at=timezone.now() - timedelta(days=1)),
    ],
    ids=["a user", "another start", "a day"],
)
def test_the_first_link_ends_with(client, welcome, end):
    end()
    assert client.post(welcome, FORM).status_code == 404
    assert not User.objects.filter(is_superuser=True).exists()


def test_an_invited_account_creates_no_data_set_until_an_operator_allows_it(texts, owner):
    secret = texts.call("post", "invitations/", {"role": "owner"})["secret"]
    guest = invitations.accept_as_new_user(secret=secret, name="guest", password=PASSWORD).user
    owner.http.credentials(HTTP_AUTHORIZATION=f"Bearer {people.issue_token(user=guest)}")
    body = {"name": "mine", "kind": "text"}
    assert "moduser" in owner.call("post", "datasets/", body, status=403)["detail"]
    run("moduser", "guest", "user")
    owner.call("post", "datasets/", body, status=201)


def test_a_former_admins_invitations_end(texts):
    admin = Client("admin", admin=True)
    admin.call("post", f"datasets/{texts.id}/invitations/", {"role": "owner"})
    run("moduser", "admin", "user")
    admin.call("get", f"datasets/{texts.id}/", status=404)
    assert texts.call("get", "invitations/")["results"] == []


def test_a_removed_user_is_shut_out_and_their_answers_stay(texts, client):
    other = texts.join("leaver", "owner")
    other.client.call("post", "account/password/", {"new": PASSWORD})
    client.post(reverse("sign-in"), {"username": "leaver", "password": PASSWORD})
    assert client.get("/").status_code == 200
    link = people.sign_in_path(user=other.client.user)
    other.call("post", "invitations/", {"role": "owner"})
    answered, held = other.queries(2)
    other.client.answer(answered, "b")
    before = texts.export()

    run("deluser", "LEAVER")
    other.call("get", status=401)
    client.get(link)
    client.post(reverse("sign-in"), {"username": "leaver", "password": PASSWORD})
    assert client.get("/").status_code == 302
    assert texts.call("get", "invitations/")["results"] == []
    texts.call("post", "members/", {"user": "leaver", "role": "owner"}, status=400)
    assert texts.queries(1)[0]["item"] == held["item"]
    assert (texts.export(), Answer.objects.get().who) == (before, "leaver")

    with pytest.raises(CommandError, match="was removed"):
        run("adduser", "leaver")
    run("deluser", "leaver", "--forget-name")
    run("adduser", "leaver")
    assert (texts.export(), Answer.objects.get().who[:12]) == (before, "removed user")


def test_removing_a_last_owner_keeps_the_data_set_and_says_so(texts):
    assert "'data' has no owner now" in run("deluser", "owner")
    assert Client("admin", admin=True).call("get", f"datasets/{texts.id}/")["counts"]["items"] == 20


def test_one_address_cannot_try_a_password_on_every_name(db, monkeypatch):
    monkeypatch.setattr(passwords, "TRIES_AT_ALL_NAMES", 3)

    def guess(name, address):
        with pytest.raises((BadInput, TooFrequent)) as refusal:  # noqa: SIM117
            with passwords.password_try(name, address=address):
                raise BadInput("wrong")
        return refusal.type

    assert [guess(name, "192.0.2.1") for name in "abcd"] == [BadInput] * 3 + [TooFrequent]
    assert guess("d", "192.0.2.2") is BadInput
