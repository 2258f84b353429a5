"""Finds each entry into a stand-off, and whether the island could have avoided it."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from skerry.values import Floats, Mask
from skerry_hil.judge.fence import fence_room_m
from skerry_hil.judge.knowledge import KNOWN_AFTER_S, learnt_s
from skerry_hil.loop.record import SAMPLE_PERIOD_US, Flight

REMEMBERED_S = 60.0  # for how long a vessel's track coasts
COURSE_TOLERANCE_M = 5.0
LOOK_BACK_S = 20.0  # the planner's own horizon
ESCAPE_LASTS_S = 5.0  # past the entry
ESCAPE_ROOM_M = 3.0
ESCAPE_HEADROOM_M = 7.0  # that room, and the error of its height
ESCAPE_SPEED_SHARE = 0.9  # the island lowers its limit for the camera's delay
ESCAPE_HEADINGS = 16
STEP_S = 0.25
MOMENT_STRIDE = 5  # samples


class Excuse(Enum):
    NOT_IN_COMMAND = "the island did not have the aircraft in time"
    NOT_TRACKED = "the target was not seen in time"
    TURNED = "the target changed its course too late"
    NO_ESCAPE = "there was no way out"


class Entry(NamedTuple):
    target: int
    time_s: float
    least_separation_m: float
    radius_m: float
    excuse: Excuse | None


def standoff_entries(flight: Flight) -> list[Entry]:
    entries = []
    for index, inside in enumerate(_inside(flight).T):
        edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            least_m = float(flight.separation_m[first:end, index].min())
            radius_m = float(_cylinders_m(flight)[0][index])
            entries.append(
                Entry(index, flight.samples[first].time_s, least_m, radius_m, _excuse(flight, index, first))
            )
    return sorted(entries, key=lambda entry: entry.time_s)


def below_top(flight: Flight) -> Mask:
    """(samples, targets): where the aircraft is too low to fly over the target."""
    return np.asarray(flight.heights_m[:, None] < _cylinders_m(flight)[1])


def _inside(flight: Flight) -> Mask:
    return np.asarray((flight.separation_m < _cylinders_m(flight)[0]) & below_top(flight))


def _cylinders_m(flight: Flight) -> Floats:
    """Radii, then heights."""
    standoff = flight.scenario.orders.settings.standoff
    cylinders = [standoff(target.target_class) for target in flight.scenario.targets]
    return np.array([(each.radius_m, each.height_m) for each in cylinders]).reshape(-1, 2).T


def _excuse(flight: Flight, target: int, entry: int) -> Excuse | None:
    """It was avoidable if there was one moment at which none of the excuses held."""
    times_s, entry_s = flight.times_s, flight.times_s[entry]
    since_s = next((start_s for start_s, end_s in flight.commands_s if start_s <= entry_s <= end_s), entry_s)
    in_command = np.flatnonzero(
        (times_s >= max(since_s + KNOWN_AFTER_S, entry_s - LOOK_BACK_S)) & (times_s < entry_s)
    )
    if not len(in_command):
        return Excuse.NOT_IN_COMMAND
    seen_s = learnt_s(flight, target)
    moments = [
        moment for moment in in_command[::MOMENT_STRIDE].tolist() if entry_s - seen_s[moment] <= REMEMBERED_S
    ]
    if not moments:
        return Excuse.NOT_TRACKED
    moments = [moment for moment in moments if _holds_course(flight, target, seen_s[moment], entry_s)]
    if not moments:
        return Excuse.TURNED
    return (
        None if any(_has_escape(flight, moment, entry_s, target) for moment in moments) else Excuse.NO_ESCAPE
    )


def _holds_course(flight: Flight, target: int, from_s: float, to_s: float) -> bool:
    at = flight.scenario.targets[target].course.position_ne_m
    expected_ne_m = at(from_s) + (at(from_s) - at(from_s - KNOWN_AFTER_S)) / KNOWN_AFTER_S * (to_s - from_s)
    return bool(np.linalg.norm(at(to_s) - expected_ne_m) <= COURSE_TOLERANCE_M)


def _has_escape(flight: Flight, moment: int, entry_s: float, target: int) -> bool:
    """Whether a stop or a straight run, while it climbs, keeps the fence and every stand-off."""
    scenario, settings = flight.scenario, flight.scenario.orders.settings
    times_s = np.arange(flight.times_s[moment], entry_s + ESCAPE_LASTS_S, STEP_S)
    before = max(moment - 1, 0)
    place = flight.aircraft_ne_m[moment] @ [1, 1j]
    velocity = (place - flight.aircraft_ne_m[before] @ [1, 1j]) / (SAMPLE_PERIOD_US / 1e6)
    headings = np.exp(2j * np.pi * np.arange(ESCAPE_HEADINGS) / ESCAPE_HEADINGS)
    run_s = np.repeat([0, 4, 8, 12, np.inf], ESCAPE_HEADINGS)
    wanted = np.tile(headings, 5) * settings.max_speed_mps * ESCAPE_SPEED_SHARE
    most_mps, places = settings.max_acceleration_mps2 * STEP_S, []
    for flown_s in times_s - times_s[0]:
        places.append(np.broadcast_to(place, wanted.shape))
        change = np.where(flown_s < run_s, wanted, 0) - velocity
        velocity = velocity + change * most_mps / np.maximum(np.abs(change), most_mps)
        place = place + velocity * STEP_S
    paths = np.array(places)
    points_ne_m = np.column_stack([paths.real.ravel(), paths.imag.ravel()])
    clear = (
        fence_room_m(scenario.orders.fence, scenario.frame, points_ne_m).reshape(paths.shape) > ESCAPE_ROOM_M
    )
    climb_mps = settings.max_climb_mps * ESCAPE_SPEED_SHARE
    heights_m = flight.heights_m[moment] + climb_mps * np.maximum(times_s - times_s[0] - 1, 0)
    for index in {target, *np.flatnonzero(below_top(flight)[moment]).tolist()}:
        course = scenario.targets[index].positions_ne_m(times_s) @ [1, 1j]
        radius_m, top_m = _cylinders_m(flight)[:, index]
        is_above = heights_m > top_m + ESCAPE_HEADROOM_M
        clear &= is_above[:, None] | (np.abs(paths - course[:, None]) > radius_m + ESCAPE_ROOM_M)
    return bool(clear.all(axis=0).any())
