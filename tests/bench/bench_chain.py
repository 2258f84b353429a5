"""Times all that lies between a frame and its packet but the network, and the simulated aircraft.

python -m tests.bench.bench_chain [cpu | wall | parts]...

`own` is the figure. `cpu` gives it in CPU time, which load raises only a little. `wall` gives it as
`skerry run` measures it, with its threads, recorder and serial ports, and needs a quiet machine.
`parts` leaves out the detector.
"""

import gc
import math
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
import pymap3d
from pymap3d.los import lookAtSpheroid
from scipy.spatial.transform import Rotation

from skerry import Detector
from skerry.capture.freeze import marked_if_frozen
from skerry.capture.mavlink_pose import MavlinkPose
from skerry.geo import Accuracy, Camera, Lens, LocalFrame, View, locate
from skerry.geo.accuracy import MEASURED_DELAY_BIAS_S
from skerry.link import Orders, SerialStream
from skerry.pipeline import Geolocation, Pipeline
from skerry.runtime.island_feed import IslandFeed
from skerry.runtime.searcher import Searcher
from skerry.runtime.timing import TimedEngine
from skerry.values import Anchor, Detections, Frame, Pose, TargetClass
from skerry_hil import world
from skerry_hil.aircraft import STEP_US, Aircraft
from skerry_hil.autopilot import ARDUCOPTER, SimulatedAutopilot
from skerry_hil.cable import Pty
from skerry_hil.demo.scene import Scene
from skerry_hil.islands import HostIsland
from skerry_hil.world import Renderer, Straight, Target
from tests.chain.parts import write_video
from tests.chain.wiring import Wiring

LENS = Lens(math.radians(81))
NOT_IN_CPU_TIME = ("decode", "inference", "edge", "age")  # which other threads share in


class Replay:
    """A detector that takes no time."""

    target_classes = np.arange(6)

    def __init__(self, count):
        centres_px = np.random.default_rng(0).uniform((50, 100), (1870, 1030), (count, 2))
        none = np.zeros(count, int)
        self.found = Detections(np.hstack([centres_px - 9, centres_px + 9]), np.full(count, 0.8), none, none)

    def __call__(self, image_bgr, hints):
        return self.found


def own_latency(count, lens, seconds=60):
    scene = Scene(waypoints_ne_m=())
    aircraft, poses = Aircraft(HostIsland(), scene.autopilot()), MavlinkPose(takeoff_above_sea_m=0)
    pipeline, feed = Pipeline(Replay(count), Geolocation(lens, poses, Accuracy())), IslandFeed(scene.orders())
    image = np.random.default_rng(0).integers(0, 200, (1080, 1920, 3), np.uint8)
    to_island = to_autopilot = b""
    frames_ms, aircraft_s = [], 0.0
    for now_us in range(0, seconds * 1_000_000, STEP_US):
        start = time.thread_time()
        sent = aircraft.step(now_us, to_island, to_autopilot)
        aircraft_s += time.thread_time() - start
        to_island, to_autopilot = feed.step(now_us, sent.from_island), poses.step(now_us, sent.from_autopilot)
        if now_us % 30_000 == 0 and now_us > 2_000_000:
            start = time.thread_time()
            result = pipeline.step(Frame(image, now_us - 50_000, 0))
            to_island += feed.send(now_us, result)
            frames_ms.append(1000 * (time.thread_time() - start))
    assert len(result.sightings.confidence) == count
    mean, p95, p99 = np.mean(frames_ms), *np.percentile(frames_ms, [95, 99])
    print(
        f"{count:3} targets, {'distorted' if lens.distortion else 'pinhole':9}: frame to packet {mean:.2f} ms, "
        f"p95 {p95:.2f}, p99 {p99:.2f}; island and autopilot at {seconds / aircraft_s:.0f}x real time"
    )


def swimmers_in_view():
    """32, rendered at 1080p from where the simulated aircraft hovers, there and back so that nothing jumps."""
    places_m = [(north, east) for north in np.linspace(25, 57, 4) for east in np.linspace(-20, 20, 8)]
    swimmers = [
        Target(TargetClass.SWIMMER, Straight(place, (0, 0)), seed=n) for n, place in enumerate(places_m)
    ]
    camera = world.Camera(0, 0, 40, 0, math.pi / 4, 0, LENS.horizontal_fov_rad, (1920, 1080))
    renderer = Renderer(swimmers, 0)
    images = [renderer.render(index / 10, camera, 0).image_bgr for index in range(10)]
    return images + images[-2:0:-1]


def in_cpu_time(images, frame_count=500):
    """The service's own searcher and timers, with poses from MAVLink and the packet written to a pty."""
    detector = Detector()
    detector.model = replace(detector.model, engine=(engine := TimedEngine(detector.model.engine)))
    detector.reset()
    autopilot = SimulatedAutopilot(ARDUCOPTER, Anchor(53.7, 7.2), height_above_sea_m=40)
    poses, feed = MavlinkPose(takeoff_above_sea_m=0), IslandFeed(Orders())
    accuracy = Accuracy(time_bias_s=MEASURED_DELAY_BIAS_S)
    searcher = Searcher(detector, Geolocation(LENS, poses, accuracy), detector.budget, engine)
    searcher.warm_up(images[0])
    asked, counts = b"", []

    def frames():
        nonlocal asked
        for step, now_us in enumerate(range(0, 2_000_000 + frame_count * 30_000, STEP_US)):
            asked = poses.step(now_us, autopilot.step(now_us, asked))
            if now_us >= 2_000_000 and step % 3 == 0:
                yield Frame(images[step // 3 % len(images)], now_us - 50_000, step // 3)

    cv2.setNumThreads(1)  # so that all of its work is counted
    with ExitStack() as opened:
        for module in ("runtime.searcher", "runtime.timing", "capture.freeze"):
            opened.enter_context(
                patch(f"skerry.{module}.monotonic_us", lambda: time.thread_time_ns() // 1000)
            )
        far_end = opened.enter_context(closing(Pty()))
        port = opened.enter_context(closing(SerialStream(far_end.device)))
        for frame in marked_if_frozen(frames()):
            result, _ = searcher.step(frame, lambda result: port.write(feed.send(1, result)))
            counts.append(len(result.sightings.confidence))
            far_end.read()
    print(f"CPU time of the vision thread, {len(counts)} frames of {np.median(counts):.0f} targets:")
    print(*(line for line in searcher.stages.lines() if line.split()[0] not in NOT_IN_CPU_TIME), sep="\n")


def in_wall_time(images, seconds=25, rate=10):
    with TemporaryDirectory() as name, Wiring(folder := Path(name), HostIsland()) as wiring:
        write_video(folder / "sea.mp4", [images[n % len(images)] for n in range(seconds * rate)], rate)
        path = wiring.write_config("sea.mp4")
        path.write_text(path.read_text().replace("= 60", "= 81") + "[detector]\nmin_budget = 1\n")
        log = subprocess.check_output([sys.executable, "-m", "skerry", "run", "--config", path], text=True)
    print("Wall time in skerry run, on a video file, whose decoding is not timed:")
    print(*(line[9:] for line in log[log.rindex(" ms  ") - 8 :].splitlines()), sep="\n")


def against_pymap3d(count, repeats=500):
    pose, found = Pose(0, 53.7, 7.2, 60, 1.0, 0.8), Replay(count).found
    camera, frame = Camera(LENS, 1920, 1080), LocalFrame(Anchor(53.7, 7.2))

    def ours():
        return locate(View(camera, pose, frame), found, found.class_id, 0.0)[0].position_ne_m

    def theirs():
        rays = np.column_stack([np.full(count, camera.focal_px), found.centre_px - (960, 540)])
        north, east, down = Rotation.from_euler("ZYX", [1.0, -0.8, 0]).apply(rays).T
        azimuth, tilt = np.degrees([np.arctan2(east, north), np.arctan2(np.hypot(north, east), down)])
        latitude, longitude, _ = lookAtSpheroid(53.7, 7.2, 60, azimuth, tilt)
        return np.transpose(pymap3d.geodetic2ned(latitude, longitude, 0, 53.7, 7.2, 0)[:2])

    assert np.abs(ours() - theirs()).max() < 2  # ours aims below the centre of a box
    spent_s = {ours: 0.0, theirs: 0.0}
    for _ in range(repeats):
        for way in spent_s:
            start = time.thread_time()
            way()
            spent_s[way] += time.thread_time() - start
    print(
        f"{count:3} boxes to the sea: {1e6 * spent_s[ours] / repeats:.0f} µs with noise and footprint, "
        f"{spent_s[theirs] / spent_s[ours]:.1f}x as fast as pymap3d with neither"
    )


if __name__ == "__main__":
    gc.freeze()  # as `skerry run` does
    wanted = sys.argv[1:] or ["cpu"]
    pictures = swimmers_in_view() if {"cpu", "wall"} & set(wanted) else []
    if "wall" in wanted:
        in_wall_time(pictures)
    if "cpu" in wanted:
        in_cpu_time(pictures)
    if "parts" in wanted:
        for targets in (3, 32, 320):
            own_latency(targets, LENS)
        own_latency(32, Lens(LENS.horizontal_fov_rad, (-0.1, 0.02)))
        for targets in (3, 32, 320):
            against_pymap3d(targets)
