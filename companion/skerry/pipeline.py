"""One frame through vision, geolocation and tracking. It has no thread, no clock and no I/O."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Protocol

import numpy as np

from skerry.capture.poses import CameraState, NoPose, PoseSource
from skerry.core.frames import NativeFrame
from skerry.geo import (
    Accuracy,
    Bearings,
    Camera,
    Lens,
    LocalFrame,
    TimeBias,
    View,
    locate,
    predicted_boxes,
    unplaced,
)
from skerry.tracking import Tracker, TrackerSettings
from skerry.tracking.observations import Observation, observe
from skerry.values import Anchor, Detections, Frame, Health, Hints, Image, Ints, Sightings, Track
from skerry.vision.glare import glare_and_darkness

ANCHOR_REACH_M = 20_000.0
SEA_LEVEL_TOLERANCE_M = 0.5
MOTION_SPAN_US = 1_500_000
MAX_DARK_SHARE = 0.5


class Finder(Protocol):
    """A `Detector`, or the bench's model of one."""

    @property
    def target_classes(self) -> Ints: ...

    def __call__(self, image_bgr: Image, hints: Hints) -> Detections: ...

    def search(self, image_bgr: Image) -> Detections: ...


@dataclass(frozen=True, slots=True)
class Geolocation:
    """All that placing a box on the sea needs."""

    lens: Lens
    poses: PoseSource
    accuracy: Accuracy


@dataclass(frozen=True, slots=True)
class Result:
    """With a view, tracks are on the sea. Without one they are in the image, and have ids of their own."""

    frame: Frame
    detections: Detections
    view: View | NoPose
    sightings: Sightings
    bearings: Bearings
    track_ids: Ints  # for each detection; 0 for none
    tracks: list[Track]
    island_frame: NativeFrame
    dark: bool = False  # too dark to count as searched; what is lit is still found

    def observations(self, target_classes: Ints) -> list[Observation]:
        """One for each detection. `target_classes` is the detector's."""
        placed = (self.view, self.sightings, self.bearings) if isinstance(self.view, View) else None
        classes = target_classes[self.detections.class_id]
        return observe(self.detections, classes, self.track_ids, self.tracks, placed)


class Pipeline:
    """Frames come in order of capture. The anchor is set by the first pose.

    With `is_still`, a frame is a photo: it is searched in full, however long that takes.
    """

    def __init__(
        self,
        detector: Finder,
        geolocation: Geolocation | None = None,
        tracking: TrackerSettings | None = None,
        is_still: bool = False,
    ) -> None:
        self._detector, self._is_still = detector, is_still
        self._geolocation = geolocation
        self._on_sea, self._in_image = Tracker(tracking), Tracker(tracking)
        self._view: View | None = None  # the latest
        self._time_bias = TimeBias()

    @property
    def anchor(self) -> Anchor | None:
        return None if self._view is None else self._view.frame.anchor

    def step(self, frame: Frame) -> Result:
        if frame.frozen:
            return self._step_in_image(frame, NoPose("the camera's picture is frozen"))
        if self._geolocation is None:
            return self._step_in_image(frame, NoPose("no source of poses is set"))
        state = self._geolocation.poses.at(frame.capture_time_us)
        if isinstance(state, NoPose):
            return self._step_in_image(frame, state)
        return self._step_on_sea(frame, self._view_of(frame, state, self._geolocation))

    def _step_on_sea(self, frame: Frame, view: View) -> Result:
        earlier, self._view = self._view, view
        if earlier is None or earlier.frame is not view.frame:
            earlier = None
            self._on_sea.reset()
        elif not 0 < view.pose.time_us - earlier.pose.time_us <= MOTION_SPAN_US:
            earlier = None

        boxes = predicted_boxes(view, *self._on_sea.predicted_places(frame.capture_time_us))
        hints = Hints(boxes, view.horizon_rows_px())
        detections = self._detect(frame, hints)
        glare, dark = self._visibility(frame, hints)
        classes = self._detector.target_classes[detections.class_id]
        sightings, bearings = locate(
            view, detections, classes, glare, earlier, self._time_bias.pose_error(view)
        )
        if dark:
            health = sightings.health & ~Health.SEA_IN_VIEW
            sightings = replace(sightings, health=health, footprint_ne_m=np.zeros((4, 2)))
        track_ids = np.zeros(len(detections), np.int64)
        track_ids[sightings.detection_row] = self._on_sea.update(sightings)
        tracks, island_frame = self._on_sea.tracks(), self._on_sea.island_frame()
        return Result(frame, detections, view, sightings, bearings, track_ids, tracks, island_frame, dark)

    def _step_in_image(self, frame: Frame, why: NoPose) -> Result:
        _, boxes = self._in_image.predicted_boxes(frame.capture_time_us)
        found = self._detect(frame, Hints(boxes))
        classes = self._detector.target_classes[found.class_id]
        track_ids = self._in_image.update(
            Detections(found.xyxy, found.confidence, classes, found.source), frame.capture_time_us
        )
        epoch = 0 if self.anchor is None else self.anchor.epoch
        glare, dark = self._visibility(frame, Hints())
        nothing = unplaced(
            frame.capture_time_us, epoch, Health(0) if frame.frozen else Health.CAMERA_LIVE, glare
        )
        tracks, island_frame = self._in_image.tracks(), NativeFrame.of(nothing)
        return Result(frame, found, why, nothing, Bearings.empty(), track_ids, tracks, island_frame, dark)

    def _detect(self, frame: Frame, hints: Hints) -> Detections:
        image_bgr = frame.image_bgr
        return self._detector.search(image_bgr) if self._is_still else self._detector(image_bgr, hints)

    def _visibility(self, frame: Frame, hints: Hints) -> tuple[float, bool]:
        """The glare, and whether it is too dark."""
        glare, darkness = glare_and_darkness(frame.image_bgr, hints.horizon_rows_px)
        return glare, darkness > MAX_DARK_SHARE

    def _view_of(self, frame: Frame, state: CameraState, geolocation: Geolocation) -> View:
        height_px, width_px = frame.image_bgr.shape[:2]
        camera = Camera(geolocation.lens, width_px, height_px, state.zoom)
        if self._view is not None and self._view.camera == camera:
            camera = self._view.camera  # it has worked out its bounds already
        return View(camera, state.pose, self._local_frame(state), geolocation.accuracy)

    def _local_frame(self, state: CameraState) -> LocalFrame:
        place_deg, epoch = (state.pose.latitude_deg, state.pose.longitude_deg), 0
        if self._view is not None:
            frame = self._view.frame
            same_sea = abs(state.sea_level_amsl_m - frame.anchor.sea_level_amsl_m) <= SEA_LEVEL_TOLERANCE_M
            if same_sea and hypot(*frame.to_ne_m(*place_deg)) <= ANCHOR_REACH_M:
                return frame
            epoch = frame.anchor.epoch + 1
        # The link carries an anchor in ten-millionths of a degree.
        return LocalFrame(
            Anchor(round(place_deg[0], 7), round(place_deg[1], 7), state.sea_level_amsl_m, epoch)
        )
