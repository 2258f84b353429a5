"""Why a frame that went through the detector may still not count as searched."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import hypot, radians, remainder, tau

import cv2
import numpy as np

from skerry.capture.freeze import FreezeWatch
from skerry.capture.poses import CameraState, NoPose, PoseSource
from skerry.geo import LocalFrame, View
from skerry.pipeline import Result
from skerry.values import Anchor, Frame, Health, Image, Pose
from skerry.vision.clear_parts import MAX_HIDDEN_SHARE
from skerry.vision.glare import glare_and_darkness

GLARE_OR_DARKNESS = "glare or darkness"  # which leaves the clear parts of a picture searched
SAMPLE_PX = (96, 54)
GREY_LEVELS = 1  # between a grey pixel's colours, from rounding
MAX_OVERLAY_SHARE = 0.02  # of a grey picture, in coloured lettering
# A camera that moves by more than this, in radians or as a share of its height, shows another picture.
TELLING_MOVE = radians(2)


def why_hidden(result: Result) -> str | None:
    frame, image_bgr = result.frame, result.frame.image_bgr
    if frame.damaged:
        return "damage"
    if frame.frozen:
        return "a frozen picture"
    horizon = result.view.horizon_rows_px() if isinstance(result.view, View) else None
    is_blind = sum(glare_and_darkness(image_bgr, horizon)) > MAX_HIDDEN_SHARE
    if _is_grey(image_bgr) and not (is_blind and np.ptp(image_bgr[::16, ::16]) <= GREY_LEVELS):
        return "lack of colour (thermal or night footage?)"
    if is_blind:
        return GLARE_OR_DARKNESS
    if isinstance(result.view, View) and Health.SEA_IN_VIEW not in result.sightings.health:
        return "distance or angle (no water near enough to show a swimmer)"
    return None


def marked_if_stale(frames: Iterable[Frame], poses: PoseSource) -> Iterator[Frame]:
    """Marks a picture that stands still while the camera moves on, as when a recorded downlink stalls."""
    watch, shown = FreezeWatch(), None
    for frame in frames:
        is_news, now = watch.is_news(frame), poses.at(frame.capture_time_us)
        if isinstance(now, CameraState) and (shown is None or watch.moved_us == frame.capture_time_us):
            shown = now.pose
        is_stale = not is_news and not isinstance(now, NoPose) and shown and _has_moved(shown, now.pose)
        yield replace(frame, frozen=True) if is_stale else frame


def _has_moved(before: Pose, now: Pose) -> bool:
    origin = LocalFrame(Anchor(before.latitude_deg, before.longitude_deg))
    climb_m = now.height_above_sea_m - before.height_above_sea_m
    travel_m = hypot(*origin.to_ne_m(now.latitude_deg, now.longitude_deg), climb_m)
    turn_rad = hypot(
        remainder(now.heading_rad - before.heading_rad, tau), now.pitch_down_rad - before.pitch_down_rad
    )
    return turn_rad > TELLING_MOVE or travel_m > TELLING_MOVE * max(now.height_above_sea_m, 1.0)


def _is_grey(image_bgr: Image) -> bool:
    blue, green, red = cv2.split(cv2.resize(image_bgr, SAMPLE_PX, interpolation=cv2.INTER_NEAREST))
    is_coloured = cv2.max(cv2.absdiff(blue, green), cv2.absdiff(red, green)) > GREY_LEVELS
    return bool(np.count_nonzero(is_coloured) <= MAX_OVERLAY_SHARE * is_coloured.size)
