import re
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from pymavlink.dialects.v20 import all as mavlink

from skerry.cli import main
from skerry.config import CameraSection, DetectorSection, load_config
from skerry.doctor import autopilot, broker, installed, island, sight
from skerry.doctor.computer import check_board, check_folder
from skerry.doctor.findings import Grade
from skerry.doctor.ports import open_free_port
from skerry.errors import SkerryError
from skerry.link import SerialStream
from skerry.runtime.board import BoardState
from skerry.telemetry.settings import TelemetrySection
from skerry.values import Anchor
from skerry_hil.aircraft import Aircraft
from skerry_hil.autopilot import ARDUCOPTER, PX4, SimulatedAutopilot
from skerry_hil.cable import Pty
from skerry_hil.desk.camera import network_camera
from skerry_hil.islands import HostIsland
from skerry_hil.real_time import in_real_time
from tests.chain.parts import wait_for, waves
from tests.chain.rtsp import free_port

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ptys")
CONFIG = """
[camera]
source = "{camera}"
horizontal_fov_deg = 81
delay_s = 0.1
[detector]
look = "global"
[autopilot]
port = "{ports.autopilot}"
takeoff_above_sea_m = 0
[island]
port = "{ports.island}"
"""


def sound(flavour, **start):
    pilot = SimulatedAutopilot(flavour, Anchor(53.7, 7.2), height_above_sea_m=30, **start)
    pilot.set_up_for_the_island()
    return pilot


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """A check ends as soon as all is well, so a loaded machine can be given long."""
    for module, name, value in [
        (autopilot, "LISTEN_US", 60e6),
        (island, "LISTEN_US", 60e6),
        (sight, "GIVE_UP_S", 60),
        (sight, "LEAST_FRAMES_PER_S", 0),
    ]:
        monkeypatch.setattr(module, name, value)


@contextmanager
def aircraft(tmp_path, pilot, more="", camera="rtsp://127.0.0.1:1/"):
    with in_real_time(Aircraft(HostIsland(), pilot)) as ports:
        (tmp_path / "skerry.toml").write_text(CONFIG.format(camera=camera, ports=ports) + more)
        yield load_config(tmp_path / "skerry.toml")


def troubles(findings):
    texts = defaultdict(str)
    for grade, part, text in findings:
        if grade in (Grade.WARNING, Grade.FAILURE):
            texts[part] += f"{grade.value} {text} "
    return texts


def autopilot_troubles(config):
    return troubles(autopilot.check_autopilot(config, config.autopilot, config.pose_source()))


@pytest.mark.parametrize("flavour", [ARDUCOPTER, PX4], ids=lambda flavour: flavour.name)
def test_a_sound_aircraft_passes_and_is_told_nothing(tmp_path, capsys, flavour):
    pilot, frames = sound(flavour), count()
    with (
        network_camera(lambda: waves(next(frames)), 0.1, 0) as address,
        aircraft(tmp_path, pilot, camera=address),
    ):
        assert main(["doctor", "--config", str(tmp_path / "skerry.toml")]) == 0
    report = capsys.readouterr().out
    for part in ("camera", "model", "engine", "island", "autopilot", "parameters", "gimbal", "clock", "disk"):
        assert re.search(rf"^ok +{part}  ", report, re.MULTILINE), report
    assert "30.0 m above the sea, looking 000° true and 45° down" in report
    assert set(pilot.commands) <= {mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAV_CMD_REQUEST_MESSAGE}
    assert not pilot.setpoints
    assert not pilot.heard["PARAM_SET"]


@pytest.mark.parametrize(
    ("flavour", "wrong", "more", "words"),
    [
        (ARDUCOPTER, {"GUID_TIMEOUT": 3.0}, "", "warn GUID_TIMEOUT is 3,"),
        (ARDUCOPTER, {"RC9_OPTION": 4}, "command = true\nenable_channel = 9", "FAIL RC9_OPTION is 4,"),
        (PX4, {"COM_RC_OVERRIDE": 1}, "command = true", "FAIL COM_RC_OVERRIDE is 1,"),
    ],
)
def test_a_wrong_parameter_fails_only_where_the_island_commands(
    tmp_path, flavour, wrong, more, words, monkeypatch
):
    pilot = sound(flavour)
    monkeypatch.setattr(SimulatedAutopilot, "parameters", pilot.parameters | wrong)
    with aircraft(tmp_path, pilot, more) as config:
        found = autopilot_troubles(config)
    assert list(found) == ["parameters"]
    assert found["parameters"].startswith(words)
    assert found["parameters"].count("Set it to") == 1


def test_a_gimbal_id_that_does_not_report_fails_and_lists_those_that_do(tmp_path, monkeypatch):
    monkeypatch.setattr(autopilot.Hearing, "_has_heard_all", lambda heard: heard.poses.gimbal.heard_ids)
    with aircraft(tmp_path, sound(ARDUCOPTER), "[mount]\ngimbal_id = 2") as config:
        found = autopilot_troubles(config)
    assert found["gimbal"] == "FAIL Gimbal 2 does not report, only 1; check gimbal_id in [mount]. "


def test_power_on_before_gps_lock_with_no_gimbal(tmp_path, monkeypatch):
    monkeypatch.setattr(autopilot.Hearing, "_has_heard_all", lambda heard: heard.attitudes_per_s.total() > 30)
    monkeypatch.setattr(SimulatedAutopilot, "parameters", {})
    pilot = sound(PX4, has_position=False)
    del pilot._telemetry.makers[mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS]
    with aircraft(tmp_path, pilot) as config:
        found = autopilot_troubles(config)
    assert "wait for GPS lock" in found["autopilot"]
    assert "gimbal = false" in found["gimbal"]
    assert "this computer's" in found["clock"]
    assert "COM_OF_LOSS_T could not be read" in found["parameters"]


def test_when_all_is_unplugged_every_part_is_still_checked(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(autopilot, "LISTEN_US", 200_000)
    monkeypatch.setattr(sight, "GIVE_UP_S", 0.3)
    with closing(Pty()) as silent:
        ports = type("Ports", (), {"autopilot": silent.device, "island": tmp_path / "ttyGone"})
        text = (
            CONFIG.format(camera=f"rtsp://me:hunter2@127.0.0.1:{free_port()}/", ports=ports)
            + "command = true\n"
        )
        text += f'[telemetry]\nbroker = "mqtt://me:hunter2@127.0.0.1:{free_port()}"\noutbox = "skerry.toml/outbox"'
        (tmp_path / "skerry.toml").write_text(text.replace('look = "global"', 'model = "gone.onnx"'))
        assert main(["doctor", "--config", str(tmp_path / "skerry.toml")]) == 1
    report = capsys.readouterr().out
    failed = re.findall(r"^FAIL +(\w+(?: port)?) +.+\. \w.+$", report, re.MULTILINE)  # a cause, then a remedy
    assert failed == ["camera", "model", "orders", "island port", "autopilot", "broker", "disk"], report
    assert "hunter2" not in report


def test_an_island_that_is_silent_or_of_another_release(tmp_path, monkeypatch):
    with aircraft(tmp_path, sound(PX4)) as config, closing(Pty()) as silent:
        monkeypatch.setattr(island, "RELEASE", (9, 9, 9))
        assert "this is 9.9.9. Run: make flash" in troubles(island.check_island(config.island))["island"]
        monkeypatch.setattr(island, "LISTEN_US", 200_000)
        found = troubles(island.check_island(replace(config.island, port=silent.device)))
    assert found["island"].startswith("FAIL The island does not answer")


def test_a_login_service_or_the_flight_service_holds_the_port():
    with closing(Pty()) as port:
        words = ["/sbin/agetty", "-c", "import sys; print(flush=True); sys.stdin.read()", port.device[5:]]
        with subprocess.Popen(
            words, executable=sys.executable, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as getty:
            getty.stdout.readline()
            with pytest.raises(SkerryError, match=r"login service.*nvgetty"):
                open_free_port(port.device, 115_200)
        with closing(SerialStream(port.device)), pytest.raises(SkerryError, match="systemctl stop skerry"):
            open_free_port(port.device, 115_200)


@pytest.mark.parametrize(
    ("level", "words"), [(0, "FAIL The picture is black"), (90, "warn The picture does not change")]
)
def test_a_capped_or_frozen_camera(level, words):
    with network_camera(lambda: np.full((90, 160, 3), level, np.uint8), 0.1, 0) as address:
        found = troubles(sight.Sight(CameraSection(address), DetectorSection()).check_camera())
    assert found["camera"].startswith(words)
    assert "delay_s is 0" in found["camera"]


@pytest.mark.skipif(
    not (MOSQUITTO := shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")),
    reason="needs mosquitto",
)
@pytest.mark.parametrize("is_open", [True, False])
def test_a_real_broker(tmp_path, is_open):
    port = free_port()
    (tmp_path / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous {str(is_open).lower()}\n")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([MOSQUITTO, "-c", tmp_path / "conf"], stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(is_listening)
            (finding,) = broker.check_broker(TelemetrySection(f"mqtt://127.0.0.1:{port}"))
        finally:
            server.terminate()
    assert finding.grade is Grade.OK if is_open else "check the user and password" in finding.text


def test_disk_board_and_sandbox(tmp_path):
    assert "lower max_gb" in troubles(check_folder(tmp_path / "new", "recordings", 1e6))["disk"]
    assert not (tmp_path / "new").exists()
    assert "Check the fan" in troubles(check_board(BoardState(99.0, throttled=True)))["board"]
    read = [Path("/home/pilot/search.plan"), Path("/etc/skerry/fence.txt")]
    hidden, unwritable = installed.check_sandbox(
        read, [Path("/mnt/ssd"), installed.STATE_FOLDER / "recordings"]
    )
    assert "search.plan" in hidden.text
    assert "ReadWritePaths=/mnt/ssd" in unwritable.text
