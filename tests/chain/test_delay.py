import sys
import time
from threading import Event, Thread

import cv2
import numpy as np
import pytest

from skerry.capture.delay import PictureMotion, find_delay
from skerry.cli import main
from skerry.errors import SkerryError
from skerry_hil.desk.camera import network_camera
from tests.chain.wiring import Wiring

FOCAL_PX = 300
WALL = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (700, 900, 3), np.uint8), (0, 0), 1.5)


def uneven(time_s):
    return 0.15 * np.sin(2.1 * time_s) + 0.1 * np.sin(4.7 * time_s), 0.08 * np.sin(3.4 * time_s)


def picture(right_rad, up_rad):
    """What a turned pinhole sees of a wall."""
    turn = cv2.Rodrigues(np.array([0.0, right_rad, 0.0]))[0] @ cv2.Rodrigues(np.array([up_rad, 0.0, 0.0]))[0]
    wall, camera = (
        np.array([[FOCAL_PX, 0, x], [0, FOCAL_PX, y], [0, 0, 1]]) for x, y in [(450, 350), (160, 90)]
    )
    to_wall = wall @ turn @ np.linalg.inv(camera)
    return cv2.warpPerspective(WALL, to_wall, (320, 180), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def measure(delay_s, shown=uneven, reported=uneven):
    motion = PictureMotion()
    for time_s in np.arange(0, 9, 0.04):
        motion.add(round((time_s + delay_s) * 1e6), picture(*shown(time_s)))
    angles = ((time_s, *reported(time_s)) for time_s in np.arange(0, 9, 0.01))
    # It swings through south, where the heading wraps.
    return find_delay(
        motion, [(round(t * 1e6), np.angle(-np.exp(1j * right)), up) for t, right, up in angles]
    )


@pytest.mark.parametrize("delay_s", [0, 0.137, 1.1])
def test_a_known_delay_is_found(delay_s):
    assert measure(delay_s).delay_us == pytest.approx(delay_s * 1e6, abs=5000)


@pytest.mark.parametrize("fov_deg", [38, 88])
def test_the_field_of_view_is_found_too(fov_deg, monkeypatch):
    monkeypatch.setitem(globals(), "FOCAL_PX", 160 / np.tan(np.radians(fov_deg / 2)))
    assert np.degrees(measure(0.2).horizontal_fov_rad) == pytest.approx(fov_deg, abs=1.5)


def steady(time_s):
    return 0.2 * np.sin(6 * time_s), 0.0


@pytest.mark.parametrize(
    ("shown", "reported", "message"),
    [
        (uneven, lambda time_s: (0.0, 0.0), "hardly turned"),
        (lambda time_s: (0.0, 0.0), uneven, "does not move as"),
        (steady, steady, "two delays fit"),
    ],
)
def test_it_gives_no_figure_that_it_cannot_stand_by(shown, reported, message):
    with pytest.raises(SkerryError, match=message):
        measure(0.2, shown, reported)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ptys at the link's rate")
def test_the_command_measures_a_live_camera_indoors_with_no_fix(tmp_path, capsys):
    stop = Event()
    with Wiring(tmp_path, has_position=False) as wiring:
        gimbal = wiring.autopilot.gimbal

        def swing():
            while not stop.wait(0.005):
                gimbal.yaw_rad, up_rad = uneven(time.monotonic())
                gimbal.pitch_down_rad = -up_rad

        Thread(target=swing).start()
        with network_camera(lambda: picture(*uneven(time.monotonic() - 0.5)), 0.04, 0) as address:
            status = main(["delay", "--config", str(wiring.write_config(address)), "--seconds", "7"])
        stop.set()
    printed = capsys.readouterr()
    assert status == 0, printed.err
    assert "° wide" in printed.out
    assert float(printed.out.split("delay_s = ")[1]) == pytest.approx(0.5, abs=0.1)
