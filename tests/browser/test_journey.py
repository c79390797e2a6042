import csv
import json

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from labeling.models import Dataset
from labeling.services import datasets
from tests.browser.screen import on_screen, open_screen, press, saved
from tests.web import scenes

DROP = """content => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], "tickets.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def test_from_a_dropped_file_to_an_export(page, work):
    rows = [f"{at},{text}," for at, text in enumerate(scenes.TICKETS)]
    page.goto("/")
    page.evaluate(DROP, "\n".join(["id,text,topic", "known,My invoice is wrong,billing", *rows]))

    page.get_by_label("Add classes").fill("delivery")
    page.wait_for_load_state()
    page.get_by_label("Label column").select_option(label="topic")
    expect(page.locator("#found")).to_contain_text("billing")
    expect(page.get_by_label("Add classes")).to_have_value("delivery")
    page.get_by_role("button", name="Create the data set").click()
    expect(page.get_by_role("heading", name="Importing tickets.csv")).to_be_visible()
    work()
    page.get_by_role("link", name="Start labelling").click()

    first, slip = press(page, "1"), press(page, "1")
    page.keyboard.press("ArrowLeft")
    assert press(page, "2") == slip
    skipped, unclear = press(page, "ArrowRight"), press(page, "?")
    assert on_screen(page) not in (first, slip, skipped, unclear)
    labels = {"My invoice is wrong": "billing", first: "billing", slip: "delivery"}
    assert saved(page, Dataset.objects.get()) == labels | {unclear: None}

    page.get_by_role("link", name="Overview", exact=True).click()
    expect(page.locator(".stats .figure")).to_have_text(["3", "0", "1", "3"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert {row["text"]: row["topic"] for row in exported if row["label_source"]} == labels


@pytest.mark.long
def test_a_certificate_appears_by_itself_and_its_evidence_can_be_downloaded(page, owner, work):
    dataset = scenes.two_clusters(owner)
    page.goto(reverse("dataset", args=[dataset.pk]))
    expect(page.get_by_text("No certificate yet")).to_be_visible()
    scenes.answer_until(lambda each: each.accepted_count, dataset, owner, work)
    promise = f"at least 95% of these {dataset.accepted_count:,} accepted labels"
    expect(page.locator(".certificate")).to_contain_text(promise)

    page.get_by_role("link", name="See the evidence").focus()
    dataset.classes.filter(name="left").update(name="port")
    expect(page.get_by_role("rowheader", name="port")).to_be_visible()
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as JSON").click()
    assert promise in json.loads(download.value.path().read_text())["promise"]
    page.emulate_media(media="print")
    expect(page.get_by_text("randomly drawn labels differed")).to_be_visible()
    expect(page.locator("nav:visible, button:visible")).to_have_count(0)


@pytest.mark.long
def test_two_annotators_at_once_share_the_work_though_one_loses_the_network(page, owner, tab_of):
    dataset = scenes.with_texts(owner, [f"Ticket {number}" for number in range(40)])
    datasets.update_dataset(user=owner, dataset=dataset, overlap=0)
    other = tab_of(scenes.member(dataset, "annotator"))
    given = []
    for tab in (page, other):
        open_screen(tab, dataset)
    for turn in range(6):
        other.context.set_offline(turn in (2, 3))
        given += [(press(page, "1"), "billing"), (press(other, "2"), "delivery")]
        if turn == 1:
            saved(other, dataset)
            other.wait_for_load_state("networkidle")
    saved(other, dataset)
    assert sorted(saved(page, dataset).items()) == sorted(given)


@pytest.mark.long
def test_long_names_make_no_page_wider_than_a_phone(page, owner):
    dataset = scenes.with_texts(owner, ["x" * 500], ["y" * 150, "other"])
    Dataset.objects.update(name="z" * 150)
    page.set_viewport_size({"width": 360, "height": 700})
    names = ["dataset", "add-file", "settings", "classes", "members", "delete", "label", "browse"]
    for address in ["/", *(reverse(name, args=[dataset.pk]) for name in names)]:
        page.goto(address)
        expect(page.locator("#loading")).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
