"""What is sent, and in what order, with no broker and no clock."""

import json
import resource
from collections import Counter

import cv2
import numpy as np
import pytest
import shapely
from pyproj import Geod

from skerry.errors import SkerryError
from skerry.ground.entries import Entry
from skerry.telemetry.alerts import Alerts
from skerry.telemetry.broker import Broker
from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.messages import Alert
from skerry.telemetry.outbox import Outbox
from skerry.telemetry.pacing import Pacer
from skerry.telemetry.pictures import Keyframes, close_up
from skerry.tracking.observations import Bearing, Observation
from skerry.tracking.targets import Targets
from skerry.values import TargetClass
from tests.ground import rig
from tests.tracking.legs import KNOT_MPS
from tests.tracking.test_targets import at


@pytest.fixture
def outbox(tmp_path):
    return Outbox(tmp_path / "outbox.sqlite")


@pytest.fixture
def posted(monkeypatch):
    """The letters of an aircraft that has no sender."""
    letters = []
    monkeypatch.setattr("skerry.telemetry.sender.Sender.start", lambda _: None)
    monkeypatch.setattr("skerry.telemetry.sender.Sender.post", lambda _, letter: letters.append(letter))
    return letters


def drain(outbox, seconds, budget=750):
    pacer = Pacer(outbox, "a", budget)
    return [(time_s, parcel) for time_s in np.arange(0, seconds, 0.01) if (parcel := pacer.next(time_s, 0))]


def told(frames):
    """`frames` holds a time and its observations."""
    targets, alerts, letters = Targets(), Alerts("Rescue 1", "0123abcd"), []
    for time_s, seen in frames:
        alerts.note(targets.update(round(time_s * 1e6), seen))
        letters += alerts.due(round(time_s * 1e6), 1_800_000_000_000_000, 0)
    return letters


def test_alert_has_the_papers_fields_in_about_300_bytes():
    letters = told((t, [at(KNOT_MPS * t, 1)]) for t in np.arange(0, 20, 0.2))
    last = json.loads(letters[-1].payload)
    assert {
        "timestamp",
        "uav_id",
        "class",
        "conf",
        "bbox",
        "geo",
        "target",
        "error_m",
        "drift",
    } <= last.keys()
    assert max(len(letter.payload) for letter in letters) <= 300
    assert [letter.is_update for letter in letters[:3]] == [False, False, True]  # seen, firm, and moved
    assert len(letters) <= 6


def test_next_leg_gives_no_second_target():
    times_s = [*np.arange(0, 10, 0.2), *np.arange(600, 610, 0.2)]
    letters = told((t, [at(KNOT_MPS * t, 1 + int(t > 100), error_m=2)]) for t in times_s)
    assert {letter.name for letter in letters} == {"0123abcd-1"}
    assert json.loads(letters[-1].payload)["again"] == 1


@pytest.mark.parametrize("is_link_up", [True, False])
def test_station_learns_where_a_swimmer_was_even_if_both_legs_were_out_of_range(is_link_up):
    times_s = [*np.arange(0, 10, 0.2), *np.arange(600, 610, 0.2)]
    letters = told((t, [at(KNOT_MPS * t, 1 + int(t > 100), error_m=2)]) for t in times_s)
    entry = Entry(target_class="swimmer")
    for letter in letters if is_link_up else letters[-1:]:  # the outbox keeps the last
        alert = Alert.model_validate_json(letter.payload)
        entry.take(alert, alert.timestamp.timestamp(), is_late=False)
    (earlier,) = entry.earlier
    assert Geod(ellps="WGS84").inv(*earlier.position[::-1], 7, 54)[2] < 10
    assert earlier.seen_s == pytest.approx(1_800_000_008, abs=3)


def test_newcomer_that_is_slow_to_prove_itself_is_told_and_then_folded():
    times_s = [*np.arange(0, 10, 0.2), 600, 600.8, 601]
    letters = told(
        (t, [] if t == 600.8 else [at(KNOT_MPS * t, 1 + int(t > 100), error_m=2)]) for t in times_s
    )
    second = [json.loads(letter.payload) for letter in letters if letter.name.endswith("-2")]
    assert [one.get("same_as") for one in second] == [None, "0123abcd-1"]


@pytest.mark.parametrize("place", [None, Bearing(54, 7, 10, 4), at(0).place])
def test_one_sighting_tells_of_a_swimmer_but_not_of_a_boat(place):
    seen = [Observation(kind, 0.3, (0, 0, 9, 9), place) for kind in (TargetClass.SWIMMER, TargetClass.BOAT)]
    (letter,) = told([(0, seen)])
    assert {"class": "swimmer", "possible": True}.items() <= json.loads(letter.payload).items()


def test_lone_swimmer_goes_before_a_crowded_beach_at_five_alerts_a_second(tmp_path, outbox, posted):
    aircraft = rig.Aircraft(tmp_path / "aircraft", 1)
    aircraft.spots_px = [(600, 300)]
    aircraft.step()
    aircraft.spots_px += [(20 + 12 * column, 20 + 12 * row) for column in range(10) for row in range(10)]
    aircraft.step()
    for letter in posted:
        outbox.put(letter)
    sent = drain(outbox, 25)
    alerts = [(time_s, parcel.completes.name) for time_s, parcel in sent if parcel.topic == "uav/alert"]
    pictures = [
        parcel.completes.name for _, parcel in sent if parcel.topic == "uav/picture" and parcel.completes
    ]
    assert len({name for _, name in alerts}) == len(alerts) == len(pictures) == 101
    assert alerts[0][1] == pictures[0] == posted[0].name
    assert all(later[0] - first[0] >= 1 for first, later in zip(alerts, alerts[5:], strict=False))


@pytest.mark.parametrize("later_half_box_px", [3, 6])
def test_firm_swimmer_and_its_picture_go_before_later_glints(tmp_path, outbox, posted, later_half_box_px):
    aircraft = rig.Aircraft(tmp_path / "aircraft", 1)
    for step in range(25):
        aircraft.half_box_px = 3 if step < 10 else later_half_box_px  # a larger one is pictured again
        aircraft.spots_px = [(600, 300)] + [(60 * step - 1170, 50)] * (step >= 20)
        aircraft.step()
    for letter in posted:
        outbox.put(letter)
    sent = [parcel.completes for _, parcel in drain(outbox, 5) if parcel.completes]
    for kind in ("alert", "picture"):
        names = [letter.name for letter in sent if letter.kind == kind]
        assert (names[0], len(names)) == (posted[0].name, 6)


def test_news_overtakes_a_keyframe_that_is_half_sent(outbox):
    outbox.put(Letter("keyframe", "1", 0, bytes(50_000), Rank.KEYFRAME, 0))
    pacer = Pacer(outbox, "a", 750)
    assert len(pacer.next(0, 0).payload) < 700
    assert pacer.next(0, 1) is None
    outbox.put(Letter("alert", "2", 0, b"news", Rank.OTHER_TARGET, 0))
    assert pacer.next(0, 1).payload == b"news"


def test_updates_are_merged_take_turns_and_keep_to_their_budget(outbox):
    pacer, sent = Pacer(outbox, "a", 500), Counter()
    for step in range(400):
        for name in "abcde":
            outbox.put(Letter("alert", name, step, bytes(250), Rank.CROWD, 0, is_update=True))
        if parcel := pacer.next(step / 8, 0):
            assert parcel.completes.seq == step
            sent[parcel.completes.name] += 1
    assert list(sent.values()) == [20] * 5


def test_letter_goes_again_only_if_a_station_listens_and_has_not_stored_it(tmp_path, outbox):
    for name in "ab":
        outbox.put(Letter("alert", name, 0, name.encode(), Rank.CROWD, 0))
    for _, parcel in drain(outbox, 1):
        outbox.mark_with_broker(parcel.completes, 0)
    outbox.close()
    outbox = Outbox(tmp_path / "outbox.sqlite")
    assert not drain(outbox, 1)
    outbox.hear_ground([("alert", "a", 0)], 10)
    assert [parcel.payload for _, parcel in drain(outbox, 1)] == [b"b"]


def test_full_disk_does_not_stop_an_alert(outbox, caplog):
    outbox._disk.execute("PRAGMA max_page_count = 1")
    outbox.put(Letter("alert", "a", 0, bytes(50_000), Rank.CROWD, 0))
    outbox.save()
    assert "cannot be written" in caplog.text
    assert len(drain(outbox, 1)) == 1


def test_disk_that_is_full_at_the_start_does_not_stop_an_alert(tmp_path, caplog):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        outbox = Outbox(tmp_path / "outbox.sqlite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    outbox.put(Letter("alert", "a", 0, b"a", Rank.CROWD, 0))
    assert "cannot be written" in caplog.text
    assert len(drain(outbox, 1)) == 1


@pytest.mark.parametrize(
    "url", ["http://u:secret@h", "mqtt://u:secret@h:x", "mqtt://u:secret/x@h", "mqtt://"]
)
def test_bad_address_is_refused_without_its_password(url):
    with pytest.raises(SkerryError) as refusal:
        Broker.at(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "xyxy", [(0, 0, 6, 6), (900, 500, 930, 530), (0, 0, 1920, 1080), (1910, 1070, 1930, 1090)]
)
def test_pictures_of_the_noisiest_frame_fit_their_budgets(xyxy):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    keyframes = Keyframes()
    keyframes.keep(noise, {"a": xyxy})
    for jpeg, most_bytes in ((close_up(noise, xyxy), 2048), (keyframes.marked("a"), 50_000)):
        assert len(jpeg) <= most_bytes
        assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape[0] >= 48


@pytest.mark.parametrize(
    ("hidden_columns", "value", "share"), [(0, 0, 1), (320, 255, 0.5), (640, 255, 0), (640, 0, 0)]
)
def test_searched_water_leaves_out_glare_and_darkness(tmp_path, posted, hidden_columns, value, share):
    aircraft = rig.Aircraft(tmp_path, 1)
    aircraft.image_bgr[:, :hidden_columns] = value
    aircraft.step()
    water = [
        shapely.Polygon(rings[0]) for letter in posted for rings in json.loads(letter.payload)["polygons"]
    ]
    area_m2 = sum(abs(Geod(ellps="WGS84").geometry_area_perimeter(one)[0]) for one in water)
    assert 0.93 * share * 256.2 * 144.1 <= area_m2 <= share * 256.2 * 144.1
    assert not (hidden_columns and any(one.bounds[0] < rig.POSE.longitude_deg for one in water))
