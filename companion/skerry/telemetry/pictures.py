"""Pictures that fit a weak radio: a close-up of about 2 kB, and on request the frame around it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

import cv2
import numpy as np

from skerry.drawing import mark, resized
from skerry.values import Image

CLOSE_UP_BYTES = 2048
CLOSE_UP_PX = 112
LEAST_SIDE_PX = 48
CONTEXT = 2.5  # a close-up's side, in lengths of its box
KEYFRAME_BYTES = 50_000
KEYFRAME_PX = 1280
KEPT_PX = 1920
KEPT_BYTES = 100_000_000
QUALITIES = (90, 80, 65, 50, 35, 20, 10)


def close_up(image_bgr: Image, xyxy: Sequence[float]) -> bytes:
    """The camera's own pixels, with the target in the middle. The page enlarges them."""
    x1, y1, x2, y2 = xyxy
    side_px = round(max(CONTEXT * max(x2 - x1, y2 - y1), LEAST_SIDE_PX))
    side_px = min(side_px, max(image_bgr.shape))
    square = np.asarray(
        cv2.getRectSubPix(
            image_bgr, (side_px, side_px), (round((x1 + x2) / 2) - 0.5, round((y1 + y2) / 2) - 0.5)
        )
    )
    return _jpeg_within(resized(square.astype(np.uint8), min(1.0, CLOSE_UP_PX / side_px)), CLOSE_UP_BYTES)


class Keyframes:
    """The frame of each target's close-up, as a JPEG. They go round a temporary file of `KEPT_BYTES`, so that
    memory does not grow with the flight. A disk that fails costs only the keyframes.
    """

    def __init__(self) -> None:
        self._kept: OrderedDict[str, tuple[int, int, list[float]]] = OrderedDict()  # start, size and box
        self._file: IO[bytes] | None = None
        self._end = 0  # counted on from lap to lap

    def keep(self, image_bgr: Image, boxes: Mapping[str, Sequence[float]]) -> None:
        zoom = min(1.0, KEPT_PX / max(image_bgr.shape))
        jpeg = _jpeg(resized(image_bgr, zoom), QUALITIES[1])
        room = -self._end % KEPT_BYTES
        start = self._end + (room if len(jpeg) > room else 0)
        self._end = start + len(jpeg)
        while self._kept and next(iter(self._kept.values()))[0] < self._end - KEPT_BYTES:
            self._kept.popitem(last=False)
        with suppress(OSError):
            self._file = self._file or TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(start % KEPT_BYTES)
            if self._file.write(jpeg) == len(jpeg):
                for target, xyxy in boxes.items():
                    self._kept[target] = start, len(jpeg), [zoom * value for value in xyxy]
                    self._kept.move_to_end(target)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def marked(self, target: str) -> bytes:
        """Empty if it is no longer kept."""
        if target not in self._kept or self._file is None:
            return b""
        start, size, xyxy = self._kept[target]
        self._file.seek(start % KEPT_BYTES)
        jpeg = self._file.read(size)
        image_bgr = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        zoom = min(1.0, KEYFRAME_PX / max(image_bgr.shape))
        picture = resized(image_bgr, zoom)
        mark(picture, np.array(xyxy) * zoom, gap_px=10, arm_px=10)
        return _jpeg_within(picture, KEYFRAME_BYTES)


def _jpeg(picture: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1))[
        1
    ].tobytes()


def _jpeg_within(picture: Image, most_bytes: int) -> bytes:
    for quality in QUALITIES:
        if len(jpeg := _jpeg(picture, quality)) <= most_bytes:
            return jpeg
    return _jpeg_within(resized(picture, 0.7), most_bytes)
