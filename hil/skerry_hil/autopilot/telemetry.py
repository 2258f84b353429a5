"""The messages that the autopilot sends, each made from the vehicle's state when it is due."""

import struct
from collections.abc import Callable
from math import degrees, nan, remainder, tau
from typing import Any

from pymavlink.dialects.v20 import all as mavlink

from skerry.capture.rotation import from_euler
from skerry_hil.autopilot.airframe import STILL, Vector
from skerry_hil.autopilot.estimator import NOWHERE, Place
from skerry_hil.autopilot.flavours import ARDUCOPTER, Mode
from skerry_hil.autopilot.vehicle import Vehicle

UNIX_TIME_AT_START_US = 1_750_000_000_000_000
FULL_MV, EMPTY_MV, ENDURANCE_US = 25_200, 21_000, 40 * 60_000_000  # six lithium cells
RC_CHANNEL_COUNT = 16
RC_LOW_US, RC_CENTRE_US, RC_HIGH_US = 1000, 1500, 2000
# EKF_STATUS_REPORT and ESTIMATOR_STATUS share these bits.
FLAGS_WITH_POSITION = 0b11_0011_1111
FLAGS_WITHOUT_POSITION = 0b00_1010_0101


class Telemetry:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._last_gimbal_rad = (0.0, 0.0)
        self.boot_us = 0
        makers: dict[str, Callable[[], Any]] = {
            "HEARTBEAT": self._heartbeat,
            "CURRENT_MODE": self._current_mode,
            "EXTENDED_SYS_STATE": self._extended_sys_state,
            "RC_CHANNELS": self._rc_channels,
            "SYS_STATUS": self._sys_status,
            "SYSTEM_TIME": self._system_time,
            "GLOBAL_POSITION_INT": self._global_position_int,
            "LOCAL_POSITION_NED": self._local_position_ned,
            "ODOMETRY": self._odometry,
            "ATTITUDE": self._attitude,
            "GPS_GLOBAL_ORIGIN": self._gps_global_origin,
            "HOME_POSITION": self._home_position,
            "EKF_STATUS_REPORT": self._ekf_status_report,
            "ESTIMATOR_STATUS": self._estimator_status,
            "GIMBAL_DEVICE_ATTITUDE_STATUS": self._gimbal_device_attitude_status,
            "MOUNT_ORIENTATION": self._mount_orientation,
            "CAMERA_SETTINGS": self._camera_settings,
        }
        by_id = {getattr(mavlink, f"MAVLINK_MSG_ID_{name}"): make for name, make in makers.items()}
        # A maker returns None while the autopilot has nothing to say.
        self.makers = {id_: by_id[id_] for id_ in by_id.keys() - vehicle.flavour.messages_it_lacks}

    @property
    def clock_us(self) -> int:
        """The autopilot's own time since it booted."""
        drift = self._vehicle.estimator.errors.clock_drift_ppm / 1e6
        return round((self._vehicle.now_us - self.boot_us) * (1 + drift))

    @property
    def _clock_ms(self) -> int:
        return self.clock_us // 1000 % 2**32

    @property
    def _attitude_rad(self) -> Vector:
        airframe = self._vehicle.airframe
        yaw_rad = remainder(airframe.heading_rad + self._vehicle.estimator.errors.heading_rad, tau)
        return airframe.roll_rad, airframe.pitch_up_rad, yaw_rad

    @property
    def _estimator_flags(self) -> int:
        return FLAGS_WITH_POSITION if self._vehicle.estimator.valid else FLAGS_WITHOUT_POSITION

    def parameter(self, name: str) -> Any:
        """None for a name that it does not have."""
        parameters = self._vehicle.parameters
        if (value := parameters.get(name)) is None:
            return None
        kind = mavlink.MAV_PARAM_TYPE_INT32 if isinstance(value, int) else mavlink.MAV_PARAM_TYPE_REAL32
        if self._vehicle.flavour is not ARDUCOPTER and isinstance(value, int):
            (value,) = struct.unpack("<f", struct.pack("<i", value))  # PX4 sends an integer's own bytes
        place = len(parameters), list(parameters).index(name)
        return mavlink.MAVLink_param_value_message(name.encode(), value, kind, *place)

    def _heartbeat(self) -> Any:
        vehicle = self._vehicle
        base_mode = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mavlink.MAV_MODE_FLAG_STABILIZE_ENABLED
        if vehicle.armed:
            base_mode |= mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        if vehicle.flavour is ARDUCOPTER or vehicle.mode not in (Mode.GUIDED, Mode.PILOT):
            base_mode |= mavlink.MAV_MODE_FLAG_GUIDED_ENABLED  # it says nothing of who commands
        return mavlink.MAVLink_heartbeat_message(
            mavlink.MAV_TYPE_QUADROTOR,
            vehicle.flavour.autopilot_id,
            base_mode,
            vehicle.flavour.custom_modes[vehicle.mode],
            mavlink.MAV_STATE_ACTIVE if vehicle.airborne else mavlink.MAV_STATE_STANDBY,
            3,
        )

    def _current_mode(self) -> Any:
        custom_mode = self._vehicle.flavour.custom_modes[self._vehicle.mode]
        return mavlink.MAVLink_current_mode_message(0, custom_mode, custom_mode)

    def _extended_sys_state(self) -> Any:
        airborne = self._vehicle.airborne
        state = mavlink.MAV_LANDED_STATE_IN_AIR if airborne else mavlink.MAV_LANDED_STATE_ON_GROUND
        return mavlink.MAVLink_extended_sys_state_message(mavlink.MAV_VTOL_STATE_UNDEFINED, state)

    def _rc_channels(self) -> Any:
        vehicle = self._vehicle
        channels_us = [RC_CENTRE_US] * 4 + [RC_LOW_US] * (RC_CHANNEL_COUNT - 4) + [0, 0]
        channels_us[vehicle.enable_channel - 1] = RC_HIGH_US if vehicle.enable_switch else RC_LOW_US
        count, signal = (
            (max(RC_CHANNEL_COUNT, vehicle.enable_channel), 200) if vehicle.radio_connected else (0, 0)
        )
        return mavlink.MAVLink_rc_channels_message(self._clock_ms, count, *channels_us, signal)

    def _sys_status(self) -> Any:
        """The battery only reports: an empty one starts no failsafe."""
        charge = max(1 - self._vehicle.now_us / ENDURANCE_US, 0)
        battery = round(EMPTY_MV + (FULL_MV - EMPTY_MV) * charge), -1, round(100 * charge)
        return mavlink.MAVLink_sys_status_message(0, 0, 0, 0, *battery, 0, 0, 0, 0, 0, 0)

    def _system_time(self) -> Any:
        had_fix = self._vehicle.estimator.origin is not NOWHERE
        unix_us = UNIX_TIME_AT_START_US + self._vehicle.now_us if had_fix else 0
        return mavlink.MAVLink_system_time_message(unix_us, self._clock_ms)

    def _global_position_int(self) -> Any:
        estimator = self._vehicle.estimator
        return mavlink.MAVLink_global_position_int_message(
            self._clock_ms,
            *_scaled(estimator.place),
            round((estimator.place.altitude_amsl_m - estimator.home.altitude_amsl_m) * 1000),
            *[round(part * 100) for part in self._vehicle.airframe.velocity_ned_mps],
            round(degrees(self._attitude_rad[2]) * 100) % 36_000,
        )

    def _local_position_ned(self) -> Any:
        estimator = self._vehicle.estimator
        if self._vehicle.flavour is ARDUCOPTER and not estimator.valid:
            return None
        return mavlink.MAVLink_local_position_ned_message(
            self._clock_ms, *estimator.local_ned_m, *self._vehicle.airframe.velocity_ned_mps
        )

    def _odometry(self) -> Any:
        estimator = self._vehicle.estimator
        unknown_covariance = [nan] * 21
        return mavlink.MAVLink_odometry_message(
            self.clock_us,
            mavlink.MAV_FRAME_LOCAL_NED,
            mavlink.MAV_FRAME_LOCAL_NED,
            *estimator.local_ned_m,
            from_euler(*self._attitude_rad),
            *self._vehicle.airframe.velocity_ned_mps,
            *STILL,
            unknown_covariance,
            unknown_covariance,
            estimator.reset_count % 256,
            mavlink.MAV_ESTIMATOR_TYPE_AUTOPILOT,
        )

    def _attitude(self) -> Any:
        return mavlink.MAVLink_attitude_message(self._clock_ms, *self._attitude_rad, *STILL)

    def _gps_global_origin(self) -> Any:
        origin = self._vehicle.estimator.origin
        if origin is NOWHERE:
            return None
        return mavlink.MAVLink_gps_global_origin_message(*_scaled(origin), self.clock_us)

    def _home_position(self) -> Any:
        estimator = self._vehicle.estimator
        if estimator.home is NOWHERE:
            return None
        return mavlink.MAVLink_home_position_message(
            *_scaled(estimator.home), *estimator.local_of(estimator.home), [1, 0, 0, 0], *STILL, self.clock_us
        )

    def _ekf_status_report(self) -> Any:
        return mavlink.MAVLink_ekf_status_report_message(self._estimator_flags, 0.05, 0.05, 0.05, 0.05, 0)

    def _estimator_status(self) -> Any:
        return mavlink.MAVLink_estimator_status_message(
            self.clock_us, self._estimator_flags, 0.05, 0.05, 0.05, 0.05, nan, nan, 0.5, 0.8
        )

    def _gimbal_rad(self) -> tuple[float, float]:
        """Pitch up, and yaw from the nose."""
        vehicle = self._vehicle
        if not vehicle.gimbal.dead:
            self._last_gimbal_rad = (
                -vehicle.gimbal.pitch_down_rad - vehicle.estimator.errors.gimbal_pitch_down_rad,
                remainder(vehicle.camera_heading_rad - vehicle.airframe.heading_rad, tau),
            )
        return self._last_gimbal_rad

    def _gimbal_device_attitude_status(self) -> Any:
        vehicle = self._vehicle
        pitch_rad, yaw_rad = self._gimbal_rad()
        flags = mavlink.GIMBAL_DEVICE_FLAGS_ROLL_LOCK | mavlink.GIMBAL_DEVICE_FLAGS_PITCH_LOCK
        if vehicle.gimbal.yaw_locked:
            flags |= mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK
        if vehicle.flavour is ARDUCOPTER:
            flags |= mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME
        elif vehicle.gimbal.yaw_locked:  # with no frame flag, the lock alone means "from north"
            yaw_rad += self._attitude_rad[2]
        return mavlink.MAVLink_gimbal_device_attitude_status_message(
            0, 0, self._clock_ms, flags, from_euler(0.0, pitch_rad, yaw_rad), nan, nan, nan, 0, nan, nan
        )

    def _mount_orientation(self) -> Any:
        pitch_rad, yaw_rad = self._gimbal_rad()
        from_north_rad = remainder(yaw_rad + self._attitude_rad[2], tau)
        return mavlink.MAVLink_mount_orientation_message(
            self._clock_ms, 0.0, degrees(pitch_rad), degrees(yaw_rad), degrees(from_north_rad)
        )

    def _camera_settings(self) -> Any:
        zoom_percent = self._vehicle.gimbal.zoom_percent
        return mavlink.MAVLink_camera_settings_message(
            self._clock_ms, mavlink.CAMERA_MODE_VIDEO, zoom_percent, nan
        )


def _scaled(place: Place) -> tuple[int, int, int]:
    return round(place.latitude_deg * 1e7), round(place.longitude_deg * 1e7), round(place[2] * 1000)
