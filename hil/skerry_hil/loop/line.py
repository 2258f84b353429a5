"""The faults on the link between companion and island, for the bench's own line and for a Pico's."""

import json
import shutil
from pathlib import Path
from typing import Any, Literal

from skerry.errors import SkerryError
from skerry.files import set_aside
from skerry.link import LINK_BAUD
from skerry_hil import pico
from skerry_hil.pico.impairment import Impairment, Spell
from skerry_hil.scenario import Scenario

Direction = Literal["to_island", "to_companion"]
DIRECTIONS: tuple[Direction, Direction] = ("to_island", "to_companion")
MAX_PICO_SPELLS = 200


def impairments(scenario: Scenario) -> list[Impairment]:
    """One for each of `DIRECTIONS`."""
    return [
        Impairment([Spell(**spell) for spell in _spells(scenario, direction)], scenario.written.seed + number)
        for number, direction in enumerate(DIRECTIONS)
    ]


def write_pico_files(scenario: Scenario, folder: Path) -> list[Path]:
    spells = {direction: _spells(scenario, direction) for direction in DIRECTIONS}
    if not 0 < max(map(len, spells.values())) <= MAX_PICO_SPELLS:
        raise SkerryError(
            f"A Pico takes from 1 to {MAX_PICO_SPELLS} spells of link or blackout faults. "
            f"Give a scenario with that many, not {scenario.name}."
        )
    folder.mkdir(parents=True, exist_ok=True)
    faults = folder / "faults.json"
    programs = [Path(pico.__file__).with_name(name) for name in ("main.py", "impairment.py")]
    set_aside([faults, *(folder / program.name for program in programs)])
    faults.write_text(json.dumps({"version": 1, "baud": LINK_BAUD, "seed": scenario.written.seed} | spells))
    return [*(Path(shutil.copy(program, folder)) for program in programs), faults]


def _spells(scenario: Scenario, direction: Direction) -> list[dict[str, Any]]:
    return [
        {
            "start_ms": round(start_s * 1e3),
            "end_ms": round(end_s * 1e3),
            "delay_ms": round(fault.delay_ms),
            "jitter_ms": round(fault.jitter_ms),
            "drop_share": 1.0 if fault.kind == "blackout" else fault.drop_share,
            "reorder": fault.reorder,
            "bit_error_rate": fault.bit_error_rate,
        }
        for fault, start_s, end_s in scenario.spans("link", "blackout")
        if fault.direction in ("both", direction)
    ]
