"""Scores a model on real frames, and on the far, tiny, empty and glaring ones made from them.

`--set-aside` scores the bundled recipe's set-aside images instead of val.json: choose settings only on those.
"""

import argparse
import copy
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from skerry import Detector
from skerry.learn.datasets import Dataset, read_dataset
from skerry.learn.derived import CANVAS_4K_PX, far_set
from skerry.learn.evaluate import run_over
from skerry.learn.metrics import score
from skerry.learn.recipe import read_recipe
from skerry.pipeline import Pipeline
from skerry.tracking.targets import Targets
from skerry.values import Frame
from skerry.vision.boxes import ious
from skerry.vision.glare import glare_score
from skerry.vision.model import BUNDLED_MODEL, Model, load_model
from skerry.vision.settings import SCORING_CONFIDENCE
from skerry_hil.world import Camera, Renderer
from tests.conftest import SHARED
from tests.vision import hard_cases

DATA = SHARED / "data/seadronessee"
PHOTO_20_MP_PX = (5472, 3648)
WHOLE_FRAME_PX = (832, 1408)  # about the time of one glimpse frame, and of three
FOUND_IOU = 0.25  # a pixel's error is much of a 10 px box
VIDEO_FRAMES = 30
VIDEO_FPS, EMPTY_VIDEO_S = 10, 600
CROSSING_S = 10  # for the water to cross the frame
GLITTERS = (0.0, 0.1, 0.2, 0.3)


def set_aside():
    names = read_recipe(Path("recipes/bundled-broad.toml")).set_aside
    parts = [read_dataset(DATA / name) for name in ("train.json", "extra.json")]
    return Dataset(parts[0].class_names, [i for part in parts for i in part.images if i.name in names])


def scored(dataset, detector):
    detector.reset()
    run = run_over(dataset, detector)
    figures = score(dataset, run.results, detector.class_names)
    return figures["classes"]["swimmer"], figures["classes"]["boat"], figures["map"], run.ms_per_frame


def looks(dataset, model):
    detectors = {look: Detector(model, look, SCORING_CONFIDENCE) for look in ("global", "mru", "glimpse")}
    for side_px in WHOLE_FRAME_PX:
        engine = copy.copy(model.engine)
        engine.input_size_px = side_px, side_px
        detectors[f"whole frame, {side_px}"] = Detector(Model(engine), "global", SCORING_CONFIDENCE)
    parts = {
        "as it is": dataset,
        "far": far_set(dataset),
        "far, real water": hard_cases.far_on_real_water(dataset),
    }
    for title, part in parts.items():
        print(f"\n{title:20}{'swimmer':>9}{'boat':>9}{'mAP':>9}{'ms':>9}")
        for name, detector in detectors.items():
            swimmer, boat, mean, ms = scored(part, detector)
            print(
                f"{name:20}{swimmer['ap']:9.1f}{boat['ap'] or math.nan:9.1f}{mean:9.1f}{ms:9.1f}", flush=True
            )


def is_found(image, found):
    return (ious(image.xyxy, found.xyxy[found.class_id == 0]) >= FOUND_IOU).any(axis=1)


def tiny(dataset, model):
    detector = Detector(model)

    def in_video(image):
        detector.reset()
        pixels = image.read()
        return np.any([is_found(image, detector(pixels)) for _ in range(VIDEO_FRAMES)], axis=0)

    def in_still(image):
        return is_found(image, detector.search(image.read()))

    print("\nSwimmers 10 to 15 px long, found")
    for title, canvas_px, search in (
        ("4K still", CANVAS_4K_PX, in_still),
        ("20 MP still", PHOTO_20_MP_PX, in_still),
        (f"4K video, {VIDEO_FRAMES} frames", CANVAS_4K_PX, in_video),
    ):
        hits = np.concatenate([search(image) for image in hard_cases.with_tiny_swimmers(dataset, canvas_px)])
        print(f"{title:24}{hits.sum():4} of {len(hits)}, {hits.mean():.0%}", flush=True)


def empty(dataset, model):
    """Mirroring repeats a false find, so the crops are also counted as they are."""
    detector = Detector(model)
    crops, whole = [], []
    for image in dataset.images:
        left, top, right, bottom = hard_cases.emptiest_region(image)
        crops.append(len(detector.search(image.read()[top:bottom, left:right])))
        whole.append(len(detector.search(hard_cases.emptied(image).read())))
    print(f"\nFalse finds in {len(crops)} empty stills")
    for title, counts in (("cropped", crops), ("mirrored to full size", whole)):
        print(f"{title:24}{sum(counts):4}, in {np.count_nonzero(counts)} of them", flush=True)


def confirmed_targets(detector, images_bgr):
    detector.reset()
    pipeline, targets, confirmed = Pipeline(detector), Targets(), set()
    for index, image_bgr in enumerate(images_bgr):
        time_us = index * 1_000_000 // VIDEO_FPS
        result = pipeline.step(Frame(image_bgr, time_us, index))
        seen = result.observations(detector.target_classes)
        confirmed |= {target.id for target in targets.update(time_us, seen) if target.is_firm}
    return len(confirmed)


def empty_video(dataset, model):
    detector = Detector(model)
    frame_count = EMPTY_VIDEO_S * VIDEO_FPS // len(dataset.images)
    clips = (
        hard_cases.flown_over(image, frame_count, image.size_px[1] // (CROSSING_S * VIDEO_FPS))
        for image in dataset.images
    )
    counts = [confirmed_targets(detector, clip) for clip in clips]
    print(f"\nConfirmed targets in {EMPTY_VIDEO_S // 60} minutes of empty water")
    print(
        f"{'real, frozen':24}{sum(counts):4}, in {np.count_nonzero(counts)} of {len(counts)} clips",
        flush=True,
    )

    def generated(seed):
        sea = Renderer([], seed)
        for time_s in np.arange(0, EMPTY_VIDEO_S / len(GLITTERS), 1 / VIDEO_FPS):
            camera = Camera(8 * time_s, 0, 50, 0, math.radians(50), 0, math.radians(70), (1920, 1080))
            yield sea.render(time_s, camera, GLITTERS[seed]).image_bgr

    counts = [confirmed_targets(detector, generated(seed)) for seed in range(len(GLITTERS))]
    print(f"{'generated, moving':24}{sum(counts):4}: {counts} at glare {GLITTERS}", flush=True)


def glare(dataset, model):
    glaring = hard_cases.in_glare(dataset)
    frames = [image.read() for image in glaring.images]
    held = [replace(image, read=frame.copy) for image, frame in zip(glaring.images, frames, strict=True)]
    print(f"\nSwimmer AP50 at a median glare score of {np.median([*map(glare_score, frames)]):.2f}")
    for name, source in (("reference", SHARED / "models/yolo11n-sea.pt"), ("this model", model)):
        for look in ("global", "glimpse"):
            swimmer, *_ = scored(replace(glaring, images=held), Detector(source, look, SCORING_CONFIDENCE))
            print(f"{name + ', ' + look:24}{swimmer['ap50']:6.1f}", flush=True)


def main():
    studies = {study.__name__: study for study in (looks, tiny, empty, empty_video, glare)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=BUNDLED_MODEL)
    parser.add_argument("--set-aside", action="store_true")
    parser.add_argument("--only", nargs="+", choices=studies, default=studies)
    arguments = parser.parse_args()
    if not DATA.is_dir():
        raise SystemExit(f"No real frames in {SHARED}. Set SKERRY_SHARED to the folder that holds data/.")
    dataset = set_aside() if arguments.set_aside else read_dataset(DATA / "val.json")
    model = load_model(arguments.model)
    for name in arguments.only:
        studies[name](dataset, model)


if __name__ == "__main__":
    main()
