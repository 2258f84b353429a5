"""How the camera sits on the aircraft."""

from dataclasses import dataclass

from skerry.capture.rotation import Quaternion, compose, from_euler, to_euler


@dataclass(frozen=True, slots=True)
class Mount:
    """The angles are a fixed camera's own, or what a gimbal's reports leave out."""

    gimbal: bool = True
    yaw_rad: float = 0.0  # clockwise from the nose
    pitch_down_rad: float = 0.0
    roll_rad: float = 0.0
    offset_frd_m: tuple[float, float, float] = (0.0, 0.0, 0.0)  # from the autopilot: forward, right, down
    gimbal_id: int | None = None

    def fixed_attitude(self, airframe: Quaternion) -> Quaternion:
        return compose(airframe, from_euler(self.roll_rad, -self.pitch_down_rad, self.yaw_rad))

    def gimbal_attitude(self, airframe: Quaternion, gimbal: Quaternion, yaw_from_north: bool) -> Quaternion:
        """A gimbal reports roll and pitch from the level, so only the airframe's heading counts."""
        base_rad = self.yaw_rad + (0.0 if yaw_from_north else to_euler(airframe)[2])
        pointed = compose(from_euler(0.0, 0.0, base_rad), gimbal)
        return compose(pointed, from_euler(self.roll_rad, -self.pitch_down_rad, 0.0))
