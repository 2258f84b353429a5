"""Flies scenarios on a target, and judges them."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from math import radians
from multiprocessing import get_context
from pathlib import Path
from signal import SIG_DFL, SIGINT, signal
from time import perf_counter
from typing import Any

from skerry.capture.mount import Mount
from skerry.errors import SkerryError
from skerry.link import Activity
from skerry_hil.aircraft import STEP_US
from skerry_hil.islands import HostIsland, Island
from skerry_hil.islands.board import BoardIsland
from skerry_hil.islands.sabotaged import SabotagedIsland, Safeguard
from skerry_hil.judge.identity import identity, island_instants
from skerry_hil.judge.measures import Measures, measure
from skerry_hil.judge.verdict import failures
from skerry_hil.loop.flight import Rig, fly
from skerry_hil.loop.flyer import Flyer, SimulatedFlyer
from skerry_hil.loop.record import Flight, Sample
from skerry_hil.loop.sight import ModelledSight, RenderedSight, Sight
from skerry_hil.report.replay import replay_of
from skerry_hil.scenario import Scenario
from skerry_hil.scenario.faults import OF_THE_AUTOPILOT

SERIAL = "serial:"
SETTLING_S = 3.0
ALL_REPLAYED_UP_TO = 60  # scenarios; of more, only failures are


@dataclass(frozen=True)
class Outcome:
    name: str
    description: str
    seed: int
    failures: Sequence[str] = ()
    skipped: str | None = None  # why
    measures: Measures | None = None
    clean_idf1: float | None = None
    wall_s: float = 0.0
    replay: dict[str, Any] | None = None

    @property
    def passed(self) -> bool:
        return self.measures is not None and not self.failures

    @property
    def excused(self) -> list[str]:
        """The stand-offs that it entered and still passed."""
        return [
            f"excused: at {entry.time_s:.1f} s it came within {entry.least_separation_m:.1f} m of target "
            f"{entry.target + 1}, but {entry.excuse.value}"
            for entry in (self.measures.standoff_entries if self.measures and self.passed else ())
            if entry.excuse
        ]


@dataclass(frozen=True)
class Bench:
    target: str = "host"  # or qemu, or serial:LINK,AUTOPILOT
    without: Safeguard | None = None
    simulator: str | None = None
    image: Path | None = None  # for qemu
    detector: dict[str, Any] = field(default_factory=dict)  # `Detector`'s arguments, for rendered frames

    def __post_init__(self) -> None:
        if self.target not in ("host", "qemu") and not (len(set(self._ports)) == 2 and all(self._ports)):
            raise SkerryError(
                f"There is no target {self.target}. Give host, qemu, or serial:LINK,AUTOPILOT with two ports."
            )
        if self.image and self.target != "qemu":
            raise SkerryError("--image is for QEMU. Add --target qemu, or flash a board with: make flash")
        if self.without and self.target != "host":
            raise SkerryError("No firmware image can turn a safeguard off. Use --without with --target host.")

    @property
    def in_real_time(self) -> bool:
        return bool(self._ports or self.simulator)

    def run(self, scenarios: Sequence[Scenario], jobs: int = 1) -> Iterator[Outcome]:
        """In order. More than one job starts new processes, so a script needs its `__main__` guard."""
        replays = [len(scenarios) <= ALL_REPLAYED_UP_TO] * len(scenarios)
        if jobs == 1 or len(scenarios) == 1 or self.in_real_time:
            yield from map(self.judge, scenarios, replays)
            return
        # Ctrl-C ends a worker, which would otherwise go on to the flights in its queue.
        workers = ProcessPoolExecutor(
            min(jobs, len(scenarios)), get_context("spawn"), signal, (SIGINT, SIG_DFL)
        )
        try:
            yield from workers.map(self.judge, scenarios, replays)
        finally:
            workers.shutdown(cancel_futures=True)

    def judge(self, scenario: Scenario, with_replay: bool = False) -> Outcome:
        written, start_s = scenario.written, perf_counter()
        outcome = Outcome(scenario.name, written.description, written.seed)
        if reason := self._cannot_fly(scenario):
            return replace(outcome, skipped=reason)
        flight, clean_idf1 = self.fly(scenario), None
        if written.must.max_idf1_loss is not None:
            clean_idf1 = round(identity(island_instants(self.fly(scenario.without_faults()))).idf1, 2)
        measures = measure(flight)
        reasons = failures(flight, measures, clean_idf1)
        replay = replay_of(flight, measures) if with_replay or reasons else None
        wall_s = perf_counter() - start_s
        return replace(
            outcome, failures=reasons, measures=measures, clean_idf1=clean_idf1, wall_s=wall_s, replay=replay
        )

    def fly(self, scenario: Scenario) -> Flight:
        with ExitStack() as opened:
            island = opened.enter_context(closing(self._island(scenario)))
            flyer: Flyer
            if self.simulator:
                from skerry_hil.loop.simulator import Simulator

                mount = Mount(gimbal=False, pitch_down_rad=radians(scenario.written.camera.pitch_down_deg))
                flyer = simulator = opened.enter_context(closing(Simulator(self.simulator, mount)))
                scenario = scenario.moved_to(simulator.wait_until_airborne())
            else:
                if self._ports:
                    # A board remembers the last flight's tracks and mission, and forgets them on another sea.
                    longitude_deg = secrets.randbelow(360_000) / 1e3 - 180
                    scenario = scenario.moved_to(replace(scenario.frame.anchor, longitude_deg=longitude_deg))
                flyer = SimulatedFlyer(scenario)
            return fly(
                scenario,
                Rig(island, flyer, self._sight(scenario), self.in_real_time),
                until=_is_over(scenario),
            )

    @property
    def _ports(self) -> list[str]:
        return self.target.removeprefix(SERIAL).split(",") if self.target.startswith(SERIAL) else []

    def _cannot_fly(self, scenario: Scenario) -> str | None:
        camera = scenario.written.camera
        if self.in_real_time and camera.detections == "rendered":
            return "rendering would hold up a flight in real time"
        if self._ports and scenario.spans("island_reboot"):
            return "the bench cannot reset a board"
        if self.simulator and (scenario.spans(*OF_THE_AUTOPILOT) or camera.pan_s_deg or camera.sweep_deg):
            return "it needs the autopilot model, for a fault or for the gimbal"
        return None

    def _island(self, scenario: Scenario) -> Island:
        if self._ports:
            return BoardIsland(*self._ports)
        if self.target == "qemu":
            from skerry_hil.islands.qemu import QemuIsland

            return QemuIsland() if self.image is None else QemuIsland(self.image)
        camera = scenario.written.camera
        latency_us = round((camera.delay_ms + camera.processing_ms) * 1e3) + STEP_US
        return HostIsland() if self.without is None else SabotagedIsland(self.without, latency_us)

    def _sight(self, scenario: Scenario) -> Sight:
        if scenario.written.camera.detections == "modelled":
            return ModelledSight(scenario)
        from skerry.vision.detector import Detector

        return RenderedSight(scenario, Detector(**self.detector))


def _is_over(scenario: Scenario) -> Callable[[Sample], bool] | None:
    """A flight that must finish its mission ends there, once the last fault has had its effect."""
    if not scenario.written.must.finish_mission:
        return None
    duration_s = scenario.written.duration_s
    edges_s = [edge_s for span in scenario.spans() for edge_s in span[1:] if edge_s < duration_s]
    earliest_s = max(edges_s, default=0.0) + SETTLING_S
    return lambda sample: sample.time_s >= earliest_s and sample.activity is Activity.HOLD_MISSION_DONE
