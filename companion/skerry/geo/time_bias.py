"""What a steady offset between pictures and poses costs. It is nothing in a hover, and most in a turn."""

from collections import deque
from math import dist, hypot

from skerry.geo.view import View
from skerry.values import PoseError

LONGEST_GAP_US = 1_500_000
MAX_ANGLE_ERROR_RAD = 1.0  # the tracker's own limit


class TimeBias:
    """Give it each frame's view, in order."""

    def __init__(self) -> None:
        self._views: deque[View] = deque()

    def pose_error(self, view: View) -> PoseError:
        """The declared error, grown by how far the camera moves and turns in `time_bias_s`."""
        declared, bias_us = view.accuracy.pose_error, view.accuracy.time_bias_s * 1e6
        if not bias_us:
            return declared
        views, now_us = self._views, view.pose.time_us
        if views and not (
            views[-1].frame is view.frame and 0 < now_us - views[-1].pose.time_us <= LONGEST_GAP_US
        ):
            views.clear()
        views.append(view)
        # Over two deviations, so that a turn counts for as long as a picture may still be showing it.
        while len(views) > 2 and now_us - views[1].pose.time_us >= 2 * bias_us:
            views.popleft()
        if (earlier := views[0]) is view:
            return declared
        share = bias_us / max(now_us - earlier.pose.time_us, bias_us)
        north_rad, east_rad, down_rad = view.turn_ned_rad(earlier)
        return PoseError(
            hypot(declared.position_m, share * dist(view.camera_ne_m.tolist(), earlier.camera_ne_m.tolist())),
            hypot(declared.height_m, share * (view.height_m - earlier.height_m)),
            min(hypot(declared.heading_rad, share * down_rad), MAX_ANGLE_ERROR_RAD),
            min(hypot(declared.tilt_rad, share * north_rad, share * east_rad), MAX_ANGLE_ERROR_RAD),
        )
