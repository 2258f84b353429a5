import math
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from lxml import html

from skerry.review.report import as_on_a_chart
from tests.review.footage import (
    SpotDetector,
    cue,
    detect,
    features,
    gimbal,
    north_east_m,
    read,
    sea,
    write_photo,
    write_srt,
    write_tlog,
    write_video,
)

CENTRE = (320, 240)
FOCAL_PX = 26 / 43.27 * 800
AT_SEA_LEVEL = ("--takeoff-above-sea", 0)


@pytest.fixture(autouse=True)
def _spots(monkeypatch):
    monkeypatch.setattr("skerry.cli.detect.make_detector", lambda _: SpotDetector())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "DJI_0001.MP4", [sea(CENTRE)] * 12)


def only_find(out):
    (find,) = features(out)
    return find["properties"], north_east_m(find["geometry"]["coordinates"])


def at(bearing_deg, range_m=100):
    bearing_rad = math.radians(bearing_deg)
    return pytest.approx((range_m * math.cos(bearing_rad), range_m * math.sin(bearing_rad)), abs=0.3)


def page_text(out):
    return " ".join(html.parse(str(out / "report.html")).xpath("string(//body)").split())


def test_a_camera_that_points_east_sees_east_while_the_nose_points_north(tmp_path, out):
    photo = write_photo(tmp_path / "a.jpg", sea(CENTRE), **gimbal(-45, 90))
    assert detect(out, photo, *AT_SEA_LEVEL, "--timezone", "-03:00") == 0
    find, place_m = only_find(out)
    assert place_m == at(90)
    assert (find["position_of"], find["status"]) == ("target", "possible")
    assert find["time_utc"] == "2024-07-01T12:00:00.000Z"
    assert 8 < find["error_radius_m"] < 15
    assert "34°15.000'S 058°29.935'W" in page_text(out)


def test_launched_from_a_cliff(tmp_path, out):
    photo = write_photo(tmp_path / "a.jpg", sea(CENTRE), **gimbal(-45, 0.01, height=60))
    detect(out, photo, "--takeoff-above-sea", 40)
    assert only_find(out)[1] == at(0)


def test_the_launch_height_is_not_guessed(tmp_path, out, capsys):
    detect(out, write_photo(tmp_path / "a.jpg", sea(CENTRE), **gimbal(-45, 90)))
    assert only_find(out)[0]["position_of"] == "drone"
    assert capsys.readouterr().err.endswith("give --takeoff-above-sea.\n")


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_turning_a_photo_taken_straight_down_does_not_move_its_finds(tmp_path, out, orientation):
    photo = write_photo(tmp_path / "a.jpg", sea((520, 140)), orientation=orientation, **gimbal(-90, 90))
    detect(out, photo, *AT_SEA_LEVEL)
    assert only_find(out)[1] == pytest.approx(np.array([-200, 100]) * 100 / FOCAL_PX, abs=0.3)


@pytest.mark.parametrize(("orientation", "roll"), [(6, 90), (6, 0), (1, 90), (1, 0)])
def test_a_portrait_photo_has_upright_boxes_and_a_level_horizon(tmp_path, out, orientation, roll):
    upright = sea((340, 320), size_px=(480, 640))
    stored = np.rot90(upright) if orientation == 6 else upright
    detect(
        out,
        write_photo(tmp_path / "a.jpg", stored, True, orientation, **gimbal(-45, 0.01, roll)),
        *AT_SEA_LEVEL,
    )
    assert read(out)[0]["bbox"][:2] == pytest.approx([340, 320], abs=1)
    assert only_find(out)[1] == pytest.approx((100, 100 * math.sqrt(2) * 100 / FOCAL_PX), abs=0.3)


def test_a_gimbal_that_writes_zeros_is_not_believed(tmp_path, out, capsys):
    photo = write_photo(tmp_path / "a.jpg", sea(CENTRE), **gimbal(0, 0) | {"FlightYawDegree": 138.6})
    detect(out, photo, *AT_SEA_LEVEL)
    assert "--pitch, --heading (degrees, or nose)." in capsys.readouterr().err
    detect(out, photo, *AT_SEA_LEVEL, "--pitch", -45, "--heading", "nose", "--overwrite")
    assert only_find(out)[1] == at(138.6)


def test_recorded_angles_beat_typed_ones_and_say_so(tmp_path, out, capsys):
    detect(out, write_photo(tmp_path / "a.jpg", sea(CENTRE), **gimbal(-45, 90)), *AT_SEA_LEVEL, "--pitch", 80)
    assert only_find(out)[1] == at(90)
    assert "in place of --pitch" in capsys.readouterr().err


def test_an_srt_without_angles_gives_the_drones_position_labelled_so(out, clip, capsys):
    write_srt(clip.with_suffix(".srt"), [cue(yaw=None, more="[focal_len : 240]")] * 2)
    assert detect(out, clip) == 0
    find, place_m = only_find(out)
    assert place_m == at(0, 0)
    assert find["name"] == "swimmer 1 (drone's position)"
    assert (find["position_of"], find["error_radius_m"], find["video_time_s"]) == ("drone", None, 0)
    assert find["time_utc"] is None
    assert features(out, "searched.geojson") == []
    assert "Drone's position only" in page_text(out)
    (line,) = capsys.readouterr().err.splitlines()
    assert all(flag in line for flag in ("--pitch", "--heading", "--fov (about 74", "--takeoff-above-sea"))


def test_typed_angles_place_a_find_with_a_wider_radius(tmp_path, out, clip):
    write_srt(clip.with_suffix(".SRT"), [cue()] * 2)
    detect(tmp_path / "measured", clip, "--fov", 70, *AT_SEA_LEVEL)
    write_srt(clip.with_suffix(".SRT"), [cue(yaw=None)] * 2)
    detect(out, clip, "--fov", 70, *AT_SEA_LEVEL, "--pitch", 45, "--heading", 90, "--timezone", "europe/oslo")
    (measured, measured_m), (typed, typed_m) = only_find(tmp_path / "measured"), only_find(out)
    assert measured_m == at(90)
    assert typed_m == at(90)
    assert typed["error_radius_m"] > 2 * measured["error_radius_m"]
    assert (typed["status"], typed["sightings"]) == ("confirmed", 12)
    assert typed["time_utc"] == "2024-07-01T07:00:01.000Z"


def test_yaw_passes_through_south_the_short_way(tmp_path, out):
    clip = write_video(tmp_path / "a.mp4", [sea() // 2] * 5 + [sea(CENTRE)])
    write_srt(tmp_path / "a.SRT", [cue(yaw=170), cue(yaw=-170)])
    detect(out, clip, "--fov", 70, *AT_SEA_LEVEL)
    assert only_find(out)[1] == at(180)


@pytest.mark.parametrize("lens", ["[focal_len : 480]", "[focal_len : 240] [dzoom_ratio: 20000, delta:0]"])
def test_zoom_changed_in_flight(tmp_path, out, lens):
    clip = write_video(tmp_path / "a.mp4", [sea()] * 10 + [sea((480, 240))])
    write_srt(tmp_path / "a.SRT", [cue(pitch=-90, yaw=0, more=more) for more in ("[focal_len : 240]", lens)])
    detect(out, clip, "--fov", 90, *AT_SEA_LEVEL)
    assert only_find(out)[1] == at(90, 25)


def test_a_wide_fov_is_not_applied_to_the_tele_cameras_clip(out, clip, capsys):
    write_srt(clip.with_suffix(".SRT"), [cue(more="[focal_len: 162.00]")] * 2)
    detect(out, clip, "--fov", 74, *AT_SEA_LEVEL)
    assert only_find(out)[0]["position_of"] == "drone"
    assert "a narrower --fov (about 13" in capsys.readouterr().err


def test_near_the_horizon_a_video_gives_one_bearing(out, clip):
    write_srt(clip.with_suffix(".SRT"), [cue(pitch=-1, yaw=-100)] * 2)
    detect(out, clip, "--fov", 70, *AT_SEA_LEVEL)
    find, place_m = only_find(out)
    assert place_m == at(0, 0)
    assert (find["position_of"], find["bearing_deg"], find["status"]) == ("drone", 260, "possible")
    assert "Bearing 260° ± 4° true, from the drone's position" in page_text(out)


def test_a_target_in_a_split_clip_is_one_find(tmp_path, out):
    for number in range(2):
        write_video(tmp_path / f"DJI_{number}.MP4", [sea(CENTRE)] * 10)
        write_srt(tmp_path / f"DJI_{number}.SRT", [cue()] * 2, first_s=number)
    detect(out, tmp_path, "--fov", 70, *AT_SEA_LEVEL)
    assert only_find(out)[0]["sightings"] == 20


def test_photos_of_one_swimmer_merge_and_those_of_two_do_not(tmp_path, out):
    for second, yaw in enumerate((90, 90, 150)):
        write_photo(
            tmp_path / f"{second}.jpg", sea(CENTRE), clock=f"2024:07:01 09:00:0{second}", **gimbal(-45, yaw)
        )
    detect(out, tmp_path, *AT_SEA_LEVEL)
    assert [find["properties"]["sightings"] for find in features(out)] == [2, 1]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_subtitles_inside_the_video_are_read(tmp_path, out, clip):
    srt, muxed = write_srt(tmp_path / "x.srt", [cue()] * 2), tmp_path / "muxed.mp4"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", clip, "-i", srt, "-c:v", "copy", "-c:s", "mov_text", muxed],
        check=True,
    )
    detect(out, muxed, "--fov", 70, *AT_SEA_LEVEL)
    assert only_find(out)[1] == at(90)


@pytest.mark.parametrize(
    ("created", "flags"),
    [
        ("2024-07-01T12:00:05Z", ()),
        ("2024-07-01T12:00:05Z", ("--timezone", "+2")),
        ("2024-07-01T14:00:05Z", ("--timezone", "UTC+2")),
        ("2024-07-01T12:00:12Z", ("--time-offset", "-7")),
        (None, ("--time-offset", "5")),
    ],
)
def test_a_video_is_lined_up_with_a_tlog_by_gps_time(tmp_path, out, created, flags):
    log = write_tlog(tmp_path / "flight.TLOG", station_ahead_s=-41.0)
    clip = write_video(tmp_path / "a.mp4", [sea(CENTRE)], created)
    assert detect(out, clip, "--pose", log, "--fov", 70, *AT_SEA_LEVEL, *flags) == 0
    find, place_m = only_find(out)
    assert place_m == at(50 + 30)
    assert find["time_utc"][:21] in ("2024-07-01T12:00:05.0", "2024-07-01T12:00:04.9")


def test_a_photo_needs_its_zone_to_meet_a_tlog(tmp_path, out, capsys):
    log = write_tlog(tmp_path / "flight.tlog", has_gimbal=False, airframe_pitch_deg=-15)
    photo = write_photo(tmp_path / "a.jpg", sea(CENTRE), has_gps=False, clock="2024:07:01 09:00:09")
    words = (photo, "--pose", log, *AT_SEA_LEVEL, "--fixed-camera", "--pitch", 30, "--overwrite")
    for flags, remedy in [
        ((), "give --timezone"),
        (("--timezone", "utc"), "only within 2024-07-01 12:00:00 UTC"),
    ]:
        detect(out, *words, *flags)
        assert remedy in capsys.readouterr().err
        assert not (out / "targets.geojson").exists()
    detect(out, *words, "--timezone", "America/Argentina/Buenos_Aires")
    assert only_find(out)[1] == at(90)


def searched_m(out):
    rings = [polygon["geometry"]["coordinates"][0] for polygon in features(out, "searched.geojson")]
    assert all(shapely.LinearRing(ring).is_ccw for ring in rings)
    return shapely.union_all([shapely.Polygon([north_east_m(corner) for corner in ring]) for ring in rings])


def test_water_under_glare_is_not_searched(tmp_path, out):
    image = sea()
    image[:160, :160] = 255
    detect(out, write_photo(tmp_path / "a.jpg", image, **gimbal(-90, 0, height=50)), *AT_SEA_LEVEL)
    m_per_px = 50 / FOCAL_PX
    assert searched_m(out).area == pytest.approx((640 * 480 - 160 * 160) * m_per_px**2, rel=0.002)
    assert not searched_m(out).contains(shapely.Point(160 * m_per_px, -240 * m_per_px))


def test_a_hover_draws_one_footprint(out, clip):
    write_srt(clip.with_suffix(".SRT"), [cue(height=40)] * 2)
    detect(out, clip, "--fov", 70, *AT_SEA_LEVEL)
    assert len(features(out, "searched.geojson")) == 1


def test_a_find_with_no_position_is_still_listed_and_stale_maps_go(tmp_path, out):
    bare = write_photo(tmp_path / "bare.jpg", sea(CENTRE), has_gps=False)
    write_photo(tmp_path / "placed.jpg", sea(), **gimbal(-45, 90))
    detect(out, tmp_path)
    assert [(f["geometry"], f["properties"]["position_of"]) for f in features(out)] == [(None, None)]
    detect(out, bare, "--overwrite")
    assert not list(out.glob("*.geojson"))


def test_a_whole_card(tmp_path, out, clip, capsys):
    shutil.copy(clip, clip.with_suffix(".LRF"))
    shutil.copy(clip, tmp_path / "DJI_0002_T.MP4")
    write_photo(tmp_path / "DJI_0003.JPG", sea(CENTRE))
    write_photo(tmp_path / "renamed.JPG", sea(CENTRE), ImageSource="InfraredCamera")
    for name in ("DJI_0003.DNG", "DJI_0004.DNG", "._DJI_0003.JPG", "DJI_0001.SRT"):
        (tmp_path / name).touch()
    assert detect(out, tmp_path) == 1
    files = read(out, "search.json")["files"]
    assert [file["file_name"] for file in files if file["frames"]] == ["DJI_0001.MP4", "DJI_0003.JPG"]
    assert [file["file_name"] for file in files if file["problem"]] == [
        "DJI_0002_T.MP4",
        "DJI_0004.DNG",
        "renamed.JPG",
    ]
    assert "DJI_0001.SRT holds no GPS position" in capsys.readouterr().err
    assert page_text(out).count("is thermal") == 2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.srt", "no GPS position"),
        ("a.tlog", "nothing from ArduPilot"),
        ("a.csv", "not a log"),
        ("gone.srt", "not a file"),
    ],
)
def test_a_bad_pose_file_stops_before_the_search(tmp_path, out, clip, capsys, name, words):
    (tmp_path / name.replace("gone", "b")).write_bytes(np.random.default_rng(0).bytes(50_000))
    assert detect(out, clip, "--pose", tmp_path / name) == 1
    assert words in capsys.readouterr().err
    assert not out.exists()


@pytest.mark.parametrize(
    "flag", [("--timezone", "EST"), ("--pitch", "nan"), ("--fov", "0"), ("--heading", "NE")]
)
def test_a_bad_flag_is_refused(out, clip, capsys, flag):
    with pytest.raises(SystemExit):
        detect(out, clip, *flag)
    assert f"{flag[1]!r} is not a" in capsys.readouterr().err


def test_minutes_carry_into_degrees():
    assert as_on_a_chart(-7.9999999, "EW") == "008°00.000'W"


def test_a_real_dji_photo_covers_the_ground_that_its_lens_should(out, shared):
    detect(out, shared / "data/telemetry/photo/DJI_0024.JPG", *AT_SEA_LEVEL)
    outline = shapely.union_all(
        [shapely.geometry.shape(f["geometry"]) for f in features(out, "searched.geojson")]
    )
    assert outline.centroid.coords[0] == pytest.approx((-91.993697, 46.842865), abs=2e-5)
    width_m = 39.9 * 6.17 / 3.61  # the Phantom 3's sensor and lens, in mm
    area_m2 = outline.area * 111_195**2 * math.cos(math.radians(46.84))
    assert area_m2 == pytest.approx(width_m**2 * 9 / 16, rel=0.1)
