"""When the island should know of a target. The boxes decide that, so a tracker that fails has no excuse."""

from math import atan2, dist, radians

import numpy as np

from skerry.core import lib
from skerry.geo import Accuracy
from skerry.values import Floats, Mask
from skerry_hil.loop.record import SAMPLE_PERIOD_US, Flight

CONFIRMED_AFTER_S = 1.0
KNOWN_AFTER_S = 2.0  # of a confirmed track, by when its course is known and the island has had time to turn
LONGEST_GAP_S = 1.0
LEAST_BOXES = 6
RESTART_S = 3.0  # from a boot until the island has the time, the orders and the companion's tracks
# Nearer to the horizon, the pose error may leave a target with a bearing and no place.
LEAST_DEPRESSION_RAD = Accuracy().least_depression_rad + radians(2.5)
SAME_FRAME_S = 0.02
LATEST_FRAME_S = 1.0  # beyond the usual delay: the replay horizon


def learnt_s(flight: Flight, target: int) -> Floats:
    """For each sample, the last sighting by which the target had been watched for long enough, or NaN.

    It stays known if the island drops the track or reboots, unless the companion has forgotten it too.
    """
    last_s = np.fmax.accumulate(np.fmax(_shown_s(flight, target), _tracked_s(flight, target)))
    for _, island_s, back_s in flight.scenario.spans("island_reboot"):
        for _, companion_s, _ in flight.scenario.spans("companion_reboot"):
            if companion_s < back_s + RESTART_S:
                both_s = max(island_s, companion_s)
                last_s[(last_s <= companion_s) & (flight.times_s >= both_s) & (last_s <= back_s)] = np.nan
    return np.asarray(last_s)


def first_untracked(flight: Flight) -> tuple[int, float] | None:
    """The first target, and when, that the island was shown and yet had no track of for a second on end."""
    second = np.ones(round(1e6 / SAMPLE_PERIOD_US))
    has_room = flight.in_command & [len(sample.tracks) < lib.SK_REPLAY_TRACKS for sample in flight.samples]
    for target in range(len(flight.scenario.targets)):
        is_due = flight.times_s - _shown_s(flight, target) < LONGEST_GAP_S
        lacking = is_due & has_room & np.isnan(_last_seen_s(flight, target))
        if len(ends := np.flatnonzero(np.convolve(lacking, second) == len(second))):
            return target, float(flight.times_s[ends[0]])
    return None


def _shown_s(flight: Flight, target: int) -> Floats:
    """For each sample, the last box that ended a long enough run of them, or NaN."""
    at = flight.scenario.targets[target].position_ne_m
    boxes_s = np.array(
        [
            shot.time_s
            for shot in flight.shots
            if shot.has_pose
            and target in shot.target_index.tolist()
            and atan2(shot.camera.height_m, dist(at(shot.time_s), (shot.camera.north_m, shot.camera.east_m)))
            > LEAST_DEPRESSION_RAD
        ]
    )
    boxes_s = boxes_s[_could_arrive(flight, boxes_s)]
    rows = np.arange(len(boxes_s))
    firsts = np.maximum.accumulate(np.where(np.diff(boxes_s, prepend=-np.inf) > LONGEST_GAP_S, rows, 0))
    is_enough = (boxes_s - boxes_s[firsts] >= CONFIRMED_AFTER_S + KNOWN_AFTER_S) & (
        rows - firsts >= LEAST_BOXES
    )
    camera, enough_s = flight.scenario.written.camera, boxes_s[is_enough]
    told_s = enough_s + (camera.delay_ms + camera.processing_ms) / 1e3
    return np.append(np.nan, enough_s)[np.searchsorted(told_s, flight.times_s)]


def _could_arrive(flight: Flight, captures_s: Floats) -> Mask:
    """False for a frame that a fault of the line lost, or that came while the link was starting."""
    camera = flight.scenario.written.camera
    usual_s = (camera.delay_ms + camera.processing_ms) / 1e3
    arrivals_s, ages_s = (flight.latencies_s_ms / [1, 1e3]).T
    arrived_s = np.sort([-np.inf, *(arrivals_s - ages_s)[ages_s < usual_s + LATEST_FRAME_S]])
    arrived = captures_s - arrived_s[np.searchsorted(arrived_s, captures_s + SAME_FRAME_S) - 1] < SAME_FRAME_S
    sent_s, could = captures_s + usual_s, np.ones(len(captures_s), bool)
    for _, start_s, end_s in flight.scenario.spans("link", "blackout"):
        could &= arrived | (sent_s < start_s) | (sent_s > end_s)
    for _, start_s, end_s in flight.scenario.spans("island_reboot", "companion_reboot"):
        could &= (sent_s < start_s) | (sent_s > end_s + RESTART_S)
    return could


def _last_seen_s(flight: Flight, target: int) -> Floats:
    """For each sample, by the island's confirmed tracks of the target, or NaN."""
    return np.array(
        [
            max(
                (
                    each.track.last_seen_us / 1e6
                    for each in sample.tracks
                    if each.track.confirmed and sample.target_of_track[each.track.id] == target
                ),
                default=np.nan,
            )
            for sample in flight.samples
        ]
    )


def _tracked_s(flight: Flight, target: int) -> Floats:
    """The same, but only where the island has had it in sight for long enough."""
    seen_s, times_s = _last_seen_s(flight, target), flight.times_s
    out_of_sight_s = np.maximum.accumulate(np.where(times_s - seen_s < LONGEST_GAP_S, 0, times_s))
    return np.where(times_s - out_of_sight_s >= KNOWN_AFTER_S, seen_s, np.nan)
