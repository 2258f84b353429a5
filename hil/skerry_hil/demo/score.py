"""Holds what the island knew and did against what was true."""

from dataclasses import dataclass
from itertools import pairwise
from math import dist

import numpy as np

from skerry.link import Activity, IslandSettings
from skerry.values import Floats, Track
from skerry_hil.demo.flight import Flight
from skerry_hil.loop.record import SAMPLE_PERIOD_US, Sample

FOUND_WITHIN_M = 10.0
FOUND_FOR_S = 1.0


@dataclass(frozen=True, slots=True)
class Match:
    track: Track
    error_m: float


@dataclass(frozen=True, slots=True)
class Summary:
    targets: int
    targets_found: int
    min_separation_m: float  # level, from the boat, while the aircraft is lower than the boat's stand-off
    standoff_m: float  # the boat's
    setpoints: int  # as the autopilot decoded them
    standoff_broken: bool  # any target's cylinder
    mission_done: bool
    longest_setpoint_gap_ms: float
    tracks_at_stall: int
    tracks_held_through_stall: int
    false_tracks: int  # confirmed on the island, and never on a target
    frames: int
    flight_s: float

    @property
    def failures(self) -> list[str]:
        faults = {
            f"found only {self.targets_found} of {self.targets} targets": self.targets_found < self.targets,
            "broke a stand-off": self.standoff_broken,
            "lost a track in the stall": self.tracks_held_through_stall < self.tracks_at_stall,
            "did not finish the mission": not self.mission_done,
        }
        return [fault for fault, happened in faults.items() if happened]


class Score:
    def __init__(self, flight: Flight) -> None:
        self.flight = flight
        targets, samples = flight.scene.targets, flight.samples
        # Each of these has a row for each sample, and a column for each target.
        self.truth_ne_m = np.array([[target.position_ne_m(s.time_s) for target in targets] for s in samples])
        aircraft_ne_m = np.array([sample.position_ne_m for sample in samples])
        self.separation_m = np.linalg.norm(self.truth_ne_m - aircraft_ne_m[:, None], axis=2)
        self.matches = [self._match(*pair) for pair in zip(samples, self.truth_ne_m, strict=True)]
        self.boat = next(index for index, target in enumerate(targets) if target.is_craft)
        self.standoffs = [IslandSettings().standoff(target.target_class) for target in targets]
        is_above = np.array([[s.height_m >= each.height_m for each in self.standoffs] for s in samples])
        self._level_gap_m = np.where(is_above, np.inf, self.separation_m)
        self.nearest_sample = int(self._level_gap_m[:, self.boat].argmin())

    def found_at_s(self, target: int) -> float | None:
        """When a confirmed track of the right class had been near it for long enough."""
        near_s = [
            sample.time_s
            for sample, matches in zip(self.flight.samples, self.matches, strict=True)
            if target in matches and matches[target].error_m <= FOUND_WITHIN_M
        ]
        needed = round(FOUND_FOR_S * 1e6 / SAMPLE_PERIOD_US)
        return near_s[needed] if len(near_s) > needed else None

    def summary(self) -> Summary:
        flight = self.flight
        radii_m = [each.radius_m for each in self.standoffs]
        sent_us = [setpoint.time_us for setpoint in flight.autopilot.setpoints]
        at_stall, held = self._held_through(*flight.scene.stall_s)
        confirmed = {each.track.id for s in flight.samples for each in s.tracks if each.track.confirmed}
        on_target = {match.track.id for matches in self.matches for match in matches.values()}
        last = flight.samples[-1]
        goal_ne_m = flight.scene.waypoints_ne_m[-1]
        return Summary(
            targets=len(self.standoffs),
            targets_found=sum(self.found_at_s(target) is not None for target in range(len(self.standoffs))),
            min_separation_m=round(float(self.separation_m[self.nearest_sample, self.boat]), 1),
            standoff_m=self.standoffs[self.boat].radius_m,
            setpoints=len(sent_us),
            standoff_broken=bool((self._level_gap_m < radii_m).any()),
            mission_done=last.status is not None
            and last.status.activity is Activity.HOLD_MISSION_DONE
            # It may give way to a boat once it has got there.
            and min(dist(each.position_ne_m, goal_ne_m) for each in flight.samples) <= FOUND_WITHIN_M,
            longest_setpoint_gap_ms=max((b - a for a, b in pairwise(sent_us)), default=0) / 1000,
            tracks_at_stall=at_stall,
            tracks_held_through_stall=held,
            false_tracks=len(confirmed - on_target),
            frames=flight.frame_count,
            flight_s=last.time_s,
        )

    def _held_through(self, start_s: float, end_s: float) -> tuple[int, int]:
        """Targets tracked at the start, and those of them that kept their track and id to the end."""
        ids = [
            {(target, match.track.id) for target, match in matches.items()}
            for sample, matches in zip(self.flight.samples, self.matches, strict=True)
            if start_s <= sample.time_s <= end_s
        ]
        return (len(ids[0]), len(set.intersection(*ids))) if ids else (0, 0)

    def _match(self, sample: Sample, truth_ne_m: Floats) -> dict[int, Match]:
        """Nearest first, one to one, and only where the track's own error radius holds the truth."""
        pairs = [
            (dist(position_ne_m - self.flight.anchor_ne_m, each.track.position_ne_m), index, each.track)
            for index, position_ne_m in enumerate(truth_ne_m)
            for each in sample.tracks
            if each.track.confirmed
            and each.track.target_class == self.flight.scene.targets[index].target_class
        ]
        matches: dict[int, Match] = {}
        for error_m, index, track in sorted(pairs, key=lambda pair: pair[0]):
            is_free = index not in matches and all(match.track is not track for match in matches.values())
            if is_free and error_m <= track.error_radius_m:
                matches[index] = Match(track, error_m)
        return matches
