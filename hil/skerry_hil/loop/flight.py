"""Flies a scenario, a step at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from math import radians
from random import Random
from time import sleep

import numpy as np

from skerry.capture.live import monotonic_us
from skerry.errors import SkerryError
from skerry.geo import Accuracy
from skerry.pipeline import Result
from skerry.values import Frame
from skerry_hil.aircraft import HAND_OVER_US, STEP_US
from skerry_hil.cable import Cable
from skerry_hil.islands import Island
from skerry_hil.loop.companion import Companion, Exposure
from skerry_hil.loop.flyer import Flyer
from skerry_hil.loop.latency import LatencyMeter
from skerry_hil.loop.line import impairments
from skerry_hil.loop.record import CLUTTER, SAMPLE_PERIOD_US, Flight, Sample
from skerry_hil.loop.sight import Sight
from skerry_hil.loop.tap import Tap
from skerry_hil.scenario import Scenario
from skerry_hil.scenario.scenario import Span
from skerry_hil.world import Camera

COMPANION_UPTIME_US = 40_000_000  # when its service starts: no two of the clocks agree
REAL_TIME_PAUSE_S = 0.002
PILOT_PATIENCE_US = 120_000_000


@dataclass(frozen=True)
class Rig:
    island: Island
    flyer: Flyer
    sight: Sight
    in_real_time: bool = False
    island_cable: Cable = field(default_factory=Cable)
    autopilot_cable: Cable = field(default_factory=Cable)


def fly(
    scenario: Scenario,
    rig: Rig,
    on_result: Callable[[float, Result], None] | None = None,
    until: Callable[[Sample], bool] | None = None,
) -> Flight:
    """`on_result` is shown each searched frame, with the time at which the island was told of it."""
    loop = _Loop(scenario, rig, on_result)
    for sample in loop.samples():
        if until is not None and until(sample):
            break
    return loop.finish()


class _Timetable:
    """The spans of some faults that are under way, for a time that never runs back."""

    def __init__(self, spans: list[Span]) -> None:
        self._coming = deque(sorted(spans, key=lambda span: span.start_s - span.fault.fade_s))
        self._begun: list[Span] = []

    def at(self, time_s: float) -> list[Span]:
        """Even one of no length is given once."""
        if self._begun:
            self._begun = [span for span in self._begun if time_s < span.end_s + span.fault.fade_s]
        while self._coming and self._coming[0].start_s - self._coming[0].fault.fade_s <= time_s:
            self._begun.append(self._coming.popleft())
        return self._begun


class _Loop:
    def __init__(
        self, scenario: Scenario, rig: Rig, on_result: Callable[[float, Result], None] | None
    ) -> None:
        self._scenario, self._rig, self._on_result = scenario, rig, on_result
        self._flight = Flight(scenario, rig.in_real_time)
        self._tap, self._meter = Tap(rig.island), LatencyMeter()
        self._to_island, self._to_companion = impairments(scenario)
        self._faults = _Timetable(scenario.spans("companion_reboot", "island_reboot", "clock_drift"))
        self._glare, self._stalls = (
            _Timetable(scenario.spans("glare")),
            _Timetable(scenario.spans("video_stall")),
        )
        self._shake = Random(f"shake {scenario.written.seed}")
        self._companion: Companion | None = None
        self._boots: dict[int, Companion] = {}
        self._clock_us = 0.0  # the companion's
        self._waited_us = 0  # for a pilot, while the scenario's clock stood still
        self._frame_count = self._next_frame_us = 0
        self._target_of_track: dict[int, int] = {}

    def samples(self) -> Iterator[Sample]:
        rig, end_us = self._rig, self._scenario.written.duration_s * 1e6
        to_island = to_autopilot = b""
        before_us = next_sample_us = 0
        for now_us in _wall_clock_us() if rig.in_real_time else count(0, STEP_US):
            time_us = self._scenario_time_us(now_us)
            if time_us > end_us:
                return
            self._keep_power_and_time(time_us / 1e6, now_us - before_us)
            before_us = now_us
            line_ms = time_us // 1000
            to_island = self._to_island.step(line_ms, rig.island_cable.from_companion(to_island))
            self._meter.hear(time_us / 1e6, self._clock_us, to_island)
            sent = rig.flyer.step(
                self._tap, now_us, to_island, rig.autopilot_cable.from_companion(to_autopilot)
            )
            from_island = rig.island_cable.to_companion(self._to_companion.step(line_ms, sent.from_island))
            from_autopilot = rig.autopilot_cable.to_companion(sent.from_autopilot)
            to_island, to_autopilot = self._step_companion(now_us, time_us / 1e6, from_island, from_autopilot)
            if time_us >= next_sample_us:
                next_sample_us = time_us - time_us % SAMPLE_PERIOD_US + SAMPLE_PERIOD_US
                self._flight.samples.append(sample := self._sample(time_us / 1e6))
                yield sample

    def finish(self) -> Flight:
        flight, waited_s = self._flight, self._waited_us / 1e6
        flight.changes = [change._replace(time_s=change.time_s - waited_s) for change in self._tap.changes]
        sent_s, flight.setpoint_stamps_s, flight.setpoints_stay_here = self._tap.setpoints()
        flight.setpoints_s = sent_s - waited_s
        flight.latencies_s_ms = np.reshape(self._meter.latencies_s_ms, (-1, 2))
        return flight

    def _scenario_time_us(self, now_us: int) -> int:
        if self._rig.flyer.waits_for_pilot and not self._tap.has_commanded:
            self._waited_us = max(now_us - HAND_OVER_US, 0)
            if self._waited_us > PILOT_PATIENCE_US:
                raise SkerryError(
                    "The island was not given control. Raise its switch, then select GUIDED or OFFBOARD."
                )
        return now_us - self._waited_us

    def _keep_power_and_time(self, time_s: float, elapsed_us: int) -> None:
        faults = [span.fault for span in self._faults.at(time_s)]
        self._clock_us += elapsed_us
        if not faults and self._companion is not None and not self._tap.is_off:
            return
        kinds = {fault.kind for fault in faults}
        self._clock_us += elapsed_us * sum(fault.ppm for fault in faults) / 1e6
        self._tap.set_power("island_reboot" not in kinds)
        if "companion_reboot" in kinds:
            self._companion = None
        elif self._companion is None:
            rig, self._clock_us = self._rig, COMPANION_UPTIME_US
            self._companion = Companion(
                self._scenario, rig.sight.detector, rig.flyer.mount, len(self._boots), time_s
            )
            self._boots[self._companion.feed.link.boot_id] = self._companion

    def _step_companion(
        self, now_us: int, time_s: float, from_island: bytes, from_autopilot: bytes
    ) -> tuple[bytes, bytes]:
        companion, clock_us = self._companion, round(self._clock_us)
        if companion is None:
            return b"", b""
        to_autopilot = companion.poses.step(clock_us, from_autopilot)
        to_island = companion.feed.step(clock_us, from_island)
        if now_us >= self._next_frame_us:
            fps = self._scenario.written.camera.fps
            self._frame_count = int(now_us * fps / 1e6 + 1e-6) + 1
            self._next_frame_us = round(self._frame_count * 1e6 / fps)
            if not self._stalls.at(time_s):
                companion.on_their_way.append(self._expose(time_s, clock_us))
        if companion.has_frame(clock_us):
            result, shot = companion.search()
            to_island += companion.feed.send(clock_us, result)
            self._flight.shots.append(shot)
            if self._on_result is not None:
                self._on_result(time_s, result)
        return to_island, to_autopilot

    def _camera(self, shake_rad: float = 0.0) -> Camera:
        truth, settings = self._rig.flyer.truth(), self._scenario.written.camera
        heading, pitch, roll = (
            angle + self._shake.gauss(0, shake_rad) if shake_rad else angle for angle in truth.camera_rad
        )
        fov_rad = radians(settings.horizontal_fov_deg)
        return Camera(
            *truth.position_ne_m, max(truth.height_m, 0.5), heading, pitch, roll, fov_rad, settings.size_px
        )

    def _expose(self, time_s: float, clock_us: int) -> Exposure:
        camera = self._camera(Accuracy().angle_jitter_rad * self._scenario.written.aircraft.pose_error)
        glare = max((_glare(span, time_s) for span in self._glare.at(time_s)), default=0.0)
        picture = self._rig.sight.take(time_s, camera, glare)
        return Exposure(time_s, camera, picture, Frame(picture.image_bgr, clock_us, self._frame_count - 1))

    def _sample(self, time_s: float) -> Sample:
        truth, reports = self._rig.flyer.truth(), self._tap.reports(self._waited_us)
        heard = reports.status and self._boots.get(reports.status.payload.status.companion_boot_id)
        anchor_ne_m = heard.anchor_ne_m if heard else (0.0, 0.0)
        labels: dict[int, int] = {}
        sample = Sample(
            time_s, self._camera(), truth.heading_rad, truth.position_error_ne_m, anchor_ne_m, reports, labels
        )
        for each in sample.tracks:
            # A track that coasts through the companion's reboot still carries the last boot's id.
            is_current = heard and each.track.last_seen_us >= heard.boot_s * 1e6
            label = heard.target_of_track.get(each.companion_id) if heard and is_current else None
            labels[each.track.id] = (
                self._target_of_track.get(each.track.id, CLUTTER) if label is None else label
            )
        if reports.tracks is not None:
            self._target_of_track = labels
        return sample


def _glare(span: Span, time_s: float) -> float:
    if not span.fault.fade_s:
        return span.fault.level
    outside_s = max(span.start_s - time_s, time_s - span.end_s)
    return span.fault.level * float(np.clip(1 - outside_s / span.fault.fade_s, 0, 1))


def _wall_clock_us() -> Iterator[int]:
    start_us = monotonic_us()
    while True:
        yield monotonic_us() - start_us
        sleep(REAL_TIME_PAUSE_S)
