"""Writes a run's three files."""

import json
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from jinja2 import Environment, PackageLoader, StrictUndefined

from skerry_hil.bench import Bench, Outcome
from skerry_hil.judge.measures import Measures

FORMAT_VERSION = 1
FILE_NAMES = SUMMARY, JUNIT, REPORT = "summary.json", "junit.xml", "report.html"
MAX_REPLAYS = 60
STOPPED = "the run was stopped first"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_files(folder: Path, bench: Bench, outcomes: Sequence[Outcome]) -> None:
    flown = [outcome for outcome in outcomes if outcome.measures is not None]
    summary = {
        "version": FORMAT_VERSION,
        "target": bench.target,
        "without": bench.without,
        "passed": all_passed(outcomes),
        "scenarios": [_row(outcome) for outcome in flown],
        "skipped": [
            {"name": outcome.name, "reason": outcome.skipped} for outcome in outcomes if outcome.skipped
        ],
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    _junit(bench, outcomes).write(folder / JUNIT, "utf-8", xml_declaration=True)
    (folder / REPORT).write_text(_page(bench, outcomes), encoding="utf-8")


def all_passed(outcomes: Sequence[Outcome]) -> bool:
    """A run that flew nothing has proved nothing, and nor has one that was stopped."""
    if any(outcome.skipped == STOPPED for outcome in outcomes):
        return False
    return any(outcome.passed for outcome in outcomes) and not any(outcome.failures for outcome in outcomes)


def _row(outcome: Outcome) -> dict[str, Any]:
    assert outcome.measures is not None
    figures = {key.name: getattr(outcome.measures, key.name) for key in fields(Measures)}
    figures["standoff_entries"] = [
        {
            "target": entry.target + 1,
            "time_s": entry.time_s,
            "least_separation_m": round(entry.least_separation_m, 1),
            "excuse": entry.excuse and entry.excuse.name.lower(),
        }
        for entry in outcome.measures.standoff_entries
    ]
    head = {
        "name": outcome.name,
        "passed": outcome.passed,
        "failures": list(outcome.failures),
        "seed": outcome.seed,
    }
    return head | figures | {"clean_idf1": outcome.clean_idf1, "wall_s": round(outcome.wall_s, 2)}


def _junit(bench: Bench, outcomes: Sequence[Outcome]) -> "ElementTree[Element]":
    suites = Element("testsuites")
    suite = SubElement(
        suites,
        "testsuite",
        name=f"skerry hil on {bench.target}",
        tests=str(len(outcomes)),
        failures=str(sum(bool(outcome.failures) for outcome in outcomes)),
        errors="0",
        skipped=str(sum(bool(outcome.skipped) for outcome in outcomes)),
        time=f"{sum(outcome.wall_s for outcome in outcomes):.3f}",
    )
    for outcome in outcomes:
        name = NOT_IN_XML.sub("?", outcome.name)
        case = SubElement(suite, "testcase", classname="skerry.hil", name=name, time=f"{outcome.wall_s:.3f}")
        if outcome.skipped:
            SubElement(case, "skipped", message=outcome.skipped)
        elif outcome.failures:
            SubElement(case, "failure", message=outcome.failures[0]).text = "\n".join(outcome.failures)
    indent(suites)
    return ElementTree(suites)


def _page(bench: Bench, outcomes: Sequence[Outcome]) -> str:
    ordered = sorted(outcomes, key=lambda outcome: not outcome.failures)
    replays = [(row, outcome.replay) for row, outcome in enumerate(ordered) if outcome.replay][:MAX_REPLAYS]
    pages = Environment(loader=PackageLoader(__package__, "page"), autoescape=True, undefined=StrictUndefined)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages.get_template("report.html").render(
        bench=bench,
        outcomes=ordered,
        flown=[outcome.measures for outcome in outcomes if outcome.measures],
        passed=all_passed(outcomes),
        replays=dict(replays),
    )
