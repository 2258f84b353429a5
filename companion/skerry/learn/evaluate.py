"""Runs a detector over a dataset and scores it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tqdm import tqdm

from skerry.learn.datasets import Dataset
from skerry.learn.metrics import score
from skerry.values import Detections, Image
from skerry.vision.detector import Detector


@dataclass(frozen=True, slots=True)
class Run:
    results: list[Detections]
    ms_per_frame: float


def run_over(dataset: Dataset, detect: Callable[[Image], Detections]) -> Run:
    """The time is the median call, which leaves out decoding, and compiling for a new image size."""
    results, times_s = [], []
    for image in tqdm(dataset.images, "detecting", delay=2, leave=False, disable=None):
        pixels = image.read()
        started_s = time.perf_counter()
        results.append(detect(pixels))
        times_s.append(time.perf_counter() - started_s)
    return Run(results, 1000 * statistics.median(times_s))


def evaluate(dataset: Dataset, detector: Detector, as_stills: bool = False) -> dict[str, Any]:
    done: list[Detections] = []

    def detect(image_bgr: Image) -> Detections:
        done.append(detector.search(image_bgr) if as_stills else detector(image_bgr))
        return done[-1]

    try:
        run = run_over(dataset, detect)
    except KeyboardInterrupt:
        start = replace(dataset, images=dataset.images[: len(done)])
        if done and (mean_ap := score(start, done, detector.class_names)["map"]) is not None:
            print(f"Stopped early. The mean AP of the first {len(done)} images is {mean_ap:.1f}.")
        raise
    figures = score(dataset, run.results, detector.class_names)
    return {"images": len(dataset.images), "ms_per_frame": round(run.ms_per_frame, 2), **figures}
