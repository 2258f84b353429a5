import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from skerry.link import (
    Activity,
    Authority,
    Blocker,
    Circle,
    Datum,
    Fence,
    IslandSettings,
    Mission,
    Polygon,
    Standoff,
)
from skerry.link.settings import DEFAULT_STANDOFFS
from skerry.values import Anchor, PoseError, TargetClass
from skerry_hil.autopilot import ARDUCOPTER, SimulatedAutopilot, Wind
from tests.flight.rig import FENCE, FRAME, Rig, Target, both_autopilots, frame_of, led, orders, waypoint

BOAT_M = DEFAULT_STANDOFFS[TargetClass.BOAT].radius_m
SWIMMER_M = DEFAULT_STANDOFFS[TargetClass.SWIMMER].radius_m


def done(status):
    return status.activity is Activity.HOLD_MISSION_DONE


def passed_m(rig, place_m):
    return rig.nearest_m(Target(TargetClass.OTHER, place_m))


@both_autopilots
def test_flies_a_mission_round_a_swimmer_and_a_crossing_boat(flavour):
    swimmer, boat = Target(TargetClass.SWIMMER, (70, 2)), Target(TargetClass.BOAT, (170, -110), (0, 4))
    rig = Rig(orders((260, 0), (260, 60)), flavour, [swimmer, boat], wind=Wind((4, 3), 2)).engage()
    rig.until(done, 80)
    assert math.dist(rig.run(4).position_m, (260, 60)) < 1
    assert rig.nearest_m(swimmer) > SWIMMER_M
    assert rig.nearest_m(boat) > BOAT_M
    assert rig.texts[-3:] == ["Skerry has control", "Skerry flies the mission", "Skerry holds: mission done"]

    setpoints = [setpoint for setpoint in rig.autopilot.setpoints if setpoint.position_ned_m]
    assert {later.time_us - earlier.time_us for earlier, later in pairwise(setpoints)} == {20_000}
    velocities_mps = np.array([setpoint.velocity_ned_mps[:2] for setpoint in setpoints])
    assert np.linalg.norm(velocities_mps, axis=1).max() <= 8
    assert np.linalg.norm(np.diff(velocities_mps, axis=0), axis=1).max() / 0.02 <= 2.02


def test_reports_its_tracks_standoffs_and_path():
    rig = Rig(orders((200, 0)), targets=[Target(TargetClass.BOAT, (100, 0), (0, 0.5))]).engage().run(2)
    [seen] = rig.link.tracks
    assert (seen.companion_id, seen.track.target_class, seen.track.confirmed) == (1, TargetClass.BOAT, True)
    assert math.dist(seen.track.position_ne_m, rig.targets[0].at(rig.now_s)) < 0.2
    assert rig.companion_us - seen.track.last_seen_us < 250_000
    assert seen.standoff.radius_m > BOAT_M + seen.track.error_radius_m - 0.1
    path = rig.link.path
    assert math.dist(path[0].position_ne_m, rig.position_m) < 2
    assert math.dist(path[-1].position_ne_m, (200, 0)) < 0.1
    assert max(abs(point.position_ne_m[1]) for point in path) > BOAT_M - 10
    assert math.dist(rig.status.aircraft.position_ne_m, rig.position_m) < 1


def test_a_target_is_overflown_above_its_standoff():
    swimmer = Target(TargetClass.SWIMMER, (50, 0))
    rig = Rig(orders((100, 0, 30)), targets=[swimmer], height_above_sea_m=30).engage()
    rig.until(done, 25)
    assert rig.nearest_m(swimmer) < 1


def test_standoffs_can_be_set_by_class():
    swimmer = Target(TargetClass.SWIMMER, (90, 0))
    rig = Rig(orders((180, 0), standoffs={TargetClass.SWIMMER: Standoff(45, 50)}), targets=[swimmer]).engage()
    rig.until(done, 45)
    assert rig.nearest_m(swimmer) > 45


@pytest.mark.parametrize(("fps", "camera_delay_s"), [(30, 0.3), (30, 1.2), (2, 0.0), (2, 1.2)])
def test_steady_delay_widens_the_standoff_and_lowers_the_speed(fps, camera_delay_s):
    def fly(**timing):
        rig = Rig(orders((160, 0)), targets=[Target(TargetClass.SWIMMER, (80, 0))], **timing).engage()
        radius_m = rig.link.tracks[0].standoff.radius_m
        rig.until(done, 60)
        assert all(map(led, rig.statuses))
        top_mps = max(math.hypot(*setpoint.velocity_ned_mps) for setpoint in rig.autopilot.setpoints)
        return radius_m, rig.nearest_m(rig.targets[0]), top_mps

    prompt, delayed = fly(fps=30), fly(fps=fps, camera_delay_s=camera_delay_s)
    delay_s = camera_delay_s + 1 / fps
    assert delayed[0] > prompt[0] + 1.5 * (delay_s - 1 / 30)
    assert delayed[1] > prompt[1]
    assert delayed[2] * delay_s + delayed[2] ** 2 / (2 * 2.0) == pytest.approx(8**2 / (2 * 2.0), rel=0.01)


def test_past_the_ceiling_on_delay_it_will_not_command():
    rig = Rig(camera_delay_s=2.0).lead().enable()
    assert (rig.status.authority, rig.status.blocker) == (Authority.STANDBY, Blocker.DELAY_TOO_LONG)
    assert not rig.autopilot.setpoints


@both_autopilots
def test_in_a_stall_it_brakes_holds_keeps_its_tracks_and_goes_on(flavour):
    rig = Rig(flavour=flavour, targets=[Target(TargetClass.BOAT, (60, 100), (0, 2))]).engage().run(6)
    [before], stalled_m = rig.link.tracks, rig.position_m
    rig.camera_running = False
    rig.run(6)
    assert (rig.status.authority, rig.status.activity) == (Authority.COMMANDING, Activity.HOLD_DEGRADED)
    assert rig.speed_mps < 0.3
    assert math.dist(rig.position_m, stalled_m) < 8 * 0.7 + 16 + 2
    assert "Skerry holds: vision is lost" in rig.texts
    rig.camera_running = True
    assert rig.run(6).speed_mps > 7
    assert [seen.track.id for seen in rig.link.tracks] == [before.track.id]


def test_a_hold_gives_way_to_a_vessel_even_with_the_companion_dead():
    rig = Rig(replace(orders(), mission=Mission())).engage()
    assert rig.status.activity is Activity.HOLD_NO_GOAL
    boat = Target(TargetClass.BOAT, (140, 3), (-8, 0), rig.now_s)
    rig.targets.append(boat)
    rig.run(1.5).companion_running = False
    rig.run(25)
    assert rig.nearest_m(boat) > BOAT_M
    assert "Skerry gives way to a target" in rig.texts


def test_a_blind_hold_does_not_flee_from_the_growing_error_of_a_lost_swimmer():
    rig = Rig(orders((0, 0)), targets=[Target(TargetClass.SWIMMER, (40, 0))]).engage().run(3)
    rig.camera_running = False
    (lost,) = rig.run(100).link.tracks
    assert lost.track.error_radius_m > 100
    assert 55 <= lost.standoff.radius_m < 60
    assert math.hypot(*rig.position_m) < 30


@pytest.mark.parametrize("target_class", TargetClass)
def test_the_pose_error_is_added_in_full_to_every_standoff(monkeypatch, target_class):
    monkeypatch.setattr("tests.flight.rig.PoseError", lambda *_: PoseError(30, 0, 0, 0))
    rig = Rig(orders((0, 0)), targets=[Target(target_class, (140, 0))]).lead().run(2)
    [seen] = rig.link.tracks
    radius_95_m = 30 * math.sqrt(-2 * math.log(0.05))
    assert 0 < seen.standoff.radius_m - DEFAULT_STANDOFFS[target_class].radius_m - radius_95_m < 25


def test_the_error_of_its_height_is_kept_above_a_standoff(monkeypatch):
    def nearest_m(height_error_m):
        monkeypatch.setattr("tests.flight.rig.PoseError", lambda *_: PoseError(0.5, height_error_m, 0, 0))
        swimmer = Target(TargetClass.SWIMMER, (50, 0))
        rig = Rig(orders(waypoint(100, 0, 25)), targets=[swimmer], height_above_sea_m=25).engage()
        return rig.run(14).nearest_m(swimmer)

    assert nearest_m(0.2) < 1
    assert nearest_m(2.0) > SWIMMER_M


@both_autopilots
def test_it_watches_the_boat_to_which_it_gives_way(flavour):
    boat = Target(TargetClass.BOAT, (0, 140), (0, -5))
    rig = Rig(replace(orders(), mission=Mission()), flavour, [boat]).engage()
    rig.until(lambda status: status.activity is Activity.GIVING_WAY, 10)
    north_m, east_m = boat.at(rig.run(4).now_s) - rig.position_m
    assert rig.speed_mps > 1
    assert rig.autopilot.airframe.heading_rad == pytest.approx(math.atan2(east_m, north_m), abs=0.1)


def test_keeps_out_of_a_zone_that_lies_across_the_way():
    square = Polygon(
        tuple(FRAME.to_geodetic_deg(*at) for at in [(40, -30), (40, 30), (80, 30), (80, -30)]), False
    )
    rig = Rig(orders((120, 0), fence=Fence((*FENCE.zones, square)))).engage()
    rig.until(done, 45)
    assert not any(40 < north < 80 and abs(east) < 30 for _, (north, east), _ in rig.trail)


def test_outside_the_fence_it_holds_and_gives_up_no_waypoint():
    rig = Rig(position_ne_m=(620, 0)).engage().run(25)
    assert (rig.status.activity, rig.status.waypoint) == (Activity.HOLD_OUTSIDE_FENCE, 0)
    assert math.dist(rig.position_m, (620, 0)) < 0.5


@pytest.mark.parametrize(("north_m", "height_m"), [(620, 63), (720, 15)])
def test_outside_the_fence_it_climbs_over_a_boat_that_bears_down(north_m, height_m):
    rig = Rig(position_ne_m=(620, 0)).engage().run(1)
    rig.targets.append(Target(TargetClass.BOAT, (north_m, 140), (0, -3), rig.now_s))
    assert rig.run(36).height_m == pytest.approx(height_m, abs=0.5)
    assert math.dist(rig.position_m, (620, 0)) < 0.5


def test_a_waypoint_under_a_moored_boat_is_given_up_aloud():
    boat = Target(TargetClass.BOAT, (80, 0))
    rig = Rig(orders((80, 0), (0, 30)), targets=[boat]).engage()
    rig.until(done, 60)
    assert rig.nearest_m(boat) > BOAT_M
    assert rig.status.counters["waypoints_skipped"] == 1
    assert "Skerry skips a waypoint: cannot reach it" in rig.texts


def test_a_mission_longer_than_the_window_is_flown_through_every_waypoint():
    route = [(25 * (index // 2), 40 * ((index + 1) // 2 % 2)) for index in range(1, 21)]
    rig = Rig(orders(*route)).engage()
    rig.until(done, 200)
    assert max(passed_m(rig, place_m) for place_m in route) < 4
    assert Activity.HOLD_NO_GOAL not in {status.activity for status in rig.statuses}


def test_a_waypoint_sets_the_speed_and_the_wait():
    rig = Rig(orders(waypoint(30, 0, speed_mps=3, wait_s=5, accept_radius_m=1), (60, 0))).engage()
    rig.until(lambda status: status.activity is Activity.WAITING_AT_WAYPOINT, 15)
    assert max(math.hypot(*setpoint.velocity_ned_mps) for setpoint in rig.autopilot.setpoints) < 3.01
    assert rig.until(lambda status: status.waypoint == 1, 6) == pytest.approx(5, abs=0.15)
    assert math.dist(rig.position_m, (30, 0)) < 0.5


@pytest.mark.parametrize(
    ("height_m", "datum", "above_sea_m"),
    [(14, Datum.SEA, 14), (-15, Datum.HOME, 25), (20, Datum.MEAN_SEA_LEVEL, 22), (-40, Datum.HOME, 10)],
)
def test_heights_are_right_from_a_cliff_at_low_tide_and_never_under_the_floor(height_m, datum, above_sea_m):
    given = replace(orders(waypoint(0, 0, height_m, datum=datum)), anchor=Anchor(53.7, 7.2, -2.0))
    rig = Rig(given)
    rig.autopilot = SimulatedAutopilot(ARDUCOPTER, given.anchor, height_above_sea_m=18)
    estimator = rig.autopilot.estimator
    estimator.home = estimator.place_of((0, 0, -40))  # it took off from the top, and has come down
    rig.engage().until(done, 20)
    assert rig.run(5).height_m == pytest.approx(above_sea_m, abs=0.2)
    assert min(height_m for _, _, height_m in rig.trail) > 9.5


def test_follows_a_target_at_its_standoff_and_holds_when_it_is_lost():
    boat = Target(TargetClass.BOAT, (80, 0), (1, 3))
    rig = Rig(targets=[Target(TargetClass.BUOY, (-50, -50)), boat]).engage()
    rig.link.update(follow_id=2)
    rig.run(40)
    assert rig.status.activity is Activity.FOLLOWING
    assert BOAT_M < rig.nearest_m(boat) <= math.dist(rig.position_m, boat.at(rig.now_s)) < BOAT_M + 25
    north_m, east_m = np.subtract(boat.at(rig.now_s), rig.position_m[:2])
    assert rig.autopilot.airframe.heading_rad == pytest.approx(math.atan2(east_m, north_m), abs=0.1)
    rig.targets.pop()
    rig.until(lambda status: status.activity is Activity.HOLD_TARGET_LOST, 30)
    rig.link.update(follow_id=0)
    assert rig.run(0.3).status.activity is Activity.TO_WAYPOINT


@pytest.mark.parametrize("event", ["take-over", "island", "companion", "autopilot"])
def test_resumes_at_the_unfinished_waypoint(event):
    rig = Rig(orders((40, 0), (40, 80), (0, 80))).engage()
    rig.until(lambda status: status.waypoint == 1, 15)
    rig.run(6)
    {
        "take-over": rig.autopilot.take_over,
        "island": rig.island.reboot,
        "companion": rig.reboot_companion,
        "autopilot": rig.autopilot.reboot,
    }[event]()
    rig.run(6 if event != "companion" else 0.5)
    assert rig.status.waypoint == 1
    if event != "companion":
        assert rig.status.blocker is Blocker.SWITCH_NOT_RAISED
        rig.enable()
    rig.trail.clear()
    rig.until(done, 40)
    assert passed_m(rig, (40, 80)) < 4
    assert passed_m(rig, (40, 0)) > 10


def test_a_finished_mission_starts_again_after_disarming():
    rig = Rig(orders((10, 0))).engage()
    rig.until(done, 10)
    rig.autopilot.armed = False
    assert (rig.run(0.5).status.waypoint, rig.link.progress.waypoint) == (0, 0)


@pytest.mark.parametrize("epoch", [0, 1])
def test_a_new_companion_with_a_new_anchor_moves_nothing_on_the_sea(epoch):
    swimmer = Target(TargetClass.SWIMMER, (90, 0))
    rig = Rig(orders((150, 0)), targets=[swimmer]).engage().run(5)
    anchor = Anchor(*FRAME.to_geodetic_deg(300, -200), epoch=epoch)
    rig.camera_running = False
    rig.reboot_companion(replace(rig.link.orders, anchor=anchor))
    [coasting] = rig.run(0.5).link.tracks
    assert math.dist(coasting.track.position_ne_m, (90 - 300, 200)) < 0.5
    rig.camera_running = True
    rig.until(done, 40)
    assert rig.nearest_m(swimmer) > SWIMMER_M
    assert math.dist(rig.run(4).position_m, (150, 0)) < 1


def test_advice_is_a_path_from_where_the_aircraft_is():
    rig = Rig(orders((200, 0), command=False), targets=[Target(TargetClass.BOAT, (100, 0))]).lead()
    rig.autopilot.move_sticks((0, 5, 0))
    rig.run(5.5)
    assert (rig.status.authority, rig.status.activity) == (Authority.ADVISORY, Activity.TO_WAYPOINT)
    assert math.dist(rig.link.path[0].position_ne_m, rig.position_m) < 3
    assert math.dist(rig.link.path[-1].position_ne_m, (200, 0)) < 0.1


def test_a_fence_that_shrinks_in_flight_is_obeyed():
    rig = Rig().engage().run(6)
    rig.link.update(fence=Fence((Circle(53.7, 7.2, 80),)))
    rig.run(15)
    assert max(math.hypot(*position_m) for _, position_m, _ in rig.trail) < 80


def test_a_waypoint_is_unfinished_until_the_aircraft_has_rounded_it():
    rig = Rig(orders((100, 0), (100, 80))).engage()
    rig.until(lambda _: rig.position_m[0] > 88, 20)
    rig.autopilot.take_over((-5, 0, 0))
    assert rig.run(3).status.waypoint == 0


def test_a_wait_that_the_pilot_cuts_short_is_unfinished():
    rig = Rig(orders(waypoint(20, 0, wait_s=5), (60, 0))).engage()
    rig.until(lambda status: status.activity is Activity.WAITING_AT_WAYPOINT, 15)
    rig.autopilot.take_over((-5, 0, 0))
    assert rig.run(7).status.waypoint == 0


def test_a_new_sea_level_moves_heights_above_the_sea_with_it():
    rig = Rig(orders(waypoint(0, 0, wait_s=60))).engage()
    rig.link.update(anchor=Anchor(53.7, 7.2, sea_level_amsl_m=5, epoch=1))
    assert rig.run(10).height_m == pytest.approx(15 + 5, abs=0.2)


def see_one_boat_once(monkeypatch, rig, confidence):
    def with_confidence(*arguments, **more):
        frame = frame_of(*arguments, **more)
        frame.columns["confidence"][:] = confidence
        return frame

    monkeypatch.setattr("tests.flight.rig.frame_of", with_confidence)
    rig.targets = [Target(TargetClass.BOAT, (rig.position_m[0] + 50, 0))]
    rig.run(0.1).targets = []


def test_one_faint_box_is_not_followed(monkeypatch):
    rig = Rig(replace(orders(), follow_id=1)).engage()
    see_one_boat_once(monkeypatch, rig, 0.35)
    assert math.hypot(*rig.run(2).position_m) < 0.1


@pytest.mark.parametrize(("confidence", "turns"), [(0.35, False), (0.9, True)])
def test_one_box_turns_the_aircraft_only_if_it_is_plain(monkeypatch, confidence, turns):
    rig = Rig(orders((400, 0))).engage().run(6)
    see_one_boat_once(monkeypatch, rig, confidence)
    before_m = rig.position_m[0]
    assert (rig.run(2).position_m[0] - before_m < 15) == turns


@both_autopilots
def test_a_survey_among_boats_that_pass_out_of_view_keeps_every_standoff(flavour):
    random = np.random.default_rng(3)
    places_m = random.uniform((0, 0), (400, 160), (10, 2))
    targets = [Target(TargetClass.SWIMMER, place_m) for place_m in places_m[:5]]
    targets += [
        Target(TargetClass.BOAT, at, tuple(random.normal(0, 3, 2)), random.uniform(40, 150))
        for at in places_m[5:]
    ]
    rig = Rig(orders((400, 0), (400, 80), (0, 80), (0, 160), (400, 160)), flavour, targets, fps=5).engage()
    rig.step_us = 20_000
    rig.until(done, 330)
    gaps_m = [
        rig.nearest_m(target) - IslandSettings().standoff(target.target_class).radius_m for target in targets
    ]
    assert 0 < min(gaps_m) < 15
