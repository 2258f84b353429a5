"""What the island tells the companion, as plain values. Times are on the companion's clock."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from skerry.core import ffi
from skerry.link.settings import Standoff
from skerry.link.states import (
    Activity,
    Authority,
    AutopilotKind,
    Blocker,
    DegradedReason,
    ResetCause,
    Supervisor,
)
from skerry.values import TargetClass, Track

NOT_SYNCED = 2**32 - 1
COUNTER_NAMES = tuple(
    name.removeprefix("SK_COUNTER_").lower() for _, name in sorted(ffi.typeof("sk_counter").elements.items())
)[:-1]


@dataclass(frozen=True, slots=True)
class IslandIdentity:
    protocol_version: int
    release: str
    boot_id: int
    reset_cause: ResetCause


@dataclass(frozen=True, slots=True)
class Motion:
    position_ne_m: tuple[float, float]
    height_above_sea_m: float
    velocity_ne_mps: tuple[float, float]
    climb_mps: float


@dataclass(frozen=True, slots=True)
class IslandStatus:
    received_us: int
    uptime_us: int
    clock_offset_us: int  # added to the island's uptime, it gives the companion's time
    clock_error_us: int | None  # None until the clocks are matched
    clock_drift_ppm: float
    supervisor: Supervisor
    degraded_reason: DegradedReason
    recovery_frames: int
    lateness_s: float
    authority: Authority
    blocker: Blocker
    activity: Activity
    autopilot: AutopilotKind
    waypoint: int  # the first unfinished one, from 0; the mission's length when it is done
    speed_limit_mps: float
    delay_margin_m: float  # added to each stand-off for the steady delay
    aircraft: Motion | None  # None without a valid pose
    setpoint: Motion | None  # None unless it commands
    counters: dict[str, int]


@dataclass(frozen=True, slots=True)
class IslandTrack:
    track: Track
    companion_id: int  # 0 if it has none
    standoff: Standoff  # as the planner has it, grown by the track's error and the delay margin


@dataclass(frozen=True, slots=True)
class PathPoint:
    time_us: int
    position_ne_m: tuple[float, float]
    height_above_sea_m: float


def read_identity(hello: Any) -> IslandIdentity:
    identity = hello.identity
    release = ".".join(map(str, identity.release))
    return IslandIdentity(identity.protocol_version, release, identity.boot_id, ResetCause(hello.reset_cause))


def read_status(status: Any, received_us: int) -> IslandStatus:
    return IslandStatus(
        received_us=received_us,
        uptime_us=status.uptime_us,
        clock_offset_us=int(ffi.cast("int64_t", status.clock_offset_us)),
        clock_error_us=None if status.clock_error_us == NOT_SYNCED else status.clock_error_us,
        clock_drift_ppm=status.clock_drift_ppm,
        supervisor=Supervisor(status.supervisor),
        degraded_reason=DegradedReason(status.degraded_reason),
        recovery_frames=status.recovery_frames,
        lateness_s=status.lateness_s,
        authority=Authority(status.authority),
        blocker=Blocker(status.blocker),
        activity=Activity(status.activity),
        autopilot=AutopilotKind(status.autopilot),
        waypoint=status.waypoint,
        speed_limit_mps=status.speed_limit_mps,
        delay_margin_m=status.delay_margin_m,
        aircraft=read_motion(status.aircraft) if status.pose_valid else None,
        setpoint=read_motion(status.setpoint) if status.authority == Authority.COMMANDING else None,
        counters=dict(zip(COUNTER_NAMES, status.counters, strict=True)),
    )


def read_tracks(report: Any, time_us: int) -> tuple[IslandTrack, ...]:
    return tuple(
        IslandTrack(
            Track(
                track.id,
                TargetClass(track.target_class),
                track.confidence,
                bool(track.confirmed),
                _pair(track.position_m),
                _pair(track.velocity_mps),
                track.error_radius_m,
                time_us - round(track.unseen_s * 1e6),
            ),
            track.id_hint,
            Standoff(track.standoff_radius_m, track.standoff_height_m),
        )
        for track in report.tracks[0 : report.count]
    )


def read_path(report: Any, time_us: int) -> tuple[PathPoint, ...]:
    return tuple(
        PathPoint(time_us + round(point.ahead_s * 1e6), _pair(point.position_m), point.height_above_sea_m)
        for point in report.points[0 : report.count]
    )


def _pair(vector: Any) -> tuple[float, float]:
    return vector.north, vector.east


def read_motion(motion: Any) -> Motion:
    return Motion(
        _pair(motion.position_m), motion.height_above_sea_m, _pair(motion.velocity_mps), motion.climb_mps
    )
