"""Runs each page's commands and Python in order, and sees that none reaches past this computer.

`make test` leaves out the slow ones, and `make test-docs` runs them too.
"""

import re
import shlex
import subprocess
from ipaddress import ip_address

import pytest

from skerry.ground.local_broker import free_port
from tests.docs import pages
from tests.docs.inputs import PYTHON_NAMES
from tests.docs.pages import PAGES, ROOT
from tests.docs.shell import Shell

NOT_RUN = {
    "needs hardware": r"^skerry (delay|doctor|hil .*(serial:|--loopback))|^(mpremote|torchrun) |^make flash",
    "changes the computer": r"^(sudo|sudoedit|journalctl|pip|pipx|cibuildwheel|source) |^python3? -m venv",
    "needs the reader's own data or simulator": r"--(recipe|seadronessee|simulator) ",
    "runs tests, or is run by them": r"^make (test|bench|firmware|size|paper|lock|help)|^pytest |^python -m tests\.",
}
SLOW = r"^make |^python -m |^skerry (train|export|hil$)|--(tables|compare|model mine|target qemu)\b|out/desk"
SHORTER = {
    "/media/card": "card",
    r"--random \d+": "--random 1",
    r"--compare \d+": "crossing-boats --compare 1",
    r"--steps \d+": "--steps 1 --batch-size 2 --workers 0",
    "--tables ": "--only models --tables ",
    "--lan": "--lan --address 127.0.0.1 --broker-port FREE",
    "^skerry ground": "skerry ground --port 0",
}
# These run until they are stopped. Each prints this once it works.
SERVERS = {
    "^skerry ground": "Ctrl-C stops",
    r"skerry_hil\.desk": "Ctrl-C stops",
    r"skerry_hil\.demo\.live": "Flying.",
    "^skerry run .*out/desk": ", commanding,",
}
DNS_PORT = "53"


def runnable(page, is_full):
    left_out = "|".join([*NOT_RUN.values(), *([] if is_full else [SLOW])])
    return [line for line in pages.commands(page) if not re.search(left_out, line)]


def cases():
    for page in PAGES:
        if runnable(page, False) or pages.fenced(page, "python"):
            yield pytest.param(page, False, id=page.name)
        if runnable(page, True) != runnable(page, False):
            yield pytest.param(page, True, id=f"{page.name} in full", marks=pytest.mark.slow)


def as_run(line):
    if line.startswith("make "):  # its last step, since those before set up what the tests already have
        steps = subprocess.check_output([*shlex.split(line), "--dry-run", "--silent"], cwd=ROOT, text=True)
        line = steps.splitlines()[-1].removeprefix(".venv/bin/")
    for pattern, shorter in SHORTER.items():
        line = re.sub(pattern, shorter, line)
    return line.replace("FREE", str(free_port()))


@pytest.mark.parametrize(("page", "is_full"), list(cases()))
def test_examples_work_and_reach_no_network(page, is_full, tmp_path):
    lines = list(map(as_run, runnable(page, is_full)))
    with Shell(page, tmp_path) as shell:
        for line in lines:
            ready = next((text for pattern, text in SERVERS.items() if re.search(pattern, line)), None)
            shell.serve(line, ready) if ready else shell.run(line)
        if program := "".join(pages.fenced(page, "python")):
            for name in re.findall(r'"([\w.]+)"', program):
                shell.provide(name)
            (tmp_path / "example.py").write_text(PYTHON_NAMES.get(page.name, "") + program)
            shell.run("python example.py")
    reached = shell.addresses()
    assert {
        (port, host) for port, host in reached if port == DNS_PORT or not ip_address(host).is_loopback
    } == set()
    assert reached or not any("--broker-port" in line for line in lines), "strace should have seen the broker"
