from datetime import timedelta

from django.contrib.auth import get_user
from django.db.models import F
from django.test import Client
from django.urls import reverse

from labeling.models import User
from labeling.models.people import PasswordTry
from labeling.services import passwords, people, proposals, review
from tests.web import scenes
from tests.web.reading import words

NEWCOMER = {"name": "newcomer", "password": scenes.PASSWORD, "again": scenes.PASSWORD}


def invite(client, dataset):
    form = {"invite": "", "invite-role": "reviewer"}
    return client.post(reverse("members", args=[dataset.pk]), form).context["link"]


def test_an_invitation_link_creates_an_account_and_a_mistake_does_not_use_it_up(client, tickets):
    link, guest = invite(client, tickets), Client()
    assert "Join Tickets" in words(guest.get(link))
    for wrong, why in [
        ({"name": "FIRST"}, "exists already"),
        ({"again": "other"}, "passwords differ"),
        ({"password": "password", "again": "password"}, "too common"),
    ]:
        assert why in words(guest.post(link, NEWCOMER | wrong))
    assert guest.post(link, NEWCOMER).url == reverse("dataset", args=[tickets.pk])
    assert tickets.members.get(user=get_user(guest)).role == "reviewer"
    assert "was used or revoked" in words(Client().post(link, NEWCOMER | {"name": "second"}))
    assert User.objects.count() == 2


def test_someone_signed_in_joins_only_by_pressing_the_button(client, tickets):
    link = invite(client, tickets)
    client.force_login(people.create_user(name="guest"))
    assert "Join as guest" in words(client.get(link))
    assert tickets.members.count() == 1
    client.post(link)
    assert tickets.members.count() == 2


def test_an_owner_revokes_invitations_and_removes_members(client, tickets):
    link, members = invite(client, tickets), reverse("members", args=[tickets.pk])
    revoke = reverse("revoke-invitation", args=[tickets.pk])
    client.post(revoke, {"id": tickets.invitations.get().pk})
    assert Client().get(link).status_code == 404
    assert "would have no owner" in words(client.post(members, {"remove": "", "name": "first"}))
    scenes.member(tickets, "owner")
    assert client.post(members, {"remove": "", "name": "first"}).url == "/"


def test_ten_wrong_passwords_pause_signing_in_for_that_name(owner):
    def sign_in(name, password):
        return Client().post(reverse("sign-in"), {"username": name, "password": password})

    for name in ("first", "nobody"):
        assert {sign_in(name, "guess").status_code for _ in range(10)} == {200}
        sign_in(name, "")
        refused = sign_in(name, scenes.PASSWORD)
        assert (refused.status_code, "Wait 10 minutes" in words(refused)) == (429, True)
    PasswordTry.objects.update(at=F("at") - timedelta(minutes=10))
    assert sign_in("first", scenes.PASSWORD).status_code == 302
    assert not PasswordTry.objects.exists()


def test_other_peoples_guesses_lock_nobody_out(owner, monkeypatch):
    def sign_in(password, address, browser=None):
        form = {"username": "first", "password": password}
        return (browser or Client()).post(reverse("sign-in"), form, REMOTE_ADDR=address).status_code

    monkeypatch.setattr(passwords, "TRIES", 2)
    monkeypatch.setattr(passwords, "TRIES_FROM_ALL_ADDRESSES", 3)
    own, colleagues = Client(), Client()
    colleagues.get(people.sign_in_path(user=people.create_user(name="colleague")))
    assert [sign_in("guess", "192.0.2.1", colleagues) for _ in range(3)] == [200, 200, 429]
    assert sign_in(scenes.PASSWORD, "192.0.2.2", own) == 302
    assert [sign_in("guess", "192.0.2.3") for _ in range(2)] == [200, 429]
    own.post(reverse("sign-out"))
    assert sign_in(scenes.PASSWORD, "192.0.2.1", own) == 302
    assert [sign_in("guess", "192.0.2.1", own) for _ in range(3)] == [200, 200, 429]


def test_a_named_token_is_listed_and_can_be_revoked(client, owner):
    secret = client.post(reverse("new-token"), {"name": "nightly"}).context["token"]
    assert "nightly" in words(client.get(reverse("account")))
    client.post(reverse("revoke-token"), {"id": owner.tokens.get().pk})
    assert people.user_of_token(secret) is None


def test_an_owner_sees_the_cost_beside_proposals_and_settles_them(client, tickets):
    annotator, page = scenes.member(tickets, "annotator"), reverse("classes", args=[tickets.pk])
    for name, verdict in [("refund", "accept"), ("<em>spam", "decline")]:
        made = proposals.propose_class(user=annotator, dataset=tickets, name=name, note="<em>")
        shown = client.get(page)
        assert "1 proposed class A new class ends any running audit" in words(shown)
        assert "<em>" not in shown.text
        client.post(page, {"proposal": made.pk, "verdict": verdict})
    assert [each.name for each in tickets.classes.active()] == ["billing", "delivery", "refund"]
    assert "proposed" not in words(client.get(page))


def test_team_settings_are_typed_as_percentages(client, tickets):
    page = reverse("settings", args=[tickets.pk])
    form = {name: value or "" for name, value in client.get(page).context["form"].initial.items()}
    assert form["overlap"] == 5
    client.post(page, form | {"overlap": 12.5, "stream_rate": 2, "guidelines": "One.\r\nTwo."})
    tickets.refresh_from_db()
    assert (tickets.overlap, tickets.stream_rate, tickets.guidelines) == (0.125, 0.02, "One.\nTwo.")


def test_the_review_page_keeps_notes_as_text_and_shrugs_off_odd_parameters(client, owner, tickets):
    page = reverse("review", args=[tickets.pk])
    assert "Nothing to review" in words(client.get(page))
    review.flag_item(user=owner, dataset=tickets, item_id=tickets.items.first().pk, note="<em>")
    for odd in [{}, {"passed": "9" * 30, "kind": "other"}, {"passed": "7"}, {"passed": "-1"}]:
        assert "first flagged it: <q" in client.get(page, odd).text.replace("</bdi>", "")
    assert "<em>" not in client.get(page).text
