import pytest
from django.urls import reverse
from playwright.sync_api import expect

from labeling.services import answers, datasets, queries, review
from tests.web import scenes


@pytest.fixture
def disputed(owner, page, work):
    """Three items on which two people differ, the first of them flagged, open for review."""
    dataset = scenes.with_texts(owner, scenes.TICKETS[:3], ["billing", "delivery", "lost_card"])
    datasets.update_dataset(user=owner, dataset=dataset, overlap=1)
    for user, label in [(owner, "billing"), (scenes.member(dataset, "annotator"), "delivery")]:
        for query in queries.lease_queries(user=user, dataset=dataset, count=3):
            answers.answer_query(user=user, query_id=query.pk, label=label)
    review.flag_item(user=owner, dataset=dataset, item_id=dataset.items.first().pk, note="Odd.")
    work()
    page.goto(reverse("review", args=[dataset.pk]))
    expect(page.locator("#progress")).to_have_text("1 of 3")
    return dataset


def test_a_reviewer_keeps_changes_and_undoes_by_keyboard(page, disputed):
    for key in ["Enter", "Space", "?", "ArrowLeft", "ArrowLeft", "ArrowRight", *"card", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#progress")).to_have_text("“lost_card”")
    expect(page.locator("#remaining")).to_have_text("1 still to review.")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_have_text("1 of 1")
    page.keyboard.press("Space")
    expect(page.locator("#progress")).to_have_text("“delivery”")
    assert decided(page, disputed) == ["billing", "lost_card", "delivery"]


def test_decisions_and_undos_outlast_a_dropped_network_and_a_reload(page, disputed):
    page.route("**/decide/", lambda route: route.abort())
    for key in ["Space", "Enter", "ArrowLeft"]:
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#save-state")).to_have_text("3 not saved")
    expect(page.locator("#progress")).to_have_text("1 of 2")
    page.unroute("**/decide/")
    assert decided(page, disputed) == ["delivery"]


def decided(page, dataset):
    expect(page.locator("#save-state")).to_have_text("All saved")
    return [each.label_name for each in dataset.answers.standing().filter(how="reviewed")]
