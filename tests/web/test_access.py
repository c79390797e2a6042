import re

import pytest
from django.test import Client
from django.urls import reverse

from labeling.services import datasets, people
from tests.web import scenes
from tests.web.reading import words
from tests.web.scenes import addresses

FOR_ANNOTATORS = {"dataset", "dataset-live", "label", "certificate-page", "certificate-file"}
FOR_REVIEWERS = FOR_ANNOTATORS | {
    "browse",
    "browse-item",
    "browse-label",
    "browse-undo",
    "review",
    "team",
    "export-page",
    "model",
    "prediction",
    "prediction-file",
}


def test_every_page_sends_a_visitor_to_sign_in(tickets):
    for address in ["/", "/new/", "/new/1/", "/account/token/", *addresses(tickets).values()]:
        assert Client().post(address).url == f"/sign-in/?next={address}"


def test_other_peoples_data_sets_do_not_exist(client, tickets):
    client.force_login(people.create_user(name="outsider"))
    assert "Tickets" not in client.get("/").text
    for address in addresses(tickets).values():
        page = client.post(address)
        assert page.status_code == 404
        assert "There is no such data set." in words(page)


@pytest.mark.parametrize("role", ["annotator", "reviewer"])
def test_only_owners_reach_or_see_owner_controls(client, tickets, role):
    client.force_login(scenes.member(tickets, role))
    overview = client.get(reverse("dataset", args=[tickets.pk])).text
    assert ("export.csv" in overview) == (role == "reviewer")
    for name, address in addresses(tickets).items():
        page = client.post(address)
        allowed = name in (FOR_REVIEWERS if role == "reviewer" else FOR_ANNOTATORS)
        assert (page.status_code != 403) == allowed, name
        assert page.status_code < 500
        if not allowed:
            assert f"yours is {role}" in words(page)
            assert address not in overview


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
