import re

import pytest
from django.apps import apps
from django.db import transaction
from rest_framework.test import APIClient

from labeling.models import Item, Token
from labeling.services.accounts import set_rights
from labeling.services.people import issue_token, redeem_sign_in_link
from tests.service.client import Client, Remote
from tests.service.contract import check_reply, operations
from tests.service.world import URL, World

ROLES = ["annotator", "reviewer", "owner"]
# The least role for each call. None is any user with a token.
RULES = {
    None: """list_datasets create_dataset accept_invitation change_password list_tokens create_token
        revoke_token""",
    "annotator": """get_dataset get_job list_jobs get_image get_thumbnail list_classes
        list_examples list_proposals propose_class lease_queries answer_query skip_query undo_query
        flag_query list_own_answers correct_answer list_skipped""",
    "reviewer": """browse_items count_items map_items browse_item list_review_queue
        look_for_mistakes decide_item undo_decision flag_item dismiss_flags list_bulks label_in_bulk
        undo_bulk list_members get_team export predict predict_file get_prediction list_arrivals""",
    "owner": """update_dataset request_audit add_items import_file add_class edit_class
        archive_class merge_class get_cost_of_a_class accept_proposal decline_proposal set_member
        remove_member list_invitations invite revoke_invitation list_webhooks add_webhook
        change_webhook delete_webhook ping_webhook list_deliveries export_answers get_model
        delete_dataset""",
}
LEAST_ROLE = {name: role for role, names in RULES.items() for name in names.split()}
# Things that only the person they belong to may touch.
PERSONAL = {"query_id", "answer_id", "token_id", "prediction_id"}


@pytest.fixture
def world(texts):
    return World(texts)


def calls():
    """In the order of the rules, so that deleting the data set's files comes last."""
    known = operations()
    return [known[name] for name in LEAST_ROLE]


def named_in(operation):
    return set(re.findall(r"{(\w+)}", operation["path"]))


def status_of(world, http, operation, parts):
    """Every reply must also fit the schema. What the call changed is rolled back."""
    with transaction.atomic():
        reply = world.send(http, operation, parts)
        check_reply(reply)
        transaction.set_rollback(True)
    return "allowed" if reply.status_code < 300 else reply.status_code


def test_every_call_has_a_rule_and_the_schema_states_it():
    assert {name: each.get("x-role") for name, each in operations().items()} == LEAST_ROLE


def test_health_needs_no_token_and_every_call_does(world):
    assert APIClient().get("/healthz").json() == {"status": "ok"}
    for http in APIClient(), APIClient(headers={"Authorization": "Bearer nonsense"}):
        assert {status_of(world, http, each, world.parts_for(each)) for each in calls()} == {401}


@pytest.mark.parametrize("role", ROLES)
def test_each_role_may_make_exactly_its_calls(world, role):
    http = world.members[role].client.http
    got = {
        each["operationId"]: status_of(world, http, each, world.parts_for(each, role))
        for each in calls()
    }
    mine = [None, *ROLES[: ROLES.index(role) + 1]]
    assert got == {name: "allowed" if least in mine else 403 for name, least in LEAST_ROLE.items()}


@pytest.mark.parametrize(
    "who", ["stranger", "owner of another", "removed member", "admin, while it is being deleted"]
)
def test_other_peoples_data_does_not_exist(world, who, monkeypatch):
    holder = "reviewer" if who == "removed member" else "owner"
    client = world.members[holder].client if who == "removed member" else Client("outsider")
    if who == "removed member":
        world.dataset.call("delete", "members/reviewer/")
    if who == "admin, while it is being deleted":
        client, holder = world.dataset.client, "owner"
        set_rights(name=client.name, rights="admin")
        monkeypatch.setattr("labeling.services.deletion.AT_ONCE", 0)
        world.dataset.call("delete")
        assert Item.objects.exists()
    assert client.call("get", "datasets/")["results"] == []
    if who == "owner of another":
        client.create("text", "ab")
    got = {
        each["operationId"]: status_of(world, client.http, each, world.parts_for(each, holder))
        for each in calls()
        if LEAST_ROLE[each["operationId"]]
    }
    assert got == dict.fromkeys(got, 404)


def test_ones_own_data_set_is_no_door_to_the_parts_of_another(world):
    outsider = Client("outsider")
    own = {"dataset_id": outsider.create("text", "ab").id}
    got = {
        each["operationId"]: status_of(world, outsider.http, each, world.parts_for(each) | own)
        for each in calls()
        if named_in(each) - {"dataset_id", "file_format"}
    }
    assert got == dict.fromkeys(got, 404)


def test_not_even_an_owner_acts_in_another_members_name(world):
    http = world.dataset.client.http
    got = {
        each["operationId"]: status_of(world, http, each, world.parts_for(each, "reviewer"))
        for each in calls()
        if named_in(each) & PERSONAL
    }
    assert got and got == dict.fromkeys(got, 404)


def test_no_call_changes_anything_for_a_browser_without_its_csrf_token(world):
    browser = APIClient(enforce_csrf_checks=True)
    browser.force_login(world.dataset.client.user)
    changing = [each for each in calls() if each["method"] != "get"]
    assert {world.send(browser, each, world.parts_for(each)).status_code for each in changing} == {
        403
    }


def test_an_admin_owns_every_data_set(texts):
    assert (
        Remote(Client("root", admin=True), texts.id).call("patch", "", {"budget": 5})["budget"] == 5
    )


def test_the_last_owner_cannot_step_down(texts):
    texts.call("post", "members/", {"user": "owner", "role": "annotator"}, status=409)


def test_a_copy_of_the_database_holds_no_secret(texts, owner):
    secrets = [
        owner.call("post", "account/tokens/", {"name": "script"})["token"],
        issue_token(user=owner.user, use=Token.Use.SIGN_IN),
        texts.call("post", "invitations/", {"role": "owner"})["secret"],
        texts.call("post", "webhooks/", {"url": URL})["secret"].removeprefix("whsec_"),
        "plum-kettle-41",
    ]
    owner.call("post", "account/password/", {"new": secrets[-1]})
    stored = repr([list(model._base_manager.values()) for model in apps.get_models()])
    assert URL in stored
    assert not [secret for secret in secrets if secret in stored]


def test_a_token_serves_one_purpose(owner):
    link = issue_token(user=owner.user, use=Token.Use.SIGN_IN)
    as_api_token = APIClient(headers={"Authorization": f"Bearer {link}"})
    assert as_api_token.get("/api/v1/datasets/").status_code == 401
    assert redeem_sign_in_link(link) == owner.user
    assert redeem_sign_in_link(link) is None
    assert redeem_sign_in_link(issue_token(user=owner.user)) is None
