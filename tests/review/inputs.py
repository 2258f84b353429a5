"""Generated input of any size for `track`, `mission` and `replay`."""

import math

import numpy as np

from skerry.capture.mavlink_pose import MavlinkPose
from skerry.capture.poses import NoPose
from skerry.geo import Accuracy, Lens
from skerry.pipeline import Geolocation, Pipeline
from skerry.recording import records
from skerry.recording.recorder import Recorder
from skerry.runtime.consumers import Status
from skerry.runtime.island_feed import IslandFeed
from skerry.runtime.timing import Timings
from skerry.values import Detections, Frame
from skerry_hil.aircraft import STEP_US, Aircraft
from skerry_hil.demo.scene import Scene
from skerry_hil.islands import HostIsland

FRAME_PERIOD_US = 30_000


def write_boxes(path, target_count, frame_count):
    """MOTChallenge rows of targets that each circle a place of their own, in a 4K frame."""
    random = np.random.default_rng(0)
    centres_px, phases = (
        random.uniform(60, (3780, 2100), (target_count, 2)),
        random.uniform(0, 7, target_count),
    )
    with path.open("w") as file:
        for frame in range(1, frame_count + 1):
            angles = phases + frame / 60
            places_px = centres_px + 40 * np.column_stack([np.cos(angles), np.sin(angles)])
            file.writelines(f"{frame},-1,{x:.1f},{y:.1f},20,20,0.9,-1,-1,-1\n" for x, y in places_px.tolist())
    return path


def write_mission(path, waypoint_count):
    """Legs of 1 km, half a metre apart, inside a fence."""
    places = [(53.7 + 4.5e-6 * (n // 2), 7.2 + 0.015 * ((n + 1) // 2 % 2)) for n in range(waypoint_count + 1)]
    corners = [(53.69, 7.19), (53.9, 7.19), (53.9, 7.22), (53.69, 7.22)]
    items = [(16, 0, *place) for place in places] + [(5001, 4, *corner) for corner in corners]
    rows = (
        f"{number} 0 3 {command} {first} 0 0 0 {latitude:.7f} {longitude:.7f} 50 1\n"
        for number, (command, first, latitude, longitude) in enumerate(items)
    )
    path.write_text("QGC WPL 110\n" + "".join(rows))
    return path


class _EightSwimmers:
    target_classes = np.arange(6)

    def __call__(self, image_bgr, hints):
        centres_px, zeros = np.linspace((200, 500), (1700, 900), 8, dtype=np.float32), np.zeros(8, int)
        return Detections(
            np.hstack([centres_px - 9, centres_px + 9]), np.full(8, 0.8, np.float32), zeros, zeros
        )


def write_recording(folder, duration_s):
    """A hover over eight swimmers at 33 frames a second, with the island's and the autopilot's lines."""
    scene, poses = Scene(waypoints_ne_m=()), MavlinkPose(takeoff_above_sea_m=0)
    aircraft, feed = Aircraft(HostIsland(), scene.autopilot()), IslandFeed(scene.orders())
    detector, geolocation = _EightSwimmers(), Geolocation(Lens(math.radians(81)), poses, Accuracy())
    pipeline, image_bgr = Pipeline(detector, geolocation), np.full((1080, 1920, 3), 90, np.uint8)
    recorder = Recorder(folder, 10**11, records.Setup.of(detector.target_classes, geolocation))
    to_island = to_autopilot = b""
    for now_us in range(0, duration_s * 1_000_000, STEP_US):
        sent = aircraft.step(now_us, to_island, to_autopilot)
        to_island, to_autopilot = feed.step(now_us, sent.from_island), poses.step(now_us, sent.from_autopilot)
        result = None
        if now_us % FRAME_PERIOD_US == 0 and now_us > 2_000_000:
            result = pipeline.step(Frame(image_bgr, now_us - 50_000, now_us // FRAME_PERIOD_US))
            to_island += feed.send(now_us, result)
        lines = records.FROM_ISLAND, records.TO_ISLAND, records.FROM_AUTOPILOT
        for topic, data in zip(lines, (sent.from_island, to_island, sent.from_autopilot), strict=True):
            if data:
                recorder.add_bytes(topic, now_us, data)
        if result:
            recorder.add_frame(now_us, result, Timings(*[1000] * len(Timings._fields)), 1.0)
        recorder.tick(Status(now_us, 0, False, NoPose("")))
    recorder.close()
    return sorted(folder.iterdir())
