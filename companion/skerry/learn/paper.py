"""`make paper`: trains what a published table needs, and prints our figures beside it.

Each training run and each study is kept in --out, so the same command goes on where it stopped.
"""

import argparse
import json
import os
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from skerry.errors import SkerryError
from skerry.files import write_whole
from skerry.learn.checkpoints import WEIGHTS_FILE
from skerry.learn.datasets import Dataset, read_dataset
from skerry.learn.package import package_model
from skerry.learn.paper_plan import PaperRow, PaperTable, Plan
from skerry.learn.recipe import DataSource, Recipe
from skerry.learn.tables.report import FORMAT_VERSION, as_records, markdown, spelled
from skerry.learn.tables.studies import Studies
from skerry.learn.train import TrainingData, train_weights
from skerry.toml_file import read_toml
from skerry.vision.model import BUNDLED_MODEL, CARD_FILE

SMOKE_SETTINGS: dict[str, Any] = {"steps": 2, "batch_size": 2, "learning_rate": 1e-4}
SMOKE_SEEDS = 2
SMOKE_WARNING = "Smoke run: two steps on generated pictures. Our figures mean nothing."


@dataclass(frozen=True)
class Reproduction:
    plan: Plan
    data: Path
    out: Path
    pretrained: Path | None
    workers: int
    smoke: bool

    def table(self, table: PaperTable, dataset: str) -> str:
        seeds = range(min(table.seeds, SMOKE_SEEDS) if self.smoke else table.seeds)
        rows = {}
        for row in table.rows:
            runs = [self._study(dataset, table, row, seed) for seed in seeds]
            published = row.published.get(dataset) or ["-"] * len(table.columns)
            rows[row.label] = {
                column: f"{_ours([_cell(run, table, row, column) for run in runs])} ({figure})"
                for column, figure in zip(table.columns, published, strict=True)
            }
        spread = f"mean ± SD of {len(seeds)} seeds" if len(seeds) > 1 else "seed 0 [95% interval]"
        legend = f"Ours as {spread}, then (published). {SMOKE_WARNING * self.smoke}"
        scored_on = "generated data" if self.smoke else dataset
        return f"## {table.title}: {scored_on}\n\n{legend.strip()}\n\n{markdown(rows)}\n"

    def parts(self, dataset: str) -> tuple[Path, Path]:
        if self.smoke:
            return self.data / "train/labels.json", self.data / "val/labels.json"
        return self.data / self.plan.datasets[dataset].train, self.data / self.plan.datasets[dataset].val

    def _study(self, dataset: str, table: PaperTable, row: PaperRow, seed: int) -> dict[str, Any]:
        name = row.model or table.model
        variant = self.plan.models[name]
        train, val = (_read(path, self.plan.datasets[dataset].ignore_regions) for path in self.parts(dataset))
        steps = -(-self.plan.epochs * len(train.images) // self.plan.recipe["batch_size"])
        settings: dict[str, Any] = self.plan.recipe | variant.recipe | {"steps": steps, "seed": seed}
        recipe = Recipe(
            [DataSource(self.parts(dataset)[0])], **settings | (SMOKE_SETTINGS if self.smoke else {})
        )
        if self.pretrained:
            recipe = replace(recipe, weights=self.pretrained / f"{recipe.base}.pt")
        elif self.smoke and recipe.base == "yolo11n":
            recipe = replace(recipe, weights=BUNDLED_MODEL / WEIGHTS_FILE)

        folder = self.out / dataset / f"{name}-seed{seed}"
        print(f"{folder}: {row.label}", file=sys.stderr)
        data = TrainingData(train.class_names, [list(train.images)], replace(train, images=[]))
        train_weights(recipe, data, folder, self.workers)
        if variant.selector and not (folder / CARD_FILE).exists():
            package_model(recipe, data, folder)
        kept = folder / f"{table.study}-{row.look}.json"
        if not kept.exists():
            model = folder if variant.selector else folder / WEIGHTS_FILE
            tables = getattr(Studies(val, [model], row.look, fit_data=train), table.study)()
            write_whole(
                kept, json.dumps({"format_version": FORMAT_VERSION, "tables": as_records(tables)}).encode()
            )
        return dict(json.loads(kept.read_bytes())["tables"])


@lru_cache
def _read(labels: Path, ignore_regions: bool) -> Dataset:
    dataset = read_dataset(labels)
    if ignore_regions:
        return dataset
    return replace(dataset, images=[replace(i, ignored_xyxy=i.ignored_xyxy[:0]) for i in dataset.images])


def _cell(tables: dict[str, Any], table: PaperTable, row: PaperRow, column: str) -> Any:
    """A column may name a stratum, as "high glare: mAP50". The data may have no image in it."""
    stratum, _, figure = column.rpartition(": ")
    name = row.source or row.label
    if stratum:
        return tables[f"{table.source}: by stratum"].get(f"{stratum}: {name}", {}).get(figure)
    return tables[table.source][name].get(figure)


def _ours(records: Sequence[Any]) -> str:
    if len(records) == 1 or None in records:
        return spelled(None if None in records else records[0])
    values = [record["value"] for record in records]
    return f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"


def _reproduce(arguments: argparse.Namespace) -> None:
    plan = read_toml(arguments.plan, Plan)
    names = list(plan.tables) if arguments.tables == ["all"] else [name.lower() for name in arguments.tables]
    if not names or not plan.tables.keys() >= set(names):
        raise SkerryError(f"Set TABLE to all, or to some of: {' '.join(plan.tables)}")
    wanted = [
        (name, dataset)
        for name in names
        for dataset in plan.tables[name].datasets[: 1 if arguments.smoke else None]
        if dataset in (arguments.datasets or plan.datasets)
    ]
    if not wanted:
        raise SkerryError(
            f"No such table is on that dataset. Set DATASETS to some of: {' '.join(plan.datasets)}"
        )
    work = Reproduction(
        plan, arguments.data, arguments.out, arguments.pretrained, arguments.workers, arguments.smoke
    )
    # Before any training, which takes days.
    for path in (path for _, dataset in wanted for path in work.parts(dataset)):
        if not path.exists():
            raise SkerryError(
                f"{path} does not exist. Put the data there, or set DATA or DATASETS (docs/papers.md)."
            )
    torch.set_num_threads(arguments.threads)
    for name, dataset in wanted:
        text = work.table(plan.tables[name], dataset)
        write_whole(arguments.out / f"{name}-{dataset}.md", text.encode())
        print(text, flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    cores = os.cpu_count() or 1
    parser = argparse.ArgumentParser(prog="python -m skerry.learn.paper", description=__doc__)
    parser.add_argument("plan", type=Path, help="recipes/paper.toml")
    parser.add_argument("tables", nargs="*", help="such as mru-4, or all")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the datasets")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--datasets", nargs="*", help="just these (default: all that a table has)")
    parser.add_argument(
        "--pretrained", type=Path, help="a folder with yolo11n.pt and yolov8n.pt to start from"
    )
    parser.add_argument("--smoke", action="store_true", help="--data holds generated train/ and val/")
    parser.add_argument("--workers", type=int, default=min(8, cores // 2), help="loader processes")
    parser.add_argument("--threads", type=int, default=cores, help="for the network, on a CPU")
    try:
        _reproduce(parser.parse_args(argv))
    except (SkerryError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command resumes.")


if __name__ == "__main__":
    main()
