"""The tracker of firmware/lib/tracking, with memory for hundreds of tracks."""

import numpy as np

from skerry.core import ffi, lib
from skerry.core.frames import NativeFrame, to_tracks
from skerry.core.records import records
from skerry.errors import SkerryError
from skerry.tracking.image_plane import ImagePlane
from skerry.tracking.settings import TrackerSettings
from skerry.values import Detections, Floats, Ints, Mask, Sightings, Track

MAX_CAPACITY = 10_000
MAX_ROWS = 10_000
_FIRST_ROW_CAPACITY = 64


class Tracker:
    """Follows `Sightings` on the sea or, where there is no pose, `Detections` in the image.

    Frames come in order of capture. At `capacity`, the track farthest from the camera makes room.
    Use one tracker from one thread at a time.
    """

    def __init__(self, settings: TrackerSettings | None = None, capacity: int = 512) -> None:
        if not 0 < capacity <= MAX_CAPACITY:
            raise SkerryError(
                f"A tracker cannot hold {capacity} tracks. Give a capacity from 1 to {MAX_CAPACITY}."
            )
        self._settings = settings or TrackerSettings()
        self._tracks = ffi.new("sk_track[]", capacity)
        self._estimates = ffi.new("sk_track_estimate[]", capacity)
        self._estimate_rows = records(self._estimates)
        self._tracker = ffi.new("sk_tracker *")
        self._track_work = (ffi.new("sk_track_work[]", capacity), ffi.new("sk_assignment_column[]", capacity))
        self._work = ffi.new("sk_tracker_work *", self._track_work)
        self.reset()

    def reset(self) -> None:
        """Forgets every track. Ids count from 1 again."""
        self._start(in_image=False)

    def _start(self, in_image: bool) -> None:
        self._image = ImagePlane() if in_image else None
        self._native_settings = self._settings.native(in_image)
        lib.sk_tracker_init(self._tracker, self._native_settings, self._tracks, len(self._tracks), False)
        self._make_room(_FIRST_ROW_CAPACITY)

    def _make_room(self, rows: int) -> None:
        self._frame = NativeFrame(rows)
        self._row_work = (ffi.new("sk_measurement_work[]", rows), ffi.new("sk_assignment_row[]", rows))
        self._work.measurements, self._work.rows = self._row_work
        self._work.measurement_capacity = rows
        results = records(self._row_work[0])
        self._row_ids, self._row_confirmed = results["track_id"], results["confirmed"]

    def update(self, seen: Sightings | Detections, time_us: int | None = None) -> Ints:
        """Takes in one frame, and returns each row's track id, or 0 for a row that has none.

        `Detections` need the frame's capture time in `time_us`. `Sightings` carry their own.
        """
        count = len(seen.confidence)
        in_image = not isinstance(seen, Sightings)
        if count > MAX_ROWS:
            raise SkerryError(
                f"A frame has {count} detections, and the limit is {MAX_ROWS}. Raise the confidence."
            )
        if in_image != (self._image is not None):
            if self._tracker.started:
                raise SkerryError(
                    "A tracker follows either Sightings or Detections. Call reset() to change over."
                )
            self._start(in_image)
        if count > self._frame.capacity:
            self._make_room(min(2 * count, MAX_ROWS))

        if isinstance(seen, Sightings):
            self._frame.fill(seen)
            extents = ffi.NULL
        elif time_us is None or time_us < 0 or self._image is None:
            raise SkerryError(
                "Detections carry no time. Pass the frame's, from 0 up: update(detections, time_us)."
            )
        else:
            extents = self._image.fill(self._frame, seen, round(time_us))
        lib.sk_tracker_update(self._tracker, self._work, self._frame.pointer, extents)
        return self._row_ids[:count].astype(np.int64)

    @property
    def confirmed(self) -> Mask:
        """For each row of the last update, whether it belongs to a confirmed track."""
        mask: Mask = self._row_confirmed[: len(self._frame)].copy()
        return mask

    def _estimate(self, at_time_us: int | None) -> int:
        time_us = self._tracker.time_us if at_time_us is None else round(at_time_us) % 2**64
        return int(lib.sk_tracker_estimates(self._tracker, time_us, self._estimates))

    def tracks(self, at_time_us: int | None = None) -> list[Track]:
        """Every live track, confirmed or not, as it would be at that time; by default, the last frame's.

        In the image, positions are a box's centre as x and y, and lengths are pixels.
        """
        return to_tracks(self._estimates, self._estimate(at_time_us))

    def predicted_places(self, at_time_us: int) -> tuple[Floats, Ints]:
        """Each live track's position at that time, and its class."""
        live = self._estimate_rows[: self._estimate(at_time_us)]
        return live["position_m"].astype(np.float64), live["target_class"].astype(np.int64)

    def predicted_boxes(self, at_time_us: int | None = None) -> tuple[Ints, Floats]:
        """In the image: each live track's id, and the xyxy box where it is expected."""
        if self._image is None and self._tracker.started:
            raise SkerryError("Tracks on the sea have no boxes. Project tracks() through the camera instead.")
        count = self._estimate(at_time_us)
        live, stored = self._estimate_rows[:count], records(self._tracks)[: self._tracker.count]
        half_px = 0.5 * stored["extent"][np.isin(stored["id"], live["id"])]
        return live["id"].astype(np.int64), np.hstack(
            [live["position_m"] - half_px, live["position_m"] + half_px]
        )

    def island_frame(
        self, boot_id: int = 0, sequence: int = 0, limit: int = lib.SK_REPLAY_MEASUREMENTS
    ) -> NativeFrame:
        """The last frame as the island needs it: the nearest tracked rows, with their ids and velocities."""
        if self._image is not None or not self._tracker.started:
            raise SkerryError("The island needs positions on the sea. Call update() with Sightings first.")
        frame = NativeFrame(limit)
        header = frame.pointer
        header[0] = self._frame.pointer[0]
        header.boot_id, header.sequence, header.measurements = boot_id, sequence, frame.c_measurements
        header.measurement_count = lib.sk_tracker_select(self._work, frame.c_measurements, limit)
        return frame
