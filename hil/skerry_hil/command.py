"""What `skerry hil` does, once its arguments are parsed."""

import json
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from time import perf_counter

from tqdm import tqdm

from skerry.cli.options import DETECTOR_FLAGS
from skerry.errors import SkerryError
from skerry.files import set_aside
from skerry.link import LINK_BAUD, SerialStream
from skerry_hil.bench import ALL_REPLAYED_UP_TO, Bench, Outcome
from skerry_hil.loop.line import write_pico_files
from skerry_hil.loopback import check_cable
from skerry_hil.report.files import FILE_NAMES, FORMAT_VERSION, REPORT, STOPPED, all_passed, write_files
from skerry_hil.scenario import BUILT_IN, Scenario, find_scenarios
from skerry_hil.scenario.random_flights import random_flight

LOOPBACK_S = 5.0
MAX_RANDOM_FLIGHTS = 100_000
MAX_USUAL_JOBS = 8


def run(arguments: Namespace) -> int:
    if arguments.images and not arguments.seadronessee:
        raise SkerryError("--images holds SeaDronesSee's frames. Add --seadronessee, or leave it out.")
    if arguments.list:
        for scenario in find_scenarios([]):
            print(f"{scenario.name:22}{scenario.written.description}")
        print(f"Their files are in {next(iter(BUILT_IN.values())).parent}")
        return 0
    if arguments.loopback:
        return _check_cable(arguments)
    if arguments.pico:
        if len(arguments.scenarios) != 1 or len(scenarios := _scenarios(arguments)) != 1:
            raise SkerryError("--pico writes the faults of one scenario. Name one, such as jitter-20.")
        files = write_pico_files(scenarios[0], arguments.out)
        print(f"Copy them to the Pico with: mpremote cp {' '.join(map(str, files))} : + reset")
        return 0
    detector = {flag: value for flag in DETECTOR_FLAGS if (value := getattr(arguments, flag)) is not None}
    bench = Bench(arguments.target, arguments.without, arguments.simulator, arguments.image, detector)
    if arguments.compare is not None or arguments.seadronessee:
        return _compare(arguments, bench)
    return _fly(arguments, bench, _scenarios(arguments))


def _scenarios(arguments: Namespace) -> list[Scenario]:
    if not 0 <= (arguments.seed or 0) < 2**31:
        raise SkerryError(f"--seed is {arguments.seed}. Give a number from 0 to {2**31 - 1}.")
    if arguments.random is None:
        scenarios = find_scenarios(arguments.scenarios)
        return scenarios if arguments.seed is None else [each.with_seed(arguments.seed) for each in scenarios]
    if arguments.scenarios or not 0 < arguments.random <= MAX_RANDOM_FLIGHTS:
        raise SkerryError(
            f"--random makes its own scenarios. Name none, and give from 1 to {MAX_RANDOM_FLIGHTS}."
        )
    return [random_flight((arguments.seed or 0) + number) for number in range(arguments.random)]


def _fly(arguments: Namespace, bench: Bench, scenarios: Sequence[Scenario]) -> int:
    jobs = min(os.cpu_count() or 1, MAX_USUAL_JOBS) if arguments.jobs is None else arguments.jobs
    if jobs < 1:
        raise SkerryError(f"--jobs is {jobs}. Give 1 or more.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    # An earlier pass must not stand for a run that breaks off.
    set_aside(arguments.out / name for name in FILE_NAMES)
    if bench.simulator:
        print(
            "For each scenario: arm and take off, put the enable switch down and up, and select GUIDED or OFFBOARD."
        )
    outcomes, start_s = [], perf_counter()
    is_long = len(scenarios) > ALL_REPLAYED_UP_TO
    try:
        for outcome in tqdm(bench.run(scenarios, jobs), total=len(scenarios), leave=False, disable=None):
            outcomes.append(outcome)
            if outcome.failures or not is_long:
                tqdm.write(_line(outcome))
    except KeyboardInterrupt:
        left = [
            Outcome(each.name, "", each.written.seed, skipped=STOPPED) for each in scenarios[len(outcomes) :]
        ]
        write_files(arguments.out, bench, [*outcomes, *left])
        print(f"Stopped after {len(outcomes)} of {len(scenarios)}. Open {arguments.out / REPORT}")
        raise
    write_files(arguments.out, bench, outcomes)
    flown = [outcome.measures for outcome in outcomes if outcome.measures]
    if arguments.random:
        excuses = Counter(entry.excuse for each in flown for entry in each.standoff_entries if entry.excuse)
        for excuse, count in excuses.most_common():
            print(f"Stand-offs entered because {excuse.value}: {count}")
    print(
        f"{sum(outcome.passed for outcome in outcomes)} of {len(flown)} passed on {bench.target}: "
        f"{sum(each.flight_s for each in flown):.0f} s of flight in {perf_counter() - start_s:.0f} s. "
        f"Open {arguments.out / REPORT}"
    )
    return 0 if all_passed(outcomes) else 1


def _line(outcome: Outcome) -> str:
    if (measures := outcome.measures) is None:
        return f"skip  {outcome.name:22}{outcome.skipped}"
    nearest = (
        "no target" if measures.min_separation_m is None else f"nearest {measures.min_separation_m:3.0f} m"
    )
    tracking = f"IDF1 {measures.idf1:5.1f}, {measures.id_switches} id switches"
    figures = f"{nearest}, {tracking if measures.targets_in_view else 'none in view'}"
    return "\n        ".join(
        [
            f"{'pass' if outcome.passed else 'FAIL'}  {outcome.name:21} {figures}",
            *outcome.failures,
            *outcome.excused,
        ]
    )


def _check_cable(arguments: Namespace) -> int:
    with closing(SerialStream(arguments.loopback, LINK_BAUD)) as port:
        report = check_cable(port, LINK_BAUD, LOOPBACK_S)
    arguments.out.mkdir(parents=True, exist_ok=True)
    figures = {"version": FORMAT_VERSION, "passed": not report.failures, **asdict(report)}
    set_aside([path := arguments.out / "loopback.json"])
    path.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    if report.median_delay_ms is not None:
        print(
            f"{report.blocks} blocks: {report.blocks_lost} lost, {report.bit_errors} bit errors. Delay "
            f"{report.median_delay_ms:.1f} ms, at worst {report.worst_delay_ms:.1f}. "
            f"{report.bytes_per_s} bytes a second."
        )
    print("\n".join(f"FAIL  {failure}" for failure in report.failures) or "pass")
    return 1 if report.failures else 0


def _compare(arguments: Namespace, bench: Bench) -> int:
    try:
        from skerry_hil.compare import tables
    except ImportError as error:
        raise SkerryError(
            f"The comparison needs its peers ({error}). In Skerry's folder, run: pip install '.[peers]'"
        ) from error
    if bench.target != "host" or bench.without or bench.simulator:
        raise SkerryError("The comparison runs on the host. Leave out --target, --without and --simulator.")
    if arguments.seadronessee:
        found = tables.on_seadronessee(arguments.seadronessee, arguments.images, bench.detector)
    else:
        arguments.scenarios = arguments.scenarios or tables.USUAL_SCENARIOS
        found = tables.on_scenarios(bench, _scenarios(arguments), arguments.compare)
    print(tables.write(found, arguments.out))
    return 0
