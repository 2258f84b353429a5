import json
from dataclasses import replace
from math import dist

import pytest

from skerry.recording import records
from skerry.recording.replayed_island import ReplayedIsland
from skerry_hil.scenario import BUILT_IN, read_scenario
from tests.chain.recorded_scenarios import entries_of, replayed


@pytest.fixture(scope="module")
def entries():
    """It flies off along its mission, and the pilot takes over and hands back."""
    scenario = read_scenario(BUILT_IN["take-over"])
    return entries_of(replace(scenario, written=replace(scenario.written, duration_s=21)))


def test_replay_plans_the_flown_setpoints_again_and_the_same_each_time(entries, tmp_path):
    island, _ = (replayed(entries, tmp_path / name) for name in "ab")
    assert island.same == island.count > 190
    assert island.same_setpoints == island.setpoint_count > 80
    assert island.partings == 0
    first, second = ((tmp_path / name / "island.jsonl").read_text() for name in "ab")
    assert first == second
    reports = [json.loads(line) for line in first.splitlines()]
    assert all((each["setpoint"] is None) == (each["flown_setpoint"] is None) for each in reports)
    assert max(abs(each["setpoint"]["position_ne_m"][0]) for each in reports if each["setpoint"]) > 25


def test_control_an_island_that_plans_otherwise_is_noticed(entries, monkeypatch, tmp_path):
    report_beside = ReplayedIsland.report_beside

    def slower(island, real):
        island._state.navigator.config.limits.speed_mps = 3
        return report_beside(island, real)

    monkeypatch.setattr(ReplayedIsland, "report_beside", slower)
    island = replayed(entries, tmp_path)
    assert island.same_setpoints < 0.9 * island.setpoint_count
    reports = [json.loads(line) for line in (tmp_path / "island.jsonl").read_text().splitlines()]
    assert 0 < sum(each["put_back"] for each in reports) <= island.partings
    own = [each for each in reports if each["setpoint"] and not each["put_back"]]
    places = [[each[name]["position_ne_m"] for name in ("setpoint", "flown_setpoint")] for each in own]
    assert island.same_setpoints <= sum(dist(*both) <= 1 for both in places)


def test_setpoints_that_were_not_planned_again_count_as_missed(entries):
    island = replayed([each for each in entries if each.topic != records.TO_ISLAND])
    assert island.setpoint_count > 80
    assert island.same_setpoints == 0


def test_reports_that_were_lost_on_the_line_do_not_stop_it(entries):
    kept = [each for row, each in enumerate(entries) if each.topic != records.FROM_ISLAND or row % 7]
    island = replayed(kept)
    assert island.same_setpoints > 0.8 * island.setpoint_count > 40
