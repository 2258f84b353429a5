import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from skerry.capture.poses import NoPose
from skerry.runtime.consumers import Status
from skerry.runtime.systemd import SystemdNotifier
from tests.chain.parts import SEA, write_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a Jetson runs Linux")
DEPLOY = Path(__file__).parents[2] / "companion/deploy"
UNIT = (DEPLOY / "skerry.service").read_text()
RECORD = '#!/bin/sh\necho "$(basename "$0") $*" >>"$SKERRY_ROOT/calls"\n'
PYTHON = """[ "$2" = venv ] || exit 0
mkdir "$4/bin"
for tool in pip python skerry; do cp "$SKERRY_ROOT/tools/made" "$4/bin/$tool"; done
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, **options)


@pytest.fixture
def unit(tmp_path):
    (tmp_path / "skerry.service").write_text(UNIT.replace("/opt/skerry/current/bin/skerry", sys.executable))
    return tmp_path / "skerry.service"


@needs("systemd-analyze")
def test_systemd_has_nothing_to_say_of_the_unit(unit):
    verdict = run("systemd-analyze", "verify", unit)
    assert (verdict.returncode, [line for line in verdict.stderr.splitlines() if "skerry" in line]) == (0, [])


@needs("systemd-analyze")
def test_the_unit_is_hardened_and_still_sees_its_devices(unit):
    verdict = run("systemd-analyze", "security", "--offline=true", "--threshold=25", "--json=short", unit)
    if "unrecognized option" in verdict.stderr:
        pytest.skip("needs systemd 250 or later")
    assert verdict.returncode == 0
    is_set = {entry["json_field"]: entry["set"] for entry in json.loads(verdict.stdout)}
    assert not any(is_set[name] for name in ("PrivateDevices", "ProtectClock", "DeviceAllow"))


@needs("shellcheck")
def test_shellcheck():
    assert run("shellcheck", DEPLOY / "install.sh").stdout == ""


@pytest.fixture
def systemd(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path / "notify"))
        listener.settimeout(120)
        yield listener


def test_the_units_own_command_reports_ready_then_alive_then_stopping(tmp_path, systemd):
    write_video(tmp_path / "sea.mp4", [SEA] * 15, 10)
    config = tmp_path / "skerry.toml"
    config.write_text('[camera]\nsource = "sea.mp4"\n[detector]\nlook = "global"')
    command = UNIT.split("ExecStart=")[1].splitlines()[0].replace("/etc/skerry/skerry.toml", str(config))
    environment = os.environ | {
        "NOTIFY_SOCKET": systemd.getsockname(),
        "STATE_DIRECTORY": str(tmp_path / "state"),
    }
    with subprocess.Popen([sys.executable, "-m", "skerry", *command.split()[1:]], env=environment) as service:
        heard = list(iter(lambda: systemd.recv(4096), b"STOPPING=1"))
    assert service.returncode == 0
    assert len(heard) >= 2
    assert all(message.startswith(b"READY=1\nWATCHDOG=1\nSTATUS=") for message in heard)


def test_a_hung_detector_starves_the_watchdog_and_a_dead_camera_does_not(systemd):
    notifier = SystemdNotifier(systemd.getsockname())
    status = Status(0, 0, False, NoPose(""), camera_problem="no\npicture")
    notifier.tick(status)
    notifier.tick(replace(status, time_us=20_000_000, hung="the detector"))
    notifier.close()
    assert [systemd.recv(4096) for _ in range(2)] == [
        b"READY=1\nWATCHDOG=1\nSTATUS=no picture",
        b"STOPPING=1",
    ]


class Jetson:
    """A folder as its root, and programs that only record how they were called."""

    def __init__(self, root, release):
        self.root = root
        scripts = dict.fromkeys(
            ("apt-get", "useradd", "usermod", "chown", "systemctl", "udevadm", "made"), ""
        )
        scripts |= {"id": "echo 0", "getent": '[ "$1" = group ]', "../usr/bin/python3": PYTHON}
        for folder in ("tools", "usr/bin", "etc"):
            (root / folder).mkdir(parents=True)
        for name, body in scripts.items():
            (root / "tools" / name).write_text(RECORD + body)
            (root / "tools" / name).chmod(0o755)
        if release:
            (root / "etc/nv_tegra_release").write_text(f"# {release} (release), REVISION: 4.3\n")

    def install(self):
        path = f"{self.root / 'tools'}:{os.environ['PATH']}"
        return run(DEPLOY / "install.sh", env=os.environ | {"SKERRY_ROOT": str(self.root), "PATH": path})


@pytest.mark.parametrize(
    ("release", "bindings"), [("R36", "cuda-python>=12.6"), ("R39", "cuda-bindings>=13")]
)
def test_a_first_install(tmp_path, release, bindings):
    assert Jetson(tmp_path, release).install().returncode == 0
    calls = (tmp_path / "calls").read_text()
    for call in (
        bindings,
        "useradd --system",
        "-aG dialout skerry",
        "disable --now nvgetty",
        "enable skerry",
    ):
        assert call in calls
    assert (tmp_path / "etc/skerry/skerry.toml").stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "etc/systemd/system/skerry.service").read_text() == UNIT
    assert (tmp_path / "usr/local/bin/skerry").exists()


def test_an_upgrade_keeps_the_configuration_and_a_failed_one_the_program_too(tmp_path):
    jetson, config, current = (
        Jetson(tmp_path, "R36"),
        tmp_path / "etc/skerry/skerry.toml",
        tmp_path / "opt/skerry/current",
    )
    jetson.install()
    config.write_text("mine")
    for _ in range(2):
        jetson.install()
    working = current.readlink()
    (tmp_path / "tools/made").write_text("#!/bin/sh\nexit 1")
    assert jetson.install().returncode == 1
    assert (config.read_text(), current.resolve(strict=True)) == ("mine", working)
    assert len(list(current.parent.glob("env-*"))) == 2


@pytest.mark.parametrize(("release", "words"), [(None, "not a Jetson"), ("R35", "not JetPack 6 or 7")])
def test_another_computer_is_left_alone(tmp_path, release, words):
    assert words in Jetson(tmp_path, release).install().stderr
    assert (tmp_path / "calls").read_text() == "id -u\n"
