"""Times Skerry's looks beside their peers on real 1080p and 4K frames, and scores each on the same weights.

Contenders take turns, round after round, so that a noisy machine slows all alike. Each keeps every box over
0.001, as MRU needs, but for "default settings", which is the bundled model as users run it. Decoding is left out.
"""

import argparse
import logging
import os
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch

from skerry import Detector
from skerry.learn.datasets import read_dataset
from skerry.learn.derived import far_set
from skerry.learn.evaluate import run_over
from skerry.learn.metrics import score
from skerry.learn.selectors import as_trees, fit_window_selector
from skerry.runtime.timing import TimedEngine
from skerry.vision.model import BUNDLED_MODEL, load_model
from skerry.vision.settings import LOOK_NAMES
from tests.conftest import SHARED
from tests.vision.fakes import boxes
from tests.vision.plain_mru import plain_mru, predict
from tests.vision.reference import reference_model, ultralytics_on_all_cores

FRAMES_A_ROUND = 8
SLOW = ("SAHI", "tiles")  # one frame a round is enough of these


def sahi_on(weights):
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    logging.getLogger("sahi").setLevel(logging.ERROR)
    model = AutoDetectionModel.from_pretrained(
        "ultralytics",
        model=ultralytics_on_all_cores(weights),
        confidence_threshold=0.001,
        device="cpu",
        image_size=640,
    )

    def detect(image_bgr):
        # The MRU paper's settings for it (section 2.8).
        sliced = get_sliced_prediction(
            image_bgr[..., ::-1],
            model,
            640,
            640,
            0.2,
            0.2,
            postprocess_type="NMS",
            postprocess_match_metric="IOU",
            verbose=0,
        )
        return boxes(
            *[(*p.bbox.to_xyxy(), p.score.value, p.category.id) for p in sliced.object_prediction_list]
        )

    return detect


def contenders(folder):
    model, regressor, weights = reference_model(SHARED, folder)
    train = read_dataset(SHARED / "data/seadronessee/train.json")
    model = replace(model, window_selector=as_trees(fit_window_selector(model.engine, train.images)))
    exported = ultralytics_on_all_cores(weights).export(format="openvino", dynamic=True)
    on_openvino, on_torch = ultralytics_on_all_cores(exported), ultralytics_on_all_cores(weights)
    peers = {
        "plain MRU": lambda image: boxes(*plain_mru(on_torch, regressor, image).tolist()),
        "plain MRU, OpenVINO": lambda image: boxes(*plain_mru(on_openvino, regressor, image).tolist()),
        "Ultralytics, one pass": lambda image: boxes(*predict(on_torch, image).tolist()),
        "SAHI": sahi_on(weights),
    }
    model = replace(model, engine=TimedEngine(model.engine))
    bundled = load_model(BUNDLED_MODEL)
    bundled = replace(bundled, engine=TimedEngine(bundled.engine))
    ours = {look: Detector(model, look, 0.001) for look in LOOK_NAMES}
    return peers | ours | {"default settings": Detector(bundled)}


def time_all(detectors, frames, rounds):
    """Median milliseconds a frame, and the share of Skerry's that is spent outside the network."""
    frame_ms, outside_share = defaultdict(list), defaultdict(list)
    for name, detect in detectors.items():
        for frame in frames[: 1 if name in SLOW else None]:
            detect(frame)
    for turn in range(rounds):
        for name, detect in detectors.items():
            engine = detect.model.engine if isinstance(detect, Detector) else None
            time.sleep(0.25)  # until the last contender's threads stop spinning
            torch.set_num_threads(os.cpu_count())  # Ultralytics lowers it whenever it sets a model up
            for step in range(1 if name in SLOW else FRAMES_A_ROUND):
                if engine:
                    engine.lap()
                started_s = time.perf_counter()
                detect(frames[(turn * FRAMES_A_ROUND + step) % len(frames)])
                spent_s = time.perf_counter() - started_s
                assert torch.get_num_threads() == os.cpu_count(), f"{name} ran on too few cores"
                frame_ms[name].append(1000 * spent_s)
                if engine:
                    outside_share[name].append(1 - engine.lap()[1] / 1e6 / spent_s)
    return (
        {name: statistics.median(row) for name, row in table.items()} for table in (frame_ms, outside_share)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--no-accuracy", action="store_true")
    arguments = parser.parse_args()
    if not SHARED.is_dir():
        raise SystemExit(
            f"No real frames in {SHARED}. Set SKERRY_SHARED to the folder that holds data/ and models/."
        )
    dataset = read_dataset(SHARED / "data/seadronessee/val.json")
    with tempfile.TemporaryDirectory() as folder:
        detectors = contenders(Path(folder))
        for label, width_px in (("1080p", 1920), ("4K", 3840)):
            frames = [image.read() for image in dataset.images if image.size_px[0] == width_px]
            frame_ms, outside_share = time_all(detectors, frames, arguments.rounds)
            peers = [name for name in detectors if name not in outside_share]
            print(f"\n{label:24}{'ms':>8}{'overhead':>10}   times as fast as: {' | '.join(peers)}")
            for name, ms in frame_ms.items():
                overhead = f"{outside_share[name]:.1%}" if name in outside_share else ""
                ratios = "".join(f"{frame_ms[peer] / ms:9.2f}" for peer in peers)
                print(f"{name:24}{ms:8.1f}{overhead:>10}{ratios}", flush=True)
        if arguments.no_accuracy:
            return
        print(f"\n{'AP':24}{'mean':>9}{'swimmer':>9}{'boat':>9}{'far mean':>9}{'swimmer':>9}{'boat':>9}")
        del detectors["default settings"]  # bench_detector scores it
        for name, detect in detectors.items():
            cells = []
            for part in (dataset,) if name in SLOW else (dataset, far_set(dataset)):
                figures = score(part, run_over(part, detect).results, dataset.class_names)
                cells += [
                    figures["map"],
                    figures["classes"]["swimmer"]["ap"],
                    figures["classes"]["boat"]["ap"],
                ]
            print(f"{name:24}" + "".join(f"{cell:9.1f}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
