import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from lxml import html
from pycocotools.coco import COCO

from skerry.review import footage
from skerry.vision.boxes import ious
from tests.review.footage import detect, read, write_video
from tests.vision.scenes import rendered_view


@pytest.fixture(scope="module")
def view():
    return rendered_view()


@pytest.fixture
def card(tmp_path, view):
    folder = tmp_path / "mémory card"
    folder.mkdir()
    PIL.Image.fromarray(view.image_bgr[..., ::-1]).save(folder / "7.JPG", quality=95)
    return folder


def assert_finds_the_targets(entries, view):
    xywh = np.array([entry["bbox"] for entry in entries])
    assert len(entries) == len(view.xyxy)
    assert (ious(view.xyxy, np.hstack((xywh[:, :2], xywh[:, :2] + xywh[:, 2:]))).max(axis=1) > 0.5).all()


def test_a_photo_gives_coco_results_and_enlarged_finds(tmp_path, card, view):
    out = tmp_path / "out"
    assert detect(out, card) == 0
    assert_finds_the_targets(read(out), view)
    assert {(e["file_name"], e["class"], e["category_id"]) for e in read(out)} == {
        ("7.JPG", "swimmer", 1),
        ("7.JPG", "boat", 2),
    }
    labels = COCO()
    labels.dataset = {"info": {}, "images": [{"id": 7}], "categories": [{"id": 1}, {"id": 2}]}
    labels.createIndex()
    assert len(labels.loadRes(str(out / "detections.json")).anns) == 3
    page = html.parse(str(out / "report.html"))
    assert page.xpath("//h2/text()") == ["swimmer", "boat"]
    assert [cv2.imread(str(out / name)).shape for name in page.xpath("//img/@src")] == [(224, 224, 3)] * 3
    assert all((out / name).exists() for name in page.xpath("//a/@href"))


def test_photos_are_searched_upright_however_they_are_stored(tmp_path, view):
    photo = PIL.Image.fromarray(view.image_bgr[..., ::-1])
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    photo.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    photo.convert("RGBA").save(tmp_path / "alpha.png")
    cv2.imwrite(str(tmp_path / "deep.tif"), view.image_bgr.astype(np.uint16) * 257)
    (tmp_path / "._turned.jpg").write_bytes(b"\0\5\26\7")
    assert detect(tmp_path / "out", tmp_path) == 0
    for name in ("turned.jpg", "alpha.png", "deep.tif"):
        assert_finds_the_targets([e for e in read(tmp_path / "out") if e["file_name"] == name], view)


def test_a_video_has_one_card_for_each_target(tmp_path):
    write_video(tmp_path / "clip.mp4", [rendered_view(n / 10).image_bgr for n in range(8)])
    assert detect(tmp_path / "out", tmp_path / "clip.mp4") == 0
    assert sorted({entry["time_s"] for entry in read(tmp_path / "out")}) == [n / 10 for n in range(8)]
    assert len(html.parse(str(tmp_path / "out/report.html")).xpath("//img")) == 3


def test_a_video_cut_short_is_searched_as_far_as_it_goes(tmp_path, view, capsys):
    clip = tmp_path / "clip.mp4"
    write_video(
        clip,
        [np.roll(view.image_bgr[:180, :320], n, 0) * (1 + n % 2) for n in range(40)],
        movflags="faststart",
    )
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert detect(tmp_path / "out", clip) == 1
    assert "cut short" in capsys.readouterr().err
    assert 5 < read(tmp_path / "out", "search.json")["files"][0]["frames"] < 35


def test_one_bad_file_is_named_and_the_rest_are_searched(tmp_path, card, view, capsys):
    (card / "1<b>.jpg").write_bytes((card / "7.JPG").read_bytes()[:20_000])
    assert detect(tmp_path / "out", card) == 1
    assert "1<b>.jpg is damaged" in capsys.readouterr().err
    assert_finds_the_targets(read(tmp_path / "out"), view)
    assert "1<b>.jpg is damaged" in html.parse(str(tmp_path / "out/report.html")).xpath("string(//section)")


@pytest.mark.parametrize("level", [0, 255])
def test_a_blind_photo_is_not_searched_rather_than_empty(tmp_path, level, capsys):
    cv2.imwrite(str(tmp_path / "blind.png"), np.full((90, 160, 3), level, np.uint8))
    assert detect(tmp_path / "out", tmp_path / "blind.png") == 0
    assert "Not searched in full: 1 of 1" in capsys.readouterr().out
    assert "blind.png: glare or darkness" in (tmp_path / "out/report.html").read_text()


def test_an_earlier_result_is_replaced_only_when_asked_and_is_never_footage(card, view):
    out = card / "out"
    assert detect(out, card) == 0
    assert detect(out, card, "--confidence", 1) == 1
    assert detect(out, out / "search.json", "--overwrite") == 1
    assert_finds_the_targets(read(out), view)
    assert detect(out, card, "--confidence", 1, "--overwrite") == 0
    assert [file["file_name"] for file in read(out, "search.json")["files"]] == ["7.JPG"]
    assert read(out) == list((out / "pictures").iterdir()) == []


def test_ctrl_c_keeps_what_was_done(tmp_path, card, view, monkeypatch, capsys):
    def interrupted_at_the_second(path, read_photo=footage.read_photo, **options):
        if path.name == "8.jpg":
            raise KeyboardInterrupt
        return read_photo(path, **options)

    (card / "8.jpg").touch()
    monkeypatch.setattr(footage, "read_photo", interrupted_at_the_second)
    assert detect(tmp_path / "out", card) == 130
    assert "Stopped early. Finds: swimmer 2, boat 1. Not searched in full: 1 of 2" in capsys.readouterr().out
    assert_finds_the_targets(read(tmp_path / "out"), view)
    assert "8.jpg was not reached" in (tmp_path / "out/report.html").read_text()


def png_claiming(width_px, height_px):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width_px, height_px, 8, 2, 0, 0, 0), b"IDAT"]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("flag", "name", "content", "words"),
    [
        (None, "gone.jpg", None, "does not exist"),
        (None, "notes.jpg", b"hello", "not an image"),
        (None, "empty.png", b"", "not an image"),
        (None, "huge.png", png_claiming(40_000, 40_000), "over the limit"),
        (
            None,
            "long.bmp",
            b"BM" + struct.pack("<IIIIiiHH24x", 0, 0, 54, 40, 2_000_000, 2, 1, 24),
            "too long",
        ),
        (None, "clip.mp4", b"hello", "not a video"),
        ("--model", "gone.onnx", None, "does not exist"),
        ("--model", "notes.txt", b"hello", "not a model"),
        ("--model", "notes.onnx", b"hello", "not an Ultralytics ONNX"),
        ("--model", "notes.pt", b"hello", "not an Ultralytics checkpoint"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(tmp_path, card, capfd, flag, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert detect(tmp_path / "out", *([card, flag] if flag else []), tmp_path / name) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert name in line
    assert words in line
    assert not (tmp_path / "out").exists()
