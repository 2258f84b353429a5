import pytest

from skerry.capture.takeoff import Takeoff, TakeoffWatch
from skerry.runtime.takeoff_keeper import TakeoffKeeper, read_takeoff

BOOT_S, CLIFF_M, BEACH_M = 1.75e9, 40.0, 1.0


@pytest.fixture
def serve(tmp_path):
    """One run of the service. It hears, twenty seconds apart: home, whether armed, and the autopilot's boot."""

    def serve(*heard):
        watch = TakeoffWatch(read_takeoff(path := tmp_path / "takeoff.json"))
        keeper = TakeoffKeeper(watch, path)
        keeper.tick(None)
        for turn, each in enumerate(heard, 1):
            watch.observe(turn * 20_000_000, *each)
            keeper.tick(None)
        return watch.amsl_m, watch.is_guessed

    return serve


FROM_CLIFF = (CLIFF_M, False, BOOT_S), (CLIFF_M, True, BOOT_S)


def test_a_restart_in_flight_goes_by_the_takeoff_however_often(serve):
    serve(*FROM_CLIFF)
    serve()
    assert serve((BEACH_M, True, BOOT_S + 0.1)) == serve((BEACH_M, True, BOOT_S)) == (CLIFF_M, False)


def test_yesterdays_takeoff_is_not_used(serve):
    serve(*FROM_CLIFF)
    assert serve((BEACH_M, True, BOOT_S + 86_400)) == (BEACH_M, True)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_takeoff_is_not_used_after_its_landing(serve, restarts):
    landing = CLIFF_M, False, BOOT_S
    serve(*FROM_CLIFF)
    serve(landing) if restarts else serve(*FROM_CLIFF, landing)
    assert serve((BEACH_M, True, BOOT_S)) == (BEACH_M, True)


@pytest.mark.parametrize("last_heard", [1, 2], ids=["on the ground", "in flight"])
def test_an_autopilot_that_restarted_unheard_does_not_inherit_the_takeoff(serve, last_heard):
    assert serve(*FROM_CLIFF[:last_heard], (BEACH_M, True, BOOT_S + 1800)) == (BEACH_M, True)


def test_gps_time_that_comes_late_still_brings_the_takeoff_back(serve):
    serve(*FROM_CLIFF)
    timeless = BEACH_M, True, None
    assert serve(timeless) == (None, False)
    assert serve(timeless, timeless) == (BEACH_M, True)
    assert serve(timeless, timeless, (BEACH_M, True, BOOT_S)) == (CLIFF_M, False)


def test_a_takeoff_before_gps_time_is_kept_once_that_comes(serve, tmp_path):
    serve((CLIFF_M, False, None), (BEACH_M, True, None), (BEACH_M, True, BOOT_S))
    assert read_takeoff(tmp_path / "takeoff.json") == Takeoff(CLIFF_M, BOOT_S)


def test_a_guess_is_still_called_one_after_a_restart(serve, caplog):
    serve((CLIFF_M, True, BOOT_S))
    caplog.clear()
    assert serve((BEACH_M, True, BOOT_S)) == (CLIFF_M, True)
    assert "did not see the take-off" in caplog.text
