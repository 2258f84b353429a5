"""The flight service's configuration file. docs/configuration.md explains each key."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import degrees, radians
from pathlib import Path
from typing import Annotated, Literal, Protocol, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, with_config

from skerry.capture.mavlink_pose import MavlinkPose
from skerry.capture.mount import Mount
from skerry.capture.poses import CameraState, FixedPose, PoseSource
from skerry.capture.stream import SCHEMES, CameraStream, StreamSettings, is_stream
from skerry.errors import SkerryError
from skerry.geo import Accuracy, Lens
from skerry.geo.accuracy import MEASURED_DELAY_BIAS_S, UNMEASURED_DELAY_BIAS_S
from skerry.link import LINK_BAUD, IslandSettings, Orders, Standoff
from skerry.link.mission_files import read_mission_and_fence
from skerry.pipeline import Geolocation
from skerry.runtime.takeoff_keeper import read_takeoff
from skerry.telemetry.settings import TelemetrySection
from skerry.toml_file import STRICT_KEYS, NearbyPath, beside_file, read_toml
from skerry.values import Pose, PoseError, TargetClass
from skerry.vision.settings import (
    DEFAULT_BUDGET,
    DEFAULT_CONFIDENCE,
    DEFAULT_LOOK,
    MAX_BUDGET,
    EngineName,
    LookName,
)

Angle: TypeAlias = Annotated[float, Field(ge=-360, le=360)]
Name: TypeAlias = Annotated[str, Field(min_length=1)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
SeaLevel: TypeAlias = Annotated[float, Field(ge=-500, le=6000)]
Offset: TypeAlias = Annotated[float, Field(ge=-10, le=10)]
DeviceId: TypeAlias = Annotated[int, Field(ge=1, le=255)]
Deviation: TypeAlias = Annotated[float, Field(gt=0, le=20)]

_USUAL = Accuracy()
_HEADING_DEG, _TILT_DEG = degrees(_USUAL.pose_error.heading_rad), degrees(_USUAL.pose_error.tilt_rad)
_JITTER_DEG = degrees(_USUAL.angle_jitter_rad)


def _camera_source(source: str, info: ValidationInfo) -> str:
    if is_stream(source):
        return source
    if re.search(r"://|^\w{3,}:|:.*@", source):  # as a file's name, it would be shown with its password
        raise ValueError(f"An address should begin with one of {', '.join(SCHEMES)}, then ://")
    return str(beside_file(source, info))


def _class_named(name: str) -> TargetClass:
    if name.upper() not in TargetClass.__members__:
        raise ValueError(f"The class should be one of {', '.join(TargetClass.__members__).lower()}")
    return TargetClass[name.upper()]


ClassName: TypeAlias = Annotated[TargetClass, BeforeValidator(_class_named)]


class PortSection(Protocol):
    @property
    def port(self) -> str: ...

    @property
    def baud(self) -> int: ...


@dataclass(frozen=True)
class CameraSection(StreamSettings):
    source: Annotated[Name, AfterValidator(_camera_source)]
    horizontal_fov_deg: Annotated[float, Field(ge=2, le=150)] | None = None
    delay_s: Annotated[float, Field(ge=0, le=5)] = 0.0
    max_zoom: Annotated[float, Field(ge=1, le=200)] = 1.0
    camera_id: DeviceId | None = None
    distortion: Annotated[tuple[Offset, ...], Field(max_length=5)] = ()
    centre_share: tuple[Share, Share] = (0.5, 0.5)

    def __post_init__(self) -> None:
        if self.listen and not self.source.lower().startswith("rtmp://"):
            raise SkerryError("listen in [camera] needs an rtmp:// source. Remove it.")

    def stream(self) -> CameraStream | None:
        """None for a file."""
        return CameraStream(self.source, round(self.delay_s * 1e6), self) if is_stream(self.source) else None


@dataclass(frozen=True)
class DetectorSection:
    model: NearbyPath | None = None
    engine: EngineName = "auto"
    look: LookName = DEFAULT_LOOK
    confidence: Share = DEFAULT_CONFIDENCE
    budget: Annotated[float, Field(ge=0, le=MAX_BUDGET)] = DEFAULT_BUDGET
    min_budget: Annotated[float, Field(ge=0, le=MAX_BUDGET)] = 0.25


@dataclass(frozen=True)
class RecorderSection:
    enabled: bool = True
    folder: Annotated[NearbyPath, Field(validate_default=True)] = field(
        default_factory=lambda: Path(os.environ.get("STATE_DIRECTORY", ""), "recordings")
    )
    max_gb: Annotated[float, Field(ge=0.001, le=100_000)] = 4.0


@dataclass(frozen=True)
class AutopilotSection:
    port: Name
    baud: Annotated[int, Field(gt=0)] = 921_600
    takeoff_above_sea_m: Annotated[float, Field(ge=-20, le=2000)] | None = None
    sea_level_amsl_m: SeaLevel | None = None

    def __post_init__(self) -> None:
        if (self.takeoff_above_sea_m is None) == (self.sea_level_amsl_m is None):
            raise SkerryError(
                "[autopilot] must say where the water is. Give one of takeoff_above_sea_m and sea_level_amsl_m."
            )


@dataclass(frozen=True)
class MountSection:
    gimbal: bool = True
    gimbal_id: DeviceId | None = None
    yaw_deg: Angle = 0.0
    pitch_down_deg: Angle = 0.0
    roll_deg: Angle = 0.0
    offset_frd_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if self.gimbal_id and not self.gimbal:
            raise SkerryError("[mount] names a gimbal_id, and says that there is no gimbal. Remove one.")

    def mount(self) -> Mount:
        angles_rad = radians(self.yaw_deg), radians(self.pitch_down_deg), radians(self.roll_deg)
        return Mount(self.gimbal, *angles_rad, self.offset_frd_m, self.gimbal_id)


@dataclass(frozen=True)
class AssumedPoseSection:
    latitude_deg: Annotated[float, Field(ge=-90, le=90)]
    longitude_deg: Annotated[float, Field(ge=-180, le=180)]
    height_above_sea_m: Annotated[float, Field(ge=1, le=5000)]
    heading_deg: Angle
    pitch_down_deg: Annotated[float, Field(ge=0, le=90)]
    roll_deg: Angle = 0.0
    sea_level_amsl_m: SeaLevel = 0.0

    def source(self) -> FixedPose:
        angles_rad = radians(self.heading_deg), radians(self.pitch_down_deg), radians(self.roll_deg)
        pose = Pose(0, self.latitude_deg, self.longitude_deg, self.height_above_sea_m, *angles_rad)
        return FixedPose(CameraState(pose, self.sea_level_amsl_m))


@dataclass(frozen=True)
class AccuracySection:
    position_m: Deviation = _USUAL.pose_error.position_m
    height_m: Deviation = _USUAL.pose_error.height_m
    heading_deg: Deviation = _HEADING_DEG
    tilt_deg: Deviation = _TILT_DEG
    angle_jitter_deg: Deviation = _JITTER_DEG
    time_jitter_s: Share = _USUAL.time_jitter_s
    time_bias_s: Annotated[float, Field(ge=0, le=5)] | None = None

    def accuracy(self, camera: CameraSection) -> Accuracy:
        usual_bias_s = MEASURED_DELAY_BIAS_S if camera.delay_s else UNMEASURED_DELAY_BIAS_S
        return Accuracy(
            PoseError(self.position_m, self.height_m, radians(self.heading_deg), radians(self.tilt_deg)),
            angle_jitter_rad=radians(self.angle_jitter_deg),
            time_jitter_s=self.time_jitter_s,
            time_bias_s=usual_bias_s if self.time_bias_s is None else self.time_bias_s,
        )


@dataclass(frozen=True, kw_only=True)
class IslandSection(IslandSettings):
    port: Name
    baud: Annotated[int, Field(gt=0)] = LINK_BAUD
    mission: NearbyPath | None = None
    fence: NearbyPath | None = None
    progress: NearbyPath | None = None
    standoffs: Mapping[ClassName, Standoff] = field(default_factory=dict)

    def orders(self) -> Orders:
        settings = IslandSettings(**{key.name: getattr(self, key.name) for key in fields(IslandSettings)})
        found = read_mission_and_fence(self.mission, self.fence)
        return Orders(settings, found.mission, found.fence)


@with_config(STRICT_KEYS)
@dataclass(frozen=True)
class Config:
    camera: CameraSection
    version: Literal[1] = 1
    detector: DetectorSection = field(default_factory=DetectorSection)
    autopilot: AutopilotSection | None = None
    mount: MountSection = field(default_factory=MountSection)
    assumed_pose: AssumedPoseSection | None = None
    accuracy: AccuracySection = field(default_factory=AccuracySection)
    island: IslandSection | None = None
    recorder: Annotated[RecorderSection, Field(validate_default=True)] = field(default_factory=dict)  # type: ignore[assignment]
    telemetry: TelemetrySection | None = None

    def __post_init__(self) -> None:
        has_pose = self.autopilot or self.assumed_pose
        if self.autopilot and self.assumed_pose:
            raise SkerryError("[autopilot] and [assumed_pose] both give the camera's pose. Remove one.")
        if self.island and not has_pose:
            raise SkerryError("[island] needs positions on the sea. Add [autopilot] or [assumed_pose].")
        if self.island and self.autopilot and self.island.port == self.autopilot.port:
            raise SkerryError("[island] and [autopilot] name the same port. Give each its own.")
        if has_pose and self.camera.horizontal_fov_deg is None:
            raise SkerryError("horizontal_fov_deg in [camera] is missing, and positions need it. Add it.")

    @property
    def takeoff_file(self) -> Path:
        return self.recorder.folder / "takeoff.json"

    def pose_source(self) -> PoseSource | None:
        if self.autopilot is None:
            return None if self.assumed_pose is None else self.assumed_pose.source()
        return MavlinkPose(
            self.mount.mount(),
            takeoff_above_sea_m=self.autopilot.takeoff_above_sea_m,
            sea_level_amsl_m=self.autopilot.sea_level_amsl_m,
            max_zoom=self.camera.max_zoom,
            camera_id=self.camera.camera_id,
            earlier_takeoff=read_takeoff(self.takeoff_file),
        )

    def geolocation(self, poses: PoseSource | None) -> Geolocation | None:
        if poses is None or self.camera.horizontal_fov_deg is None:
            return None
        lens = Lens(radians(self.camera.horizontal_fov_deg), self.camera.distortion, self.camera.centre_share)
        return Geolocation(lens, poses, self.accuracy.accuracy(self.camera))


def load_config(path: Path) -> Config:
    return read_toml(path, Config)
