"""What the labelling screen has besides answering: guide, history, flags, proposals and zoom."""

import pytest
from playwright.sync_api import expect

from labeling.services import classes, datasets
from tests.browser.screen import on_screen, open_screen, press, saved
from tests.web import scenes

pytestmark = pytest.mark.long


def test_the_guide_has_guidelines_descriptions_and_examples_and_keys_still_work(page, owner):
    dataset = scenes.with_texts(owner)
    datasets.update_dataset(user=owner, dataset=dataset, guidelines="Refunds are <b>billing</b>.")
    billing = dataset.classes.get(name="billing")
    classes.edit_class(user=owner, dataset=dataset, class_id=billing.pk, description="Money")
    open_screen(page, dataset)
    page.keyboard.press("/")
    guide = page.locator("#guide")
    expect(guide).to_contain_text("Refunds are <b>billing</b>.")
    first = press(page, "1")
    assert saved(page, dataset) == {first: "billing"}
    guide.get_by_text("Money").click()
    expect(guide.locator(".examples li")).to_have_text([first])
    page.keyboard.press("Escape")
    expect(guide).to_be_hidden()


def test_an_answer_from_before_a_reload_is_corrected_in_the_history(page, owner):
    dataset = scenes.with_texts(owner)
    open_screen(page, dataset)
    first = press(page, "1")
    saved(page, dataset)
    page.reload()
    second = press(page, "1")
    page.keyboard.press("<")
    expect(page.locator("#history-list p")).to_have_text([second, first])
    page.keyboard.press("2")
    page.locator("#history-list select").last.select_option("delivery")
    page.locator("#history-list button").last.click()
    page.keyboard.press("Escape")
    expect(page.locator("#save-state")).to_have_text("All saved")
    labels = dataset.items.filter(source="human").values_list("data", "human_label__name")
    assert {data["text"]: label for data, label in labels} == {first: "delivery", second: "billing"}


def test_a_flag_and_a_proposal_outlast_a_dropped_network_and_label_nothing(page, owner):
    dataset = scenes.with_texts(owner)
    open_screen(page, dataset)
    page.route("**/flag/", lambda route: route.abort())
    text = press(page, "!")
    page.keyboard.type("1 or 2?\n")
    expect(page.locator("#item")).to_be_focused()
    page.keyboard.press("+")
    page.keyboard.type("returns\n")
    page.reload()
    expect(page.locator("#save-state")).to_have_text("2 not saved")
    assert on_screen(page) == text
    page.unroute("**/flag/")
    assert saved(page, dataset) == {}
    assert list(dataset.doubts.values_list("item__data", "note")) == [({"text": text}, "1 or 2?")]
    assert dataset.proposals.values_list("item__data", "name").get() == ({"text": text}, "returns")


def test_a_zoomed_image_is_answered_by_key_and_the_next_is_loaded_already(page, owner):
    dataset = scenes.with_images(owner, side=300)
    open_screen(page, dataset)
    image = page.locator("#item img")
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    fitted = image.bounding_box()["width"]
    page.keyboard.press("Space")
    assert image.bounding_box()["width"] == pytest.approx(2 * fitted, abs=1)
    page.keyboard.press("1")
    assert image.evaluate("image => image.naturalWidth") == 300
    assert image.bounding_box()["width"] == fitted


def test_several_text_columns_are_shown_under_their_names(page, owner):
    dataset = scenes.with_rows(owner, "table", [{"subject": "Hi", "body": "שלום"}], ["a", "b"])
    dataset.kind = "text"
    dataset.save()
    open_screen(page, dataset)
    expect(page.locator("#item p")).to_have_text(["subject", "Hi", "body", "שלום"])
