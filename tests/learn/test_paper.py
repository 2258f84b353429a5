import re
import shutil
from pathlib import Path

import pytest
import torch

from skerry.cli.eval import STUDIES
from skerry.learn import paper, train
from skerry.learn.paper_plan import Plan
from skerry.learn.recipe import Recipe
from skerry.learn.tables import studies
from skerry.toml_file import read_toml
from tests.vision.fakes import rectangle_model

PLAN = Path(__file__).parents[2] / "recipes/paper.toml"


def test_the_plan_is_whole():
    plan = read_toml(PLAN, Plan)
    for model in plan.models.values():
        Recipe([{"labels": ""}], **plan.recipe | model.recipe)
    for table in plan.tables.values():
        assert table.study in STUDIES
        for row in table.rows:
            assert (row.model or table.model) in plan.models
            assert set(row.published) <= set(table.datasets) <= set(plan.datasets)
            assert all(len(figures) == len(table.columns) for figures in row.published.values())


def test_a_table_is_trained_printed_and_then_resumed(labels, tmp_path, monkeypatch, capsys):
    for part in ("train", "val"):
        shutil.copytree(labels.parent, tmp_path / part)
    monkeypatch.setitem(paper.SMOKE_SETTINGS, "input_size_px", 256)
    monkeypatch.setattr(studies, "load_model", lambda path, engine: rectangle_model())
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    words = list(map(str, [PLAN, "resi-5", "--smoke", "--data", tmp_path, "--out", tmp_path, "--workers", 0]))
    paper.main(words)
    printed = capsys.readouterr().out
    assert re.search(r"Resi-YOLO \| 100.00 ± 0.00 \(66.0\) \| - \(61.0\)", printed)
    assert "Our figures mean nothing" in printed
    assert len(list(tmp_path.glob("seadronessee/*-seed[01]/weights.pt"))) == 4

    monkeypatch.setattr(train, "optimise", None)
    monkeypatch.setattr(paper, "Studies", None)
    paper.main(words)
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "mru-4 mru-5"),
        (["mru-4"], "instances_train.json does not exist"),
        (["resi-4", "--datasets", "visdrone"], "No such table"),
    ],
)
def test_what_is_missing_is_said_before_any_training(tmp_path, words, cause):
    with pytest.raises(SystemExit, match=cause):
        paper.main([str(PLAN), *words, "--data", str(tmp_path), "--out", str(tmp_path)])
