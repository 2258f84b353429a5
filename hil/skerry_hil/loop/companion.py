"""One boot of the companion computer: the flight service's own parts, stepped in place of its threads."""

from collections import deque
from math import radians
from typing import NamedTuple

import numpy as np

from skerry.capture.mavlink_pose import MavlinkPose
from skerry.capture.mount import Mount
from skerry.geo import Accuracy, Lens, View
from skerry.pipeline import Finder, Geolocation, Pipeline, Result
from skerry.runtime.island_feed import IslandFeed
from skerry.values import Frame
from skerry_hil.loop.record import CLUTTER, Shot
from skerry_hil.loop.sight import Picture
from skerry_hil.scenario import Scenario
from skerry_hil.world import Camera

IDS_PER_BOOT = 10**7
DRIFT_ALLOWANCE_US = 1_000  # so that a slow clock does not hold a frame for a whole step more


class Exposure(NamedTuple):
    time_s: float
    camera: Camera
    picture: Picture
    frame: Frame


class Companion:
    def __init__(
        self, scenario: Scenario, detector: Finder, mount: Mount, boot_count: int, boot_s: float
    ) -> None:
        camera = scenario.written.camera
        self.boot_s, self._boot_count, self._frame = boot_s, boot_count, scenario.frame
        self.poses = MavlinkPose(mount, sea_level_amsl_m=scenario.frame.anchor.sea_level_amsl_m)
        lens = Lens(radians(camera.horizontal_fov_deg))
        self._pipeline = Pipeline(detector, Geolocation(lens, self.poses, Accuracy()))
        self.feed = IslandFeed(scenario.orders, round(camera.delay_ms * 1e3))
        self.on_their_way: deque[Exposure] = deque()
        self.target_of_track: dict[int, int] = {}
        self._latency_us = round((camera.delay_ms + camera.processing_ms) * 1e3) - DRIFT_ALLOWANCE_US

    @property
    def anchor_ne_m(self) -> tuple[float, float]:
        """It picks its own, so near to the scenario's origin that a shift maps one onto the other."""
        anchor = self._pipeline.anchor
        return (
            (0.0, 0.0) if anchor is None else self._frame.to_ne_m(anchor.latitude_deg, anchor.longitude_deg)
        )

    def has_frame(self, clock_us: int) -> bool:
        waiting = self.on_their_way
        return bool(waiting) and clock_us - waiting[0].frame.capture_time_us >= self._latency_us

    def search(self) -> tuple[Result, Shot]:
        exposure = self.on_their_way.popleft()
        result = self._pipeline.step(exposure.frame)
        labels, ids = exposure.picture.target_index(result.detections), result.track_ids.tolist()
        if has_pose := isinstance(result.view, View):  # ids in the image never reach the island
            self.target_of_track.update(
                (track_id, label)
                for track_id, label in zip(ids, labels.tolist(), strict=True)
                if label != CLUTTER
            )
        confirmed = {track.id for track in result.tracks if track.confirmed}
        first_id = self._boot_count * IDS_PER_BOOT
        track_ids = np.array([first_id + id_ if id_ in confirmed else 0 for id_ in ids], np.int64)
        return result, Shot(exposure.time_s, exposure.camera, has_pose, result.detections, labels, track_ids)
