import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from skerry.errors import SkerryError
from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.outbox import Outbox

PAGE = 4096
NAMES = [f"run-{number}" for number in range(300)]


def fill(path, names=NAMES):
    outbox = Outbox(path)
    for name in names:
        outbox.put(Letter("alert", name, 0, name.encode().ljust(280), Rank.CROWD, 0))
    outbox.save()
    return outbox


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    outbox = fill(path := tmp_path_factory.mktemp("outbox") / "outbox")
    outbox.close()
    return path.read_bytes(), outbox.spare_id


def works_from_now_on(path):
    fill(path, ["new"]).close()
    with closing(Outbox(path)) as outbox:
        return outbox.holds("alert", "new")


DAMAGE = {
    "header": (lambda data: b"\xff" * 100 + data[100:], 300),
    "first page": (lambda data: bytes(PAGE) + data[PAGE:], 300),
    "index": (lambda data: data[: 3 * PAGE] + bytes(PAGE) + data[4 * PAGE :], 300),
    "a page of alerts": (lambda data: data[: 10 * PAGE] + bytes(PAGE) + data[11 * PAGE :], 280),
    "cut in half": (lambda data: data[: len(data) // 2], 110),
    "a rank": (lambda data: data.replace(b"CROWD", b"CRO\xffD", 1), 299),
}


@pytest.mark.parametrize(("damage", "least_saved"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_outbox_is_kept_and_salvaged(tmp_path, caplog, sound, damage, least_saved):
    (path := tmp_path / "outbox").write_bytes(damaged := damage(sound[0]))
    with closing(Outbox(path)) as outbox:
        saved = sum(outbox.holds("alert", name) for name in NAMES)
        assert outbox.spare_id == sound[1]
    assert saved >= least_saved
    assert f"kept as outbox.damaged-1. Messages saved from it: {saved}." in caplog.text
    assert (tmp_path / "outbox.damaged-1").read_bytes() == damaged
    assert works_from_now_on(path)


def test_alerts_that_a_power_cut_left_in_the_journal_are_saved_too(tmp_path):
    with closing(fill(tmp_path / "before")):
        shutil.copy(tmp_path / "before-wal", tmp_path / "outbox-wal")
    (tmp_path / "outbox").write_bytes(b"\xff" * PAGE)
    with closing(Outbox(tmp_path / "outbox")) as outbox:
        assert len(outbox) == len(NAMES)


def test_damage_on_a_full_disk_is_still_told_and_salvaged(tmp_path, caplog, monkeypatch, sound):
    (path := tmp_path / "outbox").write_bytes(bytes(PAGE) + sound[0][PAGE:])
    connect = sqlite3.connect

    def with_no_room(name, **options):
        if name == path and not path.exists():
            raise sqlite3.OperationalError("database or disk is full")
        return connect(name, **options)

    monkeypatch.setattr(sqlite3, "connect", with_no_room)
    with closing(Outbox(path)) as outbox:
        assert len(outbox) == len(NAMES)
    assert "kept as outbox.damaged-1" in caplog.text
    assert "cannot be written" in caplog.text


def test_no_damage_stops_the_start_and_no_kept_file_is_overwritten(tmp_path, sound):
    rng, path = random.Random(0), tmp_path / "outbox"
    for turn in range(25):
        data = bytearray(sound[0])
        for _ in range(rng.choice([1, 5, 200])):
            data[rng.randrange(rng.choice([100, 4 * PAGE, len(data)]))] = rng.randrange(256)
        path.write_bytes(data if turn > 1 else b"not a database" * 100)
        assert works_from_now_on(path), turn
    assert (tmp_path / "outbox.damaged-2").read_bytes() == b"not a database" * 100


def test_an_outbox_that_cannot_be_used_is_left_alone_and_alerts_wait_in_memory(tmp_path, caplog):
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.execute("PRAGMA user_version = 2")
    before = (tmp_path / "newer").read_bytes()
    for path in (tmp_path / "newer", tmp_path / "newer/outbox", tmp_path):
        with closing(fill(path, ["a"])) as outbox:
            assert outbox.holds("alert", "a")
        assert f"{path} cannot be written" in caplog.text
    assert "later release" in caplog.text
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_an_outbox_that_another_service_holds_is_refused(tmp_path):
    with closing(Outbox(tmp_path / "outbox")), pytest.raises(SkerryError, match="another `skerry run`"):
        Outbox(tmp_path / "outbox")
