from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, ROOT, anchors, links


def targets(page):
    """The files of this repository that the page links to, each with its anchor."""
    for parts in map(urlsplit, links(page)):
        if not parts.scheme:
            file = (ROOT / page).parent / unquote(parts.path) if parts.path else ROOT / page
            yield file.resolve(), unquote(parts.fragment)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading_in_it(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in targets(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {file for page in PAGES for file, _ in targets(page) if file != ROOT / page}
    files = {*(ROOT / page for page in PAGES), *ROOT.glob("docs/images/*")}
    assert [file.name for file in files - linked] in ([], ["README.md"])
