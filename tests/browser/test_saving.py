import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from labeling.services import classes
from tests.browser.screen import on_screen, open_screen, press, saved
from tests.web import scenes

ANSWERS = "**/answer/"


@pytest.fixture
def tickets(page, owner):
    dataset = scenes.with_texts(owner)
    open_screen(page, dataset)
    return dataset


def test_answers_and_undos_given_offline_are_saved_in_order_later(page, tickets):
    page.context.set_offline(True)
    first, second = press(page, "1"), press(page, "1")
    page.keyboard.press("Control+z")
    press(page, "2")
    expect(page.locator("#save-state")).to_have_text("4 not saved")
    expect(page.locator("#offline")).to_be_visible()
    assert not tickets.answers.exists()
    page.context.set_offline(False)
    assert saved(page, tickets) == {first: "billing", second: "delivery"}
    expect(page.locator("#offline")).to_be_hidden()


def test_an_unsaved_answer_survives_a_reload_and_is_not_asked_again(page, tickets):
    page.route(ANSWERS, lambda route: route.abort())
    first = press(page, "2")
    page.reload()
    expect(page.locator("#save-state")).to_have_text("1 not saved")
    assert on_screen(page) != first
    page.unroute(ANSWERS)
    assert saved(page, tickets) == {first: "delivery"}


def test_an_answer_whose_reply_was_lost_is_stored_once(page, tickets):
    page.route(ANSWERS, lambda route: (route.fetch(), route.abort()), times=1)
    first = press(page, "1")
    assert saved(page, tickets) == {first: "billing"}
    assert tickets.answers.count() == 1


@pytest.mark.long
def test_the_overview_sends_what_the_labelling_screen_left_behind(page, tickets):
    page.route(ANSWERS, lambda route: route.abort())
    press(page, "1")
    page.goto(reverse("dataset", args=[tickets.pk]))
    expect(page.locator("#unsaved")).to_be_visible()
    page.unroute(ANSWERS)
    expect(page.locator(".stats dd").first).to_have_text("1")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_an_answer_waits_out_an_expired_sign_in(page, tickets):
    Session.objects.all().delete()
    first = press(page, "1")
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Username").fill("first")
    page.get_by_label("Password").fill(scenes.PASSWORD)
    page.keyboard.press("Enter")
    assert saved(page, tickets) == {first: "billing"}


@pytest.mark.long
def test_an_answer_waits_while_someone_else_is_signed_in(page, tab_of, tickets):
    own = page.context.cookies()
    page.context.add_cookies(tab_of(scenes.member(tickets, "reviewer")).context.cookies())
    first = press(page, "1")
    expect(page.locator("#signed-out")).to_be_visible()
    page.context.add_cookies(own)
    assert saved(page, tickets) == {first: "billing"}


@pytest.mark.long
def test_a_second_tab_sends_nothing_twice_even_without_https(page, tickets):
    page.context.add_init_script("delete Navigator.prototype.locks")
    page.reload()
    page.context.new_page().goto(reverse("dataset", args=[tickets.pk]))
    sent = []
    page.context.on("request", lambda request: sent.append(request.url.split("/")[-2]))
    first = press(page, "1")
    page.keyboard.press("ArrowLeft")
    press(page, "2")
    assert saved(page, tickets) == {first: "delivery"}
    assert [each for each in sent if each in ("answer", "undo")] == ["answer", "undo", "answer"]


def test_an_answer_follows_a_renamed_class_and_is_named_if_that_was_archived(page, owner):
    dataset = scenes.with_texts(owner, classes=["billing", "delivery", "other"])
    open_screen(page, dataset)
    billing, _, other = dataset.classes.active()
    classes.edit_class(user=owner, dataset=dataset, class_id=billing.pk, name="payments")
    classes.archive_class(user=owner, dataset=dataset, class_id=other.pk)
    first, second = press(page, "1"), press(page, "3")
    expect(page.locator(".choice bdi")).to_have_text(["payments", "delivery"])
    expect(page.locator("#refused")).to_contain_text("was not saved. That class was archived")
    assert press(page, "2") == second
    page.get_by_role("button", name="Dismiss").click()
    assert saved(page, dataset) == {first: "payments", second: "delivery"}


def test_answers_are_saved_where_the_browser_forbids_storage(page, tickets):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    first = press(page, "1")
    assert saved(page, tickets) == {first: "billing"}
