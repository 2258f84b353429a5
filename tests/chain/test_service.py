import logging
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import cv2
import numpy as np
import pytest

from skerry.cli import main
from skerry.config import load_config
from skerry.link import Link, Polygon, Progress, Waypoint
from skerry.runtime.consumers import Status
from skerry.runtime.place_keeper import PlaceKeeper
from skerry.service import Service
from skerry.values import Anchor
from skerry_hil.aircraft import Aircraft
from skerry_hil.autopilot import PX4, SimulatedAutopilot
from skerry_hil.autopilot.telemetry import UNIX_TIME_AT_START_US
from skerry_hil.desk.camera import network_camera
from skerry_hil.desk.files import write_plan
from skerry_hil.real_time import in_real_time
from tests.chain.parts import POSE_TOML, OneSwimmer, TappedIsland, wait_for, waves, write_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs ptys at the link's rate")
DECODER = "skerry.capture.decoders.SoftwareDecoder."


@pytest.fixture
def config_file(tmp_path, caplog):
    caplog.set_level(logging.INFO, "skerry")

    def write(text="", seconds=30):
        write_video(tmp_path / "sea.mp4", [waves(index) for index in range(round(seconds * 10))], 10)
        (tmp_path / "skerry.toml").write_text(
            '[camera]\nsource = "sea.mp4"\nhorizontal_fov_deg = 40\n' + text
        )
        return tmp_path / "skerry.toml"

    return write


def aircraft():
    autopilot = SimulatedAutopilot(PX4, Anchor(53.7, 7.2), height_above_sea_m=100, takeoff_above_sea_m=40)
    return Aircraft(TappedIsland(), autopilot)


@contextmanager
def running(path, detector):
    stop = Event()
    with ThreadPoolExecutor(1) as thread:
        service = thread.submit(Service(load_config(path), detector).run, stop)
        try:
            yield
        finally:
            stop.set()
        service.result()


def test_with_only_a_video_it_raises_an_alert_with_a_picture_and_ends_with_the_file(
    config_file, caplog, tmp_path
):
    Service(load_config(config_file(seconds=1)), OneSwimmer()).run(Event())
    assert "swimmer 1: at pixel 320, 180" in caplog.messages
    (picture,) = (tmp_path / "recordings/alerts").iterdir()
    assert f"alert: possible swimmer, confidence 0.90; see {picture}" in caplog.messages
    assert cv2.imread(str(picture)).mean(axis=(0, 1)) == pytest.approx((132, 102, 42), abs=15)
    assert caplog.messages[-1].startswith("stopped: ")


def test_with_an_autopilot_and_no_island_it_reports_positions(config_file, caplog):
    with in_real_time(aircraft()) as ports:
        path = config_file(f'[autopilot]\nport = "{ports.autopilot}"\ntakeoff_above_sea_m = 40')
        with running(path, OneSwimmer()):
            wait_for(lambda: "swimmer 1: at 53.700898, 7.200000" in caplog.text)


def test_a_slow_detector_skips_frames_and_does_not_hold_up_the_link(config_file, caplog):
    flying = aircraft()
    with in_real_time(flying) as ports:
        path = config_file(POSE_TOML + f'[island]\nport = "{ports.island}"', seconds=2)
        Service(load_config(path), OneSwimmer(seconds_per_frame=0.6)).run(Event())
        captures_us = [time_us for time_us, health in flying.island.frames if health]
        wait_for(lambda: flying.island.frames[-1][1] == 0)  # its last word is that it is blind
    assert np.diff(captures_us)[0] >= 500_000
    assert len(flying.island.keep_alives_us) > 10 * len(captures_us)
    assert not flying.autopilot.setpoints


class Collector:
    def __init__(self, release):
        self.release, self.indices, self.ticks, self.closed = release, [], 0, False

    def take(self, result, status):
        self.release.wait(20)
        self.indices.append(result.frame.index)
        raise OSError("the disk is full")

    def tick(self, status):
        self.ticks += 1

    def close(self):
        self.closed = True


def test_a_stuck_or_faulty_consumer_holds_up_nothing_and_misses_nothing(config_file, caplog):
    release, always = Event(), Event()
    always.set()
    stuck, quick = Collector(release), Collector(always)
    service = Service(load_config(config_file(seconds=1)), OneSwimmer(), [stuck, quick])
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(service.run, Event())
        wait_for(lambda: quick.closed)
        assert (stuck.indices, quick.indices[-1]) == ([], 9)
        release.set()
        done.result()
    assert (stuck.indices, stuck.closed) == (quick.indices, True)
    assert quick.ticks
    assert caplog.text.count("Collector has a fault") == 2


def test_an_unplugged_island_is_waited_for(config_file, caplog, tmp_path):
    device = tmp_path / "ttyIsland"
    first, second = aircraft(), aircraft()
    cable = in_real_time(first)
    device.symlink_to(cable.__enter__().island)
    with running(config_file(POSE_TOML + f'[island]\nport = "{device}"'), OneSwimmer()):
        wait_for(lambda: first.island.tracks and first.island.tracks[-1][1])
        device.unlink()
        cable.__exit__(None, None, None)
        wait_for(lambda: "has stopped working" in caplog.text)
        with in_real_time(second) as ports:
            device.symlink_to(ports.island)
            wait_for(lambda: second.island.tracks and second.island.tracks[-1][1])


@pytest.mark.parametrize(
    ("stuck_call", "limit", "part"),
    [
        ("tests.chain.parts.OneSwimmer.__call__", "runtime.searcher.LONGEST_FRAME_US", "the detector"),
        (
            "tests.chain.parts.OneSwimmer.warm_up",
            "runtime.searcher.LONGEST_WARM_UP_US",
            "the detector's warm-up",
        ),
        (DECODER + "_to_bgr", "capture.stream.LONGEST_DECODE_US", "the camera's decoder"),
    ],
    ids=["detector", "warm-up", "decoder"],
)
def test_a_part_that_hangs_is_named(tmp_path, monkeypatch, caplog, stuck_call, limit, part):
    caplog.set_level(logging.INFO, "skerry")
    release, stop = Event(), Event()

    def hang(*_):
        release.wait(60)
        raise TimeoutError

    monkeypatch.setattr(stuck_call, hang)
    monkeypatch.setattr(f"skerry.{limit}", 200_000)
    with network_camera(lambda: waves(0), 0.05, 0) as address, ThreadPoolExecutor(1) as thread:
        (tmp_path / "skerry.toml").write_text(f'[camera]\nsource = "{address}"')
        service = Service(load_config(tmp_path / "skerry.toml"), OneSwimmer())
        assert service.status().hung is None
        thread.submit(service.run, stop)
        try:
            wait_for(lambda: service.status().hung == part and f"watchdog: {part} has hung" in caplog.text)
        finally:
            stop.set()
            release.set()


def test_a_restart_in_flight_keeps_the_sea_level_though_home_has_moved(config_file, caplog, tmp_path):
    flying = aircraft()
    with in_real_time(flying) as ports:
        path = config_file(f'[autopilot]\nport = "{ports.autopilot}"\ntakeoff_above_sea_m = 40')
        with running(path, OneSwimmer()):
            wait_for((tmp_path / "recordings/takeoff.json").exists)
        flying.autopilot.estimator.home = flying.autopilot.estimator.place
        caplog.clear()
        with running(path, OneSwimmer()):
            wait_for(lambda: ": at 53." in caplog.text)
    assert "swimmer 1: at 53.700898, 7.200000" in caplog.text
    assert "did not see the take-off" in caplog.text  # the first run began in flight, too


def test_a_fault_in_vision_ends_the_service(config_file):
    detector = OneSwimmer()
    detector.target_classes = np.array([0])
    with pytest.raises(IndexError):
        Service(load_config(config_file()), detector).run(Event())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly(config_file, number):
    command = [sys.executable, "-m", "skerry", "run", "--config", config_file(POSE_TOML), "--look", "global"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert any("pose: good" in line for line in process.stdout)
        process.send_signal(number)
        assert "stopped: " in process.communicate(timeout=10)[0]
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("text", "video", "message"),
    [
        ("", None, "sea.mp4 does not exist"),
        ("", b"not a video", "sea.mp4 is not a video"),
        (POSE_TOML + '[island]\nport = "{folder}/tty"', b"", "tty does not exist"),
        (POSE_TOML + '[island]\nport = "{folder}/tty"\nmission = "a.plan"', b"", "a.plan"),
        ('[detector]\nmodel = "nothing"', b"", "nothing"),
    ],
    ids=["no video", "bad video", "no port", "no mission", "no model"],
)
def test_a_fault_at_the_start_is_one_line(config_file, tmp_path, capsys, text, video, message):
    path = config_file(text.format(folder=tmp_path), seconds=0.1)
    (tmp_path / "sea.mp4").unlink()
    if video is not None:
        (tmp_path / "sea.mp4").write_bytes(video)
    assert main(["run", "--config", str(path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_service_that_starts_with_a_new_island_resumes_the_mission(config_file, tmp_path, caplog):
    fence = Polygon(((53.69, 7.19), (53.69, 7.21), (53.71, 7.2)))
    write_plan(tmp_path / "a.plan", [Waypoint(53.7, 7.2 + index / 1e3, 50) for index in range(3)], fence)
    with in_real_time(aircraft()) as ports:
        autopilot = f'[autopilot]\nport = "{ports.autopilot}"\ntakeoff_above_sea_m = 40\n'
        path = config_file(autopilot + f'[island]\nport = "{ports.island}"\nmission = "a.plan"')
        earlier = Link(load_config(path).island.orders(), 100_000)
        earlier.resume_at(Progress(earlier.orders.mission_id, 2))
        PlaceKeeper(earlier, tmp_path / "a.plan").tick(Status(-60_000_000, UNIX_TIME_AT_START_US, True, None))
        with running(path, OneSwimmer()):
            wait_for(lambda: "to waypoint 3 of 3" in caplog.text)
