"""The labelling screen as a test drives it."""

from django.urls import reverse
from playwright.sync_api import expect


def open_screen(page, dataset):
    page.goto(reverse("label", args=[dataset.pk]))
    expect(page.locator("#item")).to_be_visible()


def on_screen(page):
    expect(page.locator("#item")).to_be_visible()
    return page.locator("#item .text").text_content()


def press(page, key):
    """Press a key on the next item, and tell which text that was."""
    text = on_screen(page)
    page.keyboard.press(key)
    return text


def saved(page, dataset):
    """Each text's label on the server, once the page says that all are there."""
    expect(page.locator("#save-state")).to_have_text("All saved")
    stored = dataset.answers.standing().values_list("item__data", "label__name")
    answers = [(data.get("text"), label) for data, label in stored]
    assert len(dict(answers)) == len(answers)
    return dict(answers)
