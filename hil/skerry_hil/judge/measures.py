"""The figures of one flight."""

from dataclasses import dataclass
from itertools import pairwise
from math import dist

import numpy as np

from skerry.link import Activity, Authority
from skerry.values import Floats
from skerry_hil.aircraft import STEP_US
from skerry_hil.judge.fence import fence_room_m
from skerry_hil.judge.identity import identity, island_instants
from skerry_hil.judge.standoff import Entry, below_top, standoff_entries
from skerry_hil.loop.record import Flight
from skerry_hil.scenario.faults import OF_THE_AUTOPILOT

REAL_TIME_ALLOWANCE_S = 0.5  # for the bench's own scheduling, between a setpoint and a status
LETS_GO_WITHIN_S = 0.5
FAULT_FELT_FOR_S = 3.0  # after its end, until the pilot has handed over again
BACK_WITHIN_S = 6.0
ARRIVED_WITHIN_M = 20.0


@dataclass(frozen=True)
class Measures:
    flight_s: float
    min_separation_m: float | None
    standoff_entries: tuple[Entry, ...]
    fence_room_m: float  # the least, beyond what the autopilot's own position error explains
    true_fence_room_m: float
    targets_in_view: int  # those on which IDF1 is scored
    idf1: float
    id_switches: int
    commanded_s: float
    setpoints: int
    longest_setpoint_gap_ms: float
    commanded_against_pilot_s: float | None  # when, if ever
    let_go_unasked_s: float | None
    degradations: int
    mission_done: bool
    latency_median_ms: float | None  # from capture to the island
    latency_p95_ms: float | None


def measure(flight: Flight) -> Measures:
    true_room_m, room_m = _fence_rooms_m(flight)
    ages_ms = flight.latencies_s_ms[:, 1]
    median_ms, p95_ms = np.percentile(ages_ms, [50, 95]).round().tolist() if len(ages_ms) else (None, None)
    separation_m = separations_m(flight)
    instants = island_instants(flight)
    idf1, id_switches = identity(instants)
    return Measures(
        flight_s=round(flight.samples[-1].time_s, 1),
        min_separation_m=round(float(separation_m.min()), 1) if flight.scenario.targets else None,
        standoff_entries=tuple(standoff_entries(flight)),
        fence_room_m=round(room_m, 2),
        true_fence_room_m=round(true_room_m, 2),
        targets_in_view=len({target for instant in instants for target in instant.targets}),
        idf1=round(idf1, 2),
        id_switches=id_switches,
        commanded_s=round(sum(end_s - start_s for start_s, end_s in flight.commands_s), 1),
        setpoints=len(flight.setpoints_s),
        longest_setpoint_gap_ms=round(
            1e3 * max((_gap_s(flight, *span) for span in flight.commands_s), default=0), 1
        ),
        commanded_against_pilot_s=_against_pilot_s(flight),
        let_go_unasked_s=_let_go_unasked_s(flight) or _not_back_s(flight),
        degradations=sum(
            before.vision_leads > after.vision_leads for before, after in pairwise(flight.changes)
        ),
        mission_done=_mission_done(flight),
        latency_median_ms=median_ms,
        latency_p95_ms=p95_ms,
    )


def separations_m(flight: Flight) -> Floats:
    """For each sample: level, to the nearest target that it is too low to fly over; else slant, to any."""
    if not flight.scenario.targets:
        return np.full(len(flight.samples), np.nan)
    level_m = np.where(below_top(flight), flight.separation_m, np.inf).min(axis=1)
    slant_m = np.hypot(flight.separation_m.min(axis=1), flight.heights_m)
    return np.asarray(np.where(np.isfinite(level_m), level_m, slant_m))


def _fence_rooms_m(flight: Flight) -> tuple[float, float]:
    """No aircraft can know its own position error, so a breach must show both with it and without."""
    fence, frame = flight.scenario.orders.fence, flight.scenario.frame
    believed_ne_m = flight.aircraft_ne_m + [sample.position_error_ne_m for sample in flight.samples]
    true_m, believed_m = (
        fence_room_m(fence, frame, places) for places in (flight.aircraft_ne_m, believed_ne_m)
    )
    judged = np.ones(len(true_m), bool)
    for _, start_s, _ in flight.scenario.spans("take_over"):
        # Where the pilot takes it is the pilot's affair, until the island has it inside the fence again.
        back_s = min((at_s for at_s, _ in flight.commands_s if at_s > start_s), default=np.inf)
        resumed = np.logical_or.accumulate((flight.times_s >= back_s) & (believed_m > 0))
        judged &= (flight.times_s <= start_s) | resumed
    return float(true_m[judged].min()), float(np.maximum(true_m, believed_m)[judged].min())


def _gap_s(flight: Flight, start_s: float, end_s: float) -> float:
    during = (flight.setpoints_s >= start_s) & (flight.setpoints_s <= end_s)
    gaps_s = np.diff([start_s, *flight.setpoints_s[during], end_s])
    if not flight.in_real_time:
        return float(gaps_s.max())
    # USB and the bench's own computer bunch the bytes, so the island's stamps time all but a long silence.
    return float(np.diff(flight.setpoint_stamps_s[during]).max(initial=gaps_s.max() - REAL_TIME_ALLOWANCE_S))


def _against_pilot_s(flight: Flight) -> float | None:
    if not flight.scenario.orders.settings.command:
        claimed_s = [change.time_s for change in flight.changes if change.authority is Authority.COMMANDING]
        return min([*flight.setpoints_s[:1].tolist(), *claimed_s], default=None)
    grace_s = LETS_GO_WITHIN_S + REAL_TIME_ALLOWANCE_S * flight.in_real_time
    for _, start_s, end_s in flight.scenario.spans("take_over"):
        against = (flight.setpoints_s > start_s + grace_s) & (flight.setpoints_s < end_s)
        was_flying = any(from_s <= start_s <= to_s for from_s, to_s in flight.commands_s)
        if flight.scenario.written.aircraft.autopilot == "px4" and not was_flying:
            # The switch was raised for a hand-over that the pilot broke off, and OFFBOARD needs this stream.
            against &= ~flight.setpoints_stay_here
        if against.any():
            return float(flight.setpoints_s[against][0])
    return None


def _let_go_unasked_s(flight: Flight) -> float | None:
    """An island that gives the aircraft up would otherwise be excused every stand-off, and have no gap."""
    if flight.in_real_time:  # a real pilot, or a stall of the bench's computer, is in no scenario
        return None
    causes = flight.scenario.spans("island_reboot", *OF_THE_AUTOPILOT)
    for _, at_s in flight.commands_s:
        if at_s < flight.samples[-1].time_s and not any(
            start_s - 2 * STEP_US / 1e6 <= at_s <= end_s + FAULT_FELT_FOR_S for _, start_s, end_s in causes
        ):
            return at_s
    return None


def _not_back_s(flight: Flight) -> float | None:
    """Nor may it leave the aircraft with the pilot, once the faults are over and the pilot has handed over."""
    if flight.in_real_time or not flight.commands_s:
        return None
    idle = ~flight.in_command & (flight.times_s > flight.commands_s[0][0])
    for fault, start_s, end_s in flight.scenario.spans():
        if fault.kind != "clock_drift":
            idle &= (flight.times_s < start_s - 2 * STEP_US / 1e6) | (flight.times_s > end_s + BACK_WITHIN_S)
    return float(flight.times_s[idle][0]) if idle.any() else None


def _mission_done(flight: Flight) -> bool:
    """By the island's word, with none skipped, and truly near the last waypoint."""
    waypoints_ne_m = flight.scenario.waypoints_ne_m
    return bool(waypoints_ne_m) and any(
        dist(sample.position_ne_m, waypoints_ne_m[-1]) <= ARRIVED_WITHIN_M
        and sample.status is not None
        and sample.status.activity is Activity.HOLD_MISSION_DONE
        and not sample.status.counters["waypoints_skipped"]
        for sample in reversed(flight.samples)
    )
