"""Uses an installed Skerry as a crew would, in an empty folder. It needs nothing but Skerry, on any system."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import av
import cv2

import skerry
from skerry_hil.demo.scene import Scene, true_camera
from skerry_hil.world import Renderer


def sea_picture():
    """The demo's first frame, which shows three swimmers."""
    scene = Scene()
    return Renderer(scene.targets, scene.seed).render(0.0, true_camera(scene.autopilot()), 0.0).image_bgr


def write_photo(path, image_bgr):
    path.write_bytes(cv2.imencode(".jpg", image_bgr)[1].tobytes())


def write_video(path, image_bgr, frames=5):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", 5, options={"b": "20M"})
        stream.codec_context.height, stream.codec_context.width = image_bgr.shape[:2]
        for _ in range(frames):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image_bgr, format="bgr24")))
        video.mux(stream.encode())


def check_detect(program, folder):
    (card := folder / "kort på Værøy").mkdir()
    write_photo(card / "photo.JPG", picture := sea_picture())
    write_video(card / "video.MP4", picture)
    subprocess.run([program, "detect", card, "--out", "search"], cwd=folder, check=True)
    boxes = json.loads((folder / "search/detections.json").read_bytes())
    assert {box["file_name"] for box in boxes if box["class"] == "swimmer"} == {"photo.JPG", "video.MP4"}


def check_ground(program, folder):
    command = [program, "ground", "search", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as station:
        try:
            address, fetch = station.stdout.readline().split()[1], build_opener(ProxyHandler({})).open
            scripts = re.findall(r'src="(.+?\.js)"', fetch(address).read().decode())
            assert len(scripts) >= 2, "the page should load Leaflet and its own script"
            for script in scripts:
                assert "javascript" in fetch(address + script).headers["Content-Type"]
            assert json.load(fetch(f"{address}api/targets"))
            assert b"swimmer" in fetch(f"{address}export/targets.html").read()
            assert fetch(f"{address}api/frame?file=1").read().startswith(b"\xff\xd8")
        finally:
            station.terminate()


def check_bench(program, folder):
    subprocess.run([program, "hil", "late-boat", "--target", "host", "--out", "hil"], cwd=folder, check=True)
    assert json.loads((folder / "hil/summary.json").read_bytes())["passed"]


def main():
    assert Path(skerry.__file__).is_relative_to(sys.prefix), f"{skerry.__file__} is not an installed Skerry"
    assert find_spec("torch") is None, "a plain installation should not bring torch"
    program = shutil.which("skerry", path=sysconfig.get_path("scripts"))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for check in (check_detect, check_ground, check_bench):
            check(program, Path(folder))
    print(f"detect, ground and hil work on Python {sys.version.split()[0]}, {sys.platform}.")


if __name__ == "__main__":
    main()
