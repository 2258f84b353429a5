"""`skerry delay`: measures the camera's delay, and checks its field of view."""

from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from math import degrees
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from skerry.errors import SkerryError

if TYPE_CHECKING:
    from skerry.capture.mavlink_pose import MavlinkPose

MAX_SECONDS = 600
FOV_TOLERANCE = 0.08
SAMPLE_S = 0.01
SETTLE_US = 100_000  # by then, the attitudes on both sides of a moment have come


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, required=True, metavar="FILE", help="the service's configuration"
    )
    parser.add_argument("--seconds", type=float, default=20, help="how long to watch (default: 20)")


def run(arguments: Namespace) -> int:
    from skerry.capture.delay import PictureMotion, find_delay
    from skerry.capture.mavlink_pose import MavlinkPose
    from skerry.config import load_config
    from skerry.link import SerialStream
    from skerry.runtime.serial_line import SerialLine

    if not 0 < arguments.seconds <= MAX_SECONDS:
        raise SkerryError(f"--seconds is out of range. Give a number up to {MAX_SECONDS}.")
    config = load_config(arguments.config)
    camera, poses = replace(config.camera, delay_s=0).stream(), config.pose_source()
    if camera is None or config.autopilot is None or not isinstance(poses, MavlinkPose):
        raise SkerryError(
            f"The delay lies between a live camera and [autopilot]. Give both in {arguments.config}."
        )
    line = SerialLine(partial(SerialStream, config.autopilot.port, config.autopilot.baud), poses.step)
    print(f"For {arguments.seconds:g} s, swing the camera unevenly across a still scene.", flush=True)
    motion, stop = PictureMotion(), Event()
    with closing(line), ThreadPoolExecutor(2) as threads:
        try:
            threads.submit(line.run, stop)
            pointings = threads.submit(_follow, poses, arguments.seconds, stop)
            for frame in camera.frames(stop):
                motion.add(frame.capture_time_us, frame.image_bgr)
        finally:
            stop.set()
    if camera.problem is not None:
        raise SkerryError(camera.problem)
    delay = find_delay(motion, pointings.result())
    fov_deg, set_deg = degrees(delay.horizontal_fov_rad), config.camera.horizontal_fov_deg or 0.0
    if abs(fov_deg - set_deg) <= FOV_TOLERANCE * fov_deg:
        print(f"The picture is about {fov_deg:.0f}° wide, which agrees with horizontal_fov_deg.")
    else:
        print(
            f"Warning: the picture is about {fov_deg:.0f}° wide, and horizontal_fov_deg is {set_deg:g}. "
            "No error radius allows for that. Undo any zoom, or correct it."
        )
    print(f"Picture and attitude match by {delay.match:.0%}. In [camera], set:")
    print(f"delay_s = {max(delay.delay_us, 0) / 1e6:.3f}")
    return 0


def _follow(poses: "MavlinkPose", seconds: float, stop: Event) -> list[tuple[int, float, float]]:
    from skerry.capture.live import monotonic_us
    from skerry.capture.rotation import to_euler

    pointings, end_us = [], monotonic_us() + seconds * 1e6
    try:
        while not stop.wait(SAMPLE_S) and (now_us := monotonic_us()) < end_us:
            if attitude := poses.camera_attitude(now_us - SETTLE_US):
                _, pitch_up_rad, heading_rad = to_euler(attitude)
                pointings.append((now_us - SETTLE_US, heading_rad, pitch_up_rad))
    finally:
        stop.set()
    return pointings
