"""From a recipe to trained weights."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter, ValidationError

from skerry.errors import SkerryError
from skerry.files import UNFINISHED_SUFFIX, write_whole
from skerry.learn.architecture import build_network, load_matching_weights
from skerry.learn.checkpoints import WEIGHTS_FILE, load_checkpoint, save_checkpoint
from skerry.learn.datasets import Dataset, LabelledImage, labelled_photo, photos_in, read_dataset
from skerry.learn.frames import FrameBatches
from skerry.learn.mistakes import MISTAKES_FILE, mistakes_in
from skerry.learn.recipe import Recipe
from skerry.learn.samples.batches import Augmentation, Batches
from skerry.learn.samples.scenes import SceneSource
from skerry.learn.trainer import RANK, WORLD_SIZE, optimise

RECIPE_FILE = "recipe.json"
CHECKPOINT_FILE = "checkpoint.pt"
MIN_COPIED_SHARE = 0.5
RECIPE_JSON = TypeAdapter(Recipe)


@dataclass(frozen=True, slots=True)
class TrainingData:
    class_names: tuple[str, ...]
    sources: list[list[LabelledImage]]  # one for each of the recipe's
    set_aside: Dataset


def read_training_data(recipe: Recipe) -> TrainingData:
    """Classes are paired across the sources by name, in any letter case."""
    datasets = [read_dataset(source.labels, source.images) for source in recipe.data]
    spelling: dict[str, str] = {}
    for name in (name for dataset in datasets for name in dataset.class_names):
        spelling.setdefault(name.lower(), name)
    class_names = tuple(spelling.values())
    sources, set_aside = [], []
    for source, dataset in zip(recipe.data, datasets, strict=True):
        class_of = np.array([list(spelling).index(name.lower()) for name in dataset.class_names], np.int64)
        images = [replace(image, class_id=class_of[image.class_id]) for image in dataset.images]
        set_aside += [image for image in images if image.name in recipe.set_aside]
        sources.append([image for image in images if image.name not in recipe.set_aside])
        if not any(len(image.class_id) for image in sources[-1]):
            raise SkerryError(f"{source.labels} has no labelled target to train on. Check its labels.")
    if unknown := set(recipe.set_aside) - {image.name for image in set_aside}:
        raise SkerryError(f"set_aside names {min(unknown)}, which is in no dataset. Check the name.")
    return TrainingData(class_names, sources, Dataset(class_names, set_aside))


def train_weights(recipe: Recipe, data: TrainingData, folder: Path, workers: int) -> None:
    """Leaves WEIGHTS_FILE in the folder. Called again with the same recipe, it goes on where it stopped."""
    if recipe.mistakes and not recipe.weights:
        raise SkerryError("mistakes are those of the starting weights. Give weights, or remove mistakes.")
    if RANK == 0:
        _claim(folder, recipe)
    if (folder / WEIGHTS_FILE).exists():
        if tuple(load_checkpoint(folder / WEIGHTS_FILE).names.values()) != data.class_names:
            raise SkerryError(f"{folder} holds weights for other classes. Give a new --out folder.")
        return
    torch.manual_seed(recipe.seed)
    network = build_network(data.class_names, recipe.base, recipe.p2, recipe.cbam)
    start = None if (folder / CHECKPOINT_FILE).exists() else recipe.weights
    if start and load_matching_weights(network, load_checkpoint(start)) < MIN_COPIED_SHARE:
        raise SkerryError(f"{start} is not a {recipe.base}. Give weights of that network.")
    trained = optimise(network, _batches(recipe, data, folder), recipe, folder / CHECKPOINT_FILE, workers)
    if RANK == 0:
        save_checkpoint(trained, folder / WEIGHTS_FILE, recipe.input_size_px)
        for name in (CHECKPOINT_FILE, MISTAKES_FILE):
            (folder / name).unlink(missing_ok=True)


def _batches(recipe: Recipe, data: TrainingData, folder: Path) -> Batches | FrameBatches:
    photos = []
    if recipe.backgrounds:
        photos = [labelled_photo(path) for path in photos_in(recipe.backgrounds.folder)]
        if not photos:
            raise SkerryError(
                f"{recipe.backgrounds.folder} holds no photo. Add some, or remove [backgrounds]."
            )
    if recipe.method == "papers":
        frames = [image for images in (*data.sources, photos) for image in images]
        return FrameBatches(frames, recipe, recipe.steps * WORLD_SIZE)
    *mistakes, land_mistakes = (
        mistakes_in([*data.sources, photos], recipe.weights, folder, may_write=RANK == 0)
        if recipe.mistakes and recipe.weights
        else [[] for _ in range(len(data.sources) + 1)]
    )
    sources = [
        SceneSource(images, source.share, source.turned, false_finds)
        for source, images, false_finds in zip(recipe.data, data.sources, mistakes, strict=True)
    ]
    backgrounds = (
        SceneSource(photos, recipe.backgrounds.share, mistakes=land_mistakes) if recipe.backgrounds else None
    )
    augmentation = Augmentation(recipe.glare, recipe.whitecaps, recipe.paste, recipe.mistakes)
    return Batches(sources, backgrounds, recipe.batch_size, augmentation, recipe.seed)


def _claim(folder: Path, recipe: Recipe) -> None:
    """A folder that holds anything more than a recipe is only ever continued, and by that recipe."""
    record = folder / RECIPE_FILE
    settings = _settings(recipe)
    contents = {path.name for path in folder.glob("*") if path.suffix != UNFINISHED_SUFFIX}
    if contents <= {RECIPE_FILE}:
        write_whole(record, RECIPE_JSON.dump_json(RECIPE_JSON.validate_python(settings), indent=2) + b"\n")
        return
    try:
        recorded = _settings(RECIPE_JSON.validate_json(record.read_bytes()))
    except (FileNotFoundError, ValidationError):
        raise SkerryError(f"{folder} holds other work. Give a new --out folder.") from None
    if changed := [key for key in settings if settings[key] != recorded[key]]:
        raise SkerryError(
            f"{folder} holds a run that differs in {', '.join(changed)}. "
            f"Give a new --out folder, or the settings in its {RECIPE_FILE} to resume."
        )


def _settings(recipe: Recipe) -> dict[str, Any]:
    """With whole paths, so that a run resumes from any working folder."""

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [resolved(item) for item in value]
        return value.resolve() if isinstance(value, Path) else value

    return dict(resolved(RECIPE_JSON.dump_python(recipe)))
