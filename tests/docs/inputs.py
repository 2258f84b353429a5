"""The files that the manual's examples suppose a reader has. Each is made when an example first names it."""

from functools import cache

from skerry_hil.demo.scene import Scene
from skerry_hil.desk.files import write_plan
from tests.docs import pages
from tests.install import smoke
from tests.learn.data import scattered, write_coco

CONFIG = """\
[camera]
source = "clip.mp4"
horizontal_fov_deg = 81

[assumed_pose]
latitude_deg = 53.74
longitude_deg = 7.16
height_above_sea_m = 35
heading_deg = 0
pitch_down_deg = 38
"""
# What the Python examples use without making it.
PYTHON_NAMES = {
    "evaluation.md": """
import numpy, skerry
left_bgr = right_bgr = numpy.zeros((64, 64, 3), numpy.uint8)
""",
    "island.md": """
import io, skerry, skerry.geo, skerry.values
from skerry_hil.demo.scene import ANCHOR as anchor, Scene
mission, fence = Scene().orders().mission, Scene().orders().fence
stream, now_us, received, tracker = io.BytesIO(), 0, b"", skerry.Tracker()
tracker.update(skerry.geo.unplaced(0, 0, skerry.values.Health(0)))
""",
}

sea_picture = cache(smoke.sea_picture)


def _photo(path, _):
    smoke.write_photo(path, sea_picture())


def _card(path, _):
    path.mkdir()
    _photo(path / "DJI_0001.JPG", None)


def _config(path, shell):
    shell.provide("clip.mp4")
    path.write_text(CONFIG)


def _labels(path, _):
    labels = write_coco(scattered(2), path.with_suffix(""))
    path.write_text(labels.read_text().replace('"file_name": "', f'"file_name": "{path.stem}/images/'))


def _boxes(path, _):
    path.write_text("".join(f"{frame},-1,{100 + frame},50,20,40,0.9\n" for frame in range(1, 31)))


MAKERS = {
    "photo.jpg": _photo,
    "clip.mp4": lambda path, _: smoke.write_video(path, sea_picture()),
    "card": _card,
    "photos": _card,
    "search": lambda _, shell: shell.run("skerry detect card --out search"),
    "skerry.toml": _config,
    "recordings/flight-000001.mcap": lambda _, shell: shell.run("skerry run --config skerry.toml"),
    "search.plan": lambda path, _: write_plan(path, Scene().waypoints(), Scene().fence()),
    "mine.toml": lambda path, shell: path.write_text(pages.fenced(shell.page, "toml")[0]),
    "det.txt": _boxes,
    **dict.fromkeys(("labels.json", "train.json", "val.json"), _labels),
    "other-model": lambda path, _: path.symlink_to(pages.ROOT / "companion/skerry/vision/bundled"),
}
