import math
import time
from dataclasses import replace

import pytest

from skerry.core import lib
from skerry.errors import SkerryError
from skerry.link import (
    Circle,
    Fence,
    IslandSettings,
    Link,
    LinkState,
    Mission,
    Orders,
    Polygon,
    Progress,
    ResetCause,
    Standoff,
    Waypoint,
)
from skerry.values import Anchor, TargetClass
from skerry_hil.islands import HostIsland
from tests.flight.rig import ANCHOR, FENCE, FRAME, Target, frame_of, orders
from tests.protocol import oracle

STEP_US = 10_000
CROWD = [Target(TargetClass.SWIMMER, (8 * index - 128, 60)) for index in range(32)]


class Pair:
    """A link and an island. `up` and `down` are the bytes on their way."""

    def __init__(self, given=None, **options):
        self.link, self.island = Link(given or orders(), 100_000, boot_id=50, **options), HostIsland()
        self.now_us, self.ahead_us = 0, 10**9
        self.up = self.down = b""

    def step_companion(self):
        self.now_us += STEP_US
        self.up += self.link.step(self.now_us + self.ahead_us, self.down)
        self.down = b""
        if self.now_us % 100_000 == 20_000:
            self.send(frame_of(self.now_us + self.ahead_us, targets=CROWD[:1]))

    def step_island(self):
        self.down += self.island.step(self.now_us, self.up).to_companion
        self.up = b""

    def send(self, frame):
        self.up += self.link.send_frame(self.now_us + self.ahead_us, frame)

    def run(self, seconds):
        for _ in range(round(seconds * 1e6 / STEP_US)):
            self.step_companion()
            self.step_island()
        return self

    def reboot(self, side):
        if side == "companion":
            self.link, self.ahead_us = Link(self.link.orders, 100_000, boot_id=51), 7000 - self.now_us
        elif side == "island":
            self.island.reboot()
        else:  # a board that cannot tell one boot from the next
            self.island = HostIsland()

    def counted(self, name):
        return self.run(0.12).link.status.counters[name]


def reboot_and_recover(side, direction, cut):
    """Reboots one side with only `cut` bytes of a direction delivered. False if there never are so many."""
    pair, steps = Pair(), 0
    while True:
        pair.step_companion()
        if direction == "down":
            pair.step_island()
        line = getattr(pair, direction)
        if cut < len(line):
            break
        cut, steps = cut - len(line), steps + 1
        if direction == "up":
            pair.step_island()
        if steps > 13:  # the handshake, the orders, a frame and a round of reports
            return False
    setattr(pair, direction, line[:cut])
    if (side == "companion") == (direction == "down"):  # the receiver hears the rest after its reboot
        (pair.step_island if direction == "up" else pair.step_companion)()
        setattr(pair, direction, line[cut:])
    pair.reboot(side)
    frames = pair.counted("frames") if pair.run(0.25).link.state is LinkState.READY else math.inf
    assert pair.counted("frames") > frames
    assert pair.link.status.clock_offset_us + pair.link.status.uptime_us == pytest.approx(
        pair.link.status.received_us - STEP_US, abs=STEP_US
    )
    return True


@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("side", ["companion", "island", "island with the same boot id"])
def test_either_side_reboots_at_any_byte_and_both_recover_in_a_quarter_of_a_second(side, direction):
    cut = 0
    while reboot_and_recover(side, direction, cut):
        cut += 1
    assert cut > 500


def test_states_on_the_way_to_ready():
    pair = Pair(replace(orders(), anchor=None))
    assert (pair.link.state, pair.link.status, pair.link.tracks, pair.link.path) == (
        LinkState.NO_ISLAND,
        None,
        (),
        (),
    )
    assert "Check its power" in pair.link.problem
    assert pair.run(0.1).link.state is LinkState.NO_ANCHOR
    pair.link.update(anchor=ANCHOR)
    assert pair.link.state is LinkState.STARTING
    assert (pair.run(0.02).link.state, pair.link.problem) == (LinkState.READY, None)
    assert pair.link.island.reset_cause is ResetCause.POWER_ON
    pair.island.reboot(ResetCause.FAULT)
    assert pair.run(0.1).link.island.reset_cause is ResetCause.FAULT


def test_a_silent_island_is_not_reported_as_it_last_was():
    pair = Pair().run(0.5)
    assert pair.link.tracks
    for _ in range(102):
        pair.step_companion()
    assert (pair.link.state, pair.link.status, pair.link.tracks) == (LinkState.NO_ISLAND, None, ())


def test_a_cable_looped_back_is_no_island():
    link, sent = Link(orders(), 100_000), b""
    for now_us in range(0, 500_000, STEP_US):
        sent = link.step(now_us, sent)
    assert link.state is LinkState.NO_ISLAND


def test_an_island_of_another_version_is_named_with_the_remedy():
    link = Link(orders(), 100_000)
    sent = link.step(0, oracle.wrap(bytes([129, 0, 2, 1, 4, 0, 9, 0, 0, 0]) + b"new fields"))
    assert link.state is LinkState.WRONG_VERSION
    assert all(
        words in link.problem for words in ["firmware 1.4.0", "protocol 2", "protocol 1", "make flash"]
    )
    assert [name for name, _, _ in oracle.decode(sent)] == ["COMPANION_HELLO", "KEEP_ALIVE"]


def test_the_island_adopts_no_companion_of_another_version_but_says_its_own():
    answer = HostIsland().step(0, oracle.wrap(bytes([1, 0, 2, 1, 4, 0, 9, 0, 0, 0]))).to_companion
    said = {name: values for name, values, _ in oracle.decode(answer)}
    assert said["ISLAND_HELLO"]["identity"]["protocol_version"] == 1
    assert said["STATUS"]["companion_boot_id"] == 0


def test_a_step_of_the_wall_clock_changes_nothing(monkeypatch):
    def conversation():
        pair = Pair().run(0.3)
        pair.step_companion()
        return pair.up, pair.link.status

    before = conversation()
    monkeypatch.setattr(time, "time", lambda: 0.0)
    monkeypatch.setattr(time, "time_ns", lambda: 0)
    assert conversation() == before


def test_a_full_load_fits_the_line_and_keep_alives_fill_it_to_100_hz():
    pair = Pair().run(0.5)
    up, down = b"", b""
    for now_us in range(pair.now_us + 1000, pair.now_us + 2_001_000, 1000):
        sent = pair.link.step(now_us + pair.ahead_us, pair.down)
        if now_us * 30 % 1_000_000 < 30_000:
            sent += pair.link.send_frame(
                now_us + pair.ahead_us, frame_of(now_us + pair.ahead_us, targets=CROWD)
            )
        pair.down = pair.island.step(now_us, sent).to_companion
        assert len(pair.down) <= 1600
        up, down = up + sent, down + pair.down
    names = [name for name, _, _ in oracle.decode(up)]
    assert names.count("STATE") == 60
    assert 200 <= names.count("STATE") + names.count("KEEP_ALIVE") <= 260
    assert max(len(up), len(down)) / 2 < 92_160 / 3
    assert len(pair.link.tracks) == 32


def test_sequence_numbers_and_revisions_wrap():
    pair = Pair()
    pair.link._sequence, pair.link._revision = 2**32 - 3, 2**32 - 2
    for follow_id in range(1, 5):
        pair.link.update(follow_id=follow_id)
        assert pair.run(0.2).link.state is LinkState.READY
    counters = pair.link.status.counters
    assert (counters["frames"], counters["frames_replayed"], counters["frames_too_old"]) == (8, 0, 0)


def test_a_frame_with_a_nan_crosses_as_blind_not_as_an_empty_sea():
    link, frame = Link(orders(), 100_000), frame_of(123, targets=CROWD)
    frame.c_measurements[5].position_m.east = math.nan
    [(_, state, _)] = oracle.decode(link.send_frame(0, frame))
    assert (state["capture_time_us"], state["health"], state["measurements"]) == (123, 0, [])
    assert link.frames_not_a_number == 1


def test_each_way_of_dropping_a_packet_has_its_counter():
    pair = Pair().run(0.3)
    before = pair.link.status.counters
    far = frame_of(pair.now_us + pair.ahead_us, targets=CROWD[:1])
    far.c_measurements[0].position_m.north = 1e6
    pair.send(far)
    pair.send(frame_of(pair.now_us + pair.ahead_us, anchor=replace(ANCHOR, epoch=3)))
    stranger = Link(orders(), 100_000, boot_id=66).send_frame(0, far)
    pair.up += (
        b"\0noise\0" + oracle.wrap(b"\x63\0") + oracle.encode("PING", {"boot_id": 1, "sent_us": 0}) + stranger
    )
    after = pair.run(0.12).link.status.counters
    assert {
        name: after[name] - before[name] for name in after if name.startswith(("packets_", "frames_"))
    } == {
        **dict.fromkeys(["frames_replayed", "frames_repeated", "frames_too_old", "frames_from_future"], 0),
        "packets_damaged": 1,
        "packets_not_understood": 1,
        "frames_unexpected": 1,
        "packets_saturated": 2,
        "packets_stranger": 2,
    }
    assert pair.link.frames_saturated == 1


def test_lost_orders_are_sent_again_and_stale_ones_are_not_obeyed():
    pair = Pair().run(0.3)
    pair.link.update(mission=orders((1, 1)).mission)
    pair.step_companion()
    lost, pair.up = pair.up, b""
    assert pair.run(0.05).link.state is LinkState.STARTING
    assert pair.run(0.1).link.state is LinkState.READY
    pair.link.update(mission=orders((2, 2)).mission)
    pair.run(0.05).up += lost
    assert pair.run(0.2).link.progress.mission_id == pair.link.orders.mission_id
    assert pair.link.state is LinkState.READY


def test_progress_can_be_given_when_both_sides_have_rebooted():
    given = orders(*[(index, 0) for index in range(500)])
    pair = Pair(given).run(0.2)
    for mission_id, asked, reached in [
        (12345, 9, 0),
        (given.mission_id, 321, 321),
        (given.mission_id, 9, 321),
    ]:
        pair.link.resume_at(Progress(mission_id, asked))
        assert pair.run(0.3).link.status.waypoint == reached


def ring(corners, radius_m, east_m=0, keep_in=True):
    turns_rad = [math.tau * index / corners for index in range(corners)]
    places_m = [(radius_m * math.cos(turn), east_m + radius_m * math.sin(turn)) for turn in turns_rad]
    return Polygon(tuple(FRAME.to_geodetic_deg(*place_m) for place_m in places_m), keep_in)


def test_the_largest_fence_is_applied():
    fence = Fence((ring(68, 3000), *(ring(4, 20, 100 * index, False) for index in range(1, 16))))
    assert Pair(orders(*[(9, 9)] * 20, fence=fence)).run(0.2).link.state is LinkState.READY


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"mission": Mission((Waypoint(47.4, 8.5, 30),))}, "refused the mission"),
        ({"fence": Fence((Circle(47.4, 8.5, 100),))}, "refused the fence"),
        ({"fence": Fence((Polygon(((53.7, 7.2),) * 3),))}, "refused the fence"),
    ],
)
def test_refused_orders_are_named_and_no_part_of_them_is_applied(change, words):
    pair = Pair().run(0.3)
    pair.link.update(settings=IslandSettings(max_speed_mps=3), **change)
    assert pair.run(0.2).link.state is LinkState.REFUSED
    assert words in pair.link.problem
    assert pair.link.status.speed_limit_mps > 7
    pair.link.update(mission=Mission(), fence=FENCE)
    assert pair.run(0.2).link.status.speed_limit_mps < 3


@pytest.mark.parametrize(
    ("path", "value", "verdict"),
    [
        ("settings.enable_channel", 0, "BAD_SETTINGS"),
        ("settings.enable_channel", 19, "BAD_SETTINGS"),
        ("settings.max_lateness_s", 0, "BAD_SETTINGS"),
        ("settings.max_steady_delay_s", -1, "BAD_SETTINGS"),
        ("settings.max_acceleration_mps2", 0, "BAD_SETTINGS"),
        ("settings.max_speed_mps", 1e6, "OUT_OF_RANGE"),
        ("mission.first", 1, "BAD_MISSION"),
        ("zone_count", 0, "BAD_FENCE"),
        ("zones", [{"keep_in": 1, "vertex_count": 3, "radius_m": 0}], "BAD_FENCE"),
        ("zones", [{"keep_in": 1, "vertex_count": 0, "radius_m": 9}], "BAD_FENCE"),
    ],
)
def test_the_island_checks_orders_for_itself(path, value, verdict):
    pair = Pair().run(0.3)
    pair.link.update(follow_id=1)
    pair.step_companion()
    [values] = [values for name, values, _ in oracle.decode(pair.up) if name == "ORDERS"]
    *parent, name = path.split(".")
    (values[parent[0]] if parent else values)[name] = value
    values["zones"] = values["zones"][: values["zone_count"]]
    answer = pair.island.step(pair.now_us, oracle.encode("ORDERS", values)).to_companion
    [status] = [values for name, values, _ in oracle.decode(answer) if name == "STATUS"]
    assert oracle.ENUMS["verdict"][status["verdict"]] == verdict


BOW_TIE = Polygon(((53.7, 7.2), (53.71, 7.22), (53.71, 7.2), (53.7, 7.21)))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Orders(fence=Fence((ring(129, 500),))), "129 corners and centres, and the island takes 128"),
        (lambda: Orders(fence=Fence(FENCE.zones * (lib.SK_ORDERS_MAX_ZONES + 1))), "17 zones"),
        (lambda: Orders(fence=Fence((Polygon(((53, 7), (54, 7))),))), "Fence zone 1 has 2 corners"),
        (lambda: Orders(fence=Fence((*FENCE.zones, BOW_TIE))), "Fence zone 2 crosses itself"),
        (lambda: Orders(fence=Fence((Circle(53, 7, 0),))), "Fence zone 1 has a radius of 0"),
        (lambda: Orders(mission=Mission((Waypoint(153, 7, 30),))), "Waypoint 1 has a latitude of 153"),
        (lambda: Orders(mission=Mission((Waypoint(53, 7, math.nan),))), "Waypoint 1 has a height of nan"),
        (lambda: Orders(mission=Mission((Waypoint(53, 7, 30),) * 70_000)), "70000 waypoints"),
        (lambda: Orders(anchor=Anchor(math.nan, 7)), "The anchor has a latitude of nan"),
        (lambda: IslandSettings(enable_channel=3), "enable_channel cannot be 3"),
        (lambda: IslandSettings(standoffs={TargetClass.BOAT: Standoff(0, 9)}), "boat stand-off radius_m"),
        (lambda: Link(Orders(), 0), "frame period"),
    ],
)
def test_what_the_island_cannot_hold_is_refused_by_name(make, words):
    with pytest.raises(SkerryError, match=words):
        make()
