"""When a target is worth a message, and what the message says."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot

from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.messages import LEAST_CROWD, Alert, utc
from skerry.tracking.observations import Bearing, Fix
from skerry.tracking.targets import CASUALTIES, MEMORY_S, SAME_PASS_S, Target

HOLD_US = 700_000  # for a newcomer to prove to be an earlier target, before it is told as a new one
LEAST_PERIOD_US = 1_000_000
REFRESH_US = 5_000_000
LEAST_MOVE_M = 3.0


@dataclass(slots=True)
class _Told:
    seq: int = -1
    time_us: int = 0
    seen_us: int = 0
    state: tuple[object, ...] = ()
    fix: Fix | None = None


class Alerts:
    """A casualty is told at first sight, and anything else once it is firm. Later news follows as updates."""

    def __init__(self, uav_id: str, run: str) -> None:
        self._uav_id, self._run = uav_id, run
        self._told: dict[Target, _Told] = {}
        self._pending: dict[Target, None] = {}

    def name(self, target: Target) -> str:
        return f"{self._run}-{target.id}"

    def note(self, targets: list[Target]) -> None:
        self._pending.update(dict.fromkeys(filter(is_worth_telling, targets)))

    def due(
        self, now_us: int, utc_offset_us: int, sea_level_amsl_m: float, is_last: bool = False
    ) -> Iterator[Letter]:
        for target in list(self._pending):
            told = self._told.get(target)
            state = (target.is_firm, target.times_found_again, type(target.place), target.same_as)
            is_news = told is None or (target.target_class in CASUALTIES and state != told.state)
            if told is None and target.same_as is not None:
                del self._pending[target]
            elif _is_due(target, told, state, now_us + is_last * REFRESH_US):
                told = self._told.setdefault(target, _Told())
                told.seq, told.time_us, told.seen_us = told.seq + 1, now_us, target.last_seen_us
                told.state, told.fix = state, target.last_fix
                # One that is not yet firm may be folded into another without being seen again under its own name.
                if target.is_firm:
                    del self._pending[target]
                alert = self._alert(target, told.seq, utc_offset_us, sea_level_amsl_m)
                born_s = (target.first_seen_us if not target.times_found_again else now_us) + utc_offset_us
                yield Letter(
                    "alert",
                    self.name(target),
                    told.seq,
                    alert.encode(),
                    news_rank(target),
                    born_s / 1e6,
                    not is_news,
                )
            elif now_us - target.last_seen_us > SAME_PASS_S * 1e6:
                del self._pending[target]

    def forget(self, now_us: int) -> None:
        self._told = {
            target: told for target, told in self._told.items() if now_us - told.time_us < 2 * MEMORY_S * 1e6
        }

    def _alert(self, target: Target, seq: int, utc_offset_us: int, sea_level_amsl_m: float) -> Alert:
        seen, place, drift = target.latest, target.place, target.drift_ne_mps
        x1, y1, x2, y2 = map(round, seen.xyxy)
        fields: dict[str, object] = {"geo": None}
        if isinstance(place, Fix):
            fields["geo"] = (
                round(place.latitude_deg, 6),
                round(place.longitude_deg, 6),
                round(sea_level_amsl_m),
            )
            fields["error_m"] = round(place.error_radius_m, 1)
            fields["drift"] = drift and (round(drift[0], 2), round(drift[1], 2))
            fields["drift_error"] = target.drift_error_mps and round(target.drift_error_mps, 1)
        elif isinstance(place, Bearing):
            where = round(place.latitude_deg, 6), round(place.longitude_deg, 6)
            fields["bearing"] = *where, round(place.bearing_deg, 1), round(place.error_deg, 1)
        if target.left_at is not None and target.target_class in CASUALTIES:
            fix, fix_us = target.left_at
            where = round(fix.latitude_deg, 5), round(fix.longitude_deg, 5)
            fields["was"] = *where, round(fix.error_radius_m), (target.last_seen_us - fix_us) // 1_000_000
        return Alert.model_validate(
            {
                "uav_id": self._uav_id,
                "timestamp": utc(max(target.last_seen_us + utc_offset_us, 0) / 1e6),
                "class": target.target_class.name,
                "conf": round(min(target.confidence, 1), 2),
                "bbox": (x1, y1, x2 - x1, y2 - y1),
                "target": self.name(target),
                "seq": seq,
                "possible": target.is_possible,
                "by_boat": seen.by_boat,
                "crowd": seen.crowd,
                "again": target.times_found_again,
                "may_be": target.may_be and self.name(target.may_be),
                "same_as": target.same_as and self.name(target.same_as),
                **fields,
            }
        )


def is_worth_telling(target: Target) -> bool:
    return target.target_class in CASUALTIES or target.is_firm


def news_rank(target: Target) -> Rank:
    if target.target_class not in CASUALTIES:
        return Rank.OTHER_TARGET
    if target.latest.crowd >= LEAST_CROWD:
        return Rank.CROWD
    return Rank.LONE_CASUALTY if target.is_firm else Rank.POSSIBLE_CASUALTY


def _is_due(target: Target, told: _Told | None, state: tuple[object, ...], now_us: int) -> bool:
    if told is None:
        return target.may_be is None or target.is_firm or now_us - target.first_seen_us >= HOLD_US
    if state != told.state:
        return True
    if target.last_seen_us == told.seen_us or now_us - told.time_us < LEAST_PERIOD_US:
        return False
    has_moved = told.fix and target.last_fix and hypot(*told.fix.offset_ne_m(target.last_fix)) >= LEAST_MOVE_M
    return bool(has_moved) or now_us - told.time_us >= REFRESH_US
