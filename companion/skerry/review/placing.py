"""Joins what a file records of its camera to what the user has said, and names what is still missing."""

from dataclasses import dataclass, replace
from datetime import datetime, timezone, tzinfo
from math import atan, degrees, hypot, radians, sqrt, tan

from skerry.capture.mount import Mount
from skerry.capture.poses import CameraState, NoPose
from skerry.capture.recorded.flight_log import Fix, FlightLog
from skerry.capture.rotation import to_euler
from skerry.geo import Accuracy, Lens
from skerry.geo.accuracy import LOG_BIAS_S
from skerry.pipeline import Geolocation
from skerry.values import Pose, PoseError

# One standard deviation of a figure that a person recalls.
TYPED_PITCH_RAD, TYPED_HEADING_RAD, TYPED_HEIGHT_M = radians(2), radians(10), 5.0
FILM_WIDTH_MM = 36.0
WIDEST_BESIDE_LENS = 1.8  # a video mode can crop a lens's view, but not widen it


@dataclass(frozen=True, slots=True)
class Given:
    """The flags of `skerry detect`. Angles and heights fill in what a file does not record."""

    log: FlightLog | None = None
    time_offset_s: float | None = None
    zone: tzinfo | None = None
    pitch_down_rad: float | None = None
    heading_rad: float | None = None
    heading_is_nose: bool = False
    is_fixed_camera: bool = False
    fov_rad: float | None = None  # across the long side
    takeoff_above_sea_m: float | None = None
    height_above_sea_m: float | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    """Where one file's poses are: in a log, from `log_start_s` on, or in the one fix of a photo."""

    log: FlightLog | None = None
    log_start_s: float = 0.0
    fix: Fix | None = None
    taken: datetime | None = None
    focal_per_long_side: float | None = None
    why_no_fix: str = ""

    def fix_at(self, time_us: int) -> Fix | None:
        return self.fix or (self.log.at(self.log_start_s + time_us / 1e6) if self.log else None)

    def start_clock_s(self) -> float | None:
        if self.log:
            return self.log_start_s if self.log.is_in_utc else self.log.clock_s(self.log_start_s)
        return self.taken.replace(tzinfo=timezone.utc).timestamp() if self.taken else None

    def utc_at(self, time_us: int, zone: tzinfo | None) -> datetime | None:
        log, time_s, clock = self.log, self.log_start_s + time_us / 1e6, self.taken
        if log and log.is_in_utc:
            return datetime.fromtimestamp(time_s, timezone.utc) if log.places.around(time_s) else None
        if log and zone and (clock_s := log.clock_s(time_s)) and clock_s > 0:
            clock = datetime.fromtimestamp(clock_s, timezone.utc).replace(tzinfo=None)
        return clock and in_utc(clock, zone)


def in_utc(clock: datetime, zone: tzinfo | None) -> datetime | None:
    """A camera's clock, which is of no use while its zone is unknown."""
    zone = clock.tzinfo or zone
    return clock.replace(tzinfo=zone).astimezone(timezone.utc) if zone and 1970 < clock.year < 3000 else None


class FilePoses:
    """The `PoseSource` of one photo or video."""

    def __init__(self, recording: Recording, given: Given) -> None:
        self.recording, self._given = recording, given
        self._focal_per_long_side = recording.focal_per_long_side
        self._fov_flag = "--fov"
        focal_mm = recording.log and recording.log.shortest_focal_mm
        if focal_mm:
            lens_deg = degrees(2 * atan(FILM_WIDTH_MM / 2 / focal_mm))
            self._fov_flag += (
                f" (about {lens_deg:.0f} for its {focal_mm:g} mm lens, or less if the video is cropped)"
            )
        if given.fov_rad and not self._focal_per_long_side:
            focal = 0.5 / tan(given.fov_rad / 2)
            if focal_mm and focal * WIDEST_BESIDE_LENS < focal_mm / FILM_WIDTH_MM:
                self._fov_flag = f"a narrower {self._fov_flag}"
            else:
                self._focal_per_long_side = focal

    def at(self, time_us: int) -> CameraState | NoPose:
        fix = self.recording.fix_at(time_us)
        if fix is None:
            return NoPose(self.recording.why_no_fix)
        if fix.zoom is None:
            return NoPose("The camera was zoomed in, and the log does not say how far.")
        (roll_rad, pitch_down_rad, heading_rad), height_m = self._angles_rad(fix), self._height_m(fix)
        if pitch_down_rad is None or heading_rad is None or height_m is None or not self._focal_per_long_side:
            flags = {
                "--pitch": pitch_down_rad,
                "--heading" + (" (degrees, or nose)" if fix.airframe else ""): heading_rad,
                self._fov_flag: self._focal_per_long_side,
                "--height" if fix.height_above_takeoff_m is None else "--takeoff-above-sea": height_m,
            }
            missing = ", ".join(flag for flag, value in flags.items() if value is None)
            return NoPose(f"Finds have only the drone's position. To place them on the sea, give {missing}.")
        place = fix.latitude_deg, fix.longitude_deg, height_m
        return CameraState(Pose(time_us, *place, heading_rad, pitch_down_rad, roll_rad), zoom=fix.zoom)

    def geolocation(self, width_px: int, height_px: int) -> Geolocation | None:
        if not self._focal_per_long_side:
            return None
        focal_px = self._focal_per_long_side * max(width_px, height_px)
        return Geolocation(Lens(2 * atan(width_px / 2 / focal_px)), self, self._accuracy())

    def overruled_flags(self) -> list[str]:
        """Those given, where the file knows better."""
        given, (has_gimbal, has_height) = self._given, self._records()
        is_overruled = {
            "--pitch": has_gimbal and given.pitch_down_rad is not None,
            "--heading": has_gimbal and (given.heading_is_nose or given.heading_rad is not None),
            "--fov": self.recording.focal_per_long_side and given.fov_rad,
            "--height": has_height and None not in (given.height_above_sea_m, given.takeoff_above_sea_m),
        }
        return [flag for flag, is_so in is_overruled.items() if is_so]

    def _angles_rad(self, fix: Fix) -> tuple[float, float | None, float | None]:
        """Roll, pitch down and heading."""
        given, attitude = self._given, fix.gimbal
        if not attitude and given.is_fixed_camera and fix.airframe and given.pitch_down_rad is not None:
            attitude = Mount(False, pitch_down_rad=given.pitch_down_rad).fixed_attitude(fix.airframe)
        if attitude:
            roll_rad, pitch_up_rad, heading_rad = to_euler(attitude)
            return roll_rad, -pitch_up_rad, heading_rad
        if fix.airframe and (given.heading_is_nose or given.is_fixed_camera):
            return 0.0, given.pitch_down_rad, to_euler(fix.airframe)[2]
        return 0.0, given.pitch_down_rad, given.heading_rad

    def _height_m(self, fix: Fix) -> float | None:
        if fix.height_above_takeoff_m is None or self._given.takeoff_above_sea_m is None:
            return self._given.height_above_sea_m
        return fix.height_above_takeoff_m + self._given.takeoff_above_sea_m

    def _records(self) -> tuple[bool, bool]:
        """Whether it has the gimbal's angles, and the height."""
        fix, log = self.recording.fix, self.recording.log
        if fix:
            return fix.gimbal is not None, fix.height_above_takeoff_m is not None
        if log and log.places:
            return bool(log.gimbals), log.places.samples[0].height_above_takeoff_m is not None
        return False, False

    def _accuracy(self) -> Accuracy:
        usual, given, log = Accuracy(), self._given, self.recording.log
        error, (has_gimbal, has_height) = usual.pose_error, self._records()
        is_height_typed = not has_height or given.takeoff_above_sea_m is None
        is_heading_typed = not has_gimbal and given.heading_rad is not None
        # Rounding errs evenly, and so does the age of a log's latest entry.
        rounding_m = log.rounding_m / sqrt(12) if log else 0.0
        age_s = log.places.period_s() / sqrt(12) if log else 0.0
        bias_s = max(LOG_BIAS_S * log.is_in_utc, log.places.period_s()) if log else 0.0
        return replace(
            usual,
            pose_error=PoseError(
                hypot(error.position_m, rounding_m),
                TYPED_HEIGHT_M if is_height_typed else error.height_m,
                TYPED_HEADING_RAD if is_heading_typed else error.heading_rad,
                error.tilt_rad if has_gimbal else TYPED_PITCH_RAD,
            ),
            position_jitter_m=hypot(usual.position_jitter_m, rounding_m),
            time_jitter_s=max(usual.time_jitter_s, age_s),
            time_bias_s=bias_s,
        )
