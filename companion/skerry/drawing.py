"""Scaling and marking, for the pictures that a crew is shown."""

import cv2
import numpy as np

from skerry.values import Floats, Image

MARK_BGR = (255, 0, 255)  # a colour that the sea and life jackets lack


def resized(image_bgr: Image, zoom: float) -> Image:
    size_px = max(1, round(image_bgr.shape[1] * zoom)), max(1, round(image_bgr.shape[0] * zoom))
    method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image_bgr, size_px, interpolation=method), np.uint8)


def mark(picture: Image, xyxy: Floats, gap_px: int, arm_px: int) -> None:
    left, top, right, bottom = (xyxy + np.array((-gap_px, -gap_px, gap_px, gap_px))).tolist()
    corners = [
        [(x + dx, y), (x, y), (x, y + dy)]
        for x, dx in ((left, arm_px), (right, -arm_px))
        for y, dy in ((top, arm_px), (bottom, -arm_px))
    ]
    cv2.polylines(picture, list(np.array(corners).round().astype(np.int32)), False, MARK_BGR, 2)
