"""Shows the network a part of a frame, and gives its boxes back in the frame's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from skerry.values import Detections, Floats, Image, Source
from skerry.vision.boxes import suppress
from skerry.vision.engine import PADDING_GREY, Engine

Region = tuple[int, int, int, int]  # left, top, right, bottom

STRIDE_PX = 32
PADDING_BGR = (PADDING_GREY,) * 3
NMS_IOU = 0.7
MAX_BOXES_BEFORE_NMS = 5000


@dataclass(frozen=True, slots=True)
class Network:
    engine: Engine
    min_confidence: float

    def run(self, canvas_bgr: Image, source: Source) -> Detections:
        """The boxes on one input, in that input's pixels, most confident first."""
        raw = self.engine(canvas_bgr[None])[0]
        best = raw[4:].max(axis=0)
        (anchors,) = (best > self.min_confidence).nonzero()
        if len(anchors) > MAX_BOXES_BEFORE_NMS:
            anchors = anchors[np.argsort(-best[anchors])[:MAX_BOXES_BEFORE_NMS]]
        rows = raw.T[anchors]
        centre, half = rows[:, :2], rows[:, 2:4] * 0.5
        xyxy = np.concatenate((centre - half, centre + half), axis=1)
        found = Detections(
            xyxy, best[anchors], rows[:, 4:].argmax(axis=1), np.full(len(anchors), source.value)
        )
        return suppress(found, NMS_IOU)

    def fitting_scale(self, width_px: int, height_px: int) -> float:
        """The zoom at which an image just fits the network's input."""
        input_width_px, input_height_px = self.engine.input_size_px
        return min(input_width_px / width_px, input_height_px / height_px)

    def see_letterboxed(self, image_bgr: Image, region: Region, source: Source) -> Detections:
        """Fits a region to the input exactly as Ultralytics does, padded to the next multiple of the stride."""
        left, top, right, bottom = region
        scale = self.fitting_scale(right - left, bottom - top)
        size_px = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        return self.see(image_bgr, region, size_px, source)

    def see(
        self,
        image_bgr: Image,
        region: Region,
        size_px: tuple[int, int],
        source: Source,
        interpolation: int = cv2.INTER_LINEAR,
    ) -> Detections:
        """Looks at a region resized to a width and height."""
        left, top, right, bottom = region
        width_px, height_px = size_px
        canvas = cv2.resize(image_bgr[top:bottom, left:right], size_px, interpolation=interpolation)
        spare_x, spare_y = -width_px % STRIDE_PX, -height_px % STRIDE_PX
        pad_x, pad_y = spare_x // 2, spare_y // 2
        if spare_x or spare_y:
            borders = pad_y, spare_y - pad_y, pad_x, spare_x - pad_x
            canvas = cv2.copyMakeBorder(canvas, *borders, cv2.BORDER_CONSTANT, value=PADDING_BGR)
        found = self.run(np.asarray(canvas, np.uint8), source)
        step_x, step_y = (right - left) / width_px, (bottom - top) / height_px
        step, shift, low, high = np.array(
            [
                (step_x, step_y) * 2,
                (left - pad_x * step_x, top - pad_y * step_y) * 2,
                (left, top) * 2,
                (right, bottom) * 2,
            ],
            np.float32,
        )
        return moved(found, step, shift, low, high)


def moved(found: Detections, step: Floats, shift: Floats, low: Floats, high: Floats) -> Detections:
    """Scales, shifts and clips boxes. Those with nothing left are dropped."""
    xyxy = np.minimum(np.maximum(found.xyxy * step + shift, low), high)
    placed = Detections(xyxy, found.confidence, found.class_id, found.source)
    has_area = xyxy[:, 2:] > xyxy[:, :2]
    return placed if has_area.all() else placed[has_area[:, 0] & has_area[:, 1]]


def whole(image_bgr: Image) -> Region:
    return 0, 0, image_bgr.shape[1], image_bgr.shape[0]
