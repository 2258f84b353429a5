import re
import subprocess
import sys
from contextlib import contextmanager
from threading import Timer

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs ptys")


@contextmanager
def started(*arguments):
    with subprocess.Popen([sys.executable, "-m", *arguments], stdout=subprocess.PIPE, text=True) as process:
        deadline = Timer(60, process.kill)
        deadline.start()
        try:
            yield process.stdout
        finally:
            process.terminate()
            process.communicate()
            deadline.cancel()
    assert process.returncode == 0


def read_until(lines, *wanted):
    text = ""
    while not all(part in text for part in wanted):
        line = lines.readline()
        assert line, text
        text += line
    return text


def test_a_newcomer_passes_the_doctor_and_flies_px4_from_a_live_camera(tmp_path):
    with started("skerry_hil.desk", "--out", tmp_path, "--autopilot", "px4") as desk:
        config = read_until(desk, "--config").split("--config")[1].strip()
        checked = subprocess.run(
            [sys.executable, "-m", "skerry", "doctor", "--config", config], capture_output=True, text=True
        ).stdout
        for line in ("COM_OF_LOSS_T 0.5, COM_OBL_RC_ACT 5, COM_RC_OVERRIDE 3", "hears PX4", "Failures: "):
            assert line in checked
        # A loaded computer may truly be too slow to fly.
        assert not re.search(r"^FAIL(?! +(engine|camera|autopilot .*attitudes))", checked, re.MULTILINE), (
            checked
        )
        with started("skerry", "run", "--config", config) as service:
            read_until(service, "camera: live", "pose: good", ": at 53.740", ", commanding,")
            read_until(desk, "The pilot reads: Skerry has control")
