"""The `global` look: the whole frame, once."""

from typing import ClassVar

from skerry.values import Detections, Hints, Image, Source
from skerry.vision.network import Network, whole


class GlobalLook:
    """Also the base of the looks that treat a video frame and a still alike."""

    has_budget: ClassVar[bool] = False
    keeps_second_guesses: ClassVar[bool] = True

    def __init__(self, network: Network) -> None:
        self.network = network

    def warm_up(self) -> None:
        pass

    def frame(self, image_bgr: Image, hints: Hints) -> Detections:
        return self.still(image_bgr)

    def still(self, image_bgr: Image) -> Detections:
        return self.global_pass(image_bgr)

    def global_pass(self, image_bgr: Image) -> Detections:
        return self.network.see_letterboxed(image_bgr, whole(image_bgr), Source.GLOBAL)
