"""A reader's terminal, in an empty folder and home. strace shows every address that any library reaches for."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from itertools import count, pairwise
from pathlib import Path

from tests.docs.inputs import MAKERS
from tests.docs.pages import ROOT
from tests.ground.rig import wait_for

DEADLINE_S = 900
STRACE = ["strace", "--seccomp-bpf", "-f", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"')


class Shell(ExitStack):
    def __init__(self, page, folder):
        super().__init__()
        self.page, self._folder, self._numbers = page, folder, count()
        (folder / "companion").symlink_to(ROOT / "companion")
        # Nothing is passed on that could turn a library's usage reports off, as CI=true does.
        self._environment = {
            "HOME": str(folder),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT / 'companion'}:{ROOT / 'hil'}",
            "OMP_WAIT_POLICY": "passive",
        }

    def run(self, line):
        process, log = self._start(line)
        assert process.wait(DEADLINE_S) == 0, f"{line}\n{log.read_text()}"

    def serve(self, line, ready):
        """It runs on until the page ends, and must then stop cleanly."""

        def stop():
            _signal(process, signal.SIGTERM)
            assert process.wait(DEADLINE_S) == 0, f"{line}\n{log.read_text()}"

        process, log = self._start(line)
        self.callback(stop)
        wait_for(lambda: ready in log.read_text() or process.poll() is not None, DEADLINE_S)
        assert ready in log.read_text(), f"{line}\n{log.read_text()}"

    def provide(self, name):
        if name in MAKERS and not (self._folder / name).exists():
            MAKERS[name](self._folder / name, self)

    def addresses(self):
        """Each port and host that was reached for."""
        return {pair for trace in self._folder.glob("*.trace") for pair in ADDRESS.findall(trace.read_text())}

    def _start(self, line):
        words = shlex.split(line)
        for flag, word in pairwise(words):
            if flag not in ("--out", "hil"):  # an output, or a built-in scenario
                self.provide(word.rstrip("/"))
        log = self._folder / f"{next(self._numbers)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*STRACE, "-o", log.with_suffix(".trace"), *words],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.callback(_signal, process, signal.SIGKILL)
        return process, log


def _signal(process, number):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)
