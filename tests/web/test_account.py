import pytest
from django.contrib.auth import get_user
from django.urls import reverse

from labeling.models import Token
from labeling.services import people
from tests.web.reading import words
from tests.web.scenes import PASSWORD

NEW_PASSWORD = {"new_password1": "fig-ladder-77", "new_password2": "fig-ladder-77"}


@pytest.fixture
def link(db):
    secret = people.issue_token(user=people.create_user(name="guest"), use=Token.Use.SIGN_IN)
    return reverse("sign-in-link", args=[secret])


def test_a_link_signs_in_once(client, link):
    assert client.get(link, {"next": "/account/"}).url == "/account/"
    assert get_user(client).username == "guest"
    client.post(reverse("sign-out"))
    assert "was used already" in words(client.get(link, follow=True))
    assert get_user(client).is_anonymous


def test_opening_a_link_again_while_signed_in_just_goes_on(client, link):
    client.get(link)
    assert client.get(link, {"next": "/account/"}).url == "/account/"


@pytest.mark.parametrize("target", ["https://example.com/", "//example.com", "javascript:void 0"])
def test_a_link_never_leads_off_the_site(client, link, target):
    assert client.get(link, {"next": target}).url == "/"


def test_an_api_token_is_no_sign_in_link(client, db):
    secret = people.issue_token(user=people.create_user(name="script"))
    client.get(reverse("sign-in-link", args=[secret]))
    assert get_user(client).is_anonymous


def test_who_came_by_link_sets_a_password_without_an_old_one(client, link):
    client.get(link)
    assert "password is saved" in words(client.post("/account/", NEW_PASSWORD, follow=True))
    client.post(reverse("sign-out"))
    client.post(reverse("sign-in"), {"username": "guest", "password": "fig-ladder-77"})
    assert get_user(client).username == "guest"


def test_changing_a_password_takes_the_old_one(client, owner):
    client.post("/account/", NEW_PASSWORD | {"old_password": "wrong"})
    owner.refresh_from_db()
    assert owner.check_password(PASSWORD)
    client.post("/account/", NEW_PASSWORD | {"old_password": PASSWORD})
    assert get_user(client).check_password("fig-ladder-77")


def test_a_new_token_works_and_is_shown_once(client, owner):
    page = client.post(reverse("new-token"))
    secret = page.context["token"]
    assert secret in page.text
    assert "no-store" in page["Cache-Control"]
    assert people.user_of_token(secret) == owner
    assert secret not in client.get(reverse("new-token"), follow=True).text
    assert owner.tokens.count() == 1
