import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.web import scenes

pytestmark = pytest.mark.long


def test_search_select_label_and_undo(page, owner):
    dataset = scenes.with_texts(owner)
    page.goto(reverse("browse", args=[dataset.pk]))
    page.keyboard.type("/the")
    expect(page.locator("#found")).to_have_text("3 items")
    boxes = page.locator("#results [name=item]")
    boxes.first.click()
    boxes.last.click(modifiers=["Shift"])
    expect(page.locator("#selected")).to_have_text("3 selected")
    page.get_by_label("Class to give").select_option("delivery")
    page.get_by_role("button", name="Label").click()
    expect(page.locator("#results .class-name")).to_have_text(["delivery"] * 3)
    assert dataset.items.filter(human_label__name="delivery").count() == 3
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("searchbox")).to_have_value("the")
    expect(page.locator("#results .class-name")).to_have_count(0)
    assert not dataset.items.filter(source="human").exists()


def test_the_map_appears_by_itself_shows_a_clicked_item_and_narrows_to_a_drag(page, owner, work):
    dataset = scenes.two_clusters(owner)
    work()
    page.goto(reverse("browse", args=[dataset.pk]))
    expect(page.get_by_text("The map is being drawn.")).to_be_visible()
    with page.expect_response("**/browse/map/*") as reply:
        work()
    points, canvas = reply.value.json(), page.locator("canvas")
    page.wait_for_function("() => document.querySelector('canvas').width != 300")
    # Items that are asked blind are left out, so the top point need not be at the edge.
    box, top = canvas.bounding_box(), points["y"].index(min(points["y"]))
    sizes = {"x": box["width"] - 16, "y": box["height"] - 16}
    canvas.click(position={to: 8 + sizes[to] * points[to][top] / points["side"] for to in sizes})
    clicked = dataset.items.get(pk=points["ids"][top])
    expect(page.locator("#picked h2")).to_have_text(f"Item {clicked.external_id}")
    page.keyboard.press("Escape")

    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"])
    page.mouse.up()
    expect(page.get_by_label("In the chosen part of the map")).to_be_checked()
    right = int(page.locator("[name=area]").input_value().split(",")[2])
    assert right == pytest.approx(points["side"] / 2, rel=0.01)
    expect(page.locator("#found")).to_have_text(f"{sum(x <= right for x in points['x'])} items")
    page.get_by_label("In the chosen part of the map").click()
    expect(page.locator("#found")).to_have_text("1,200 items")
