"""Writes tables as JSON, as Markdown and as plots."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from skerry.files import set_aside, write_whole
from skerry.learn.tables.figures import Table
from skerry.markdown import markdown_text
from skerry.values import Floats
from skerry.vision.settings import DEFAULT_CONFIDENCE

FORMAT_VERSION = 1
TIMED_TABLES = ("Models", "Looks", "Input sizes")
GAIN_TABLES = ("Filters", "Selectors", "Cells seen", "Ablations", "Looks: by stratum")
PREAMBLE = (
    "Brackets hold 95% bootstrap intervals. A gain is in points of mAP over the first row of its table or "
    f"stratum. False boxes and the recall of small targets are counted at confidence {DEFAULT_CONFIDENCE}."
)


def as_records(tables: Mapping[str, Table]) -> dict[str, Any]:
    """By title, row and column: a `value`, and `low` and `high` if it has an interval. None if unmeasurable."""
    return {
        title: {
            name: {column: _record(figure) for column, figure in row.items()} for name, row in table.items()
        }
        for title, table in tables.items()
    }


def set_aside_report(folder: Path) -> None:
    names = "tables.md", "tables.json", *map(_picture_name, TIMED_TABLES + GAIN_TABLES)
    set_aside(folder / name for name in names)


def write_report(tables: Mapping[str, Table], notes: Sequence[str], folder: Path) -> Path:
    records = as_records(tables)
    stored = {"format_version": FORMAT_VERSION, "notes": notes, "tables": records}
    write_whole(folder / "tables.json", json.dumps(stored, indent=1).encode())
    parts = ["# Evaluation", PREAMBLE, *map(markdown_text, notes)]
    for title, table in records.items():
        parts.append(f"## {title}")
        if title in TIMED_TABLES + GAIN_TABLES:
            picture = _picture_name(title)
            _plot(title, table).savefig(folder / picture, dpi=110)
            parts.append(f"![{title}]({picture})")
        parts.append(markdown({name: {key: spelled(row[key]) for key in row} for name, row in table.items()}))
    write_whole(folder / "tables.md", ("\n\n".join(parts) + "\n").encode())
    return folder / "tables.md"


def spelled(record: Mapping[str, float] | None) -> str:
    if record is None:
        return "-"
    if "low" in record:
        return "{value:.2f} [{low:.2f}, {high:.2f}]".format(**record)
    return f"{round(record['value'], 2):g}"


def markdown(rows: Mapping[str, Mapping[str, str]]) -> str:
    """Padded, so that it reads in a terminal too."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["", *columns], *([name, *(row.get(key, "-") for key in columns)] for name, row in rows.items())]
    lines[0] = [markdown_text(cell) for cell in lines[0]]
    for line in lines[1:]:
        line[0] = markdown_text(line[0])
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _picture_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()) + ".png"


def _record(figure: Floats | float) -> dict[str, float] | None:
    value, *samples = np.atleast_1d(figure).tolist()
    if np.isnan(value):
        return None
    interval = np.nanpercentile(samples, (2.5, 97.5)).tolist() if np.isfinite(samples).any() else []
    return {
        key: round(end, 4) for key, end in zip(("value", "low", "high"), [value, *interval], strict=False)
    }


def _plot(title: str, table: Mapping[str, Any]) -> Figure:
    is_timed = title in TIMED_TABLES
    figure = Figure((8, 4.5 if is_timed else 1.4 + 0.3 * len(table)), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title)
    axes.grid(alpha=0.3)
    for place, (name, row) in enumerate(table.items()):
        if not (record := row["mAP" if is_timed else "gain"]):
            continue
        value = record["value"]
        ends = [record.get(end, value) for end in ("low", "high")]
        if is_timed:
            ms = row["ms"]["value"]
            marker = "s" if name.startswith("whole frame") else "o"
            (point,) = axes.plot(ms, value, marker, label=f" {name}".replace("$", r"\$"))
            axes.plot((ms, ms), ends, color=point.get_color(), alpha=0.4)
        else:
            axes.plot(ends, (place, place), "C0-", value, place, "C0o")
    if is_timed:
        axes.set(xlabel="ms a frame", ylabel="mAP")
        if axes.lines:
            axes.set_xscale("log", subs=(2, 5))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("{x:g}")
            figure.legend(loc="outside right upper")
    else:
        axes.axvline(0, color="grey", linewidth=1)
        axes.set_yticks(range(len(table)), list(table))
        axes.set(xlabel="gain in mAP, with its 95% interval", ylim=(len(table) - 0.5, -0.5))
    return figure
