"""What is kept of a flight. Times are from the scenario's start, and positions from its origin."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skerry.link import Activity, Authority, IslandStatus, IslandTrack, PathPoint
from skerry.link.reports import read_path, read_status, read_tracks
from skerry.values import Detections, Floats, Ints, Mask
from skerry_hil.scenario import Scenario
from skerry_hil.world import Camera

# Out of step with the usual frame rates: in step, a delay of 20 ms would count as none, or as a whole frame.
SAMPLE_PERIOD_US = 110_000
CLUTTER = -1


class Reports(NamedTuple):
    """The island's newest messages, undecoded. Each is None while it sends none."""

    status: Any
    tracks: Any
    path: Any
    tracks_us: int


@dataclass(frozen=True)
class Sample:
    """The aircraft as it truly is, and what the island reports, as heard on its own side of the faults."""

    time_s: float
    camera: Camera
    heading_rad: float
    position_error_ne_m: tuple[float, float]  # the autopilot's belief, less the truth
    anchor_ne_m: tuple[float, float]  # the companion's, from which tracks and path are measured
    reports: Reports
    target_of_track: dict[int, int]  # by the island's id: whose detections have fed it, or CLUTTER

    @property
    def position_ne_m(self) -> tuple[float, float]:
        return self.camera.north_m, self.camera.east_m

    @property
    def height_m(self) -> float:
        return self.camera.height_m

    @property
    def activity(self) -> Activity | None:
        message = self.reports.status
        return None if message is None else Activity(message.payload.status.activity)

    @cached_property
    def status(self) -> IslandStatus | None:
        message = self.reports.status
        return None if message is None else read_status(message.payload.status, round(self.time_s * 1e6))

    @cached_property
    def tracks(self) -> tuple[IslandTrack, ...]:
        message = self.reports.tracks
        return () if message is None else read_tracks(message.payload.tracks, self.reports.tracks_us)

    @property
    def path(self) -> tuple[PathPoint, ...]:
        message = self.reports.path
        return () if message is None else read_path(message.payload.path, self.reports.tracks_us)


class Shot(NamedTuple):
    """One searched frame. The last three have a row for each detection."""

    time_s: float
    camera: Camera
    has_pose: bool
    detections: Detections
    target_index: Ints  # or CLUTTER
    track_ids: Ints  # the companion's confirmed track, or 0


class StateChange(NamedTuple):
    time_s: float
    authority: Authority | None  # None from a reset until the island speaks
    vision_leads: bool


@dataclass
class Flight:
    scenario: Scenario
    in_real_time: bool = False
    samples: list[Sample] = field(default_factory=list)
    shots: list[Shot] = field(default_factory=list)
    changes: list[StateChange] = field(default_factory=list)
    # For each setpoint: when it left the island, and the time that the island wrote in it.
    setpoints_s: Floats = field(default_factory=lambda: np.zeros(0))
    setpoint_stamps_s: Floats = field(default_factory=lambda: np.zeros(0))
    setpoints_stay_here: Mask = field(default_factory=lambda: np.zeros(0, bool))  # no place, and no velocity
    # For each frame that reached the island: when, and how long after its capture.
    latencies_s_ms: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    @cached_property
    def times_s(self) -> Floats:
        return np.array([sample.time_s for sample in self.samples])

    @cached_property
    def aircraft_ne_m(self) -> Floats:
        return np.array([sample.position_ne_m for sample in self.samples])

    @cached_property
    def heights_m(self) -> Floats:
        return np.array([sample.height_m for sample in self.samples])

    @cached_property
    def targets_ne_m(self) -> Floats:
        """(samples, targets, 2)"""
        courses = [target.positions_ne_m(self.times_s) for target in self.scenario.targets]
        return np.stack(courses, axis=1) if courses else np.zeros((len(self.samples), 0, 2))

    @cached_property
    def separation_m(self) -> Floats:
        """(samples, targets), level."""
        return np.asarray(np.linalg.norm(self.targets_ne_m - self.aircraft_ne_m[:, None], axis=2))

    @cached_property
    def commands_s(self) -> list[tuple[float, float]]:
        """The start and end of each time that the island said it had the aircraft."""
        spans_s, start_s = [], None
        for change in [*self.changes, StateChange(self.samples[-1].time_s, None, False)]:
            if change.authority is Authority.COMMANDING:
                start_s = change.time_s if start_s is None else start_s
            elif start_s is not None:
                spans_s.append((start_s, change.time_s))
                start_s = None
        return spans_s

    @cached_property
    def in_command(self) -> Mask:
        """For each sample."""
        starts_s, ends_s = np.reshape(self.commands_s, (-1, 2)).T
        return np.asarray(
            ((self.times_s[:, None] >= starts_s) & (self.times_s[:, None] <= ends_s)).any(axis=1)
        )
