"""Reads the README and the manual: their pages, examples, links and tables."""

import re

from layout import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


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


def rows_in(text):
    """The cells of each row of its tables."""
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("| ")]


def code_in(text):
    return re.findall(r"`([^`]+)`", text)
