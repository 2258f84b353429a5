"""Scenarios: what is on the sea, what the aircraft is to do, what goes wrong, and what must hold."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from skerry.errors import SkerryError
from skerry.toml_file import read_toml
from skerry_hil.scenario.scenario import Scenario
from skerry_hil.scenario.sections import ScenarioFile

__all__ = ["BUILT_IN", "Scenario", "find_scenarios", "read_scenario"]

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("builtin").glob("*.toml"))}


def read_scenario(path: Path) -> Scenario:
    written = read_toml(path, ScenarioFile)
    try:
        return Scenario.of(path.stem, written)
    except SkerryError as error:
        raise SkerryError(f"{path}: {error}") from error


def find_scenarios(names: Sequence[str]) -> list[Scenario]:
    """Each name is a file, a folder of them, or a built-in scenario. No names means all that are built in."""
    paths = list(dict.fromkeys(path.resolve() for name in names for path in _paths(name)))
    stems = [path.stem for path in paths]
    if twice := next((stem for stem in stems if stems.count(stem) > 1), None):
        raise SkerryError(
            f"Two scenarios are named {twice}, and their results would be confused. Rename one."
        )
    return [read_scenario(path) for path in paths or BUILT_IN.values()]


def _paths(name: str) -> Iterator[Path]:
    path, spelling = Path(name), name.lower().replace("_", "-")
    if path.is_file():
        yield path
    elif files := sorted(file for file in path.glob("*") if file.suffix.lower() == ".toml"):
        yield from files
    elif spelling in BUILT_IN:
        yield BUILT_IN[spelling]
    else:
        raise SkerryError(
            f"{name} is not a scenario file, a folder of them or a built-in scenario. See: skerry hil --list"
        )
