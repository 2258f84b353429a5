"""An aircraft that does not keep to its setpoints. Each test judges its true position."""

import math
from dataclasses import replace

import pytest

from skerry.link import Activity, Fence, Mission, Polygon
from skerry.link.settings import DEFAULT_STANDOFFS
from skerry.values import TargetClass
from skerry_hil.autopilot import Wind
from tests.flight.rig import FRAME, Rig, Target, both_autopilots, orders, waypoint

WALL_M = 150
WARNING = "Skerry widens its margins: poor position control"
flaws = pytest.mark.parametrize(
    "flaw",
    [{"max_acceleration_mps2": 1.2}, {"max_acceleration_mps2": 0.7}, {"lag_s": 2.0}],
    ids=["weak", "very weak", "lagging"],
)


def box():
    corners = [(-200, -200), (-200, 200), (WALL_M, 200), (WALL_M, -200)]
    return Fence((Polygon(tuple(FRAME.to_geodetic_deg(*at) for at in corners), True),))


def engaged(given, flaw, **more):
    rig = Rig(given, fps=5, **more).engage()
    rig.step_us = 20_000
    rig.autopilot.airframe = replace(rig.autopilot.airframe, **flaw)
    return rig


def done(status):
    return status.activity is Activity.HOLD_MISSION_DONE


def furthest_m(rig, axis=0):
    return max(position_m[axis] for _, position_m, _ in rig.trail)


@both_autopilots
@flaws
def test_it_turns_short_of_the_fence_and_tells_the_pilot(flavour, flaw):
    rig = engaged(orders((WALL_M, 0), (60, 0), fence=box()), flaw, flavour=flavour)
    rig.until(lambda status: done(status) or rig.position_m[0] > WALL_M, 120)
    assert WALL_M - 25 < furthest_m(rig) < WALL_M
    assert rig.texts.count(WARNING) == 1


@pytest.mark.parametrize(("acceleration_mps2", "dash_m"), [(0.4, 35), (0.25, 60)])
def test_a_far_weaker_aircraft_stops_short_of_the_fence_on_its_first_dash(acceleration_mps2, dash_m):
    flaw = {"max_acceleration_mps2": acceleration_mps2}
    rig = engaged(orders((WALL_M, 0), fence=box()), flaw, position_ne_m=(WALL_M - dash_m, 0)).run(50)
    assert WALL_M - 25 < furthest_m(rig) < WALL_M - 3


@flaws
def test_it_stops_short_of_a_standoff(flaw):
    buoy = Target(TargetClass.BUOY, (140, 0))
    rig = engaged(orders(waypoint(140, 0, 12)), flaw, targets=[buoy], height_above_sea_m=12).run(50)
    assert 0 < rig.nearest_m(buoy) - rig.link.tracks[0].standoff.radius_m < 30
    assert rig.nearest_m(buoy) > DEFAULT_STANDOFFS[TargetClass.BUOY].radius_m


@pytest.mark.parametrize("mission", [Mission(), Mission((waypoint(WALL_M - 4, 196, wait_s=99),))])
def test_a_hold_in_a_corner_backs_away_as_a_squall_rises_and_then_stays(mission):
    rig = engaged(
        replace(orders(fence=box()), mission=mission), {"lag_s": 2.0}, position_ne_m=(WALL_M - 4, 196)
    )
    for gust_mps in range(1, 15):
        rig.autopilot.airframe.wind = Wind(gust_mps=gust_mps)
        rig.run(1)
    held_m = rig.run(25).status.setpoint.position_ne_m
    assert math.dist(rig.run(15).status.setpoint.position_ne_m, held_m) < 0.1
    assert furthest_m(rig) < WALL_M
    assert furthest_m(rig, 1) < 200


def test_a_leg_along_the_fence_moves_inward_as_a_squall_rises():
    given = orders(waypoint(WALL_M - 4, 80, speed_mps=3), fence=box())
    rig = engaged(given, {"lag_s": 2.0}, position_ne_m=(WALL_M - 4, 0))
    for gust_mps in range(1, 15):
        rig.autopilot.airframe.wind = Wind(gust_mps=gust_mps)
        rig.run(1)
    rig.until(done, 90)
    assert furthest_m(rig) < WALL_M
    assert rig.position_m[1] > 70


@both_autopilots
def test_ordinary_gusts_change_nothing(flavour):
    def fly(wind):
        rig = engaged(orders((WALL_M, 0), (WALL_M, 60), fence=box()), {}, flavour=flavour, wind=wind)
        rig.until(done, 45)
        assert WARNING not in rig.run(5).texts
        return rig.status.counters["plans"], *rig.status.setpoint.position_ne_m

    assert fly(Wind((8, -5), 5)) == pytest.approx(fly(Wind()), abs=0.1)


def test_neither_a_jump_of_the_estimate_nor_the_pilot_counts_as_poor_tracking():
    rig = engaged(orders(), {}).run(5)
    for jump_m in (2.5, 30):
        rig.autopilot.reset_estimator((0, jump_m, 0))
        rig.run(5)
    rig.autopilot.take_over((-8, 5, 0))
    assert WARNING not in rig.run(5).enable().run(5).texts


def test_what_it_has_learnt_outlasts_a_take_over_and_ends_with_the_flight():
    rig = engaged(orders((550, 0)), {"max_acceleration_mps2": 1.0}).run(15)
    rig.autopilot.airframe.max_acceleration_mps2 = 5.0
    rig.autopilot.take_over()
    assert rig.run(1).enable().run(6).speed_mps < 6
    rig.autopilot.armed = False
    rig.run(1).autopilot.take_over()
    rig.autopilot.armed = True
    assert rig.enable().run(7).speed_mps > 7
