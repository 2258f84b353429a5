"""A memory card as it comes out of a drone, searched for red spots."""

import json
import os
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from lxml import html

from skerry.capture.files import find_footage, is_named_thermal, why_unread
from skerry.capture.photos import has_more_pages, read_photo
from skerry.ground.entries import Entry
from skerry.ground.footage import Footage
from skerry.review import results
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
    write_video,
)
from tests.review.test_commands import interrupt


@pytest.fixture
def detector(monkeypatch):
    spots = SpotDetector()
    monkeypatch.setattr("skerry.cli.detect.make_detector", lambda _: spots)
    return spots


def test_only_what_a_better_file_also_shows_is_passed_over(tmp_path):
    listed = ["DJI_0001.MP4", "DJI_0002.JPG", "DJI_0003.LRF", "GL010002.LRV", "GX010001.MP4"]
    listed += ["a.jfif", "b.h264", "c.RW2", "d.avif"]
    for name in [*listed, "DJI_0001.LRF", "DJI_0002.DNG", "GL010001.LRV", "._a.jpg", "DJI_0001.THM"]:
        (tmp_path / name).touch()
    assert [path.name for path in find_footage([tmp_path], lambda _: False)] == listed


@pytest.mark.parametrize(
    "damaged",
    [
        lambda data, at: data[:at] + bytes(200_000),
        lambda data, at: data[:at] + b"\xff\xd9",
    ],
    ids=["zeros to the end", "ends early"],
)
def test_a_damaged_jpeg_that_still_opens_is_searched_and_named(tmp_path, detector, damaged, capsys):
    path = write_photo(tmp_path / "a.jpg", sea((100, 20), (100, 460)))
    path.write_bytes(damaged(path.read_bytes(), path.stat().st_size * 3 // 5))
    assert detect(tmp_path / "out", path) == 1
    assert "a part of its picture may be missing" in capsys.readouterr().err
    assert read(tmp_path / "out")[0]["bbox"][1] == pytest.approx(20, abs=1)


def test_the_folder_is_whole_and_up_to_date_while_the_search_runs(tmp_path, detector, monkeypatch):
    out, counts = tmp_path / "out", []
    for number in range(3):
        write_photo(tmp_path / f"{number}.jpg", sea((300, 200)), **gimbal(-45, 90 * number))

    def search(image_bgr):
        if out.exists():
            cards = (out / "report.html").read_text().count("<img")
            counts.append((len(read(out)), len(features(out)), len(features(out, "searched.geojson")), cards))
            assert not read(out, "search.json")["is_complete"]
        return SpotDetector().search(image_bgr)

    detector.search = search
    monkeypatch.setattr(results, "SAVE_PERIOD_S", 0)
    monkeypatch.setattr(results, "MAX_SAVING_SHARE", float("inf"))
    assert detect(out, tmp_path, "--takeoff-above-sea", 0) == 0
    assert counts == [(1, 1, 1, 1), (2, 2, 2, 2)]


def searched(tmp_path, *words):
    """The exit status, the number of polygons, and the report's list of what was not searched."""
    status = detect(out := tmp_path / "out", *words, "--takeoff-above-sea", 0, "--fov", 70)
    warning = html.parse(str(out / "report.html")).xpath("string(//section)")
    return status, len(features(out, "searched.geojson")), warning


def test_footage_that_cannot_be_opened_is_listed_all_the_same(tmp_path):
    listed = [".a.JPG.icloud", "b.MP4.crdownload", "c.insv", "d.jpg", "e.zip"]
    for name in [*listed, "d.jpg.part", "notes.txt.part"]:
        (tmp_path / name).touch()
    for name, inside in {"e": "DCIM/a.JPG", "logs": "a.txt", "unpacked": "a.jpg"}.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr(inside, "")
    (tmp_path / "unpacked").mkdir()
    assert [path.name for path in find_footage([tmp_path], lambda _: False)] == listed
    assert [name for name in listed if not why_unread(name)] == ["d.jpg"]


def test_a_linked_folder_is_searched_once(tmp_path):
    for name in ("card", "drive"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.jpg").touch()
    (tmp_path / "card/more").symlink_to(tmp_path / "drive")
    (tmp_path / "drive/back").symlink_to(tmp_path / "card")
    assert [path.stem for path in find_footage([tmp_path / "card"], lambda _: False)] == ["card", "drive"]


def test_a_users_photo_beside_an_earlier_results_pictures_is_searched(tmp_path, detector):
    (tmp_path / "pictures").mkdir()
    write_photo(tmp_path / "pictures/mine.jpg", sea((50, 50)))
    for _ in range(2):
        assert detect(tmp_path, tmp_path, "--overwrite") == 0
        assert [file["file_name"] for file in read(tmp_path, "search.json")["files"]] == ["mine.jpg"]


def test_a_copy_of_thermal_footage_is_still_thermal():
    thermal = ["DJI_0001_T (2).MP4", "DJI_0001_T - Copy.MP4", "Copy of DJI_0001_T.MP4", "IRX_0001.jpg"]
    others = ["DJI_0001_W.MP4", "DJI_0001_Rescue.MP4", "DJI_0001_Tuesday.JPG"]
    assert [name for name in thermal + others if is_named_thermal(Path(name))] == thermal


def test_a_jpeg_that_is_cut_gives_its_finds_and_no_searched_water(tmp_path, detector):
    path = write_photo(tmp_path / "a.jpg", sea((100, 20), (100, 460)), **gimbal(-90, 0))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    status, polygons, warning = searched(tmp_path, path)
    assert (status, polygons, "a.jpg is damaged" in warning) == (1, 0, True)
    assert [find["properties"]["position_of"] for find in features(tmp_path / "out")] == ["target"]


@pytest.mark.parametrize(
    ("image", "height", "why"),
    [(sea()[..., [1, 1, 1]], 100, "lack of colour"), (sea(), 3000, "distance"), (sea(), 100, "")],
    ids=["grey", "high", "sound"],
)
def test_a_photo_that_could_show_no_swimmer_is_not_searched(tmp_path, detector, image, height, why):
    path = write_photo(tmp_path / "a.jpg", image, **gimbal(-90, 0, height=height))
    status, polygons, warning = searched(tmp_path, path)
    assert (status, polygons, bool(warning)) == (0, int(not why), bool(why))
    assert why in warning


@pytest.mark.parametrize("name", ["a.tif", "a.webp", "a.png"])
def test_pages_after_the_first_are_named_as_not_searched(tmp_path, detector, name, capsys):
    first, second = (PIL.Image.fromarray(image[..., ::-1]) for image in (sea(), sea((50, 50))))
    first.save(tmp_path / name, save_all=True, append_images=[second])
    assert detect(tmp_path / "out", tmp_path / name) == 1
    assert "only on its first page" in capsys.readouterr().err


def test_a_preview_is_no_page(tmp_path):
    picture = PIL.Image.fromarray(sea())
    picture.save(tmp_path / "a.tif", save_all=True, append_images=[picture.reduce(4)], tiffinfo={254: 1})
    picture.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[picture.reduce(4)])
    assert not any(map(has_more_pages, tmp_path.iterdir()))


def test_a_damaged_header_does_not_end_the_search(tmp_path, detector):
    PIL.Image.fromarray(sea((50, 50))[..., ::-1]).save(tmp_path / "b.png", exif=b"Exif\0\0not a TIFF header")
    data = (tmp_path / "b.png").read_bytes()
    (tmp_path / "a.png").write_bytes(data[:11] + b"\5" + data[12:])
    assert detect(tmp_path / "out", tmp_path) == 1
    assert [box["file_name"] for box in read(tmp_path / "out")] == ["b.png"]


@pytest.mark.parametrize("bits", [12, 14, 16])
def test_a_deep_photo_is_as_bright_whatever_bits_it_fills(tmp_path, bits):
    cv2.imwrite(str(tmp_path / "a.tif"), sea((50, 50)).astype(np.uint16) << bits - 8)
    assert (read_photo(tmp_path / "a.tif") == sea((50, 50))).all()


def test_a_frozen_picture_covers_no_water_and_moves_no_find(tmp_path, detector):
    video = write_video(tmp_path / "a.mp4", [sea((320, 240))] * 50)
    write_srt(tmp_path / "a.srt", [cue(yaw=20 * second) for second in range(6)])
    _, polygons, warning = searched(tmp_path, video)
    assert (polygons, "a frozen picture" in warning) == (1, True)
    (find,) = features(tmp_path / "out")
    assert north_east_m(find["geometry"]["coordinates"]) == pytest.approx((100, 0), abs=5)


def test_a_video_that_was_stopped_is_not_searched_in_full(tmp_path, detector, monkeypatch, capsys):
    video = write_video(tmp_path / "a.mp4", [sea()] * 10)
    interrupt(monkeypatch, SpotDetector, "__call__", 4)
    assert detect(tmp_path / "out", video) == 130
    assert "Not searched in full: 1 of 1" in capsys.readouterr().out
    assert "a.mp4 was searched only up to 0.3 s" in (tmp_path / "out/report.html").read_text()


def test_the_map_shows_this_cards_water_and_not_the_last_ones(tmp_path, detector):
    def water_on_the_map(image, yaw):
        photo = write_photo(tmp_path / "DJI_0001.JPG", image, **gimbal(-45, yaw))
        detect(tmp_path / "out", photo, "--takeoff-above-sea", 0, "--overwrite")
        with closing(Footage(tmp_path / "out").open_store()) as store:
            return [json.loads(polygons)[0] for polygons in store.searched(1)]

    water_on_the_map(sea(), 0)
    shown = water_on_the_map(sea(size_px=(800, 600)), 180)
    assert shown == [
        each["geometry"]["coordinates"] for each in features(tmp_path / "out", "searched.geojson")
    ]


def listed(out):
    with closing(Footage(out).open_store()) as store:
        return [Entry.model_validate_json(text) for text in store.entries(1)]


def test_a_target_marked_by_hand_outlives_a_search_with_better_flags(tmp_path, detector):
    out, photo = tmp_path / "out", write_photo(tmp_path / "a.jpg", sea(), **gimbal(-45, 0))
    detect(out, photo)
    review, entry = Footage(out), Entry(target_class="swimmer", by_hand=True, note="waving")
    with closing(review.open_store()) as store:
        store.add([(entry, review.locate(entry, 0, 0, (320, 240)))])
    for takeoff_m in (0, 50, 50):
        detect(out, photo, "--overwrite", "--takeoff-above-sea", takeoff_m)
        (kept,) = listed(out)
        assert kept.note == "waving"
        assert north_east_m(kept.position[::-1]) == pytest.approx((100 + takeoff_m, 0), abs=3)
    detect(out, write_photo(photo, sea(size_px=(800, 600))), "--overwrite")
    assert not listed(out)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_reaches_the_map(tmp_path, detector):
    write_photo(tmp_path / os.fsdecode(b"b\xe5t.jpg"), sea((50, 50)))
    assert detect(tmp_path / "out", tmp_path) == 0
    (entry,), review = listed(tmp_path / "out"), Footage(tmp_path / "out")
    assert entry.file_name.encode() == review.description["files"][0]["file_name"].encode()
    assert review.frame_jpeg(0, 0)


@pytest.mark.parametrize(("rate", "full_searches"), [(1, 3), (25, 0)])
def test_each_frame_of_a_slow_video_is_searched_in_full(tmp_path, detector, rate, full_searches):
    images = []
    detector.search = lambda image: images.append(image) or SpotDetector().search(image)
    assert detect(tmp_path / "out", write_video(tmp_path / "a.mp4", [sea()] * 3, rate=rate)) == 0
    assert len(images) == full_searches
