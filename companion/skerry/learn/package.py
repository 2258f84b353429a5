"""From trained weights to a model folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skerry.files import write_whole
from skerry.learn.checkpoints import WEIGHTS_FILE, load_checkpoint
from skerry.learn.datasets import LabelledImage
from skerry.learn.export import export_onnx
from skerry.learn.metrics import score
from skerry.learn.recipe import Recipe
from skerry.learn.selectors import as_trees, fit_cell_selector, fit_window_selector
from skerry.learn.train import TrainingData
from skerry.vision import model
from skerry.vision.detector import Detector
from skerry.vision.openvino_engine import OpenVinoEngine
from skerry.vision.settings import SCORING_CONFIDENCE

MIN_TRUSTED_EXAMPLES = 100


def package_model(recipe: Recipe, data: TrainingData, folder: Path) -> dict[str, Any]:
    """Exports the network, fits its selectors and writes its card, which is returned."""
    network = load_checkpoint(folder / WEIGHTS_FILE)
    # The card is written last, so a folder that has one is whole.
    (folder / model.CARD_FILE).unlink(missing_ok=True)
    export_onnx(network, folder / model.NETWORK_FILE, recipe.input_size_px)
    engine = OpenVinoEngine(folder / model.NETWORK_FILE)
    sources = list(zip(recipe.data, data.sources, strict=True))
    real = [image for source, images in sources if not source.generated for image in images]
    fitted_on = real or data.sources[0]
    cell_selector = as_trees(fit_cell_selector(engine, fitted_on))
    window_selector = as_trees(fit_window_selector(engine, fitted_on))
    cell_selector.save(folder / model.CELL_SELECTOR_FILE)
    window_selector.save(folder / model.WINDOW_SELECTOR_FILE)

    real_examples = _examples(real, data.class_names)
    card = {
        "format_version": model.FORMAT_VERSION,
        "classes": data.class_names,
        "untrusted_classes": [name for name, count in real_examples.items() if count < MIN_TRUSTED_EXAMPLES],
        "network": {
            key: getattr(recipe, key) for key in ("base", "p2", "cbam", "nwd_share", "input_size_px")
        },
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "training_data": [
            {"labels": source.labels.name, "credit": source.credit, "generated": source.generated}
            | {"images": len(images), "examples": _examples(images, data.class_names)}
            for source, images in sources
        ],
        "backgrounds": recipe.backgrounds and recipe.backgrounds.credit,
        "scores": {},
    }
    if data.set_aside.images:
        detector = Detector(
            model.Model(engine, cell_selector, window_selector), confidence=SCORING_CONFIDENCE
        )
        results = [detector(image.read()) for image in data.set_aside.images]
        card["scores"] = {"set_aside": score(data.set_aside, results, data.class_names)}
    write_whole(folder / model.CARD_FILE, f"{json.dumps(card, indent=2)}\n".encode())
    return card


def _examples(images: Sequence[LabelledImage], class_names: Sequence[str]) -> dict[str, int]:
    class_ids = np.concatenate([np.zeros(0, np.int64), *(image.class_id for image in images)])
    return dict(zip(class_names, np.bincount(class_ids, minlength=len(class_names)).tolist(), strict=True))
