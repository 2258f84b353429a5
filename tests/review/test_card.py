"""A memory card as it comes out of a drone, searched for red spots."""

import pytest

from skerry.capture.files import find_footage
from skerry.review import results
from tests.review.footage import SpotDetector, detect, features, gimbal, read, sea, write_photo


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
