import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from labeling.api.endpoints import EndpointView
from labeling.services import datasets, imports, people
from tests.web import scenes
from tests.web.reading import words
from tests.web.scenes import addresses

ROLES = ["annotator", "reviewer", "owner"]
# Who may open each address. The API's calls have their rules in tests/service/test_access.py.
RULES = {
    "anyone": "healthz readyz sign-in sign-out api-docs api-schema ^api/",
    "holder of the link": "sign-in-link invitation first-user",
    "user": "home account new-token revoke-token",
    "user but no guest": "new",
    "uploader": "new-preview preview-picture",
    "annotator": "dataset dataset-live label certificate-page certificate-file",
    "reviewer": """browse browse-item browse-label browse-undo review team export-page model
        prediction prediction-file""",
    "owner": """audit-now add-file add-file-preview model-file settings classes class members
        revoke-invitation webhooks delete""",
}
RULE_OF = {name: rule for rule, names in RULES.items() for name in names.split()}


def routes(resolver=None, parts=()):
    """Each address that is no API call, by its name or else its pattern, with what it takes."""
    found = {}
    for each in (resolver or get_resolver()).url_patterns:
        taken = [*parts, *each.pattern.converters]
        if isinstance(each, URLResolver):
            found |= routes(each, taken)
        elif not issubclass(getattr(each.callback, "cls", object), EndpointView):
            found[each.name or str(each.pattern)] = taken
    return found


def address(name, parts):
    if name in get_resolver().reverse_dict:
        return reverse(name, kwargs={part: parts.get(part, 10**9) for part in routes()[name]})
    return "/" + name.removeprefix("^")


def outcomes(client, parts, *rules):
    """What GET and POST give, where an address takes them. Changes are rolled back."""
    found = {}
    for name in (name for name, rule in RULE_OF.items() if rule in rules):
        for send in client.get, client.post:
            with transaction.atomic():
                reply = send(address(name, parts))
                transaction.set_rollback(True)
            assert reply.status_code != 500
            assert "default-src 'none'" in reply["Content-Security-Policy"]
            sent_away = reply.get("Location", "").startswith("/sign-in/?next=")
            found.setdefault(name, set()).add("sign in" if sent_away else reply.status_code)
    return {name: each - {405} for name, each in found.items()}


def all_are(outcome, found):
    assert found and found == {name: {outcome} for name in found}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def parts(owner, tickets):
    staged = imports.stage_file(user=owner, file=scenes.upload("text\nprivate"))
    return {
        "dataset_id": tickets.pk,
        "item_id": tickets.items.first().pk,
        "class_id": tickets.classes.first().pk,
        "import_id": staged.pk,
        "number": 0,
        "secret": people.new_secret(),
    }


def test_every_address_has_a_rule():
    assert set(routes()) == set(RULE_OF)
    assert {name for name, taken in routes().items() if "dataset_id" in taken} == {
        name for name, rule in RULE_OF.items() if rule in ROLES
    }


def test_a_stranger_gets_only_what_is_for_anyone(parts):
    private = RULES.keys() - {"anyone", "holder of the link"}
    all_are("sign in", outcomes(Client(), parts, *private))
    assert all(each - {"sign in", 403} for each in outcomes(Client(), parts, "anyone").values())
    stranger = Client()
    assert outcomes(stranger, parts, "holder of the link") == {
        "sign-in-link": {"sign in"},
        "invitation": {404},
        "first-user": {404},
    }
    all_are("sign in", outcomes(stranger, parts, "user"))


def test_other_peoples_data_does_not_exist(parts):
    outsider = people.create_user(name="outsider")
    own = scenes.with_rows(outsider, "table", [{"x": 1}], "ab")
    client = signed_in(outsider)
    all_are(404, outcomes(client, parts, "uploader", *ROLES))
    assert f"/datasets/{parts['dataset_id']}/" not in client.get("/").text
    found = outcomes(client, parts | {"dataset_id": own.pk}, *ROLES)
    of_others = {"item_id", "class_id", "import_id"}
    all_are(404, {name: each for name, each in found.items() if of_others & set(routes()[name])})


@pytest.mark.parametrize("role", ROLES)
def test_each_role_opens_and_is_shown_exactly_its_pages(tickets, parts, role):
    client = signed_in(scenes.member(tickets, role))
    found = outcomes(client, parts, *ROLES)
    refused = {name for name in found if ROLES.index(RULE_OF[name]) > ROLES.index(role)}
    assert {name for name, each in found.items() if each & {403, "sign in"}} == refused
    assert all(found[name] == {403} for name in refused)
    all_are(404, outcomes(client, parts, "uploader"))
    overview = client.get(address("dataset", parts)).text
    assert ("export.csv" in overview) == (role != "annotator")
    assert not [name for name in refused if address(name, parts) in overview]


def test_a_guest_has_an_account_but_cannot_upload(parts):
    guest = people.new_user(name="guest", guest=True)
    guest.save()
    all_are(403, outcomes(signed_in(guest), parts, "user but no guest"))
    for each in outcomes(signed_in(guest), parts, "user").values():
        assert not each & {403, "sign in"}


def test_no_address_takes_a_form_from_another_site(owner, parts):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner)
    statuses = {name: strict.post(address(name, parts)).status_code for name in RULE_OF}
    assert statuses == dict.fromkeys(RULE_OF, 403) | {
        "^api/": 404,
        "api-docs": 405,
        "api-schema": 405,
    }


def test_static_files_are_public_and_stored_ones_have_no_address(owner, settings):
    item = scenes.with_images(owner).items.first()
    assert (settings.MEDIA_ROOT / item.image.name).exists()
    assert Client().get("/static/labeling/logo.svg").status_code == 200
    for start in "/", "/media/", "/files/", "/static/", f"/static/../../..{settings.MEDIA_ROOT}/":
        assert signed_in(owner).get(start + item.image.name).status_code == 404
    for source in "../settings.py", "%2e%2e/settings.py", "labeling/../../settings.py":
        assert Client().get(f"/static/{source}").status_code == 404


def test_pages_run_nothing_inline_and_keep_markup_as_text(client, owner):
    dataset = scenes.with_texts(owner, classes=["<em>a_b</em>", "</script><em>"])
    datasets.update_dataset(user=owner, dataset=dataset, name="<em>name</em>")
    for address in ["/", "/new/", "/account/", "/nowhere/", *addresses(dataset).values()]:
        page = client.get(address)
        assert "default-src 'none'" in page["Content-Security-Policy"]
        assert "unsafe" not in page["Content-Security-Policy"]
        assert not re.search(r"<em>|<style|\sstyle=|\son\w+=|<script>", page.text)


def test_an_unknown_address_gets_our_own_page(client, owner):
    page = client.get("/nowhere/")
    assert page.status_code == 404
    assert "Go to your data sets" in words(page)


def test_a_form_without_its_token_is_refused_in_plain_words(owner):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(owner)
    assert "This form has expired" in words(strict.post(reverse("new-token")))
    assert not owner.tokens.exists()


def test_a_fault_on_the_server_shows_no_internals(client, tickets, monkeypatch):
    monkeypatch.setattr("labeling.services.overview.next_step", lambda dataset: 1 / 0)
    client.raise_request_exception = False
    page = client.get(reverse("dataset", args=[tickets.pk]))
    assert page.status_code == 500
    assert "Something went wrong" in words(page)
    assert "ZeroDivisionError" not in page.text
