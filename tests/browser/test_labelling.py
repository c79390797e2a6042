from playwright.sync_api import expect

from labeling.services import queries
from tests.browser.screen import on_screen, open_screen, press, saved
from tests.web import scenes

MANY = [f"topic_{number:03}" for number in range(147)] + ["card_lost", "Gebühr", "lost"]


def suggest(dataset, user, *names):
    """Lease three queries, of which only the first has suggestions."""
    first, *_ = queries.lease_queries(user=user, dataset=dataset, count=3)
    first.suggestions = [[dataset.classes.get(name=name).pk, 0.4] for name in names]
    first.save()


def test_enter_takes_the_suggestion_and_does_nothing_on_a_blind_item(page, owner):
    dataset = scenes.with_texts(owner)
    suggest(dataset, owner, "delivery", "billing")
    open_screen(page, dataset)
    expect(page.locator(".choice bdi")).to_have_text(["billing", "delivery"])
    suggested, blind = press(page, "Enter"), press(page, "Enter")
    assert on_screen(page) == blind
    expect(page.locator(".highlighted")).to_have_count(0)
    expect(page.locator("#choices")).not_to_contain_text("%")
    assert saved(page, dataset) == {suggested: "delivery"}


def test_a_key_held_down_labels_one_item(page, owner):
    dataset = scenes.with_texts(owner)
    open_screen(page, dataset)
    for _ in range(3):
        page.keyboard.down("1")
    assert len(saved(page, dataset)) == 1


def test_many_classes_are_found_by_typing(page, owner):
    dataset = scenes.with_texts(owner, classes=MANY)
    suggest(dataset, owner, "topic_140", "topic_007")
    open_screen(page, dataset)
    expect(page.locator("#likeliest bdi")).to_have_text(["topic_140", "topic_007"])
    page.keyboard.press("ArrowDown")
    expected = {press(page, "Enter"): "topic_007"}
    expect(page.locator("#likeliest button, .highlighted")).to_have_count(0)
    for typed, label in [("lost", "lost"), ("lo ca", "card_lost"), ("gebuhr", "Gebühr")]:
        on_screen(page)
        page.keyboard.type(typed)
        expected[press(page, "Enter")] = label
    on_screen(page)
    page.keyboard.type("lost")
    expect(page.locator(".choice:visible bdi")).to_have_text(["lost", "card_lost"])
    page.keyboard.press("Escape")
    expect(page.locator("#classes button:visible")).to_have_count(150)
    page.keyboard.type("nothing like it\n")
    expect(page.get_by_text("No class matches.")).to_be_visible()
    assert saved(page, dataset) == expected


def test_markup_line_breaks_and_direction_are_shown_as_written(page, owner):
    arabic, markup = "لم يصل الطلب 77", "<b>bold?</b> & <img src=x>\nsecond line"
    dataset = scenes.with_texts(owner, [arabic, markup], ["<em>one</em>", "two"])
    open_screen(page, dataset)
    shown = {}
    for _ in range(2):
        text = page.locator("#item .text")
        shown[text.inner_text()] = text.evaluate("text => getComputedStyle(text).direction")
        expect(page.locator("main").locator("b, em, img")).to_have_count(0)
        press(page, "1")
    assert shown == {arabic: "rtl", markup: "ltr"}
    assert set(saved(page, dataset).values()) == {"<em>one</em>"}


def test_a_table_row_keeps_its_column_order_and_a_made_up_one_is_marked(page, owner):
    rows = [{"size": at + 0.5, "2024": at * 1.5, "colour": None} for at in range(5)]
    dataset = scenes.with_rows(owner, "table", rows, ["a", "b"])
    made_up = dataset.items.create(data=rows[0], group=1)
    dataset.queries.create(item=made_up, group=1, reason="uncertain", rank=-1)
    open_screen(page, dataset)
    expect(page.locator("#item dt")).to_have_text(["size", "2024", "colour"])
    expect(page.locator("#item dd")).to_have_text(["0.5", "0", "empty"])
    expect(page.get_by_text("Made-up row")).to_be_visible()
    page.keyboard.press("?")
    expect(page.get_by_text("Made-up row")).to_be_hidden()
    saved(page, dataset)


def test_a_tiny_image_is_scaled_up(page, owner):
    open_screen(page, scenes.with_images(owner))
    assert page.locator("img.tiny").bounding_box()["width"] > 100


def test_an_empty_queue_says_why_and_gives_skipped_items_back(page, owner):
    dataset = scenes.with_texts(owner, scenes.TICKETS[:2])
    open_screen(page, dataset)
    skipped = press(page, "ArrowRight")
    press(page, "1")
    page.get_by_role("button", name="See skipped items again").click()
    assert press(page, "2") == skipped
    expect(page.locator("#why-empty")).to_have_text("Nothing is left to label. Export the labels.")
    assert saved(page, dataset)[skipped] == "delivery"
