import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from labeling.services import people
from tests.programs import find_program
from tests.web import scenes

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=20_000)


# Not for the whole session: Playwright keeps an event loop running, under which Django refuses
# to query unless told otherwise, and other tests should keep that guard.
@pytest.fixture(scope="package")
def browser(django_db_setup):
    program = find_program("chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def owner(transactional_db):
    return people.create_user(name="first", password=scenes.PASSWORD)


@pytest.fixture
def tab_of(browser, live_server):
    """Opens a browser as a user. A script error or a breach of the policy fails the test."""
    contexts, faults = [], []

    def note_breach(line):
        if "Security Policy" in line.text:
            faults.append(line.text)

    def open_tab(user):
        client = Client()
        client.force_login(user)
        context = browser.new_context(base_url=live_server.url)
        session = {"name": "sessionid", "value": client.session.session_key, "url": live_server.url}
        context.add_cookies([session])
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", note_breach)
        contexts.append(context)
        return context.new_page()

    yield open_tab
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(tab_of, owner):
    return tab_of(owner)
