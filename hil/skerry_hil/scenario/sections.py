"""A scenario file, as it is written. docs/bench.md explains each key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field, with_config

from skerry.config import Angle, ClassName, Share
from skerry.errors import SkerryError
from skerry.link import IslandSettings, Standoff
from skerry.toml_file import STRICT_KEYS, NearbyPath
from skerry_hil.scenario.faults import Fault, Seconds, Speed

Metres: TypeAlias = Annotated[float, Field(ge=-40_000, le=40_000)]
Length: TypeAlias = Annotated[float, Field(gt=0, le=40_000)]
Point: TypeAlias = tuple[Metres, Metres]
Milliseconds: TypeAlias = Annotated[float, Field(ge=0, le=5_000)]
Pixels: TypeAlias = Annotated[int, Field(ge=160, le=4_096)]
Count: TypeAlias = Annotated[int, Field(ge=0)]
Score: TypeAlias = Annotated[float, Field(ge=0, le=100)]
ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


@dataclass(frozen=True)
class AircraftSection:
    autopilot: Annotated[Literal["arducopter", "px4"], ANY_CASE] = "arducopter"
    height_m: Annotated[float, Field(ge=2, le=500)] = 35.0
    heading_deg: Angle = 0.0
    wind_ne_mps: tuple[Speed, Speed] = (0.0, 0.0)
    gust_mps: Speed = 0.0
    pose_error: Annotated[float, Field(ge=0, le=5)] = 1.0  # as a share of what `Accuracy` declares


@dataclass(frozen=True)
class CameraSection:
    detections: Annotated[Literal["modelled", "rendered"], ANY_CASE] = "modelled"
    fps: Annotated[float, Field(ge=0.5, le=50)] = 10.0
    delay_ms: Milliseconds = 120.0
    processing_ms: Milliseconds = 60.0  # fixed, so that a slow computer flies the same flight as a fast one
    size_px: tuple[Pixels, Pixels] = (1920, 1080)
    horizontal_fov_deg: Annotated[float, Field(ge=5, le=140)] = 81.0
    pitch_down_deg: Annotated[float, Field(ge=0, le=90)] = 30.0
    follows_nose: bool = True
    pan_s_deg: tuple[tuple[Seconds, Angle], ...] = ()
    sweep_deg: Angle = 0.0
    sweep_period_s: Annotated[float, Field(ge=0.5)] = 3.0
    miss_share: Share = 0.1
    clutter_per_s: Annotated[float, Field(ge=0, le=300)] = 1.0

    def __post_init__(self) -> None:
        if list(self.pan_s_deg) != sorted(self.pan_s_deg, key=lambda point: point[0]):
            raise SkerryError("pan_s_deg in [camera] goes back in time. Give [seconds, degrees] in order.")


@dataclass(frozen=True)
class IslandSection(IslandSettings):
    command: bool = True
    standoffs: Mapping[ClassName, Standoff] = field(default_factory=dict)


@dataclass(frozen=True)
class MissionSection:
    waypoints_ne_m: tuple[Point, ...] = ()
    fence_ne_m: tuple[Point, ...] = ()
    keep_out_ne_radius_m: tuple[tuple[Metres, Metres, Length], ...] = ()
    file: NearbyPath | None = None
    fence_file: NearbyPath | None = None

    def __post_init__(self) -> None:
        if self.file and self.waypoints_ne_m:
            raise SkerryError("[mission] has both a file and waypoints_ne_m. Remove one.")


@dataclass(frozen=True)
class TargetSection:
    kind: ClassName
    at_ne_m: Point | None = None
    velocity_ne_mps: tuple[Speed, Speed] | None = None
    via_ne_m: tuple[Point, ...] = ()
    speed_mps: Annotated[float, Field(gt=0, le=60)] | None = None
    file: NearbyPath | None = None
    mmsi: int | None = None
    from_s: Annotated[float, Field(ge=0)] = 0.0
    hidden_share: Share = 0.0

    def __post_init__(self) -> None:
        name = f"A {self.kind.name.lower()} in [[targets]]"
        if sum(map(bool, (self.velocity_ne_mps, self.via_ne_m, self.file))) > 1:
            raise SkerryError(f"{name} has two courses. Keep one of velocity_ne_mps, via_ne_m and file.")
        if self.at_ne_m is None and self.file is None:
            raise SkerryError(f"{name} has no place. Add at_ne_m = [north, east].")
        if bool(self.via_ne_m) != bool(self.speed_mps):
            raise SkerryError(
                f"{name} has only one of via_ne_m and speed_mps. Give both, or velocity_ne_mps."
            )
        if self.file is None and (self.mmsi is not None or self.from_s):
            raise SkerryError(f"{name} has mmsi or from_s, and no file. Add the AIS or GPX file.")


@dataclass(frozen=True)
class MustSection:
    keep_standoff: Annotated[Literal["always", "when_avoidable"], ANY_CASE] = "always"
    finish_mission: bool = True
    max_setpoint_gap_ms: Annotated[float, Field(gt=0)] = 40.0
    min_separation_m: Length | None = None
    min_idf1: Score | None = None
    max_idf1_loss: Score | None = None
    max_id_switches: Count | None = None
    match_within_m: Length = 5.0
    min_degradations: Count | None = None
    max_degradations: Count | None = None


@with_config(STRICT_KEYS)
@dataclass(frozen=True)
class ScenarioFile:
    version: Literal[1] = 1
    description: str = ""
    duration_s: Annotated[float, Field(ge=5, le=7_200)] = 60.0
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    origin_deg: tuple[Annotated[float, Field(ge=-89, le=89)], Angle] | None = None
    aircraft: AircraftSection = field(default_factory=AircraftSection)
    camera: CameraSection = field(default_factory=CameraSection)
    island: IslandSection = field(default_factory=IslandSection)
    mission: MissionSection = field(default_factory=MissionSection)
    targets: Annotated[tuple[TargetSection, ...], Field(max_length=300)] = ()
    faults: Annotated[tuple[Fault, ...], Field(max_length=100)] = ()
    must: MustSection = field(default_factory=MustSection)

    def __post_init__(self) -> None:
        if not (self.targets or self.faults or self.mission != MissionSection()):
            raise SkerryError("There is nothing to fly. Add [[targets]], [mission] or [[faults]].")
        for fault in self.faults:
            if fault.at_s >= self.duration_s:
                raise SkerryError(f"A {fault.kind} fault comes after the flight ends. Raise duration_s.")
        if self.must.max_idf1_loss is not None and not self.faults:
            raise SkerryError("max_idf1_loss cannot fail with no fault. Add [[faults]], or remove it.")
        if self.must.min_separation_m is not None and not self.targets:
            raise SkerryError("min_separation_m cannot fail with no target. Add [[targets]], or remove it.")

    def island_settings(self) -> IslandSettings:
        return IslandSettings(**{key.name: getattr(self.island, key.name) for key in fields(IslandSettings)})
