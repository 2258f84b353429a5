"""The seam between Skerry and whatever runs the network."""

from typing import Protocol

from skerry.values import Floats, Image

PADDING_GREY = 114  # as Ultralytics pads


class Engine(Protocol):
    @property
    def class_names(self) -> tuple[str, ...]: ...

    @property
    def input_size_px(self) -> tuple[int, int]:
        """Width and height that the network was exported for. No input is larger."""

    def __call__(self, images_bgr: Image) -> Floats:
        """(batch, height, width, 3) in, sides a multiple of 32; (batch, 4 + classes, anchors) out.

        The rows are box centre, width and height in input pixels, then one score for each class.
        The result is valid until the next call.
        """
