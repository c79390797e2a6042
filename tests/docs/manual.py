"""The manual's pages, with their examples, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [path.relative_to(ROOT).as_posix() for path in sorted(ROOT.glob("docs/*.md"))]
PAGES += ["README.md", "CHANGELOG.md"]


@dataclass(frozen=True)
class Example:
    page: str
    language: str
    code: str


def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def examples(page):
    """A block that names no language is taken for shell commands."""
    return [
        Example(page, token.info.strip() or "sh", token.content.replace("\\\n", " "))
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
    ]


def links(page):
    inline = (child for token in _tokens(page) for child in token.children or ())
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens, seen = _tokens(page), Counter()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
