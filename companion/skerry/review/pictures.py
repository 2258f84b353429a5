"""The pictures by which a person judges a find."""

import cv2
import numpy as np

from skerry.drawing import MARK_BGR, mark, resized
from skerry.values import Floats, Image

CLOSE_UP_PX = 224
CONTEXT = 3.0  # a close-up's side, in lengths of its box
MIN_SIDE_PX = 48
OVERVIEW_PX = 1280


def close_up(image_bgr: Image, xyxy: Floats) -> bytes:
    """The find, enlarged, between corner marks that leave it uncovered."""
    height_px, width_px = image_bgr.shape[:2]
    x1, y1, x2, y2 = xyxy.tolist()
    length_px = max(x2 - x1, y2 - y1)
    side_px = round(max(min(CONTEXT * length_px, length_px + 200), MIN_SIDE_PX))
    side_x, side_y = min(side_px, width_px), min(side_px, height_px)
    left = min(max(round((x1 + x2 - side_x) / 2), 0), width_px - side_x)
    top = min(max(round((y1 + y2 - side_y) / 2), 0), height_px - side_y)
    zoom = CLOSE_UP_PX / side_px
    picture = resized(image_bgr[top : top + side_y, left : left + side_x], zoom)
    mark(picture, (xyxy - np.array((left, top, left, top))) * zoom, gap_px=6, arm_px=12)
    return _jpeg(picture)


def overview(image_bgr: Image, xyxy: Floats, numbers: list[int]) -> bytes:
    """The whole frame, with each find marked and numbered."""
    zoom = min(1.0, OVERVIEW_PX / max(image_bgr.shape[:2]))
    picture = resized(image_bgr, zoom)
    for box, number in zip(xyxy * zoom, numbers, strict=True):
        mark(picture, box, gap_px=8, arm_px=8)
        corner = min(int(box[2]) + 12, picture.shape[1] - 40), max(int(box[1]), 16)
        cv2.putText(picture, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.6, MARK_BGR, 2, cv2.LINE_AA)
    return _jpeg(picture)


def _jpeg(picture: Image) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
