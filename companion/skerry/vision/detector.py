"""`skerry.Detector`: a model and a look behind one call."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from skerry.errors import SkerryError
from skerry.values import Detections, Hints, Image, Ints, TargetClass
from skerry.vision.engine import Engine
from skerry.vision.engines import for_stills
from skerry.vision.filters import filtered
from skerry.vision.fusion import doubting_second_guesses
from skerry.vision.looks import Look, glimpse, mru
from skerry.vision.looks.global_pass import GlobalLook
from skerry.vision.looks.tiles import TilesLook
from skerry.vision.model import BUNDLED_MODEL, Model, load_model
from skerry.vision.network import Network
from skerry.vision.settings import DEFAULT_BUDGET, DEFAULT_CONFIDENCE, DEFAULT_LOOK, LOOK_NAMES, MAX_BUDGET

NO_HINTS = Hints()
# What other people's models call the things that the island keeps clear of.
TARGET_CLASS_WORDS = {
    TargetClass.SWIMMER: {"swimmer", "floater", "person", "people", "pedestrian", "human"},
    TargetClass.BOAT: {"boat", "ship", "vessel", "sailboat", "kayak"},
    TargetClass.JETSKI: {"jetski"},
    TargetClass.LIFE_SAVING_APPLIANCES: {"lifesavingappliances", "lifejacket"},
    TargetClass.BUOY: {"buoy"},
}


class Detector:
    """Finds swimmers and boats. It remembers a video's last frame, so use one for each stream and thread.

    `model` is a model folder or an Ultralytics .onnx or .pt file; by default, the bundled model.
    `budget` scales the second look of `glimpse` and `mru` on a video frame: more finds more, and takes longer.
    `line_filter` lowers the confidence of boxes on a wave crest or the horizon. So does `right_bgr`, the other
    image of a rectified stereo pair, for glints. A lowered box is kept, even under `confidence`.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Model | None = None,
        look: str = DEFAULT_LOOK,
        confidence: float = DEFAULT_CONFIDENCE,
        budget: float = DEFAULT_BUDGET,
        line_filter: bool = False,
        engine: str = "auto",
    ) -> None:
        if look not in LOOK_NAMES:
            raise SkerryError(f"There is no look named {look!r}. Choose from {', '.join(LOOK_NAMES)}.")
        if not 0 <= confidence <= 1:
            raise SkerryError(f"The confidence {confidence} is out of range. Give a number from 0 to 1.")
        if not 0 <= budget <= MAX_BUDGET:
            raise SkerryError(f"The budget {budget} is out of range. Give a number from 0 to {MAX_BUDGET:g}.")
        self.model = model if isinstance(model, Model) else load_model(Path(model or BUNDLED_MODEL), engine)
        self.class_names = self.model.engine.class_names
        self.target_classes: Ints = np.array([target_class_of(name) for name in self.class_names])
        self.confidence = confidence
        self.look_name = look
        self._budget = budget
        self._line_filter = line_filter
        self.reset()

    def __call__(
        self, image_bgr: Image, hints: Hints = NO_HINTS, right_bgr: Image | None = None
    ) -> Detections:
        """Searches one frame of a video, within the time budget. The most confident box comes first."""
        return self._reported(self._look.frame(_checked(image_bgr), hints), image_bgr, right_bgr)

    def search(self, image_bgr: Image, right_bgr: Image | None = None) -> Detections:
        """Searches a still in full, which takes longer."""
        look = self._new_look(for_stills(self.model.engine))
        return self._reported(look.still(_checked(image_bgr)), image_bgr, right_bgr)

    @property
    def has_budget(self) -> bool:
        return self._look.has_budget

    @property
    def budget(self) -> float:
        return self._budget

    @budget.setter
    def budget(self, budget: float) -> None:
        self._budget = budget
        self.reset()

    def warm_up(self, image_bgr: Image) -> None:
        """Shows the engine each input shape that video of this size needs, since the first use of one is slow."""
        self(np.zeros_like(_checked(image_bgr)))
        self._look.warm_up()
        self.reset()

    def reset(self) -> None:
        """Forgets the video so far."""
        self._look = self._new_look(self.model.engine)

    def _new_look(self, engine: Engine) -> Look:
        def network(min_confidence: float) -> Network:
            return Network(engine, min(min_confidence, self.confidence))

        if self.look_name == "glimpse":
            return glimpse.GlimpseLook(
                network(glimpse.MIN_CONFIDENCE), self.model.window_selector, self._budget
            )
        if self.look_name == "mru":
            cell_count = round(mru.DEFAULT_CELLS * self._budget)
            return mru.MruLook(network(mru.MIN_CONFIDENCE), self.model.cell_selector, cell_count)
        return (TilesLook if self.look_name == "tiles" else GlobalLook)(network(self.confidence))

    def _sure_enough(self, found: Detections) -> Detections:
        return found[: np.count_nonzero(found.confidence >= self.confidence)]

    def _reported(self, found: Detections, image_bgr: Image, right_bgr: Image | None) -> Detections:
        found = self._sure_enough(found)
        if not self._look.keeps_second_guesses:
            is_swimmer = self.target_classes[found.class_id] == TargetClass.SWIMMER
            found = self._sure_enough(doubting_second_guesses(found, is_swimmer))
        if right_bgr is None and not self._line_filter:
            return found
        if right_bgr is not None and _checked(right_bgr).shape != image_bgr.shape:
            raise SkerryError("The two stereo images differ in size. Give a rectified pair.")
        return filtered(found, image_bgr, self._line_filter, right_bgr)


def target_class_of(name: str) -> TargetClass:
    word = re.sub("[^a-z]", "", name.lower())
    return next((kind for kind, words in TARGET_CLASS_WORDS.items() if word in words), TargetClass.OTHER)


def _checked(image: object) -> Image:
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size:
        return image
    given = f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
    raise SkerryError(f"The image is {given}. Give a uint8 BGR array (height, width, 3), as cv2.imread does.")
