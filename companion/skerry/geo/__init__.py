"""From pixels to the sea, and back.

view = View(Camera(Lens(radians(81)), 1920, 1080), pose, LocalFrame(anchor))
sightings, bearings = locate(view, detections, target_class, glare=0.0)
"""

from skerry.geo.accuracy import Accuracy
from skerry.geo.camera import Camera, Lens
from skerry.geo.local_frame import LocalFrame
from skerry.geo.locate import Bearings, locate, unplaced
from skerry.geo.predict import predicted_boxes
from skerry.geo.time_bias import TimeBias
from skerry.geo.view import View

__all__ = [
    "Accuracy",
    "Bearings",
    "Camera",
    "Lens",
    "LocalFrame",
    "TimeBias",
    "View",
    "locate",
    "predicted_boxes",
    "unplaced",
]
