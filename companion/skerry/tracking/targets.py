"""Targets, which outlive their tracks. Wherever two things might be one, they stay two.

targets = Targets()
for target in targets.update(time_us, result.observations(detector.target_classes)): ...
"""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from math import hypot, inf, remainder, sqrt

from skerry.tracking.drift import Drift
from skerry.tracking.observations import VESSELS, Bearing, Fix, Observation
from skerry.values import TargetClass

CASUALTIES = (TargetClass.SWIMMER, TargetClass.LIFE_SAVING_APPLIANCES)
FIRM_AFTER_S = 0.5
FIRM_EVIDENCE = 1.2  # summed confidence
# How long a target may go unseen, and be known again by
SAME_PIXELS_S = 5.0  # its place in the picture,
NEAREST_S = 3.0  # being the nearest of several,
SAME_TRACK_S = 15.0  # its track,
SAME_PASS_S = 30.0  # being alone in a tight gate,
UNKNOWN_DRIFT_S = 120.0  # being alone in the area,
MEMORY_S = 1200.0  # or that and its measured drift.
UNBROKEN_S = 0.5
DRIFT_ERROR_MPS = 0.3
FASTEST_DRIFT_MPS = 1.0
VESSEL_ERROR_MPS = 3.0
OWN_SHARE_OF_ERROR = 0.35  # within one pass, the rest of the error radius is common to both fixes
LEAST_GATE_M = 2.0
WIDEST_GATE_M = 250.0  # a casualty placed no better than this is not clearly anybody
LEAST_GATE_PX = 30.0


@dataclass(eq=False, slots=True)
class Target:
    id: int
    latest: Observation
    first_seen_us: int
    last_seen_us: int
    confidence: float = 0.0  # the best so far
    sightings: int = 0
    times_found_again: int = 0  # after it had been out of sight
    left_at: tuple[Fix, int] | None = None  # its last fix, and when, before it was last found again
    may_be: "Target | None" = None  # the only earlier target that could have drifted here
    same_as: "Target | None" = None  # once firm, it clearly was, and that one goes on in its place
    evidence: float = 0.0
    last_fix: Fix | None = None
    last_fix_us: int = 0
    track_key: tuple[tuple[int, int] | None, bool] = (None, False)  # of its last sighting that had a track
    _drift: Drift | None = field(default=None, repr=False)

    @property
    def target_class(self) -> TargetClass:
        return self.latest.target_class

    @property
    def is_firm(self) -> bool:
        return self.last_seen_us - self.first_seen_us >= FIRM_AFTER_S * 1e6 and self.evidence >= FIRM_EVIDENCE

    @property
    def is_possible(self) -> bool:
        """Seen once, briefly or by bearing only."""
        return not self.is_firm or isinstance(self.place, Bearing)

    @property
    def place(self) -> Fix | Bearing | None:
        """As of `last_seen_us`. The last fix stands, and its error grows, while the pose is lost or a casualty
        gives only a bearing.
        """
        seen = self.latest.place
        if self.last_fix is None or isinstance(seen, Fix) or (seen and self.target_class not in CASUALTIES):
            return seen
        grown_m = FASTEST_DRIFT_MPS * (self.last_seen_us - self.last_fix_us) / 1e6
        return replace(self.last_fix, error_radius_m=self.last_fix.error_radius_m + grown_m)

    @property
    def drift_ne_mps(self) -> tuple[float, float] | None:
        """None until it has been measured."""
        if self.target_class in VESSELS:
            is_tracked = self.is_firm and self.latest.track and isinstance(self.latest.place, Fix)
            return self.latest.velocity_ne_mps if is_tracked else None
        return None if self._drift is None else self._drift.velocity_ne_mps

    @property
    def drift_error_mps(self) -> float | None:
        """None for a vessel, and until the drift has been measured."""
        if self._drift is None or self.drift_ne_mps is None or self.target_class in VESSELS:
            return None
        return self._drift.error_mps

    def see(self, time_us: int, seen: Observation) -> None:
        if time_us - self.last_seen_us > SAME_TRACK_S * 1e6:
            self.times_found_again += 1
            self.left_at = None if self.last_fix is None else (self.last_fix, self.last_fix_us)
        self.latest, self.last_seen_us = seen, time_us
        self.confidence = max(self.confidence, seen.confidence)
        self.evidence += seen.confidence
        self.sightings += 1
        if isinstance(seen.place, Fix):
            self.last_fix, self.last_fix_us = seen.place, time_us
            self._drift = self._drift or Drift(seen.place)
            self._drift.add((time_us - self.first_seen_us) / 1e6, seen.place)


class Targets:
    """Frames come in order of capture. Ids count from 1, and a target unseen for `MEMORY_S` is let go."""

    def __init__(self) -> None:
        self._count = 0
        self._recent: OrderedDict[int, Target] = OrderedDict()  # the longest unseen first
        self._firm: OrderedDict[int, Target] = OrderedDict()  # likewise
        self._of_track: dict[tuple[tuple[int, int] | None, bool], Target] = {}

    def update(self, time_us: int, observations: list[Observation], is_still: bool = False) -> list[Target]:
        """Each observation's target; no two are the same. In stills, a place in the picture means nothing."""
        self._forget(time_us)
        known = self._match(time_us, observations, is_still)
        targets, turned_firm = [], []
        for row, seen in enumerate(observations):
            target = known.get(row) or self._create(time_us, seen)
            was_firm = target.is_firm
            self._file(target, time_us, seen)
            targets.append(target)
            if target.is_firm and not was_firm:
                turned_firm.append(row)
        for row in turned_firm:
            if (earlier := self._clearly_earlier(targets[row])) is not None:
                newcomer, targets[row] = targets[row], earlier
                newcomer.same_as = earlier
                del self._recent[newcomer.id], self._firm[newcomer.id]
                self._release_track(newcomer)
                self._file(earlier, time_us, newcomer.latest)
        return targets

    def _create(self, time_us: int, seen: Observation) -> Target:
        self._count += 1
        target = Target(self._count, seen, time_us, time_us)
        target.may_be = self._only_earlier(target)
        return target

    def _file(self, target: Target, time_us: int, seen: Observation) -> None:
        target.see(time_us, seen)
        # The tracker leaves a doubtful box without a track, and that must not part a target from its own.
        if seen.track is not None:
            self._release_track(target)
            target.track_key = _track_key(seen)
            self._of_track[target.track_key] = target
        for table in (self._recent, self._firm) if target.is_firm else (self._recent,):
            table[target.id] = target
            table.move_to_end(target.id)

    def _forget(self, time_us: int) -> None:
        for table, memory_s in ((self._recent, SAME_PASS_S), (self._firm, MEMORY_S)):
            while table and _gap_s(oldest := next(iter(table.values())), time_us) > memory_s:
                del table[oldest.id]
                self._release_track(oldest)

    def _release_track(self, target: Target) -> None:
        if self._of_track.get(target.track_key) is target:
            del self._of_track[target.track_key]

    def _match(self, time_us: int, observations: list[Observation], is_still: bool) -> dict[int, Target]:
        """Within one pass: by track, and then by nearness."""
        known: dict[int, Target] = {}
        for row, seen in enumerate(observations):
            target = self._of_track.get(_track_key(seen))
            if target is not None and _follows_on(target, seen, _gap_s(target, time_us)):
                known[row] = target
        if len(known) == len(observations):
            return known
        taken = set(known.values())
        is_any_placed = any(seen.place is not None for seen in observations)
        reach_s = inf if is_any_placed else SAME_PIXELS_S
        in_reach = takewhile(lambda old: _gap_s(old, time_us) <= reach_s, reversed(self._recent.values()))
        free = [target for target in in_reach if target not in taken][::-1]
        pairs = [
            (share, row, target)
            for row, seen in enumerate(observations)
            if row not in known
            for target in free
            if target.target_class == seen.target_class
            and (share := _share_of_gate(target, seen, _gap_s(target, time_us), is_still)) <= 1
        ]
        rows, candidates = Counter(pair[1] for pair in pairs), Counter(pair[2] for pair in pairs)
        for _, row, target in sorted(pairs, key=lambda pair: pair[0]):
            is_clear = rows[row] == candidates[target] == 1 or _gap_s(target, time_us) <= NEAREST_S
            if is_clear and row not in known and target not in taken:
                known[row] = target
                taken.add(target)
        return known

    def _clearly_earlier(self, newcomer: Target) -> Target | None:
        earlier = self._only_earlier(newcomer)
        if earlier is None or not _has_drifted_to(earlier, newcomer):
            return None
        rivals = (
            other
            for other in self._firm.values()
            if other is not newcomer and other.first_seen_us > earlier.last_seen_us
        )
        in_sight = (other for other in self._recent.values() if other.last_seen_us == newcomer.last_seen_us)
        is_contested = any(
            other is not newcomer and _could_be(earlier, other) for other in chain(rivals, in_sight)
        )
        return None if is_contested else earlier

    def _only_earlier(self, newcomer: Target) -> Target | None:
        """The target that could have drifted to here, if no other could have."""
        could_be = (
            target
            for target in self._firm.values()
            if target.last_seen_us < newcomer.first_seen_us and _could_be(target, newcomer)
        )
        earlier = next(could_be, None)
        return earlier if next(could_be, None) is None else None


def _track_key(seen: Observation) -> tuple[tuple[int, int] | None, bool]:
    """A swimmer that a boat's or a buoy's track takes in is still a target of its own."""
    return seen.track, seen.target_class == TargetClass.SWIMMER


def _gap_s(target: Target, time_us: int) -> float:
    return abs(time_us - target.last_seen_us) / 1e6


def _distances_m(target: Target, seen: Observation, gap_s: float) -> tuple[float, float, float]:
    """From the target's last fix, from where it should be by now, and the error of the two fixes."""
    if target.last_fix is None or not isinstance(seen.place, Fix):
        return inf, inf, 0.0
    north_m, east_m = target.last_fix.offset_ne_m(seen.place)
    north_mps, east_mps = target.drift_ne_mps or (0.0, 0.0)
    error_m = hypot(target.last_fix.error_radius_m, seen.place.error_radius_m)
    return hypot(north_m, east_m), hypot(north_m - north_mps * gap_s, east_m - east_mps * gap_s), error_m


def _could_be(earlier: Target, later: Target) -> bool:
    if earlier.target_class != later.target_class:
        return False
    gap_s = _gap_s(earlier, later.last_seen_us)
    moved_m, off_course_m, error_m = _distances_m(earlier, later.latest, gap_s)
    return min(moved_m, off_course_m) <= error_m + FASTEST_DRIFT_MPS * gap_s


def _follows_on(target: Target, seen: Observation, gap_s: float) -> bool:
    """Whether to believe its track. One that jumps to a glint must not take a casualty's position with it."""
    if gap_s > SAME_TRACK_S:
        return False
    if seen.target_class not in CASUALTIES or not isinstance(seen.place, Fix):
        return True
    return _share_of_gate(target, seen, gap_s, False) <= (1 if gap_s > UNBROKEN_S else 2)


def _has_drifted_to(earlier: Target, later: Target) -> bool:
    gap_s = _gap_s(earlier, later.last_seen_us)
    if gap_s <= SAME_TRACK_S:  # within one pass, the tight gate has already said no
        return False
    moved_m, off_course_m, error_m = _distances_m(earlier, later.latest, gap_s)
    gate_m, is_measured = error_m + DRIFT_ERROR_MPS * gap_s, earlier.drift_ne_mps is not None
    if earlier.target_class in CASUALTIES:
        if gate_m > WIDEST_GATE_M:
            return False
        # A drift that is mostly pose error leads to somebody else as readily as to the same swimmer.
        is_measured = (earlier.drift_error_mps or inf) <= DRIFT_ERROR_MPS
    return off_course_m <= gate_m if is_measured else gap_s <= UNKNOWN_DRIFT_S and moved_m <= gate_m


def _share_of_gate(target: Target, seen: Observation, gap_s: float, is_still: bool) -> float:
    before, now = target.latest.place, seen.place
    if isinstance(before, Fix) and isinstance(now, Fix):
        moved_m, off_course_m, error_m = _distances_m(target, seen, gap_s)
        slack_mps = VESSEL_ERROR_MPS if seen.target_class in VESSELS else DRIFT_ERROR_MPS
        return min(moved_m, off_course_m) / (LEAST_GATE_M + OWN_SHARE_OF_ERROR * error_m + slack_mps * gap_s)
    if isinstance(before, Bearing) and isinstance(now, Bearing):
        return abs(remainder(now.bearing_deg - before.bearing_deg, 360)) / max(now.error_deg, 1.0)
    if is_still or gap_s > SAME_PIXELS_S:
        return inf
    (x1, y1, x2, y2), (u1, v1, u2, v2) = target.latest.xyxy, seen.xyxy
    gate_px = max(2 * sqrt(abs((x2 - x1) * (y2 - y1))), LEAST_GATE_PX) * (1 + gap_s)
    return hypot(u1 + u2 - x1 - x2, v1 + v2 - y1 - y2) / 2 / gate_px
