import pytest
from rest_framework.test import APIClient

from labeling.models import Token
from labeling.services.people import issue_token, redeem_sign_in_link
from tests.service.client import Client, Remote

OWNER_ONLY = [
    ("patch", "", {"target": 0.9}),
    ("delete", "", None),
    ("post", "audits/", None),
    ("post", "classes/", {"name": "c"}),
    ("patch", "classes/1/", {"name": "c"}),
    ("delete", "classes/1/", None),
    ("post", "classes/1/merge/", {"into": "b"}),
    ("post", "imports/", None),
    ("post", "items/", [{"data": {"text": "x"}}]),
    ("post", "members/", {"user": "owner", "role": "annotator"}),
]
FOR_MEMBERS = [("get", "", None), ("get", "classes/", None), ("post", "queries/", {})]


def test_health_needs_no_token_and_everything_else_does(db):
    assert APIClient().get("/healthz").json() == {"status": "ok"}
    assert APIClient().get("/api/v1/datasets/").status_code == 401
    wrong = APIClient(headers={"Authorization": "Bearer nonsense"})
    assert wrong.get("/api/v1/datasets/").status_code == 401


def test_other_peoples_data_does_not_exist(texts):
    stranger = Client("stranger")
    for method, path, body in [*OWNER_ONLY, *FOR_MEMBERS, ("get", "export.csv", None)]:
        Remote(stranger, texts.id).call(method, path, body, status=404)
    stranger.call("get", f"jobs/{texts.state()['jobs'][0]['id']}/", status=404)
    stranger.answer(texts.queries(1)[0], "a", status=404)
    assert stranger.call("get", "datasets/")["results"] == []


@pytest.mark.parametrize("role", ["annotator", "reviewer"])
def test_only_owners_change_a_data_set(texts, role):
    member = texts.join("member", role)
    for method, path, body in OWNER_ONLY:
        member.call(method, path, body, status=403)
    for method, path, body in FOR_MEMBERS:
        member.call(method, path, body, status=200)


def test_reviewers_may_export_and_annotators_may_not(texts):
    texts.join("annotator").call("get", "export.csv", status=403)
    assert len(texts.join("reviewer", "reviewer").export()) == 20


def test_an_admin_owns_every_data_set(texts):
    assert (
        Remote(Client("root", admin=True), texts.id).call("patch", "", {"budget": 5})["budget"] == 5
    )


def test_the_last_owner_cannot_step_down(texts):
    texts.call("post", "members/", {"user": "owner", "role": "annotator"}, status=409)


def test_tokens_are_stored_hashed_and_serve_one_purpose(owner):
    link = issue_token(user=owner.user, use=Token.Use.SIGN_IN)
    assert not Token.objects.filter(digest__contains=link).exists()
    as_api_token = APIClient(headers={"Authorization": f"Bearer {link}"})
    assert as_api_token.get("/api/v1/datasets/").status_code == 401
    assert redeem_sign_in_link(link) == owner.user
    assert redeem_sign_in_link(link) is None
    assert redeem_sign_in_link(issue_token(user=owner.user)) is None
