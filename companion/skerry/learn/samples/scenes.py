"""A source of training images, decoded and indexed so that tiles can be cut from it quickly."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from skerry.learn.datasets import LabelledImage
from skerry.values import Floats, Image, Ints
from skerry.vision.boxes import contains

PYRAMID_LEVELS = 3
CLUTTER_CELLS = 8
CLUTTER_SPOTS = 16
MAX_RESIDENT_BYTES = 12e9
IMAGES_PER_DRAW = 16
TURNED_SHARE = 0.5
NO_MISTAKES = np.zeros((0, 5))


@dataclass(frozen=True, slots=True)
class Scene:
    pyramid: tuple[Image, ...]  # each level half the last
    xyxy: Floats
    class_id: Ints
    clutter_px: Floats  # the unlabelled spots that look most like a target
    water_bgr: tuple[float, ...]
    turned_share: float  # of its views; the rest stay upright, as an oblique camera sees them
    mistakes: Floats  # the box and the confidence of each false find


class ScenePool:
    """Scenes and their targets. A rare class is drawn more often than its share, by the square root."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.scenes = scenes
        self._targets = [(scene, row) for scene in scenes for row in range(len(scene.class_id))]
        class_id = np.concatenate([scene.class_id for scene in scenes])
        self._cumulative = np.cumsum(np.bincount(class_id)[class_id] ** -0.5)
        self._mistakes = [(scene, row[:4]) for scene in scenes for row in scene.mistakes]
        # By the square root again, so that one crowded shore does not drown the rest.
        self._cumulative_blame = np.cumsum(
            [row[4] / len(scene.mistakes) ** 0.5 for scene in scenes for row in scene.mistakes]
        )

    @property
    def has_targets(self) -> bool:
        return bool(self._targets)

    @property
    def has_mistakes(self) -> bool:
        return bool(self._mistakes)

    def any_scene(self, rng: np.random.Generator) -> Scene:
        return self.scenes[int(rng.random() * len(self.scenes))]

    def any_target(self, rng: np.random.Generator) -> tuple[Scene, int]:
        return self._targets[weighted_index(self._cumulative, rng)]

    def any_mistake(self, rng: np.random.Generator) -> tuple[Scene, Floats]:
        return self._mistakes[weighted_index(self._cumulative_blame, rng)]


def weighted_index(cumulative_weights: Floats, rng: np.random.Generator) -> int:
    return int(cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1]))


class SceneSource:
    """Keeps a small dataset decoded. A large one is decoded a few images to a batch."""

    def __init__(
        self,
        images: Sequence[LabelledImage],
        share: float,
        turned_share: float = TURNED_SHARE,
        mistakes: Sequence[Floats] = (),
    ) -> None:
        self.share = share
        self._turned_share = turned_share
        self._mistakes = mistakes or [NO_MISTAKES] * len(images)
        self._images = images
        self._resident = None
        if sum(4 * width * height for width, height in (i.size_px for i in images)) <= MAX_RESIDENT_BYTES:
            with ThreadPoolExecutor() as threads:
                self._resident = ScenePool(list(threads.map(self._decode, range(len(images)))))

    def pool(self, rng: np.random.Generator) -> ScenePool:
        if self._resident:
            return self._resident
        return ScenePool([self._decode(i) for i in rng.integers(len(self._images), size=IMAGES_PER_DRAW)])

    def _decode(self, number: int) -> Scene:
        return decode_scene(self._images[number], self._turned_share, self._mistakes[number])


def decode_scene(
    image: LabelledImage, turned_share: float = TURNED_SHARE, mistakes: Floats = NO_MISTAKES
) -> Scene:
    pixels = image.read()
    water_bgr = np.median(pixels[::16, ::16], axis=(0, 1))
    # What is ignored must teach nothing, so it is painted out, except for targets labelled inside it.
    labelled = (
        [(box, pixels[box].copy()) for box in map(_slices, image.xyxy)] if len(image.ignored_xyxy) else []
    )
    for region in image.ignored_xyxy:
        pixels[_slices(region)] = water_bgr
    for box, kept in labelled:
        pixels[box] = kept
    pyramid = [pixels]
    while len(pyramid) < PYRAMID_LEVELS:
        pyramid.append(np.asarray(cv2.resize(pyramid[-1], None, None, 0.5, 0.5, cv2.INTER_AREA), np.uint8))
    clutter_px = _clutter(pyramid[-1], image.xyxy)
    return Scene(
        tuple(pyramid), image.xyxy, image.class_id, clutter_px, tuple(water_bgr), turned_share, mistakes
    )


def _clutter(smallest: Image, xyxy: Floats) -> Floats:
    """The strongest blob in each cell of a grid: glints, foam and stones make the most useful negatives."""
    contrast = cv2.absdiff(cv2.blur(smallest, (3, 3)), cv2.blur(smallest, (13, 13)))
    cell_px = max(1, min(contrast.shape[:2]) // CLUTTER_CELLS)
    rows, columns = (side // cell_px for side in contrast.shape[:2])
    blobs = cv2.transform(contrast, np.ones((1, 3)))[: rows * cell_px, : columns * cell_px]
    cells = blobs.reshape(rows, cell_px, columns, cell_px).swapaxes(1, 2).reshape(rows * columns, -1)
    cell_row, cell_column = np.divmod(np.arange(len(cells)), columns)
    row, column = np.divmod(cells.argmax(axis=1), cell_px)
    spots = np.column_stack((cell_column * cell_px + column, cell_row * cell_px + row))
    centres_px = (spots + 0.5) * 2 ** (PYRAMID_LEVELS - 1)
    is_free = ~contains(xyxy + np.array((-16, -16, 16, 16)), centres_px).any(axis=0)
    strength = cells.max(axis=1).astype(int) * is_free
    strongest: Floats = centres_px[np.argsort(-strength)[:CLUTTER_SPOTS]]
    return strongest


def _slices(xyxy: Floats) -> tuple[slice, slice]:
    left, top, right, bottom = np.maximum(xyxy, 0).round().astype(int)
    return slice(top, bottom), slice(left, right)
