"""The autopilot's modes and position control, and what the pilot can do to them."""

from math import atan2, hypot, isfinite
from typing import NamedTuple

from skerry.geo import LocalFrame
from skerry.values import Anchor, Pose
from skerry_hil.autopilot.airframe import STILL, Airframe, Gimbal, Vector, Wind
from skerry_hil.autopilot.estimator import Estimator, SensorErrors
from skerry_hil.autopilot.flavours import ARDUCOPTER, PX4, Flavour, Mode

PHYSICS_STEP_US = 20_000
POSITION_GAIN_PER_S = 1.0
OFFBOARD_STREAM_US = 1_000_000
OFFBOARD_GAP_US = 500_000
TURNS_NOSE_ABOVE_MPS = 0.75
AIRBORNE_ABOVE_M = 0.3
RETURN_SPEED_MPS = 5.0


class Setpoint(NamedTuple):
    """A SET_POSITION_TARGET_LOCAL_NED, with None for each part that its mask leaves out."""

    time_us: int
    position_ned_m: Vector | None
    velocity_ned_mps: Vector | None
    heading_rad: float | None


class Vehicle:
    """It starts armed and hovering under the pilot, having taken off from straight below.

    Without `height_above_sea_m` it starts disarmed on the take-off point.
    """

    def __init__(
        self,
        flavour: Flavour,
        anchor: Anchor,
        *,
        position_ne_m: tuple[float, float] = (0.0, 0.0),
        height_above_sea_m: float | None = None,
        takeoff_above_sea_m: float = 0.0,
        heading_rad: float = 0.0,
        has_position: bool = True,
        wind: Wind | None = None,
        errors: SensorErrors | None = None,
    ) -> None:
        self.flavour = flavour
        self.mode = Mode.PILOT
        self.armed = height_above_sea_m is not None
        self.enable_switch = False
        self.enable_channel = 7
        self.radio_connected = True
        self.setpoint_timeout_us = flavour.setpoint_timeout_us  # GUID_TIMEOUT, or COM_OF_LOSS_T
        self.sticks_override_offboard = False  # PX4's COM_RC_OVERRIDE=3
        self.fence_radius_m: float | None = None  # the autopilot's own, around home
        self.obeyed_nan = False
        self.gimbal = Gimbal()
        self.airframe = Airframe(
            (*position_ne_m, -takeoff_above_sea_m), heading_rad=heading_rad, wind=wind or Wind()
        )
        self.estimator = Estimator(anchor, flavour.earth_radius_m, errors or SensorErrors())
        self.estimator.valid = has_position
        self.estimator.update(self.airframe.position_ned_m)
        if height_above_sea_m is not None:
            self.airframe.position_ned_m = (*position_ne_m, -height_above_sea_m)
            self.estimator.update(self.airframe.position_ned_m)
        self.now_us = 0

        self._frame = LocalFrame(anchor)
        self._ground_down_m = -takeoff_above_sea_m
        self._sticks_ned_mps = STILL
        self._hold_ned_m: Vector | None = None  # true, so that a reset of the estimator does not move it
        self._target: Setpoint | None = None
        self._stream_us: tuple[int, int] | None = None  # the first and last of an unbroken run of setpoints

    @property
    def airborne(self) -> bool:
        return self.airframe.position_ned_m[2] < self._ground_down_m - AIRBORNE_ABOVE_M

    @property
    def parameters(self) -> dict[str, float]:
        """Those that say how it behaves here. It ignores obstacle distances."""
        timeout_s = self.setpoint_timeout_us / 1e6
        if self.flavour is ARDUCOPTER:
            options = {f"RC{channel}_OPTION": 0 for channel in range(1, 17)}
            return {"GUID_TIMEOUT": timeout_s, "PRX1_TYPE": 0, **options}
        override = 3 if self.sticks_override_offboard else 1
        return {"COM_OF_LOSS_T": timeout_s, "COM_OBL_RC_ACT": 5, "COM_RC_OVERRIDE": override, "CP_DIST": -1.0}

    @property
    def camera_heading_rad(self) -> float:
        return self.gimbal.yaw_rad + (0.0 if self.gimbal.yaw_locked else self.airframe.heading_rad)

    def true_camera_pose(self) -> Pose:
        return Pose(
            self.now_us,
            *self._frame.to_geodetic_deg(*self.airframe.position_ne_m),
            self.airframe.height_above_sea_m,
            self.camera_heading_rad,
            self.gimbal.pitch_down_rad,
        )

    def set_up_for_the_island(self) -> None:
        """As docs/island.md asks. It starts with the makers' defaults, which `skerry doctor` refuses."""
        self.setpoint_timeout_us, self.sticks_override_offboard = 500_000, True

    def arm(self) -> None:
        self.armed = True
        self.estimator.home = self.estimator.place

    def select_mode(self, mode: Mode) -> bool:
        """The pilot's mode switch. False if the autopilot refuses, as PX4 does without a setpoint stream."""
        if mode is Mode.GUIDED and not (self.estimator.valid and self._may_enter_guided()):
            return False
        if mode is not self.mode:
            self.mode, self._target, self._hold_ned_m = mode, None, None
        return True

    def move_sticks(self, velocity_ned_mps: Vector) -> None:
        self._sticks_ned_mps = velocity_ned_mps
        if self.flavour is PX4 and self.sticks_override_offboard and velocity_ned_mps != STILL:
            self.select_mode(Mode.PILOT)

    def take_over(self, velocity_ned_mps: Vector = STILL) -> None:
        """The pilot changes mode and flies, leaving the enable switch where it is."""
        self.select_mode(Mode.PILOT)
        self.move_sticks(velocity_ned_mps)

    def reset_estimator(self, jump_ned_m: Vector) -> None:
        """The local and the global position both jump. Only PX4 says so."""
        errors = self.estimator.errors
        errors.position_ned_m = _sum(errors.position_ned_m, jump_ned_m)
        self.estimator.reset_count += 1
        self.estimator.update(self.airframe.position_ned_m)

    def move_origin(self, true_ned_m: Vector) -> None:
        """The local position jumps, and the global one does not."""
        self.estimator.origin = self.estimator.place_of(true_ned_m)
        self.reset_estimator(STILL)

    def offer(self, setpoint: Setpoint) -> None:
        unbroken = self._stream_us and setpoint.time_us - self._stream_us[1] < OFFBOARD_GAP_US
        first_us = self._stream_us[0] if self._stream_us and unbroken else setpoint.time_us
        self._stream_us = (first_us, setpoint.time_us)
        if self.mode not in self.flavour.modes_that_obey_setpoints:
            return
        if not all(map(isfinite, (*(setpoint.position_ned_m or ()), *(setpoint.velocity_ned_mps or ())))):
            self.obeyed_nan |= self.flavour is ARDUCOPTER
        elif not self._outside_own_fence(setpoint):
            self._target, self._hold_ned_m = setpoint, None

    def advance(self, now_us: int) -> None:
        while self.now_us < now_us:
            step_us = min(now_us - self.now_us, PHYSICS_STEP_US)
            self.now_us += step_us
            self._expire_setpoint()
            wanted_mps = self._wanted_velocity_mps()
            climbs = wanted_mps[2] < 0 and (self.mode is Mode.PILOT or self.flavour is PX4)
            if self.armed and (self.airborne or climbs):
                self.airframe.fly(wanted_mps, self._wanted_heading_rad(), self.now_us / 1e6, step_us / 1e6)
            else:
                self.airframe.velocity_ned_mps = STILL
            self.estimator.update(self.airframe.position_ned_m)

    def _may_enter_guided(self) -> bool:
        if self.flavour is ARDUCOPTER:
            return True
        if self._stream_us is None:
            return False
        first_us, last_us = self._stream_us
        return last_us - first_us >= OFFBOARD_STREAM_US and self.now_us - last_us < OFFBOARD_GAP_US

    def _outside_own_fence(self, setpoint: Setpoint) -> bool:
        if self.flavour is PX4 or self.fence_radius_m is None or setpoint.position_ned_m is None:
            return False
        from_home_m = _sum(setpoint.position_ned_m, self.estimator.local_of(self.estimator.home), -1)
        return hypot(*from_home_m[:2]) > self.fence_radius_m

    def _expire_setpoint(self) -> None:
        timeout_us = self.setpoint_timeout_us
        if self.flavour is PX4:
            if self.mode is Mode.GUIDED and self._stream_us and self.now_us - self._stream_us[1] > timeout_us:
                self.select_mode(Mode.HOLD)
        elif (
            self._target and self._target.velocity_ned_mps and self.now_us - self._target.time_us > timeout_us
        ):
            self._target = None

    def _wanted_velocity_mps(self) -> Vector:
        if not self.estimator.valid:
            return self._sticks_ned_mps if self.mode is Mode.PILOT else STILL
        if self._target:
            return self._toward_target_mps(self._target)
        if self.mode is Mode.RETURN:
            north, east, _ = _sum(
                self.estimator.local_of(self.estimator.home), self.estimator.local_ned_m, -1
            )
            scale = min(POSITION_GAIN_PER_S, RETURN_SPEED_MPS / max(hypot(north, east), 1e-6))
            return north * scale, east * scale, 0.0
        if self.mode is Mode.PILOT and self._sticks_ned_mps != STILL:
            self._hold_ned_m = None
            return self._sticks_ned_mps
        here_m = self.airframe.position_ned_m
        if self._hold_ned_m is None:
            if hypot(*self.airframe.velocity_ned_mps) > TURNS_NOSE_ABOVE_MPS:
                return STILL
            self._hold_ned_m = here_m
        return _sum(STILL, _sum(self._hold_ned_m, here_m, -1), POSITION_GAIN_PER_S)

    def _toward_target_mps(self, target: Setpoint) -> Vector:
        ahead_mps = target.velocity_ned_mps or STILL
        if target.position_ned_m is None:
            return ahead_mps
        goal_m = target.position_ned_m
        if self.flavour is ARDUCOPTER:  # it runs the target on; PX4 takes it as it came
            goal_m = _sum(goal_m, ahead_mps, (self.now_us - target.time_us) / 1e6)
        return _sum(ahead_mps, _sum(goal_m, self.estimator.local_ned_m, -1), POSITION_GAIN_PER_S)

    def _wanted_heading_rad(self) -> float:
        if self._target and self._target.heading_rad is not None:
            return self._target.heading_rad - self.estimator.errors.heading_rad
        north, east, _ = self.airframe.velocity_ned_mps
        if self._target and self.flavour is ARDUCOPTER and hypot(north, east) > TURNS_NOSE_ABOVE_MPS:
            return atan2(east, north)
        return self.airframe.heading_rad


def _sum(first: Vector, second: Vector, weight: float = 1.0) -> Vector:
    return first[0] + weight * second[0], first[1] + weight * second[1], first[2] + weight * second[2]
