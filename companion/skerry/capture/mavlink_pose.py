"""The camera's pose at any recent moment, from what ArduPilot or PX4 and the gimbal report."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from math import cos, degrees, hypot, isfinite, radians, remainder
from threading import Lock
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from skerry.capture.devices import DeviceChoice
from skerry.capture.gimbal_watch import GimbalWatch
from skerry.capture.history import Bracket, History, SenderClock
from skerry.capture.mavlink_client import MavlinkClient
from skerry.capture.mount import Mount
from skerry.capture.poses import CameraState, NoPose
from skerry.capture.rotation import Quaternion, between, from_euler, rotate, to_euler
from skerry.capture.takeoff import Takeoff, TakeoffWatch
from skerry.errors import SkerryError
from skerry.values import Pose

RATES_HZ = {
    mavlink.MAVLINK_MSG_ID_EKF_STATUS_REPORT: 5,
    mavlink.MAVLINK_MSG_ID_ESTIMATOR_STATUS: 5,
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 20,
    mavlink.MAVLINK_MSG_ID_ATTITUDE: 50,
    mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: 50,
    mavlink.MAVLINK_MSG_ID_CAMERA_SETTINGS: 5,
    mavlink.MAVLINK_MSG_ID_SYSTEM_TIME: 2,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: 2,
}
LONGEST_GAP_US = 600_000
LONGEST_WAIT_US = 300_000
STATUS_LIFE_US = 2_500_000
# EKF_STATUS_REPORT and ESTIMATOR_STATUS share these bits.
ESTIMATOR_NEEDS = mavlink.EKF_ATTITUDE | mavlink.EKF_POS_HORIZ_ABS | mavlink.EKF_POS_VERT_ABS
GIMBAL_AT_LIMIT = 0b111  # the failure flags with which its angles are still true
UNZOOMED_PERCENT = 1.0
UNKNOWN_MILLIVOLTS = 65_535
EARLIEST_UNIX_US = 1_420_070_400_000_000  # 2015: an autopilot without GPS time counts from 1970 or 2000
MEAN_EARTH_RADIUS_M = 6_371_000.0  # for steps of a few metres


def is_sound(status: Any) -> bool:
    return bool(status.flags & (ESTIMATOR_NEEDS | mavlink.EKF_CONST_POS_MODE) == ESTIMATOR_NEEDS)


def gimbal_report(message: Any) -> tuple[Quaternion, bool] | None:
    """Its attitude, and whether the yaw is from north and not from the nose. None if it has failed."""
    if message.failure_flags & ~GIMBAL_AT_LIMIT or not 0.9 < hypot(*message.q) < 1.1:
        return None
    # Where neither frame is named, a locked yaw is from north.
    from_north = not message.flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME and bool(
        message.flags
        & (mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME | mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK)
    )
    return message.q, from_north


class MavlinkPose:
    """Time and bytes in, bytes out. One thread may feed it while another asks for poses.

    Give the sea's level as exactly one of `takeoff_above_sea_m` and `sea_level_amsl_m`.
    `max_zoom` is the camera's magnification when it reports 100%.
    `earlier_takeoff` is what a service knew before it restarted.
    """

    def __init__(
        self,
        mount: Mount | None = None,
        *,
        takeoff_above_sea_m: float | None = None,
        sea_level_amsl_m: float | None = None,
        max_zoom: float = 1.0,
        camera_id: int | None = None,
        earlier_takeoff: Takeoff | None = None,
    ) -> None:
        if (takeoff_above_sea_m is None) == (sea_level_amsl_m is None):
            raise SkerryError(
                "The sea's level is unclear. Give one of takeoff_above_sea_m and sea_level_amsl_m."
            )
        self.utc_offset_us: int | None = None  # Unix time less our clock's, once the GPS has told it
        self.battery_volts: float | None = None
        self._mount, self._max_zoom = mount or Mount(), max_zoom
        self.gimbal, self.camera = DeviceChoice(self._mount.gimbal_id), DeviceChoice(camera_id)
        self.takeoff = TakeoffWatch(earlier_takeoff)
        self._boot_unix_s: float | None = None
        self._takeoff_above_sea_m, self._sea_level_amsl_m = takeoff_above_sea_m, sea_level_amsl_m
        self._client = MavlinkClient(RATES_HZ)
        self._lock = Lock()
        self._clocks: defaultdict[int, SenderClock] = defaultdict(SenderClock)
        self._places: History[Any] = History(LONGEST_GAP_US, LONGEST_WAIT_US)
        self._attitudes: History[Quaternion] = History(LONGEST_GAP_US, LONGEST_WAIT_US)
        self._gimbals: History[tuple[Quaternion, bool]] = History(LONGEST_GAP_US, LONGEST_WAIT_US)
        self._zooms: History[float] = History(STATUS_LIFE_US, STATUS_LIFE_US)
        self._last_zoom_percent = 0.0
        self._gimbal_watch = GimbalWatch()
        self._heading_rad: float | None = None
        self._armed = False
        self._heard_us: int | None = None
        self._sound_until_us = 0
        self._from_autopilot: dict[str, Callable[[Any, int], None]] = {
            "HEARTBEAT": self._hear_heartbeat,
            "EKF_STATUS_REPORT": self._hear_status,
            "ESTIMATOR_STATUS": self._hear_status,
            "GLOBAL_POSITION_INT": self._hear_place,
            "ATTITUDE": self._hear_attitude,
            "SYSTEM_TIME": self._hear_time,
            "SYS_STATUS": self._hear_battery,
        }
        self._from_any_component = {
            "GIMBAL_DEVICE_ATTITUDE_STATUS": self._hear_gimbal,
            "CAMERA_SETTINGS": self._hear_zoom,
        }

    @property
    def gimbal_doubt(self) -> str | None:
        return self.gimbal.doubt("gimbal", "gimbal_id in [mount]") if self._mount.gimbal else None

    @property
    def camera_doubt(self) -> str | None:
        return self.camera.doubt("camera", "camera_id in [camera]")

    def step(self, now_us: int, received: bytes = b"") -> bytes:
        """Takes what the autopilot has sent, and returns what to send to it."""
        messages = self._client.receive(received, now_us) if received else []
        with self._lock:
            for message in messages:
                is_autopilot = (message.get_srcSystem(), message.get_srcComponent()) == self._client.autopilot
                name = message.get_type()
                if name in self._from_any_component:
                    self._from_any_component[name](message, now_us)
                elif is_autopilot and name in self._from_autopilot:
                    self._from_autopilot[name](message, now_us)
        return self._client.transmit(now_us)

    def at(self, time_us: int) -> CameraState | NoPose:
        with self._lock:
            places, attitudes = self._places.around(time_us), self._attitudes.around(time_us)
            zooms, sea_level_amsl_m = self._zooms.around(time_us), self._sea_level_amsl_m
        if places is None or attitudes is None or sea_level_amsl_m is None:
            return NoPose(self._why_no_place(time_us))
        airframe = between(attitudes[0], attitudes[1], attitudes[2].share)
        if (attitude := self._camera_attitude(time_us, airframe)) is None:
            if self._gimbal_watch.is_frozen:
                return NoPose(
                    "the gimbal repeats one attitude as the aircraft turns; check its power and cable"
                )
            if self.gimbal.followed_id is None and self.gimbal_doubt:
                return NoPose(self.gimbal_doubt)
            return NoPose("the gimbal reports no attitude; for a fixed camera, set gimbal = false in [mount]")
        zoom_percent = zooms[0] + (zooms[1] - zooms[0]) * zooms[2].share if zooms else self._last_zoom_percent
        if self._max_zoom > 1 and zooms is None:
            return NoPose("the camera does not report its zoom")
        if self._max_zoom == 1 and zoom_percent > UNZOOMED_PERCENT:
            return NoPose("the camera is zoomed in; set max_zoom in [camera]")

        latitude_deg, longitude_deg, amsl_m = self._camera_place(*places, airframe)
        roll_rad, pitch_up_rad, heading_rad = to_euler(attitude)
        height_m = amsl_m - sea_level_amsl_m
        pose = Pose(time_us, latitude_deg, longitude_deg, height_m, heading_rad, -pitch_up_rad, roll_rad)
        return CameraState(pose, sea_level_amsl_m, 1 + (self._max_zoom - 1) * zoom_percent / 100)

    def camera_attitude(self, time_us: int) -> Quaternion | None:
        """Unlike a pose, it needs no position fix."""
        with self._lock:
            attitudes = self._attitudes.around(time_us)
        return attitudes and self._camera_attitude(time_us, between(*attitudes[:2], attitudes[2].share))

    def _camera_attitude(self, time_us: int, airframe: Quaternion) -> Quaternion | None:
        if not self._mount.gimbal:
            return self._mount.fixed_attitude(airframe)
        with self._lock:
            gimbals = self._gimbals.around(time_us)
        if gimbals is None:
            return None
        before, after, bracket = gimbals
        pointed = partial(self._mount.gimbal_attitude, airframe)
        return between(pointed(*before), pointed(*after), bracket.share)

    def _camera_place(
        self, before: Any, after: Any, bracket: Bracket, airframe: Quaternion
    ) -> tuple[float, float, float]:
        velocity_mps = (before.vx / 100, before.vy / 100, before.vz / 100)
        north_m, east_m, down_m = (
            offset_m + speed_mps * bracket.late_s
            for offset_m, speed_mps in zip(
                rotate(airframe, self._mount.offset_frd_m), velocity_mps, strict=True
            )
        )
        latitude_deg = (before.lat + (after.lat - before.lat) * bracket.share) / 1e7
        longitude_deg = (before.lon + remainder(after.lon - before.lon, 360e7) * bracket.share) / 1e7
        longitude_deg += degrees(east_m / MEAN_EARTH_RADIUS_M / cos(radians(latitude_deg)))
        return (
            latitude_deg + degrees(north_m / MEAN_EARTH_RADIUS_M),
            remainder(longitude_deg, 360),
            (before.alt + (after.alt - before.alt) * bracket.share) / 1000 - down_m,
        )

    def _why_no_place(self, time_us: int) -> str:
        if self._heard_us is None or time_us - self._heard_us > STATUS_LIFE_US:
            return "no heartbeat from the autopilot"
        if time_us > self._sound_until_us:
            return "the autopilot has no position fix"
        if self._sea_level_amsl_m is None and self.takeoff.is_waiting:
            return "the GPS time, which tells whether this is still the same flight, has not come yet"
        return "the autopilot's position and attitude are not arriving"

    def _file(self, history: History[Any], message: Any, now_us: int, sample: Any) -> None:
        # A gimbal or camera that speaks for itself has a clock of its own, or none.
        clock, stamp_us = self._clocks[message.get_srcComponent()], message.time_boot_ms * 1000
        if not stamp_us:
            clock, stamp_us = self._clocks[0], now_us
        clock.observe(stamp_us, now_us)
        history.add(clock, stamp_us, sample)

    def _hear_heartbeat(self, message: Any, now_us: int) -> None:
        self._heard_us = now_us
        self._armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    def _hear_status(self, message: Any, now_us: int) -> None:
        self._sound_until_us = now_us + STATUS_LIFE_US if is_sound(message) else 0

    def _hear_place(self, message: Any, now_us: int) -> None:
        # Both autopilots go on sending a position that they no longer trust.
        if now_us >= self._sound_until_us or message.lat == message.lon == 0:
            return
        self._file(self._places, message, now_us, message)
        if self._takeoff_above_sea_m is not None:
            home_amsl_m = (message.alt - message.relative_alt) / 1000
            self.takeoff.observe(now_us, home_amsl_m, self._armed, self._boot_unix_s)
            if self.takeoff.amsl_m is not None:
                self._sea_level_amsl_m = self.takeoff.amsl_m - self._takeoff_above_sea_m

    def _hear_attitude(self, message: Any, now_us: int) -> None:
        if isfinite(message.roll + message.pitch + message.yaw):
            self._heading_rad = message.yaw
            self._file(self._attitudes, message, now_us, from_euler(message.roll, message.pitch, message.yaw))

    def _hear_time(self, message: Any, now_us: int) -> None:
        # PX4 also takes its date from a ground station, so the date counts only while there is a fix.
        if message.time_unix_usec >= EARLIEST_UNIX_US and now_us < self._sound_until_us:
            clock, stamp_us = self._clocks[message.get_srcComponent()], message.time_boot_ms * 1000
            clock.observe(stamp_us, now_us)
            self.utc_offset_us = message.time_unix_usec - round(stamp_us + clock.offset_us)
            self._boot_unix_s = (message.time_unix_usec - stamp_us) / 1e6

    def _hear_battery(self, message: Any, now_us: int) -> None:
        known = 0 < message.voltage_battery < UNKNOWN_MILLIVOLTS
        self.battery_volts = message.voltage_battery / 1000 if known else None

    def _hear_gimbal(self, message: Any, now_us: int) -> None:
        if not (self.gimbal.follows(message) and (report := gimbal_report(message))):
            return
        attitude, from_north = report
        if not from_north and self._heading_rad is not None:
            locked = bool(message.flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK)
            self._gimbal_watch.observe(now_us, attitude, locked, self._heading_rad)
        if from_north or not self._gimbal_watch.is_frozen:
            self._file(self._gimbals, message, now_us, report)

    def _hear_zoom(self, message: Any, now_us: int) -> None:
        if self.camera.follows(message) and 0 <= message.zoomLevel <= 100:
            self._last_zoom_percent = message.zoomLevel
            self._file(self._zooms, message, now_us, message.zoomLevel)
