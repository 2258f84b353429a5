import math
import re
from dataclasses import asdict, fields
from pathlib import Path

import pytest

from skerry.config import Config, load_config
from skerry.errors import SkerryError
from skerry.geo import Accuracy
from skerry.link import IslandSettings, Standoff
from skerry.values import TargetClass

EXAMPLE = Path(__file__).parents[2] / "companion/deploy/skerry.toml"
CAMERA = '[camera]\nsource = "sea.mp4"\nhorizontal_fov_deg = 81\n'
AUTOPILOT = '[autopilot]\nport = "a"\ntakeoff_above_sea_m = 2\n'
ISLAND = '[island]\nport = "b"\n'
POSE = (
    "[assumed_pose]\nlatitude_deg = 53\nlongitude_deg = 7\nheight_above_sea_m = 40\n"
    "heading_deg = 90\npitch_down_deg = 30\n"
)


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "skerry.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "skerry.toml")

    return load


def test_the_example_only_advises_and_shows_every_key_with_its_true_default(load):
    text = EXAMPLE.read_text()
    plain = load(text)
    assert not plain.island.command
    examples = "usb_|delay_s|time_bias_s|camera_id|gimbal_id|model|mission|fence|sea_level_amsl_m"
    without_pose = re.sub(r"# \[assumed_pose\].*?\n\n", "", text, flags=re.S)
    spelt_out = load(re.sub(rf"^# (?!{examples})(\w+ = )", r"\1", without_pose, flags=re.M))
    for section in ("camera", "detector", "recorder", "autopilot", "mount", "accuracy"):
        assert asdict(getattr(spelt_out, section)) == asdict(getattr(plain, section))
    settings = spelt_out.island.orders().settings
    assert settings == IslandSettings(standoffs={kind: plain.island.standoff(kind) for kind in TargetClass})

    sections = [getattr(plain, key.name) or load(CAMERA + POSE).assumed_pose for key in fields(Config)]
    for key in (key.name for section in sections if section != 1 for key in fields(section)):
        assert re.search(rf"^(# )?{key} = |\.{key}\]", text, re.M), key


def test_the_manual_names_every_key_under_its_own_section(load):
    parts = (EXAMPLE.parents[2] / "docs/configuration.md").read_text(encoding="utf-8").split("\n## `[")
    manual, plain = dict(part.split("]`", 1) for part in parts[1:]), load(EXAMPLE.read_text())
    assert manual.keys() == {key.name for key in fields(Config)} - {"version"}
    for name, text in manual.items():
        for key in fields(getattr(plain, name) or load(CAMERA + POSE).assumed_pose):
            assert f"`{key.name}`" in text


def test_values_reach_the_stages_in_their_units(load, tmp_path):
    config = load(
        CAMERA + POSE + ISLAND + "max_speed_mps = 5\nstandoffs.boat = {radius_m = 60, height_m = 70}"
    )
    geolocation = config.geolocation(config.pose_source())
    assert config.camera.source == str(tmp_path / "sea.mp4")
    assert geolocation.accuracy == Accuracy(time_bias_s=0.5)
    measured = load(CAMERA + "delay_s = 0.3\n" + POSE)
    assert measured.geolocation(measured.pose_source()).accuracy == Accuracy(time_bias_s=0.05)
    assert geolocation.poses.at(5).pose.heading_rad == pytest.approx(math.pi / 2)
    expected = IslandSettings(max_speed_mps=5, standoffs={TargetClass.BOAT: Standoff(60, 70)})
    assert config.island.orders().settings == expected


def test_as_notepad_saves_it(load):
    assert load((CAMERA + AUTOPILOT).replace("\n", "\r\n"), "utf-8-sig") == load(CAMERA + AUTOPILOT)
    with pytest.raises(SkerryError, match="Save it as UTF-8"):
        load(CAMERA, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[camera]\nsorce = "a"', "sorce in [camera] is unknown. Did you mean source in [camera]?"),
        ('[Camera]\nsource = "a"', "Camera is unknown. Did you mean camera?"),
        (CAMERA + "fov = 80", "Did you mean horizontal_fov_deg in [camera]?"),
        (CAMERA + "delay_ms = 80", "Did you mean delay_s in [camera]?"),
        (CAMERA + "confidence = 0.3", "Did you mean confidence in [detector]?"),
        (CAMERA + "zzz = 1", "source, horizontal_fov_deg, delay_s"),
        (CAMERA + POSE + ISLAND + "comand = true", "Did you mean command in [island]?"),
        (CAMERA + POSE + ISLAND + "max_speed_mps = 80", "max_speed_mps cannot be 80"),
        (CAMERA + POSE + ISLAND + "standoffs.boats = {radius_m = 1, height_m = 1}", "one of swimmer, boat"),
        (CAMERA + POSE + ISLAND + "standoffs.boat = {radius = 1, height_m = 1}", "Did you mean radius_m"),
        (
            CAMERA + POSE + ISLAND + "standoffs.boat = {radius_m = 1}",
            "height_m in [island.standoffs.boat] is",
        ),
        (CAMERA + "delay_s = 200", "delay_s in [camera] is wrong. Input should be less than or equal to 5."),
        (CAMERA + "delay_s = nan", "delay_s in [camera] is wrong"),
        (CAMERA + "delay_s = true", "delay_s in [camera] is wrong. Write a number."),
        (CAMERA + "usb_size_px = [true, 1080]", "usb_size_px in [camera] is wrong. Write a number."),
        (CAMERA + POSE + ISLAND + "enable_channel = true", "enable_channel in [island] is wrong. Write a"),
        ("[camera]\nsource = true", "source in [camera] is wrong"),
        (CAMERA + "delay_s = 0,2", "line 4, column 12). Write decimals with a point"),
        (CAMERA + "delay_s = 0.2 s\n", "Leave out the unit"),
        (CAMERA + "delay_s\u00a0= 0.2", "no-break space"),
        (CAMERA + "delay_s =", "Give the key a value"),
        (CAMERA + "listen = True\r\n", "in lower case"),
        ("[camera]\nsource = “rtsp://me:secret@127.0.0.1/”", "curly quotes"),
        ("```toml\n" + CAMERA, "Remove the ```"),
        (CAMERA + "[camera]", "only once"),
        (CAMERA + "usb_size_px = [0, 1080]", "usb_size_px in [camera] is wrong"),
        (CAMERA + AUTOPILOT + ISLAND.replace('"b"', '"a"'), "the same port"),
        (CAMERA + "[mount]\ngimbal = false\ngimbal_id = 2", "Remove one"),
        (CAMERA + '[detector]\nlook = "fast"', "'global', 'mru', 'glimpse' or 'tiles'"),
        (CAMERA + '[autopilot]\nport = "a"', "must say where the water is"),
        (CAMERA + AUTOPILOT + POSE, "Remove one"),
        (CAMERA + ISLAND, "Add [autopilot] or [assumed_pose]"),
        ('[camera]\nsource = "a"\n' + POSE, "horizontal_fov_deg in [camera] is missing"),
        ('[camera]\nsource = "C:\\Users\\sea.mp4"', "single quotes"),
        ('[camera]\nsource = "rstp://me:secret@127.0.0.1/"', "should begin with one of rtsp"),
        ('[camera]\nsource = "rtsp:/me:secret@127.0.0.1/"', "then ://"),
        ('[camera]\nsource = "me:secret@127.0.0.1/main"', "then ://"),
        (CAMERA + "listen = true", "needs an rtmp:// source"),
        ('camera = "sea.mp4"', "Begin it with the line [camera]"),
        ("version = 2\n" + CAMERA, "version is wrong"),
        ("", "camera is missing"),
        ("a = " + "[" * 5000, "skerry.toml"),
        ("#" * 2_000_000, "too large"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_fault_gets_one_line_that_names_it(load, text, message):
    with pytest.raises(SkerryError, match=re.escape(message)) as raised:
        load(text)
    assert "\n" not in str(raised.value)
    assert "secret" not in str(raised.value)
