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
    decisions = disputed.answers.standing().filter(how="reviewed")
    assert [each.label.name for each in decisions] == ["billing", "lost_card", "delivery"]


def test_a_decision_that_was_not_saved_is_named_and_stays_in_the_queue(page, disputed):
    page.context.set_offline(True)
    page.keyboard.press("Space")
    expect(page.locator("#trouble")).to_contain_text("Not saved: “delivery” for case 1.")
    page.context.set_offline(False)
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 of 3")
