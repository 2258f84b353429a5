"""A camera at one pose above a round sea."""

from math import atan2, cos, hypot, remainder, sin, sqrt

import numpy as np

from skerry.geo.accuracy import Accuracy
from skerry.geo.camera import Camera
from skerry.geo.local_frame import LocalFrame
from skerry.geo.quadrilateral import clipped, four_corners
from skerry.values import Floats, Pose

LEAST_HEIGHT_M = 1.0
NEAREST_DEPTH_M = 0.1


class View:
    """Directions are azimuth, clockwise from the local frame's north, and depression below the horizontal."""

    def __init__(
        self, camera: Camera, pose: Pose, frame: LocalFrame, accuracy: Accuracy | None = None
    ) -> None:
        self.camera, self.pose, self.frame = camera, pose, frame
        self.accuracy = accuracy or Accuracy()
        self.camera_ne_m: Floats = np.array(frame.to_ne_m(pose.latitude_deg, pose.longitude_deg))
        self.true_north_rad = frame.true_north_rad(pose.latitude_deg, pose.longitude_deg)
        self.height_m = max(pose.height_above_sea_m, LEAST_HEIGHT_M)
        self._horizon_dip_rad = sqrt(2 * self.height_m / frame.earth_radius_m)
        self.least_depression_rad = self._horizon_dip_rad + self.accuracy.least_depression_rad
        # The local frame lies on the ellipsoid, and a mountain lake's metres are a little longer.
        self._to_ellipsoid = frame.earth_radius_m / (frame.earth_radius_m + frame.anchor.sea_level_amsl_m)
        self._axes = _axes_ned(pose.heading_rad + self.true_north_rad, pose.pitch_down_rad, pose.roll_rad)

    @property
    def above_sea(self) -> bool:
        """False on the beach or with a wrong sea level, where no ray says how far a thing is."""
        return self.pose.height_above_sea_m >= LEAST_HEIGHT_M

    def directions_rad(self, pixels: Floats) -> tuple[Floats, Floats]:
        north, east, down = (self.camera.to_rays(pixels) @ self._axes[:2] + self._axes[2]).T
        return np.arctan2(east, north), np.arctan2(down, np.hypot(north, east))

    def range_m(self, depression_rad: Floats) -> Floats:
        """How far along the sea each ray meets it. The rays must lie below the horizon."""
        slope = np.tan(depression_rad)
        # The sea falls away as range² / 2R, which adds 0.4 m at 800 m from 100 m up.
        flat_and_round: Floats = slope + np.sqrt(slope * slope - self._horizon_dip_rad**2)
        return 2 * self.height_m * self._to_ellipsoid / flat_and_round

    def to_sea(self, pixels: Floats) -> Floats:
        """North and east of each pixel's water; NaN too near the horizon."""
        azimuth_rad, depression_rad = self.directions_rad(pixels)
        usable = (depression_rad >= self.least_depression_rad) & self.above_sea
        range_m = self.range_m(np.where(usable, depression_rad, np.nan))
        outward = np.column_stack([np.cos(azimuth_rad), np.sin(azimuth_rad)])
        position_ne_m: Floats = self.camera_ne_m + range_m[:, None] * outward
        return position_ne_m

    def sweep_mps(self, offset_ne_m: Floats, earlier: "View") -> Floats:
        """How fast a fixed pixel's point runs over the sea, at these offsets from the camera."""
        turn = earlier._axes.T @ self._axes
        travel_m = (*(self.camera_ne_m - earlier.camera_ne_m), earlier.height_m - self.height_m)
        moved_m = offset_ne_m @ turn[:2] + (self.height_m * turn[2] + travel_m)
        # Back along the ray to the sea, to first order.
        slid_m: Floats = moved_m[:, :2] - offset_ne_m * moved_m[:, 2:] / self.height_m
        return slid_m * (1e6 / (self.pose.time_us - earlier.pose.time_us))

    def turn_ned_rad(self, earlier: "View") -> tuple[float, float, float]:
        """How the camera has turned, as a rotation vector."""
        (nn, ne, nd), (en, ee, ed), (dn, de, dd) = (self._axes.T @ earlier._axes).tolist()
        north, east, down = de - ed, nd - dn, en - ne
        twice_sine = hypot(north, east, down)
        scale = atan2(twice_sine, nn + ee + dd - 1) / max(twice_sine, 1e-12)
        return north * scale, east * scale, down * scale

    def to_pixels(self, position_ne_m: Floats) -> tuple[Floats, Floats]:
        """Pixels, and depths along the optical axis. What is behind the camera gets NaN pixels."""
        offset_m = (position_ne_m - self.camera_ne_m) / self._to_ellipsoid
        down_m = self.height_m + (offset_m * offset_m).sum(axis=1) / (2 * self.frame.earth_radius_m)
        local_m = np.column_stack([offset_m, down_m]) @ self._axes.T
        depth_m = local_m[:, 2]
        pixels = self.camera.to_pixels(local_m[:, :2] / np.maximum(depth_m, NEAREST_DEPTH_M)[:, None])
        pixels[depth_m < NEAREST_DEPTH_M] = np.nan
        return pixels, depth_m

    def horizon_rows_px(self) -> tuple[float, float] | None:
        """The horizon at the left and right edges, with the sea below it. None if no such rows exist."""
        left, top, right, bottom = self.camera.inner_bounds
        per_right, per_down, ahead = self._axes[:, 2].tolist()
        dip = self._horizon_dip_rad
        if min(x * per_right + y * per_down for x in (left, right) for y in (top, bottom)) + ahead > dip:
            return -1.0, -1.0
        if per_down < 0.1:
            return None
        rays = [(x, (dip * hypot(x, 1) - ahead - x * per_right) / per_down) for x in (left, right)]
        rows = self.camera.to_pixels(np.array(rays))[:, 1]
        return float(rows[0]), float(rows[1])

    def footprint_ne_m(self, part: tuple[float, float, float, float] | None = None) -> Floats | None:
        """Four corners, clockwise, of water that is in the picture and near enough to search.

        `part` narrows the picture to a left, top, right and bottom, as shares of its width and height.
        """
        left, top, right, bottom = self.camera.inner_bounds
        longest_ray = hypot(max(-left, right), max(-top, bottom), 1)
        if part is not None:
            left, right = np.interp(part[::2], (0, 1), (left, right))
            top, bottom = np.interp(part[1::2], (0, 1), (top, bottom))
        corners = np.array([(left, top, 1), (right, top, 1), (right, bottom, 1), (left, bottom, 1)])
        # For a ray of unit depth, the depth at which it meets the sea is the height over its down part.
        least_down = max(
            self.height_m * self.accuracy.searched_px_per_m / self.camera.focal_px,
            sin(self.least_depression_rad) * longest_ray,
        )
        rays = clipped((corners @ self._axes).tolist(), least_down)
        if not self.above_sea or len(rays) < 3:
            return None
        offsets_m = [
            (north * self.height_m / down, east * self.height_m / down) for north, east, down in rays
        ]
        return np.asarray(self.camera_ne_m + four_corners(offsets_m), float)

    def ring_deg(self, corners_ne_m: Floats, decimals: int = 7) -> list[tuple[float, float]]:
        """As in GeoJSON. Across the date line, longitudes run on past 180° and do not circle the earth."""
        middle_deg = self.pose.longitude_deg
        places = (self.frame.to_geodetic_deg(*corner) for corner in corners_ne_m.tolist())
        return [
            (round(middle_deg + remainder(longitude - middle_deg, 360), decimals), round(latitude, decimals))
            for latitude, longitude in places
        ]


def _axes_ned(heading_rad: float, pitch_down_rad: float, roll_rad: float) -> Floats:
    """Rows: the picture's right, its down, and the optical axis."""
    ch, cp, cr = cos(heading_rad), cos(pitch_down_rad), cos(roll_rad)
    sh, sp, sr = sin(heading_rad), sin(pitch_down_rad), sin(roll_rad)
    return np.array(
        [
            [-cr * sh - sr * sp * ch, cr * ch - sr * sp * sh, sr * cp],
            [sr * sh - cr * sp * ch, -sr * ch - cr * sp * sh, cr * cp],
            [cp * ch, cp * sh, sp],
        ]
    )
