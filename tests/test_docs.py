"""Every relative link in the docs leads to a file that exists, and to a heading that it has."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    *(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "examples/README.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
]
CODE_BLOCK = re.compile(r"^ *(`{3,}).*?^ *\1", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"(`+).+?\1")
HEADING = re.compile(r"^#+ +(.+?) *$", re.MULTILINE)
INLINE_LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)")
LINK_DEFINITION = re.compile(r"^\[[^\]]+\]: +(\S+)", re.MULTILINE)


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    """The anchors that GitHub gives to the headings. A repeated one gets a number."""
    seen = Counter()
    for heading in HEADING.findall(prose_of(page)):
        words = INLINE_LINK.sub("", heading).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def resolves(page, link):
    address = urlsplit(link)
    if address.scheme:
        return True
    target = page.parent / unquote(address.path) if address.path else page
    if address.fragment and target.suffix == ".md":
        return target.is_file() and unquote(address.fragment) in anchors_of(target)
    return target.exists()


def broken_links(page):
    text = CODE_SPAN.sub("", prose_of(page))
    links = INLINE_LINK.findall(text) + LINK_DEFINITION.findall(text)
    return [link for link in links if not resolves(page, link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_the_index_names_every_page():
    index = ROOT / "docs/README.md"
    named = {index.parent / link for link in INLINE_LINK.findall(prose_of(index))}
    assert set(index.parent.glob("*/*.md")) - named == set()


def test_missing_files_and_headings_are_found_and_code_is_passed_over(tmp_path):
    (tmp_path / "other.md").write_text("# `run [--all]`, again\n## Twice\n## Twice\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n"
        "[a](#top) [`b`](other.md#run---all-again) [c](other.md#twice-1) [d](https://example.com/x.md)\n"
        "[e](gone.md) ![f](gone.png) [g](#bottom) [h](other.md#comment) [i](gone.md#top)\n"
        "`[j](in-a-span.md)`\n"
        "```\n[k](in-a-block.md)\n```\n"
        "[l]: undefined.md\n"
    )
    broken = ["gone.md", "gone.png", "#bottom", "other.md#comment", "gone.md#top", "undefined.md"]
    assert broken_links(page) == broken
