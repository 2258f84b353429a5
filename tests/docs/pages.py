"""The manual, as a Markdown parser sees it."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "protocol/SPEC.md"]


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fenced(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def commands(page):
    """Those that stand in blocks of their own, in order, without comments."""
    lines = []
    for token in tokens(page):
        if token.type == "fence" and token.info == "sh":
            lines += token.content.replace("\\\n", " ").splitlines()
        elif token.type == "fence" and token.info == "console":
            lines += re.findall(r"^\$ (.*)", token.content, re.MULTILINE)
    words = (shlex.split(line.removeprefix(".venv/bin/"), comments=True) for line in lines)
    return [shlex.join(each) for each in words if each]


def inline_code(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def links(page):
    return [
        token.attrs.get("href") or token.attrs["src"]
        for token in tokens(page)
        if token.type in ("link_open", "image")
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
