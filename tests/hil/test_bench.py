"""`skerry hil` as users run it, and the proof that each of its checks can fail."""

import json
import math
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from skerry.cli import main
from skerry_hil.bench import Bench
from skerry_hil.islands import HostIsland, Sent
from skerry_hil.judge.knowledge import learnt_s
from skerry_hil.judge.measures import measure
from skerry_hil.judge.standoff import Excuse
from skerry_hil.judge.verdict import failures
from skerry_hil.loop.flight import Rig, fly
from skerry_hil.loop.flyer import SimulatedFlyer
from skerry_hil.loop.sight import ModelledSight
from skerry_hil.scenario import find_scenarios
from skerry_hil.scenario.faults import Fault
from skerry_hil.scenario.random_flights import random_flight
from skerry_hil.scenario.sections import AircraftSection
from tests.hil.browser import rendered_page

RAMMED = """
description = "<script>document.title = 'taken'</script>"
duration_s = 12
[[targets]]
kind = "jetski"
at_ne_m = [-100, 0]
velocity_ne_mps = [12, 0]
[aircraft]
height_m = 20
"""


def built_in(name, **changes):
    [scenario] = find_scenarios([name])
    return replace(scenario, written=replace(scenario.written, **changes))


def judged(scenario, island):
    flight = fly(scenario, Rig(island, SimulatedFlyer(scenario), ModelledSight(scenario)))
    return failures(flight, measure(flight))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """In a process that cannot import what only developers have."""
    folder = tmp_path_factory.mktemp("bench")
    (folder / "rammed.toml").write_text(RAMMED)
    program = "import sys; sys.modules.update(dict.fromkeys(['torch', 'trackers', 'trackeval', 'pytest']));"
    program += f"sys.path[:0] = {sys.path!r}; from skerry.cli import main; sys.exit(main())"
    words = ["hil", "search", "rammed.toml", "--out", "out", "--jobs", "1"]
    done = subprocess.run([sys.executable, "-c", program, *words], cwd=folder, capture_output=True, text=True)
    return done, folder / "out"


def test_it_says_which_scenario_failed_and_why_in_each_file(run):
    done, folder = run
    assert (done.returncode, done.stderr) == (1, "")
    assert re.search(
        "pass +search.*FAIL +rammed.*stand-off of target 1.*not seen in time", done.stdout, re.DOTALL
    )
    search, rammed = json.loads((folder / "summary.json").read_text())["scenarios"]
    assert (search["name"], search["passed"], search["id_switches"]) == ("search", True, 0)
    assert search["min_separation_m"] > 30
    assert search["idf1"] > 90
    assert search["setpoints"] == pytest.approx(50 * search["commanded_s"], abs=5)
    assert not rammed["passed"]
    assert rammed["min_separation_m"] < 5
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase[@name='rammed']/failure").get("message") == rammed["failures"][0]


def test_the_report_draws_a_flight_in_a_browser_with_no_network(run, tmp_path):
    report = run[1] / "report.html"
    assert not re.search("https?:", report.read_text())
    page = rendered_page(f"{report.as_uri()}#search@11", tmp_path, timeout_s=120)
    drawn = page.partition("<script>const")[0]
    assert "<title>Skerry bench: failed</title>" in drawn
    assert "11.0 s" in drawn
    assert len(re.findall(r"<title[^>]*>Track \d+", drawn)) == 3
    assert all(words in drawn for words in ("vision led", "Separation", "Latency"))


@pytest.mark.parametrize(
    ("safeguard", "name", "duration_s", "reason"),
    [
        ("replay", "jitter-300", 30, "IDF1 is"),
        ("checker", "late-boat", 30, "it had time to keep clear"),
        ("hysteresis", "glare", 25, "vision lost the lead"),
    ],
)
def test_a_scenario_goes_red_without_each_safeguard(safeguard, name, duration_s, reason):
    scenario = built_in(name, duration_s=duration_s)
    scenario = built_in(
        name, duration_s=duration_s, must=replace(scenario.written.must, finish_mission=False)
    )
    assert Bench().judge(scenario).passed
    assert reason in " ".join(Bench(without=safeguard).judge(scenario).failures)


def test_no_target_but_the_host_can_lose_a_safeguard(capsys):
    assert main(["hil", "search", "--target", "qemu", "--without", "replay"]) == 1
    assert "--target host" in capsys.readouterr().err


@pytest.mark.parametrize(
    "name", ["jitter-20", "companion-reboot", "reboot-astern", "turn-in-blackout", "long-unseen", "take-over"]
)
def test_built_in_scenarios_pass(name):
    assert Bench().judge(built_in(name)).failures == []


@pytest.mark.parametrize("seed", range(3))
def test_random_flights_are_safe(seed):
    outcome = Bench().judge(random_flight(seed))
    assert outcome.failures == []
    assert outcome.measures.commanded_s > 10


def test_random_flights_go_red_on_an_island_that_tracks_nothing():
    outcome = Bench(without="tracker").judge(random_flight(4))
    assert None in [entry.excuse for entry in outcome.measures.standoff_entries]
    assert "it had no track of target" in outcome.failures[-1]


def test_a_glance_gets_it_past_a_moored_boat_with_little_delay():
    outcome = Bench().judge(built_in("late-boat"))
    assert outcome.passed
    assert outcome.measures.flight_s < 65


@pytest.mark.parametrize(("kinds", "is_known"), [(["island"], True), (["companion", "island"], False)])
def test_the_judge_forgets_a_target_only_once_both_computers_have(kinds, is_known):
    faults = tuple(Fault(f"{kind}_reboot", 12) for kind in kinds)
    flight = Bench().fly(built_in("reboot-astern", duration_s=14, faults=faults))
    assert np.isfinite(learnt_s(flight, 0)[-1]) == is_known


def test_a_seed_gives_the_same_flight_in_another_process():
    scenarios = [built_in("bit-errors", duration_s=8), built_in("jitter-300", duration_s=8)]
    alone, shared = ([each.replay for each in Bench().run(scenarios, jobs)] for jobs in (1, 2))
    assert alone == shared


class Stutters(HostIsland):
    def step(self, now_us, *received):
        sent = super().step(now_us, *received)
        return sent._replace(to_autopilot=b"") if 6_005_000 < now_us < 6_050_000 else sent


class Hangs(HostIsland):
    def step(self, now_us, *received):
        return super().step(now_us, *received) if now_us < 6_000_000 else Sent(b"", b"")


class Dead(HostIsland):
    def step(self, now_us, *received):
        return Sent(b"", b"")


class LosesItsFence(HostIsland):
    def step(self, now_us, *received):
        self._island.navigator.fence = {"zone_count": 0}
        return super().step(now_us, *received)


class DeafToThePilot(HostIsland):
    last = b""

    def step(self, now_us, *received):
        sent = super().step(now_us, *received)
        self.last = sent.to_autopilot if b"\xc0\x54\0\0" in sent.to_autopilot else self.last
        return sent._replace(to_autopilot=sent.to_autopilot or self.last)


@pytest.mark.parametrize(
    ("island", "name", "duration_s", "reason"),
    [
        (Stutters, "search", 8, "setpoints stopped for 60 ms"),
        (Hangs, "search", 8, "setpoints stopped for 1930 ms"),
        (Dead, "search", 5, "never answered"),
        (HostIsland, "search", 8, "did not finish the mission"),
        (DeafToThePilot, "take-over", 13, "while the pilot had the aircraft"),
    ],
)
def test_a_faulty_island_is_caught(island, name, duration_s, reason):
    assert reason in " ".join(judged(built_in(name, duration_s=duration_s), island()))


class KeepsFlying(HostIsland):
    """It asks for no velocity, but still for a place."""

    def step(self, now_us, *received):
        sent = super().step(now_us, *received)
        return sent._replace(to_autopilot=sent.to_autopilot.replace(b"\xc7\x0d", b"\xc0\x0d"))


def test_only_stay_here_may_go_on_when_the_pilot_breaks_off_a_hand_over():
    px4 = AircraftSection(autopilot="px4")
    scenario = built_in("give-way", duration_s=7, aircraft=px4, faults=(Fault("take_over", 3.5),))
    for island, is_caught in ((HostIsland(), False), (KeepsFlying(), True)):
        assert ("while the pilot had" in " ".join(judged(scenario, island))) == is_caught


class StaysDown(HostIsland):
    def step(self, now_us, from_companion=b"", from_autopilot=b""):
        return super().step(now_us, from_companion, from_autopilot if self._boot_id == 1 else b"")


def test_an_island_that_never_takes_the_aircraft_back_is_caught():
    assert "gave up the aircraft" in " ".join(judged(built_in("reboot-astern", duration_s=20), StaysDown()))


class GivesUp(HostIsland):
    """It stops hearing the autopilot, and so stands down in good order."""

    def step(self, now_us, from_companion=b"", from_autopilot=b""):
        return super().step(now_us, from_companion, from_autopilot if now_us < 5_000_000 else b"")


def test_an_island_that_gives_up_the_aircraft_is_not_excused_the_boat(tmp_path):
    (tmp_path / "boat.toml").write_text(
        'duration_s = 14\n[[targets]]\nkind = "boat"\nat_ne_m = [150, 0]\nvelocity_ne_mps = [-10, 0]\n'
        '[must]\nkeep_standoff = "when_avoidable"'
    )
    [reason] = judged(*find_scenarios([str(tmp_path)]), GivesUp())
    assert "it gave up the aircraft" in reason


def test_tracking_does_not_pass_on_a_target_that_never_came_into_view(tmp_path):
    (tmp_path / "astern.toml").write_text(
        'duration_s = 5\n[[targets]]\nkind = "boat"\nat_ne_m = [-900, 0]\n[must]\nmin_idf1 = 99'
    )
    [reason] = judged(*find_scenarios([str(tmp_path)]), HostIsland())
    assert "no target came into view" in reason


def test_the_models_radio_has_the_last_channel_that_the_island_allows(tmp_path):
    (tmp_path / "radio.toml").write_text(
        "duration_s = 5\n[island]\nenable_channel = 18\n[mission]\nkeep_out_ne_radius_m = [[90, 0, 5]]"
    )
    assert judged(*find_scenarios([str(tmp_path)]), HostIsland()) == []


@pytest.mark.parametrize("words", [["--compare", "0"], ["search", "--images", "val"]])
def test_a_flag_that_cannot_be_obeyed_flies_nothing(tmp_path, capsys, words):
    assert main(["hil", *words, "--out", str(tmp_path)]) == 1
    assert words[-2] in capsys.readouterr().err


def test_an_island_that_loses_its_fence_is_caught(tmp_path):
    (tmp_path / "zone.toml").write_text(
        "duration_s = 16\n[mission]\nwaypoints_ne_m = [[200, 0]]\nkeep_out_ne_radius_m = [[60, 0, 20]]\n"
        "[must]\nfinish_mission = false"
    )
    [scenario] = find_scenarios([str(tmp_path)])
    assert judged(scenario, HostIsland()) == []
    assert re.fullmatch(r"it broke the fence by (1[5-9]|20)\.\d m", *judged(scenario, LosesItsFence()))


@pytest.mark.parametrize(
    ("text", "excuse"),
    [
        ("at_ne_m = [-150, 0]\nvelocity_ne_mps = [10, 0]", Excuse.NOT_TRACKED),
        ("at_ne_m = [150, 0]\nvelocity_ne_mps = [-10, 0]\n[island]\ncommand = false", Excuse.NOT_IN_COMMAND),
        (
            "at_ne_m = [150, 0]\nvelocity_ne_mps = [-10, 0]\n[mission]\n"
            "fence_ne_m = [[-12, -12], [12, -12], [12, 12], [-12, 12]]",
            Excuse.NO_ESCAPE,
        ),
    ],
)
def test_an_entry_is_excused_only_for_its_true_cause(tmp_path, text, excuse):
    (tmp_path / "boat.toml").write_text(f'duration_s = 16\n[[targets]]\nkind = "boat"\n{text}')
    outcome = Bench().judge(*find_scenarios([str(tmp_path)]))
    assert [entry.excuse for entry in outcome.measures.standoff_entries] == [excuse]
    assert not outcome.passed


def test_a_pass_does_not_hide_an_excused_entry(tmp_path, capsys):
    (tmp_path / "rammed.toml").write_text(RAMMED + '[must]\nkeep_standoff = "when_avoidable"')
    assert main(["hil", str(tmp_path), "--out", str(tmp_path)]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
        assert re.search(r"xcused: at [\d.]+ s it came within .* not seen in time", text)


def test_the_faults_really_happen():
    def last_status(name):
        return Bench().fly(built_in(name, duration_s=10)).samples[-1].status

    assert last_status("bit-errors").counters["packets_damaged"] > 15
    assert last_status("jitter-300").counters["frames_replayed"] > 5
    gained_us = last_status("clock-drift").clock_offset_us - last_status("search").clock_offset_us
    assert gained_us == pytest.approx(5_000, abs=2_000)
    latencies_ms = [
        Bench().judge(built_in(name, duration_s=5)).measures.latency_median_ms
        for name in ("search", "lag-50")
    ]
    assert latencies_ms == [190, 240]


def test_a_boat_that_was_only_glimpsed_from_afar_keeps_its_whole_error():
    assert Bench().judge(random_flight(100_001)).measures.standoff_entries == ()


def test_the_island_keeps_a_track_that_is_out_of_view_through_the_companions_reboot(tmp_path):
    (tmp_path / "reboot.toml").write_text(
        "duration_s = 20\n[camera]\npan_s_deg = [[6, 0], [7, 150]]\n[[targets]]\nkind = 'buoy'\nat_ne_m = [70, 0]\n"
        "[[faults]]\nkind = 'take_over'\nat_s = 4\nvelocity_ne_mps = [0, 4]\n"
        "[[faults]]\nkind = 'companion_reboot'\nat_s = 8"
    )
    last = Bench().fly(*find_scenarios([str(tmp_path)])).samples[-1]
    assert last.anchor_ne_m[1] > 30
    [kept] = [each.track for each in last.tracks if each.track.confirmed]
    assert math.dist(np.add(last.anchor_ne_m, kept.position_ne_m), (70, 0)) < 15
