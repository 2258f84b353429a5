"""Searches, numbers and clocks, with time in the test's hands."""

import json

import pytest

from skerry.errors import SkerryError
from skerry.ground.database import Database
from skerry.ground.entries import Entry
from skerry.ground.intake import Intake
from skerry.ground.store import Store
from skerry.telemetry.messages import iso_8601, utc
from tests.ground import rig

HOUR_S = 3600


class Desk:
    def __init__(self, path):
        self.now_s, self.intake = 1_800_000_000.0, Intake()
        self.store = Store(Database(str(path)), lambda: self.now_s)

    def hear(self, number=1, lead_s=0.0, **fields):
        payload = rig.alert(number, timestamp=iso_8601(utc(self.now_s + lead_s)), **fields)
        self.store.receive([self.intake.read("uav/alert", payload, self.now_s)])
        return self.store.entry_of("Rescue 1", f"run-{number}")

    def hear_status(self, lead_s):
        status = {"uav_id": "Rescue 1", "run": "run", "up_s": 900, "timestamp": self.now_s + lead_s}
        self.intake.read("uav/status", json.dumps(status).encode(), self.now_s)

    def numbers(self):
        entries = map(Entry.model_validate_json, self.store.entries(self.store.search().id))
        return [entry.number for entry in entries if entry.is_listed]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "db")


def test_repeats_and_late_updates_change_nothing(desk):
    newest = desk.hear(seq=5, conf=0.9)
    assert desk.hear(seq=5, conf=0.9) == desk.hear(seq=2, conf=0.3) == newest


def test_batteries_make_one_search_and_the_next_day_another(desk):
    desk.hear(1)
    desk.now_s += HOUR_S
    assert desk.hear(2).number == 2
    desk.now_s += 15 * HOUR_S
    assert desk.hear(3).number == 1
    assert desk.numbers() == [1]
    desk.store.change_search(1)
    assert desk.numbers() == [2, 1]


def test_a_casualty_names_those_of_other_flights_that_it_may_be_and_all_stay_listed(desk):
    def hints(uav_id, target, north_m, **fields):
        place = {"geo": [53.7 + north_m / 111_195, 7.2, 0]}
        desk.hear(uav_id=uav_id, target=target, **place | fields)
        return desk.store.entry_of(uav_id, target).may_be_from_other_flights

    assert hints("A", "first-1", 0) == hints("A", "first-2", 10) == []
    assert hints("B", "first-1", 30) == [2]
    assert hints("B", "first-2", 5, **{"class": "boat"}) == []
    desk.store.amend(desk.store.entry_of("B", "first-1").id, decision="dismissed")
    desk.now_s += 600
    assert hints("A", "second-1", 700) == []
    assert hints("A", "second-2", -500, geo=None) == []
    assert hints("A", "second-2", -500, seq=1) == [1, 2]
    assert sorted(desk.numbers()) == [1, 2, 4, 5, 6]


def test_yesterdays_outbox_is_listed_last_and_never_sounds(desk):
    assert desk.hear(1, **{"class": "boat"}).alarms == 1
    assert desk.hear(2, lead_s=-14 * HOUR_S).alarms == 0
    assert desk.numbers() == [1, 2]


def test_target_in_view_when_a_new_search_begins_joins_it(desk):
    desk.hear(1)
    desk.store.change_search(None)
    desk.now_s += 1
    assert desk.hear(1, seq=1).search == 2


@pytest.mark.parametrize("lead_s", [-1_799_999_000, -400 * 24 * HOUR_S, -10 * HOUR_S, 10 * HOUR_S])
def test_wrong_clock_aloft_does_not_silence_a_swimmer(desk, lead_s):
    desk.hear_status(0)
    just_after_the_step = desk.hear(1, lead_s)
    desk.hear_status(lead_s)
    assert (just_after_the_step.alarms, just_after_the_step.seen_s) == (1, desk.now_s)
    assert desk.hear(2, lead_s - 300).seen_s == desk.now_s - 300


def test_dismissal_holds_for_that_sighting_alone(desk):
    desk.store.amend(desk.hear(1).id, decision="dismissed")
    assert desk.hear(1, seq=1).decision == "dismissed"
    assert desk.hear(2, geo=[53.7001, 7.2, 0]).is_listed
    again = desk.hear(1, seq=2, again=1)
    assert (again.decision, again.alarms) == ("open", 2)


def test_dismissed_speck_that_proves_to_be_a_swimmer_opens_again(desk):
    desk.store.amend(desk.hear(1, possible=True, geo=None).id, decision="dismissed")
    assert not desk.hear(1, seq=1, possible=True, geo=None).is_listed
    firm = desk.hear(1, seq=2)
    assert (firm.is_listed, firm.alarms) == (True, 2)


def test_swimmer_taken_for_yesterdays_sounds_once_the_clock_is_known(desk):
    assert desk.hear(1, -14 * HOUR_S).alarms == 0
    desk.hear_status(-14 * HOUR_S)
    assert desk.hear(1, -14 * HOUR_S, seq=1).alarms == 1


def test_earlier_sighting_is_kept_and_can_be_split_off(desk):
    first = desk.hear(1)
    assert desk.hear(1, seq=1, again=1, geo=[53.703, 7.2, 0]).earlier[0].position == first.position
    other = desk.store.split(first.id)
    assert (other.number, other.position) == (2, first.position)
    assert desk.hear(1, seq=2, again=1).number == 1


def test_target_is_folded_only_into_one_that_is_on_the_list(desk):
    desk.hear(1, same_as="run-9")
    desk.hear(2, same_as="run-2")
    desk.hear(3, same_as="run-1")
    assert desk.numbers() == [2, 1]


def test_list_puts_a_lone_swimmer_above_a_later_crowd(desk):
    desk.hear(1, **{"class": "boat"})
    desk.hear(2)
    desk.hear(3, possible=True)
    desk.hear(4, crowd=40)
    assert desk.numbers() == [2, 3, 4, 1]


def test_two_stations_on_one_database_agree(tmp_path, desk):
    other = Desk(tmp_path / "db")
    assert [desk.hear(1).number, other.hear(1).number, other.hear(2).number] == [1, 1, 2]
    assert len(desk.store.changes(0).entries) == 2


def test_changes_come_whole_across_pages(desk, monkeypatch):
    monkeypatch.setattr("skerry.ground.store.PAGE_ROWS", 3)
    desk.store.add([(Entry(target_class="boat"), b"") for _ in range(7)], [(str(n), []) for n in range(5)])
    pages = [desk.store.changes(0)]
    while not pages[-1].is_all:
        pages.append(desk.store.changes(pages[-1].revision))
    assert (sum(len(page.entries) for page in pages), sum(len(page.searched) for page in pages)) == (7, 5)


def test_database_of_a_later_release_is_refused(tmp_path):
    Database(str(tmp_path / "db")).run("INSERT INTO skerry_schema VALUES (99)")
    with pytest.raises(SkerryError, match="later release"):
        Database(str(tmp_path / "db"))


@pytest.mark.parametrize(
    "url",
    [
        "mysql://a:secret@h",
        "postgresql://a:secret@127.0.0.1:1/x",
        "postgresql://a:secret%@[/x",
        "postgresql://127.0.0.1:secret/x@127.0.0.1/x",
        "postgresql://a:x@127.0.0.1:secret@127.0.0.1/x",
    ],
)
def test_bad_database_is_refused_in_one_line_without_its_password(url):
    with pytest.raises(SkerryError) as refusal:
        Database(url)
    assert "secret" not in str(refusal.value)
    assert "\n" not in str(refusal.value)
