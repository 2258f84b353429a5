"""What every command owes its user: earlier results stay, and Ctrl-C keeps what was done."""

import json
import os
import subprocess
import sys
import tracemalloc
from itertools import count

import cv2
import numpy as np
import pytest

from skerry import Detector, Tracker
from skerry.cli import main
from skerry.files import set_aside
from skerry.recording.pipeline_replay import RecordedPipeline
from skerry.tracking import mot
from skerry_hil.bench import Bench
from tests.review.inputs import write_boxes, write_mission, write_recording
from tests.vision.scenes import rendered_view


def run(*words):
    return main(list(map(str, words)))


def interrupt(monkeypatch, owner, name, after_calls):
    calls, method = count(), getattr(owner, name)

    def interrupted(*arguments):
        if next(calls) == after_calls:
            raise KeyboardInterrupt
        return method(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit, match="0"):
        run("--version")
    assert capsys.readouterr().out.startswith("skerry 0.")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skerry", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "skerry.errors" in imports
    assert not [name for name in ("numpy", "tqdm", "pydantic", "importlib.metadata") if name in imports]


def test_files_set_aside_together_share_a_number(tmp_path):
    for name in ("a", "b", "b.~1~"):
        (tmp_path / name).write_text(name)
    set_aside(tmp_path / name for name in "abc")
    kept = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert kept == {"a.~2~": "a", "b.~2~": "b", "b.~1~": "b.~1~"}


def test_track_keeps_the_earlier_result_and_its_own_start(tmp_path, monkeypatch):
    words = "track", write_boxes(tmp_path / "det.txt", 2, 30), "--fps", 30, "--out", tmp_path / "t.txt"
    assert run(*words) == 0
    whole = (tmp_path / "t.txt").read_text()
    interrupt(monkeypatch, Tracker, "update", 10)
    assert run(*words) == 130
    assert (tmp_path / "t.txt.~1~").read_text() == whole
    assert (tmp_path / "t.txt").read_text() == whole[: whole.index("\n11,") + 1]


def test_replay_keeps_the_earlier_result_and_its_own_start(tmp_path, monkeypatch):
    words = "replay", *write_recording(tmp_path / "flight", 3), "--out", tmp_path
    assert run(*words) == 0
    whole = (tmp_path / "tracks.jsonl").read_text().splitlines()
    interrupt(monkeypatch, RecordedPipeline, "replay", 10)
    assert run(*words) == 130
    assert (tmp_path / "tracks.jsonl.~1~").read_text().splitlines() == whole
    assert (tmp_path / "tracks.jsonl").read_text().splitlines() == whole[:10] != whole


def test_a_stopped_bench_reports_its_flights_and_does_not_pass(tmp_path, monkeypatch):
    (tmp_path / "summary.json").write_text("earlier")
    interrupt(monkeypatch, Bench, "judge", 1)
    assert run("hil", "advisory", "glare", "--jobs", 1, "--out", tmp_path) == 130
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [(row["name"], row["passed"]) for row in summary["scenarios"]] == [("advisory", True)]
    assert (summary["passed"], summary["skipped"][0]["name"]) == (False, "glare")
    assert (tmp_path / "summary.json.~1~").read_text() == "earlier"


def test_a_stopped_eval_gives_its_score_so_far_and_no_file(tmp_path, monkeypatch, capsys):
    view = rendered_view(size_px=(640, 360))
    cv2.imwrite(str(tmp_path / "a.png"), view.image_bgr)
    x1, y1, x2, y2 = view.xyxy[-1].tolist()
    labels = {
        "categories": [{"id": 1, "name": "boat"}],
        "images": [{"id": number, "file_name": "a.png"} for number in range(3)],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    interrupt(monkeypatch, Detector, "search", 1)
    assert run("eval", "--data", tmp_path / "labels.json", "--stills", "--json", tmp_path / "ap.json") == 130
    assert "mean AP of the first 1 images is" in capsys.readouterr().out
    assert not (tmp_path / "ap.json").exists()


def test_mission_keeps_the_earlier_map(tmp_path):
    for length in (3, 5):
        assert run("mission", write_mission(tmp_path / "a.waypoints", length), "--out", tmp_path) == 0
    maps = tmp_path / "a.waypoints.svg.~1~", tmp_path / "a.waypoints.svg"
    assert [path.read_text().count("<circle") for path in maps] == [3, 5]


def test_the_benchs_other_jobs_keep_their_earlier_files(tmp_path, monkeypatch):
    tables = pytest.importorskip("skerry_hil.compare.tables")
    names = "loopback.json", "tracking.md", "tracking.json", "main.py", "faults.json"
    for name in names:
        (tmp_path / name).write_text("earlier")
    monkeypatch.setattr("skerry_hil.command.LOOPBACK_S", 0.05)
    ends = os.openpty()
    assert run("hil", "--loopback", os.ttyname(ends[1]), "--out", tmp_path) == 1
    for end in ends:
        os.close(end)
    run("hil", "--pico", "jitter-20", "--out", tmp_path)
    tables.write([], tmp_path)
    assert [(tmp_path / f"{name}.~1~").read_text() for name in names] == ["earlier"] * 5


def test_boxes_are_read_in_under_three_times_their_files_size(tmp_path, monkeypatch):
    monkeypatch.setattr(mot, "ROWS_A_PART", 100)
    path = write_boxes(tmp_path / "det.txt", 100, 200)
    tracemalloc.start()
    boxes, peak_bytes = mot.read_detections(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (boxes.xywh == np.loadtxt(path, delimiter=",")[:, 2:6]).all()
    assert peak_bytes < 3 * path.stat().st_size
