"""How well the camera's pose is known, and how far the camera is of use."""

from dataclasses import dataclass
from math import hypot, radians

from skerry.values import PoseError

# Range goes as 1 / depression, so an error that is not small beside the depression has no useful bound.
DEPRESSION_IN_TILT_ERRORS = 4.0
# A steady offset between pictures and poses, by how they were matched.
MEASURED_DELAY_BIAS_S = 0.05
UNMEASURED_DELAY_BIAS_S = 0.5  # a network camera's delay may reach a second
LOG_BIAS_S = 1.2  # matched by a camera's clock, as real flights' logs were: docs/geolocation.md
DEFAULT_POSE_ERROR = PoseError(position_m=2.0, height_m=2.0, heading_rad=radians(2), tilt_rad=radians(1))


@dataclass(frozen=True, slots=True)
class Accuracy:
    """Errors are one standard deviation. The defaults suit plain GNSS, a compass and a small gimbal."""

    # Shared by all targets of a frame, and persistent.
    pose_error: PoseError = DEFAULT_POSE_ERROR
    time_bias_s: float = 0.0  # none where one clock stamps both, as in a photo's tags or a simulation
    # New in every frame, so filtering averages it away.
    position_jitter_m: float = 0.2
    angle_jitter_rad: float = radians(0.2)
    time_jitter_s: float = 0.03  # between a frame and its pose; it counts while the camera moves
    box_jitter_px: float = 1.0
    box_jitter_share: float = 0.1  # of the box's size
    # Water counts as searched where one metre spans at least this.
    searched_px_per_m: float = 4.0

    @property
    def least_depression_rad(self) -> float:
        """Nearer to the horizon than this, a target has a bearing and no position."""
        return DEPRESSION_IN_TILT_ERRORS * hypot(self.pose_error.tilt_rad, self.angle_jitter_rad)
