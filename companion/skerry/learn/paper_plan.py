"""The shape of recipes/paper.toml, which explains each key."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import with_config

from skerry.toml_file import STRICT_KEYS
from skerry.vision.settings import LookName


@dataclass(frozen=True)
class PaperDataset:
    train: Path
    val: Path
    ignore_regions: bool = True


@dataclass(frozen=True)
class PaperModel:
    recipe: dict[str, Any] = field(default_factory=dict)
    selector: bool = False


@dataclass(frozen=True)
class PaperRow:
    label: str
    source: str = ""
    model: str = ""
    look: LookName = "global"
    published: dict[str, list[float | Literal["-"]]] = field(default_factory=dict)


@dataclass(frozen=True)
class PaperTable:
    title: str
    datasets: list[str]
    study: str
    source: str
    columns: list[str]
    rows: list[PaperRow]
    model: str = ""
    seeds: int = 1


@with_config(STRICT_KEYS)
@dataclass(frozen=True)
class Plan:
    epochs: int
    recipe: dict[str, Any]
    datasets: dict[str, PaperDataset]
    models: dict[str, PaperModel]
    tables: dict[str, PaperTable]
    format_version: Literal[1] = 1
