"""Joins the global pass and a second look. With `PAPER_RULES` it is MRU-YOLO's equations 17 to 27."""

import math
from dataclasses import dataclass, replace

import numpy as np

from skerry.values import Detections, Mask
from skerry.vision.boxes import areas, intersections, ious, suppress


@dataclass(frozen=True, slots=True)
class FusionRules:
    """Each default switches its rule off, which leaves the paper's plain fusion (equation 13)."""

    max_local_size_px: float = math.inf
    local_confidence_factor: float = 1.0
    stable_size_px: float = math.inf  # in the global pass's pixels
    stable_confidence: float = 0.25
    protection_iou: float = 0.5
    overruled_confidence_factor: float = 1.0
    nms_iou: float = 0.7


SAME_THING_IOU = 0.55
SECOND_GUESS_FACTOR = 0.3
NESTED_SHARE = 0.9  # of the smaller box
NESTED_IOU = 1 / 3  # a box much smaller than the one round it may be somebody else
PLAIN_RULES = FusionRules()
PAPER_RULES = FusionRules(max_local_size_px=128.0, local_confidence_factor=0.9, stable_size_px=96.0)


def fuse(
    first_look: Detections,
    second_look: Detections,
    rules: FusionRules,
    global_scale: float = 1.0,
    seen_closer: Mask | None = None,
) -> Detections:
    """Adds what the second look found, without letting a fragment displace a large, confident box.

    `global_scale` is the global pass's zoom. `seen_closer` marks the first look's boxes that the second
    saw whole and larger, and so may overrule.
    """
    local = second_look
    if rules.max_local_size_px < math.inf:
        local = local[local.size_px <= rules.max_local_size_px]
    if rules.local_confidence_factor != 1.0:
        local = replace(local, confidence=local.confidence * rules.local_confidence_factor)
    if rules.stable_size_px < math.inf:
        is_large = first_look.size_px * global_scale >= rules.stable_size_px
        stable = first_look[is_large & (first_look.confidence >= rules.stable_confidence)]
        same_class = local.class_id[:, None] == stable.class_id
        local = local[~(same_class & (ious(local.xyxy, stable.xyxy) >= rules.protection_iou)).any(axis=1)]
    if seen_closer is not None:
        lowered = first_look.confidence * rules.overruled_confidence_factor
        first_look = replace(first_look, confidence=np.where(seen_closer, lowered, first_look.confidence))
    return suppress(Detections.concatenate((first_look, local)), rules.nms_iou)


def doubting_second_guesses(found: Detections, is_swimmer: Mask) -> Detections:
    """Lowers a box that only gives another class, or another extent, to a surer one. Sorted in, sorted out.

    A swimmer gives way only to a swimmer's box that nests with its own, as head and shoulders do with a body.
    """
    if len(found) < 2:
        return found
    shared, area = intersections(found.xyxy, found.xyxy), areas(found.xyxy)
    rows, surer = np.tril(shared, -1).nonzero()
    if not len(rows):
        return found
    shared = shared[rows, surer]
    iou = shared / (area[rows] + area[surer] - shared)
    is_renamed = (iou > SAME_THING_IOU) & (found.confidence[surer] >= 2 * found.confidence[rows])
    is_nested = (iou >= NESTED_IOU) & (shared >= NESTED_SHARE * np.minimum(area[rows], area[surer]))
    # A box that is tied to more than one other may hold two people, and so settles nothing.
    is_nested &= is_swimmer[rows] & is_swimmer[surer]
    ties = np.bincount(np.concatenate((rows[is_nested], surer[is_nested])), minlength=len(found))
    is_second = np.where(is_swimmer[rows], is_nested & (ties[rows] == 1) & (ties[surer] == 1), is_renamed)
    confidence = found.confidence.copy()
    confidence[rows[is_second]] *= SECOND_GUESS_FACTOR
    return replace(found, confidence=confidence)[np.argsort(-confidence, kind="stable")]
