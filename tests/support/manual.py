"""Reads the README and the manual: their pages, examples and links."""

import re

from layout import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
_NO_GUIDES = ("README", "architecture", "developing", "performance")
GUIDES = [page for page in sorted(DOCS.glob("*.md")) if page.stem not in _NO_GUIDES]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples_in(page):
    """Each block of code, as its language and its text."""
    return _BLOCK.findall(page.read_text(encoding="utf-8"))


def prose_in(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def links_in(page):
    """Each link within the project, as the file that it names and the anchor, which may be empty."""
    targets = [target.partition("#") for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_in(page))]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in targets]


def anchors_in(page):
    """The anchors that GitHub gives to its headings."""
    headings = re.findall(r"^#+ (.*)", prose_in(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_in(text):
    return re.findall(r"`([^`]+)`", text)
