"""A look decides what to see after the global pass."""

from typing import ClassVar, Protocol

from skerry.values import Detections, Hints, Image


class Look(Protocol):
    has_budget: ClassVar[bool]
    keeps_second_guesses: ClassVar[bool]  # another class for the same box, as the papers report

    def warm_up(self) -> None:
        """Shows the engine each input shape that an empty frame would not."""

    def frame(self, image_bgr: Image, hints: Hints) -> Detections:
        """One frame of a video, within the time budget."""

    def still(self, image_bgr: Image) -> Detections:
        """An image that will not be seen again."""
