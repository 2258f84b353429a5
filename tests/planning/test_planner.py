"""The planner in closed loop, through its front header."""

from dataclasses import replace

import numpy as np
import pytest

from skerry.core import ffi, lib
from skerry.values import TargetClass
from tests.planning import oracle, scenes
from tests.planning.flight import Flight
from tests.planning.scenes import MARGIN_M, Scene, Target, Zone, box, random_scene

SWIMMER = TargetClass.SWIMMER
DONE = ["ARRIVED"]


def assert_safe(flight):
    assert oracle.faults(flight.flown(), flight.scene) == []


def test_open_water_is_crossed_in_the_least_time():
    flight = Flight(Scene(goal=(300, 400))).fly(100, DONE)
    assert flight.time_s == pytest.approx(500 / 10 + 10 / 2.5, abs=0.1)
    assert flight.position == pytest.approx([300, 400], abs=0.01)
    assert list(dict.fromkeys(flight.states)) == ["FLYING", "ARRIVING", "ARRIVED"]
    assert_safe(flight)


def test_where_it_must_intrude_it_shuns_the_boat_whose_place_is_sure():
    sure, vague = Target((-40, 0), error_m=15), Target((150, 0), error_m=250)
    flight = Flight(Scene(goal=None, targets=[sure, vague], zones=[box(-60, -8, 60, 8)])).fly(15)
    assert np.linalg.norm(flight.flown().position - sure.position, axis=1).min() > 39


def test_a_crossing_boat_forces_a_detour():
    flight = Flight(Scene(goal=(400, 0), targets=[Target((200, -132), (0, 6))])).fly(100, DONE)
    assert flight.state == "ARRIVED"
    assert np.abs(flight.flown().position[:, 1]).max() > 25
    assert_safe(flight)


def test_a_boat_that_will_have_gone_by_is_no_obstacle():
    flight = Flight(Scene(goal=(400, 0), targets=[Target((200, 0), (0, 6))])).fly(100, DONE)
    assert flight.flown().length_m == pytest.approx(400, abs=0.1)


def test_the_stand_off_grows_by_track_error_and_by_delay():
    swimmer = Target((200, 0), kind=SWIMMER, error_m=12, velocity_error_mps=2)
    flight = Flight(Scene(goal=(400, 0), targets=[swimmer]))
    flight.input.extra_standoff_m = 20
    path = flight.fly(100, DONE).flown()
    assert (
        0 < np.linalg.norm(path.position - swimmer.position, axis=1).min() - (15 + 12 + 4 + 20 + MARGIN_M) < 4
    )


def test_an_unknown_class_gets_the_stand_off_of_other():
    flight = Flight(Scene(goal=(400, 0), targets=[Target((200, 0), kind=TargetClass.OTHER)]))
    flight.tracks[0].target_class = 200
    assert_safe(flight.fly(100, DONE))


@pytest.mark.parametrize(("height_m", "overflown"), [(22, False), (24, True)])
def test_a_target_is_overflown_only_above_its_cylinder(height_m, overflown):
    scene = Scene(goal=(400, 0), targets=[Target((200, 0), kind=SWIMMER)], height_m=height_m)
    flight = Flight(scene).fly(100, DONE)
    assert (np.abs(flight.flown().position[:, 1]).max() < 0.1) == overflown
    assert_safe(flight)


@pytest.mark.parametrize(("height_m", "goal_height_m"), [(15, 100), (100, 15)])
def test_height_keeps_to_the_line_between_waypoints_or_above(height_m, goal_height_m):
    flight = Flight(Scene(goal=(600, 0), height_m=height_m, goal_height_m=goal_height_m)).fly(200, DONE)
    path = flight.flown()
    assert path.height_m[-1] == goal_height_m
    assert (path.height_m > np.interp(path.position[:, 0], [0, 600], [height_m, goal_height_m]) - 1).all()
    assert_safe(flight)


def test_height_never_goes_under_the_floor():
    flight = Flight(Scene(goal=(50, 0), height_m=30, goal_height_m=-5)).fly(100, DONE)
    assert flight.state == "ARRIVED"
    assert flight.flown().height_m.min() == scenes.FLOOR_M


def test_an_aircraft_under_the_floor_climbs_to_it():
    flight = Flight(Scene(height_m=3)).fly(10)
    assert (flight.state, flight.flown().height_m[-1]) == ("HOLDING", scenes.FLOOR_M)


def test_a_descent_onto_a_swimmer_ends_beside_them():
    scene = Scene(goal=(100, 0), targets=[Target((100, 0), kind=SWIMMER)], height_m=50, goal_height_m=12)
    flight = Flight(scene).fly(60)
    assert flight.state == "NO_PATH"
    assert_safe(flight)


def test_jittering_tracks_do_not_make_it_dither():
    random = np.random.default_rng(0)
    swimmers = [Target((north, 5), kind=SWIMMER, error_m=4) for north in (120, 250, 380)]
    flight = Flight(Scene(goal=(500, 0), targets=swimmers))
    while flight.state != "ARRIVED" and flight.time_s < 100:
        flight.see(
            [replace(one, position=one.position + random.normal(0, 0.4, 2)) for one in swimmers],
        )
        flight.fly(0.1)
    assert flight.state == "ARRIVED"
    assert flight.planner.counters.paths <= 2
    assert_safe(flight)


def test_a_target_found_on_the_path_is_passed_without_a_stop():
    flight = Flight(Scene(goal=(500, 0))).fly(15)
    flight.scene.targets = [Target((230, 2), kind=SWIMMER)]
    flight.see(flight.scene.targets)
    path = flight.fly(100, DONE).flown()
    assert path.speed_mps[(path.time_s > 10) & (path.time_s < 40)].min() > 7
    assert_safe(flight)


@pytest.mark.parametrize("after_s", np.arange(6, 22, 1.5))
def test_a_hold_brakes_along_the_path(after_s):
    scene = Scene(goal=(130, 10), targets=[Target((70, 0), error_m=15)])
    whole = Flight(scene).fly(100, DONE).flown()
    flight = Flight(scene).fly(after_s)
    flight.hold()
    path = flight.fly(6).flown()
    assert (flight.state, path.speed_mps[-1]) == ("HOLDING", 0)
    off_path_m = np.linalg.norm(path.position[::10, None] - whole.position, axis=2).min(axis=1)
    assert off_path_m.max() < 0.3
    assert_safe(flight)


def test_the_goal_is_resumed_after_a_hold():
    flight = Flight(Scene(goal=(300, 0))).fly(10)
    flight.hold()
    flight.fly(2).go_to((300, 0))
    assert flight.fly(100, DONE).position == pytest.approx([300, 0])
    assert_safe(flight)


def test_a_goal_given_while_arriving_is_turned_to_without_a_stop():
    flight = Flight(Scene(goal=(200, 0))).fly(100, ["ARRIVING"])
    flight.go_to((400, 60))
    path = flight.fly(100, DONE).flown()
    assert np.linalg.norm(path.position - (200, 0), axis=1).min() < 1.6
    assert path.speed_mps[(path.time_s > 10) & (path.time_s < 35)].min() > 9
    assert_safe(flight)


def test_a_new_goal_is_not_reported_as_reached():
    flight = Flight(Scene(goal=(20, 0))).fly(100, DONE)
    flight.go_to((25, 0))
    flight.step()
    assert flight.state in ("SEARCHING", "FLYING")


def test_a_lower_speed_limit_takes_effect_on_the_way():
    flight = Flight(Scene(goal=(400, 0))).fly(10)
    flight.input.speed_limit_mps = 4
    path = flight.fly(200, DONE).flown()
    assert path.speed_mps[path.time_s > 12.6].max() == pytest.approx(4, abs=0.01)
    assert_safe(flight)


@pytest.mark.parametrize(("asked_mps", "flown_mps"), [(3, 3), (30, 10)])
def test_a_goals_speed_is_kept_within_the_limit(asked_mps, flown_mps):
    flight = Flight(Scene())
    flight.go_to((200, 0), speed_mps=asked_mps)
    assert flight.fly(200, DONE).flown().speed_mps.max() == pytest.approx(flown_mps, abs=0.01)


@pytest.mark.parametrize("speed_mps", [1, 5, 12, 25])
@pytest.mark.parametrize("goal", [None, (0, 0)])
def test_a_hold_gives_way_to_a_vessel_that_bears_down(speed_mps, goal):
    flight = Flight(Scene(goal=goal, targets=[Target((33 + 25 * speed_mps, 0), (-speed_mps, 0))])).fly(120)
    assert_safe(flight)
    assert np.abs(flight.flown().position).max() < 70, "it steps aside, and is not herded along"
    if goal is None:
        assert list(dict.fromkeys(flight.states)) == ["HOLDING", "GIVING_WAY"]
        assert flight.state == "HOLDING"
    else:
        assert np.linalg.norm(flight.position) < 8, "it comes back"


def test_a_hold_stays_put_for_a_vessel_that_passes_by_or_under():
    boats = [Target((200, 40), (-8, 0)), Target((0, 200), (0, -12), TargetClass.JETSKI)]
    assert Flight(Scene(targets=boats, height_m=40)).fly(40).flown().length_m == 0


def test_it_does_not_brake_into_a_vessels_way():
    flight = Flight(Scene(goal=(400, 0), targets=[Target((100, -220), (0, 10))])).fly(10)
    flight.hold()
    assert flight.fly(40).state == "HOLDING"
    assert_safe(flight)


def test_in_a_channel_it_climbs_over_a_vessel():
    scene = Scene(targets=[Target((250, 0), (-10, 0))], zones=[box(-40, -20, 400, 20)], height_m=35)
    flight = Flight(scene).fly(40)
    assert 63 < flight.flown().height_m.max() < 70
    assert_safe(flight)


@pytest.mark.parametrize("start", [(0, 0), (3, 4), (-14, 0)])
@pytest.mark.parametrize("goal", [None, (200, 0)])
def test_a_start_inside_a_stand_off_leaves_it_and_goes_on(start, goal):
    flight = Flight(Scene(start, goal, [Target((0, 0), kind=SWIMMER)])).fly(60)
    path = flight.flown()
    gaps_m = oracle.standoff_gaps_m(path, flight.scene.targets)
    assert flight.states[0] == "START_BLOCKED"
    assert flight.state == ("ARRIVED" if goal else "HOLDING")
    assert gaps_m.min() == pytest.approx(gaps_m[0], abs=0.01), "it goes no deeper"
    assert gaps_m[path.time_s > 5].min() >= MARGIN_M - 0.02
    assert oracle.motion_faults(path) == []


def test_a_start_among_overlapping_stand_offs_leaves_them_within_the_fence():
    swimmers = [Target(place, kind=SWIMMER) for place in [(10, 0), (-5, 9), (-5, -9), (30, 0)]]
    flight = Flight(Scene(targets=swimmers, zones=[box(-15, -100, 100, 15)])).fly(20)
    assert flight.state == "HOLDING"
    assert oracle.faults(flight.flown(), flight.scene) == ["stand-off"]
    assert oracle.standoff_gaps_m(flight.flown(), swimmers)[-1] > MARGIN_M


def test_an_unreachable_goal_is_approached_and_reached_once_the_way_opens():
    wall = [Target((200, east), kind=SWIMMER) for east in range(-100, 101, 25)]
    flight = Flight(Scene(goal=(300, 0), targets=wall, zones=[box(-50, -100, 400, 100)])).fly(60)
    assert flight.state == "NO_PATH"
    assert 165 < flight.position[0] < 190
    assert_safe(flight)
    flight.see(wall[2:])
    assert flight.fly(100, DONE).state == "ARRIVED"


def test_a_path_that_closes_behind_a_new_fence_is_given_up():
    flight = Flight(Scene(goal=(500, 0))).fly(10)
    flight.scene.zones = [box(-50, -50, 150, 50)]
    flight.set_fence(flight.scene.zones)
    assert flight.fly(30).state == "NO_PATH"
    assert flight.position == pytest.approx([146.7, 0], abs=0.5)
    assert_safe(flight)


@pytest.mark.parametrize("goal", [(100, 0), (100.5, 50.5), (100, 50)])
def test_a_goal_on_the_fence_is_reached_from_inside_the_margin(goal):
    flight = Flight(Scene(goal=goal, zones=[box(-50, -50, 100, 50)])).fly(60, DONE)
    assert flight.state == "ARRIVED"
    assert_safe(flight)


def test_a_gap_of_one_metre_is_threaded():
    zones = [box(-50, -60, 250, 60), box(90, -70, 110, 26.5, False), box(90, 33.5, 110, 70, False)]
    flight = Flight(Scene(goal=(200, 0), zones=zones)).fly(100, DONE)
    assert flight.state == "ARRIVED"
    assert_safe(flight)


def test_a_maze_longer_than_a_route_is_flown_in_parts():
    # A comb from each side, their teeth interlocked: 28 turns.
    west = [
        (50 + 60 * tooth + step, east)
        for tooth in range(7)
        for step, east in [(0, -60), (0, 20), (4, 20), (4, -60)]
    ]
    east = [(north + 30, -side) for north, side in reversed(west)]
    fence = Zone([(-20, -60), *west, (520, -60), (520, 60), *east, (-20, 60)], True)
    flight = Flight(Scene(goal=(500, 0), zones=[fence])).fly(400, DONE)
    assert flight.state == "ARRIVED"
    assert_safe(flight)


def test_a_start_within_the_margin_moves_away_from_the_fence():
    flight = Flight(Scene(start=(0, 49), goal=(80, 0), zones=[box(-50, -50, 100, 50)])).fly(60, DONE)
    assert flight.state == "ARRIVED"
    assert flight.flown().position[:, 1].max() == 49


@pytest.mark.parametrize("zone", [box(10, 10, 200, 200), Zone([(0, 0)], False, 30)])
def test_outside_the_fence_it_stays_where_it_is(zone):
    flight = Flight(Scene(goal=(100, 100), zones=[zone])).fly(5)
    assert set(flight.states) == {"OUTSIDE_FENCE"}
    assert flight.flown().length_m == 0


@pytest.mark.parametrize("velocity", [(0, 0), (4, 0), (-3, 5)])
def test_a_target_is_followed_at_its_stand_off(velocity):
    boat = Target((150, 40), velocity)
    flight = Flight(Scene(targets=[Target((-900, 0)), boat]))
    flight.follow(2)
    path = flight.fly(90).flown()
    ranges_m = np.linalg.norm(path.position - boat.at(path.time_s), axis=1)
    assert ranges_m[path.time_s > 60].max() < 55
    assert_safe(flight)
    flight.see([])
    assert flight.fly(6).state == "TARGET_LOST"
    assert flight.flown().speed_mps[-1] == 0


def test_an_aircraft_far_off_its_setpoint_is_planned_for_afresh():
    flight = Flight(Scene(goal=(300, 0))).fly(5)
    flight.input.aircraft = ((0, 80), (0, 14), 15, -3)
    flight.step()
    assert flight.planner.counters.strays == 1
    assert flight.position == pytest.approx([0, 80.3], abs=0.1)
    assert flight.fly(100, DONE).state == "ARRIVED"


def test_it_waits_for_a_finite_aircraft():
    flight = Flight(Scene(start=(np.nan, 0), goal=(50, 0)))
    assert lib.sk_planner_advance(flight.planner, flight.now_us, flight.input) == lib.SK_PLAN_IDLE


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_goal_or_track_that_is_not_finite_makes_it_stop(bad):
    for spoil in (
        lambda flight: flight.go_to((bad, 0)),
        lambda flight: flight.go_to((300, 0), bad),
        lambda flight: flight.see([Target((100, 0), error_m=bad)]),
    ):
        flight = Flight(Scene(goal=(300, 0))).fly(5)
        spoil(flight)
        path = flight.fly(6).flown()
        assert oracle.motion_faults(path) == []
        assert path.speed_mps[-1] == 0


def test_a_hold_of_a_day_keeps_its_place_and_still_gives_way():
    flight = Flight(Scene(goal=(50, 0))).fly(20, DONE)
    flight.hold()
    flight.pass_time(86_400_000_000)
    flight.scene.targets = [Target((300 + 10 * 86_400, 0), (-10, 0))]
    flight.see(flight.scene.targets)
    flight.log.clear()
    assert flight.fly(60).flown().position[0] == pytest.approx([50, 0])
    assert_safe(flight)


@pytest.mark.parametrize("step_us", [1000, 10_000, 50_000])
def test_work_is_sliced_and_rationed_however_often_it_is_called(step_us):
    ring = [Target((300 + 120 * np.cos(angle), 120 * np.sin(angle))) for angle in np.arange(32) * np.pi / 16]
    flight = Flight(Scene(goal=(300, 0), targets=ring))
    for _ in range(4_000_000 // step_us):
        flight.step(step_us)
    assert max(flight.slices) <= 150_000
    assert 1e6 < sum(flight.slices) / 4 <= 6e6


@pytest.mark.parametrize("seed", range(12))
def test_a_whole_flight_from_rest_through_a_random_scene(seed):
    flight = Flight(replace(random_scene(seed, moving=True), velocity=(0, 0))).fly(300, DONE)
    assert flight.state == "ARRIVED"
    assert_safe(flight)


@pytest.mark.parametrize("value", [np.nan, -1, 1e9])
def test_a_setting_out_of_range_is_refused(value):
    config = ffi.new("sk_planner_config *", lib.sk_planner_default_config())
    assert lib.sk_planner_config_is_valid(config)
    numbers = np.frombuffer(ffi.buffer(config), np.float32)
    for index, good in enumerate(numbers.copy()):
        numbers[index] = value
        assert not lib.sk_planner_config_is_valid(config)
        numbers[index] = good


def test_a_look_ahead_shorter_than_the_braking_time_is_refused():
    config = ffi.new("sk_planner_config *", lib.sk_planner_default_config())
    config.look_ahead_s = 3
    assert not lib.sk_planner_config_is_valid(config)
