"""The manual's relative links lead to a file, and to a heading in it."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from support.runs import ROOT

_MARKDOWN = MarkdownIt().enable("table")


def anchors(page):
    """As GitHub makes them from the headings."""
    found, tokens = set(), _MARKDOWN.parse(page.read_text())
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(part.content for part in inline.children).lower()
            anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
            found.add(next(a for a in (anchor, *(f"{anchor}-{n}" for n in range(1, 9))) if a not in found))
    return found


def broken_links(page):
    parts = [part for token in _MARKDOWN.parse(page.read_text()) for part in token.children or ()]
    for link in filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts)):
        if not (url := urlsplit(link)).scheme:
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
                yield link


def test_no_link_is_broken():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    assert len(pages) > 20
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# A `b`, c\n\n[x](#a-b-c) [x](a.md#d) ![x](b.png) `[x](code)`\n\n|h|\n|-|\n|[x](b.md)|\n"
    )
    assert list(broken_links(page)) == ["a.md#d", "b.png", "b.md"]
