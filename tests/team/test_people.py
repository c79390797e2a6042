import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from labeling.models import Token, User
from labeling.models.team import Invitation
from tests.service.client import Client, Remote
from tests.team.steps import answer_next, listed


def accept(client, invitation, **options):
    return client.call("post", "invitations/accept/", {"secret": invitation["secret"]}, **options)


def test_an_invitation_gives_its_role_once_and_only_its_hash_is_kept(texts):
    invitation = texts.call("post", "invitations/", {"role": "reviewer"})
    assert invitation["secret"] not in str(
        [*Invitation.objects.values(), listed(texts, "invitations/")]
    )
    assert accept(texts.client, invitation)["role"] == "owner"
    assert accept(Client("guest"), invitation)["role"] == "reviewer"
    accept(Client("late"), invitation, status=404)
    assert [each["user"] for each in listed(texts, "members/")] == ["guest", "owner"]


@pytest.mark.parametrize("end", ["expired", "revoked", "author demoted", "author removed"])
def test_an_invitation_that_has_ended_lets_nobody_in(texts, end):
    invitation = texts.join("second", "owner").call("post", "invitations/", {"role": "owner"})
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "revoked": lambda: texts.call("delete", f"invitations/{invitation['id']}/"),
        "author demoted": lambda: texts.call(
            "post", "members/", {"user": "second", "role": "reviewer"}
        ),
        "author removed": lambda: texts.call("delete", "members/second/"),
    }[end]()
    guest = Client("guest")
    accept(guest, invitation, status=404)
    Remote(guest, texts.id).call("get", status=404)
    assert listed(texts, "invitations/") == []


def test_a_removed_members_answers_stay_and_their_queries_go_back(texts):
    other = texts.join("other")
    answer_next(other, "a")
    held = other.queries(19)
    texts.call("delete", "members/other/")
    other.client.answer(held[0], "a", status=404)
    assert (len(texts.queries(20)), texts.counts("human")) == (19, (1,))
    assert "no owner" in texts.call("delete", "members/owner/", status=409)["detail"]


def test_a_revoked_token_stops_working_and_only_its_holder_can_revoke_it(owner):
    made = owner.call("post", "account/tokens/", {"name": "nightly"})
    script = APIClient(headers={"Authorization": f"Bearer {made['token']}"})
    assert script.get("/api/v1/account/tokens/").json()["results"][1]["name"] == "nightly"
    assert made["token"] not in str(list(Token.objects.values()))
    Client("other").call("delete", f"account/tokens/{made['id']}/", status=404)
    owner.call("delete", f"account/tokens/{made['id']}/")
    assert script.get("/api/v1/datasets/").status_code == 401


def test_a_password_change_takes_the_old_one_and_limits_guesses_at_it(owner):
    def change(status, **body):
        owner.call("post", "account/password/", body, status=status)

    change(400, new="short")
    change(204, new="fig-ladder-77")
    change(204, old="fig-ladder-77", new=" plum-kettle-41")
    for _ in range(10):
        change(400, old="guess", new="fig-ladder-78")
    change(429, old=" plum-kettle-41", new="fig-ladder-78")
    assert User.objects.get().check_password(" plum-kettle-41")


def test_proposals_of_one_name_are_stored_once_a_person_and_settled_together(texts):
    one, two = texts.join("one"), texts.join("two")
    (query,) = one.queries(1)
    body = {"name": "Refund", "note": "neither fits", "query": query["id"]}
    first = one.call("post", "proposals/", body)
    assert (one.call("post", "proposals/", body), first["item"]) == (first, query["item"]["id"])
    two.call("post", "proposals/", body, status=400)
    two.call("post", "proposals/", {"name": "A"}, status=409)
    two.call("post", "proposals/", {"name": " refund"})
    spam = two.call("post", "proposals/", {"name": "spam"})
    assert (len(listed(one, "proposals/")), len(listed(texts, "proposals/"))) == (1, 3)
    texts.call("post", f"proposals/{first['id']}/accept/", {})
    texts.call("post", f"proposals/{spam['id']}/decline/")
    texts.call("post", f"proposals/{spam['id']}/accept/", {}, status=409)
    assert [each["state"] for each in listed(two, "proposals/")] == ["declined", "accepted"]
    assert texts.state()["classes"] == ["a", "b", "Refund"]


@pytest.mark.parametrize(
    "change", [{"overlap": 1.5}, {"overlap": -1}, {"stream_rate": 0}, {"guidelines": "x" * 50_001}]
)
def test_a_team_setting_out_of_range_is_refused(texts, change):
    texts.call("patch", "", change, status=400)
