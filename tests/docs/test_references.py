"""Whatever the manual points to exists: pages, headings, commands, flags, targets and modules."""

import io
import re
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib.util import find_spec

import pytest

from skerry.cli import COMMANDS, main
from tests.docs import pages
from tests.docs.pages import PAGES, ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
MAKEFILES = "".join(path.read_text() for path in (ROOT / "Makefile", *ROOT.glob("*/*.mk")))
FLAG = re.compile(r"(?<!\S)--[a-z][\w-]*")


@cache
def flags_of(command):
    with suppress(SystemExit), redirect_stdout(io.StringIO()) as text:
        main([command, "--help"])
    return set(FLAG.findall(text.getvalue()))


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for link in pages.links(page):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in pages.anchors(target), link


@each_page
def test_commands_name_what_exists(page):
    for text in pages.commands(page) + pages.inline_code(page):
        match text.removeprefix("sudo ").removeprefix(".venv/bin/").split():
            case ["skerry", command, *_] if not command.startswith("-"):
                assert command in COMMANDS, text
                assert set(FLAG.findall(text)) <= flags_of(command), text
            case ["make", target, *_]:
                rule = "bench-%" if target.startswith("bench-") else target
                assert re.search(rf"^{re.escape(rule)}:", MAKEFILES, re.MULTILINE), text
            case ["python", "-m", module, *_] if not module.endswith(("NAME", "…")):
                assert find_spec(module), text
            case ["pytest", path, *_] | [path] if re.match(
                r"(companion|docs|hil|protocol|tests)/[\w./-]*$", path
            ):
                assert (ROOT / path).exists(), text


def test_the_readme_leads_to_every_page_and_the_manual_names_every_command():
    readme = ROOT / "README.md"
    assert set(PAGES) <= {readme, *(ROOT / link.partition("#")[0] for link in pages.links(readme))}
    shown = {
        line.removeprefix("sudo ").split()[1]
        for page in PAGES
        for line in pages.commands(page)
        if "skerry " in line
    }
    assert set(COMMANDS) <= shown


def test_messages_and_comments_name_pages_that_exist():
    sources = [path for folder in ("companion", "hil") for path in (ROOT / folder).rglob("*.py")]
    named = set(
        re.findall(r"docs/[\w-]+\.md", MAKEFILES + "".join(path.read_text("utf-8") for path in sources))
    )
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
