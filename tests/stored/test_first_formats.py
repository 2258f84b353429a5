"""What users have stored must open whole in every later release.

first_formats.tar.xz holds generated files, as commit 06b675a wrote them, but for a relative `root` in search.json.
Its shown.json is what that commit showed of them. Never make it again: give a new format an archive of its own.
"""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from skerry.cli import main
from skerry.config import load_config
from skerry.ground.database import Database
from skerry.ground.entries import Entry
from skerry.ground.footage import Footage
from skerry.ground.store import Store
from skerry.telemetry.letters import Rank
from skerry.telemetry.messages import Alert
from skerry.telemetry.outbox import Outbox

JPEG = b"\xff\xd8"


@pytest.fixture(autouse=True)
def shown(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("first_formats.tar.xz")) as archive:
        for member in archive:
            (path := tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("shown.json").read_text())


def assert_holds(store, targets):
    """Every field that was shown, each close-up, and the searched water."""
    entries = sorted(map(Entry.model_validate_json, store.entries(1)), key=lambda entry: entry.number)
    for entry, target in zip(entries, targets, strict=True):
        now = entry.model_dump(mode="json")
        assert {key: now[key] for key in target} == target
        assert "picture" not in target or store.picture(entry, "picture").startswith(JPEG)
    assert any(entry.by_hand for entry in entries)
    assert any(entry.note and entry.decision != "open" for entry in entries)
    assert store.searched(1)


def test_a_result_opens_with_its_review_and_its_frames(shown):
    review = Footage(Path("result"))
    with closing(review.open_store()) as store:
        assert_holds(store, shown["review"])
        assert len(store.searched(1)) == len(
            json.loads(Path("result/searched.geojson").read_text())["features"]
        )
    assert review.frame_jpeg(1, 0.5).startswith(JPEG)
    review.locate(marked := Entry(target_class="swimmer"), 0, 0, (500, 400))
    assert marked.position == pytest.approx(shown["review"][-1]["position"], abs=1e-6)


def test_a_live_stations_database_opens(shown):
    with closing(Store(Database("ground.sqlite"))) as store:
        assert_holds(store, shown["live"])


def test_an_outbox_still_has_all_to_send(caplog):
    with closing(sqlite3.connect("outbox.sqlite")) as stored:
        payloads = [payload for (payload,) in stored.execute("SELECT payload FROM letters")]
    letters = []
    with closing(Outbox(Path("outbox.sqlite"))) as outbox:
        while letter := outbox.first(*Rank):
            letters.append(letter)
            outbox.mark_sent(letter)
    assert sorted(letter.payload for letter in letters) == sorted(payloads)
    assert [Alert.model_validate_json(each.payload).target_class for each in letters[:2]] == ["swimmer"] * 2
    assert not caplog.text


def test_a_recording_replays(shown, capsys):
    main(
        ["replay", "flight-000001.mcap", "--out", "out"]
    )  # a better tracker may differ, so no status is asked
    said = capsys.readouterr().out
    assert "damaged" not in said
    assert re.search(r"of 19 frames.*of 19 the same.*of 40 reports", said, re.S)
    assert Path("out/log.txt").read_text(encoding="utf-8") == shown["log"]
    assert [path.read_bytes()[:2] for path in Path("out").glob("alert-*.jpg")] == [JPEG] * 5
    last = json.loads(Path("out/tracks.jsonl").read_text().splitlines()[-1])
    assert last["utc"] == shown["last_tracks"]["utc"]
    for key in ("latitude_deg", "longitude_deg"):
        assert last["tracks"][0][key] == pytest.approx(shown["last_tracks"]["tracks"][0][key], abs=2e-5)


@pytest.mark.parametrize("left_out", ["autopilot", "assumed_pose"])
def test_a_configuration_with_every_key_loads(left_out):
    text = re.sub(
        r"^# (\w+ = |\[assumed)", r"\1", Path("skerry.toml").read_text(encoding="utf-8"), flags=re.M
    )
    text = re.sub(rf"^\[{left_out}\].*?\n\n", "", text, flags=re.S | re.M)
    Path("skerry.toml").write_text(text.replace("takeoff_above_sea_m = 1.5", ""), encoding="utf-8")
    config = load_config(Path("skerry.toml"))
    assert config.geolocation(config.pose_source()) is not None
    assert (config.camera.delay_s, config.telemetry.uav_id) == (0.2, "Rescue 1")
