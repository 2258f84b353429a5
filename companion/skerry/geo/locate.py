"""Boxes to positions on the sea with their noise, or to bearings where no position can be trusted."""

from dataclasses import dataclass
from math import hypot, tau

import numpy as np

from skerry.geo.view import View
from skerry.values import Detections, Floats, Health, Ints, PoseError, Sightings

HEIGHT_PER_LENGTH = 0.4  # of a typical thing afloat
EDGE_PX = 2.0
CUT_BOX_JITTER_SHARE = 0.5  # the frame's edge hides an unknown part of the target
DEVIATIONS_IN_95_PERCENT = 1.96


@dataclass(frozen=True, slots=True)
class Bearings:
    """Detections too near the horizon to be placed."""

    bearing_rad: Floats  # from the camera, clockwise from true north, 0 to 2 pi
    error_rad: float  # holds the target 95% of the time
    confidence: Floats
    target_class: Ints
    detection_row: Ints

    @classmethod
    def empty(cls) -> "Bearings":
        none = np.zeros(0, np.int64)
        return cls(np.zeros(0), 0.0, np.zeros(0), none, none)

    def __len__(self) -> int:
        return len(self.confidence)


def locate(
    view: View,
    detections: Detections,
    target_class: Ints,
    glare: float,
    earlier: View | None = None,
    pose_error: PoseError | None = None,
) -> tuple[Sightings, Bearings]:
    """Each detection comes out as one or the other. `target_class` has one row for each.

    `earlier`, the view of a recent frame in the same local frame, tells how fast the camera moves.
    `pose_error` is this frame's, where it is more than the view's accuracy declares.
    """
    pose_error = pose_error or view.accuracy.pose_error
    azimuth_rad, depression_rad = view.directions_rad(detections.centre_px)
    extent_rad = detections.extent_px / view.camera.focal_px
    depression_rad = depression_rad + extent_rad[:, 1] * _share_down_to_water(depression_rad)
    near = (depression_rad >= view.least_depression_rad) & view.above_sea
    rows, far_rows = np.flatnonzero(near), np.flatnonzero(~near)

    outward = np.empty((len(rows), 2))
    outward[:, 0], outward[:, 1] = np.cos(azimuth_rad[rows]), np.sin(azimuth_rad[rows])
    range_m = view.range_m(depression_rad[rows])
    footprint_ne_m = view.footprint_ne_m()
    health = Health.CAMERA_LIVE | Health.POSE_FRESH
    accuracy = view.accuracy
    offset_ne_m = range_m[:, None] * outward
    noise_m2 = _noise_m2(view, detections.xyxy[rows], extent_rad[rows], range_m, outward)
    if earlier is not None:
        smear_m = view.sweep_mps(offset_ne_m, earlier) * accuracy.time_jitter_s
        noise_m2 += smear_m[:, :, None] * smear_m[:, None, :]
    sightings = Sightings(
        capture_time_us=view.pose.time_us,
        anchor_epoch=view.frame.anchor.epoch,
        health=health if footprint_ne_m is None else health | Health.SEA_IN_VIEW,
        glare=glare,
        camera_ne_m=view.camera_ne_m,
        camera_height_above_sea_m=view.pose.height_above_sea_m,
        pose_error=pose_error,
        footprint_ne_m=np.zeros((4, 2)) if footprint_ne_m is None else footprint_ne_m,
        position_ne_m=view.camera_ne_m + offset_ne_m,
        noise_m2=noise_m2,
        confidence=detections.confidence[rows],
        target_class=target_class[rows],
        detection_row=rows,
    )
    bearings = Bearings(
        bearing_rad=(azimuth_rad[far_rows] - view.true_north_rad) % tau,
        error_rad=DEVIATIONS_IN_95_PERCENT * hypot(pose_error.heading_rad, accuracy.angle_jitter_rad),
        confidence=detections.confidence[far_rows],
        target_class=target_class[far_rows],
        detection_row=far_rows,
    )
    return sightings, bearings


def unplaced(capture_time_us: int, anchor_epoch: int, health: Health, glare: float = 0.0) -> Sightings:
    """What there is to say of a moment without a picture or without a pose: that nothing was searched."""
    none = np.zeros(0, np.int64)
    return Sightings(
        capture_time_us=capture_time_us,
        anchor_epoch=anchor_epoch,
        health=health,
        glare=glare,
        camera_ne_m=np.zeros(2),
        camera_height_above_sea_m=0.0,
        pose_error=PoseError(0.0, 0.0, 0.0, 0.0),
        footprint_ne_m=np.zeros((4, 2)),
        position_ne_m=np.zeros((0, 2)),
        noise_m2=np.zeros((0, 2, 2)),
        confidence=np.zeros(0),
        target_class=none,
        detection_row=none,
    )


def _share_down_to_water(depression_rad: Floats) -> Floats:
    """From a box's centre to the water under the target's middle, as a share of the box's height.

    A box shows the target's length from above and its height from the side. Aiming at its centre would put a
    boat too far away, which is the unsafe side.
    """
    slope = np.tan(np.maximum(depression_rad, 0))
    return 0.5 * HEIGHT_PER_LENGTH / (slope + HEIGHT_PER_LENGTH)


def _noise_m2(view: View, xyxy: Floats, extent_rad: Floats, range_m: Floats, outward: Floats) -> Floats:
    accuracy, camera = view.accuracy, view.camera
    cut = ((xyxy[:, :2] < EDGE_PX) | (xyxy[:, 2:] > camera.size_px - EDGE_PX)).any(axis=1)
    share = np.where(cut, CUT_BOX_JITTER_SHARE, accuracy.box_jitter_share)
    angle_rad2 = (share[:, None] * extent_rad) ** 2
    angle_rad2 += accuracy.angle_jitter_rad**2 + (accuracy.box_jitter_px / camera.focal_px) ** 2

    slant_m2 = range_m * range_m + view.height_m**2
    across_m2 = angle_rad2[:, 0] * slant_m2
    along_m2 = angle_rad2[:, 1] * (slant_m2 / view.height_m) ** 2
    noise_m2: Floats = (along_m2 - across_m2)[:, None, None] * outward[:, :, None] * outward[:, None, :]
    across_m2 += accuracy.position_jitter_m**2
    noise_m2[:, 0, 0] += across_m2
    noise_m2[:, 1, 1] += across_m2
    return noise_m2
