"""A target as the crew's list has it: what the aircraft last said, and what the crew has decided."""

from collections.abc import Iterable
from math import hypot
from typing import Literal, TypeAlias

from pydantic import BaseModel, computed_field

from skerry.telemetry.messages import CASUALTY_CLASSES, LEAST_CROWD, Alert
from skerry.tracking.observations import Fix
from skerry.tracking.targets import FASTEST_DRIFT_MPS

Decision: TypeAlias = Literal["open", "confirmed", "dismissed"]
MAX_EARLIER = 20
MAX_HINTS = 3


def _apart_m(one: tuple[float, float], other: tuple[float, float]) -> float:
    return hypot(*Fix(*one, 0).offset_ne_m(Fix(*other, 0)))


class Earlier(BaseModel):
    """Where a target was before it was found again. If that was somebody else, they may be there still."""

    position: tuple[float, float]
    error_m: float | None = None
    seen_s: float | None = None
    picture: int | None = None

    def overlaps(self, position: tuple[float, float], error_m: float | None) -> bool:
        return _apart_m(self.position, position) <= (self.error_m or 0) + (error_m or 0)


class Entry(BaseModel):
    """Times are Unix seconds on the station's clock. Positions are latitude, then longitude."""

    id: int = 0  # among all searches
    search: int = 0
    number: int = 0  # within the search: the one that is said over the radio
    revision: int = 0
    uav_id: str = ""
    target: str = ""
    seq: int = -1
    target_class: str
    conf: float | None = None
    seen_s: float | None = None
    position: tuple[float, float] | None = None
    error_m: float | None = None
    bearing: tuple[float, float, float, float] | None = None
    drift: tuple[float, float] | None = None
    drift_error: float | None = None
    possible: bool = False
    by_boat: bool = False
    crowd: int = 0
    again: int = 0
    earlier: list[Earlier] = []
    may_be: int | None = None  # another entry's number
    may_be_from_other_flights: list[int] = []
    same_as: int | None = None
    is_late: bool = False  # it arrived hours after it was seen
    alarms: int = 0  # the page sounds when this rises
    picture: int | None = None  # the newest one's `seq`
    decision: Decision = "open"
    note: str = ""
    # From recorded footage:
    file_name: str | None = None
    video_time_s: float | None = None
    xyxy: tuple[float, float, float, float] | None = None
    drone_position: tuple[float, float] | None = None  # where a target with no position was seen from
    by_hand: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_casualty(self) -> bool:
        return self.target_class in CASUALTY_CLASSES

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_listed(self) -> bool:
        return self.decision == "confirmed" or (self.decision == "open" and self.same_as is None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rank(self) -> int:
        """Lone casualties, possible ones, those in a crowd, everything else, and last what is closed."""
        if not self.is_listed:
            return 5
        if self.is_late and self.decision == "open":
            return 4
        if not self.is_casualty:
            return 3
        if self.decision == "confirmed":
            return 0
        return 2 if self.crowd >= LEAST_CROWD else int(self.possible)

    def take(self, alert: Alert, seen_s: float, is_late: bool) -> None:
        is_found_again = self.seq >= 0 and alert.again > self.again
        if alert.again > self.again:
            self.earlier = [*self.earlier, *self._left_behind(alert, seen_s)][-MAX_EARLIER:]
        has_turned_casualty = alert.target_class in CASUALTY_CLASSES and not self.is_casualty
        is_other = has_turned_casualty or (is_found_again and self.is_casualty)
        has_turned_firm = self.possible > alert.possible
        if self.decision == "dismissed" and (is_other or (has_turned_firm and self.is_casualty)):
            self.decision = "open"
        if not is_late and (self.seq < 0 or self.is_late or is_other or has_turned_firm):
            self.alarms += 1
        self.seq, self.seen_s, self.is_late = alert.seq, seen_s, is_late
        self.position = alert.geo and alert.geo[:2]
        for name in (
            "target_class",
            "conf",
            "error_m",
            "bearing",
            "drift",
            "drift_error",
            "possible",
            "by_boat",
            "crowd",
            "again",
        ):
            setattr(self, name, getattr(alert, name))

    def within_drift(self, others: Iterable["Entry"]) -> list[int]:
        """The numbers of those that could have drifted to here: firm ones first, and then the nearest."""
        near = []
        for other in others:
            if (
                self.position
                and other.position
                and other.is_listed
                and other.target_class == self.target_class
            ):
                drifted_m = FASTEST_DRIFT_MPS * abs((self.seen_s or 0) - (other.seen_s or 0))
                apart_m = _apart_m(self.position, other.position)
                if apart_m <= (self.error_m or 0) + (other.error_m or 0) + drifted_m:
                    near.append((other.possible, apart_m, other.number))
        return [number for *_, number in sorted(near)[:MAX_HINTS]]

    def split(self) -> "Entry":
        """Gives up its last earlier sighting, as a target of its own."""
        *self.earlier, before = self.earlier
        self.drift = self.drift_error = None
        return Entry(uav_id=self.uav_id, target=self.target, target_class=self.target_class, **dict(before))

    def _left_behind(self, alert: Alert, seen_s: float) -> list[Earlier]:
        """Where the station last had it, and where the aircraft did, unless the new sighting covers that."""
        places = []
        if self.position is not None:
            places.append(
                Earlier(
                    position=self.position, error_m=self.error_m, seen_s=self.seen_s, picture=self.picture
                )
            )
        if alert.was is not None:
            was = Earlier(position=alert.was[:2], error_m=alert.was[2], seen_s=seen_s - alert.was[3])
            if not (places and places[0].overlaps(was.position, was.error_m)):
                places.append(was)
        return [one for one in places if alert.geo is None or not one.overlaps(alert.geo[:2], alert.error_m)]
