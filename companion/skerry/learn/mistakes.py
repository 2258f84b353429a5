"""Finds what a network wrongly takes for targets, so that training can show it those places again."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from skerry.files import write_whole
from skerry.learn.datasets import LabelledImage
from skerry.values import Floats
from skerry.vision.boxes import intersections, ious
from skerry.vision.detector import Detector

MISTAKES_FILE = "mistakes.npy"
MIN_CONFIDENCE = 0.03  # a near miss teaches too
MAX_CONFIDENCE = 0.65  # a surer find is too often a target that the labels missed
MAX_IOU = 0.1
MAX_PER_IMAGE = 64


def false_finds(detector: Detector, image: LabelledImage) -> Floats:
    """A row for each: its box, then its confidence. Crew found aboard a labelled boat are among them."""
    found = detector.search(image.read())
    is_labelled = (ious(found.xyxy, image.xyxy) > MAX_IOU).any(axis=1)
    is_ignored = intersections(found.xyxy, image.ignored_xyxy).any(axis=1)
    is_false = ~is_labelled & ~is_ignored & (found.confidence <= MAX_CONFIDENCE)
    return np.column_stack((found.xyxy, found.confidence))[is_false][:MAX_PER_IMAGE]


def mistakes_in(
    sources: Sequence[Sequence[LabelledImage]], weights: Path, folder: Path, may_write: bool
) -> list[list[Floats]]:
    """The false finds in each image of each source. They are kept in the folder, for a run that resumes."""
    record = folder / MISTAKES_FILE
    images = [image for source in sources for image in source]
    if record.exists():
        table = np.load(record)
    else:
        detector = Detector(weights, confidence=MIN_CONFIDENCE, engine="cpu")
        found = [false_finds(detector, image) for image in tqdm(images, "finding mistakes", mininterval=5)]
        numbers = np.repeat(np.arange(len(images)), [len(rows) for rows in found])
        table = np.column_stack((numbers, np.concatenate(found)))
        if may_write:
            packed = io.BytesIO()
            np.save(packed, table)
            write_whole(record, packed.getvalue())
    per_image = iter(np.split(table[:, 1:], table[:, 0].searchsorted(np.arange(1, len(images)))))
    return [[next(per_image) for _ in source] for source in sources]
