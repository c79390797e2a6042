import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse
from playwright.sync_api import expect

from labeling.services import answers, imports, invitations, predictions, proposals, queries, review
from labeling.web import urls
from tests.browser.screen import open_screen
from tests.web import scenes

pytestmark = pytest.mark.long


def faults_of(page):
    """Serious ones under any rule in the light colours, and those of contrast in the dark ones."""
    found = []
    for scheme, rules in [("light", {}), ("dark", {"runOnly": ["color-contrast"]})]:
        page.emulate_media(color_scheme=scheme)
        result = Axe().run(page, options={"resultTypes": ["violations"], **rules})
        found += [
            f"{page.url} ({scheme}) {rule['id']}: {node['html'][:150]}"
            for rule in result.response["violations"]
            for node in rule["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    return found


@pytest.fixture
def busy(owner, work):
    """A data set with something to show on each page."""
    dataset = scenes.certified(owner, work)
    scenes.member(dataset, "annotator")
    review.flag_item(user=owner, dataset=dataset, item_id=dataset.items.first().pk, note="Odd")
    proposals.propose_class(user=owner, dataset=dataset, name="middle")
    work()
    return dataset


def test_no_page_has_a_serious_fault_or_is_wider_than_a_phone(page, client, owner, busy, work):
    staged = imports.stage_file(user=owner, file=scenes.upload("x,y\n1,2\n3,4\n"))
    _, secret = invitations.invite(user=owner, dataset=busy, role="annotator")
    asked = predictions.predict(user=owner, dataset=busy, file=scenes.upload("x,y\n1,2\n"))
    parts = {"import_id": staged.pk, "secret": secret, "prediction_id": asked.pk}
    named = scenes.addresses(busy, **parts)
    del named["model-file"]  # A download, which would wait for a worker.
    everywhere = [*named.values(), *scenes.site_addresses(**parts)]
    client.force_login(owner)
    client.get(reverse("browse", args=[busy.pk]))
    work()
    pages = [each for each in everywhere if b"<!doctype" in client.get(each).getvalue()]
    assert len(pages) > len(urls.dataset) / 2

    faults = []
    page.set_viewport_size({"width": 360, "height": 700})
    for address in [*pages, "/nowhere/", None]:
        if address is None:
            page.context.clear_cookies()
        page.goto(address or reverse("sign-in"))
        expect(page.locator("#loading")).to_be_hidden()
        faults += faults_of(page)
        if page.evaluate("document.documentElement.scrollWidth") > 360:
            faults.append(f"{address} is too wide")
    assert not faults, "\n".join(faults)


def test_the_labelling_screen_has_no_serious_fault_in_any_state(page, owner):
    dataset = scenes.with_texts(owner, classes=[f"topic {number}" for number in range(40)])
    (query,) = queries.lease_queries(user=owner, dataset=dataset, count=1)
    answers.answer_query(user=owner, query_id=query.pk, label="topic 1")
    open_screen(page, dataset)
    faults = faults_of(page)
    states = {"1": "#likeliest bdi", "/": "#guide", "!": "#flag-note", "<": "#history-list li"}
    for key, shown in states.items():
        page.keyboard.press(key)
        expect(page.locator(shown).first).to_be_visible()
        faults += faults_of(page)
        page.keyboard.press("Escape")
    images = scenes.with_images(owner)
    for name in ("label", "browse"):
        page.goto(reverse(name, args=[images.pk]))
        expect(page.locator("main img").first).to_be_visible()
        faults += faults_of(page)
    assert not faults, "\n".join(faults)
