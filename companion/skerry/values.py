"""The plain values that pass between stages. Many things of one kind are held as arrays, one row each.

Times are microseconds on the companion's monotonic clock. `ne` is north then east, in metres from the anchor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


class TargetClass(IntEnum):
    """What a target is to the tracker and the island, whatever a model calls it. Equal to `sk_class`."""

    SWIMMER = 0
    BOAT = 1
    JETSKI = 2
    LIFE_SAVING_APPLIANCES = 3
    BUOY = 4
    OTHER = 5


class Source(IntEnum):
    """The pass that produced a box."""

    GLOBAL = 0
    MRU = 1
    TILES = 2
    GLIMPSE = 3
    SWEEP = 4


class Health(IntFlag):
    """What was sound when a frame was taken. Equal to `sk_health`."""

    CAMERA_LIVE = 1
    POSE_FRESH = 2
    SEA_IN_VIEW = 4


@dataclass(frozen=True, slots=True)
class Frame:
    image_bgr: Image
    capture_time_us: int
    index: int
    decode_us: int = 0  # how long a live frame took to decode
    frozen: bool = False  # the picture has stopped changing, so it may be of any age
    check_us: int = 0  # how long it took to tell
    damaged: bool = False  # its file is, so the decoder may have made up a part of the picture


@dataclass(frozen=True, slots=True)
class Anchor:
    """The point on the sea from which tracks, mission and fence are measured. A new point is a new epoch."""

    latitude_deg: float
    longitude_deg: float
    sea_level_amsl_m: float = 0.0
    epoch: int = 0


@dataclass(frozen=True, slots=True)
class Pose:
    """Where the camera is and where it points, in the earth's frame."""

    time_us: int
    latitude_deg: float
    longitude_deg: float
    height_above_sea_m: float
    heading_rad: float  # clockwise from true north
    pitch_down_rad: float  # 0 at the horizon, pi/2 straight down
    roll_rad: float = 0.0  # right side down


@dataclass(frozen=True, slots=True)
class PoseError:
    """One standard deviation of the error that all targets of a frame share: filtering cannot remove it."""

    position_m: float
    height_m: float
    heading_rad: float
    tilt_rad: float


@dataclass(frozen=True, slots=True)
class Detections:
    """Boxes in the pixels of the whole frame."""

    xyxy: Floats
    confidence: Floats
    class_id: Ints  # indexes the detector's class_names
    source: Ints  # a Source

    @classmethod
    def empty(cls) -> Detections:
        none = np.zeros(0, np.int64)
        return cls(np.zeros((0, 4), np.float32), np.zeros(0, np.float32), none, none)

    @classmethod
    def concatenate(cls, parts: Sequence[Detections]) -> Detections:
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate([part.class_id for part in parts]),
            np.concatenate([part.source for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, rows: Mask | Ints | slice) -> Detections:
        return Detections(self.xyxy[rows], self.confidence[rows], self.class_id[rows], self.source[rows])

    @property
    def centre_px(self) -> Floats:
        return (self.xyxy[:, :2] + self.xyxy[:, 2:]) * 0.5

    @property
    def extent_px(self) -> Floats:
        """Width and height."""
        return self.xyxy[:, 2:] - self.xyxy[:, :2]

    @property
    def size_px(self) -> Floats:
        """The side of a square of the same area."""
        extent = self.extent_px
        return np.sqrt(extent[:, 0] * extent[:, 1])


@dataclass(frozen=True, slots=True)
class Hints:
    """What later stages know that helps vision."""

    predicted_xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    # The horizon's row at the frame's left and right edges, which may lie outside the frame. None if unknown.
    horizon_rows_px: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Sightings:
    """One frame's detections, placed on the sea. Equal to `sk_frame`, less what the tracker and link add."""

    capture_time_us: int
    anchor_epoch: int
    health: Health
    glare: float  # 0 to 1
    camera_ne_m: Floats  # (2,)
    camera_height_above_sea_m: float
    pose_error: PoseError
    footprint_ne_m: Floats  # (4, 2), the corners of the searched water in order; zeros without SEA_IN_VIEW
    position_ne_m: Floats  # (n, 2)
    noise_m2: Floats  # (n, 2, 2), the independent part only
    confidence: Floats
    target_class: Ints  # a TargetClass
    detection_row: Ints  # the row of the frame's Detections that each came from


@dataclass(frozen=True, slots=True)
class Track:
    """One target's filtered state, on the companion or on the island."""

    id: int
    target_class: TargetClass
    confidence: float
    confirmed: bool
    position_ne_m: tuple[float, float]
    velocity_ne_mps: tuple[float, float]
    error_radius_m: float  # holds the target 95% of the time, shared pose error included
    last_seen_us: int
