import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from skerry import Detector
from skerry.cli import main
from skerry.learn.datasets import Dataset
from skerry.learn.derived import with_classes
from skerry.learn.metrics import score
from skerry.learn.tables import figures, studies
from skerry.learn.tables.report import markdown
from skerry.learn.tables.scorer import Scorer
from tests.learn.data import CLASS_NAMES, drawn, scattered, write_coco
from tests.vision.fakes import rectangle_model


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    monkeypatch.setattr(figures, "BOOTSTRAP_SAMPLES", 20)


def test_cached_cells_give_what_the_detector_gives_without_running_it_again(monkeypatch):
    model, dataset = rectangle_model(), scattered(4, (1920, 1080), (7, 24))
    monkeypatch.setattr(studies, "load_model", lambda path, engine: model)
    # The data numbers its classes the other way round.
    swapped = Dataset(CLASS_NAMES[::-1], [replace(i, class_id=1 - i.class_id) for i in dataset.images])
    study = studies.Studies(
        swapped, [Path("model.onnx")], fit_data=scattered(2, (1920, 1080), (7, 24), seed=1)
    )
    tables = study.selectors() | study.ablations()
    assert len(model.engine.shapes) == 10 * (4 + 2)
    for count in (0, 2, 9):
        detector = Detector(model, "mru", 0.001, budget=count / 2)
        direct = score(dataset, [detector(image.read()) for image in dataset.images], CLASS_NAMES)
        assert tables["Cells seen"][f"K = {count}"]["mAP"][0] == pytest.approx(direct["map"], abs=0.006)
    capture = {
        name: row["utility capture"][0] for name, row in tables["Selectors"].items() if name != "global"
    }
    assert capture["oracle"] == pytest.approx(100)
    assert capture["random"] < capture["true small count"] <= 100
    assert {"predictions only", "label at IoU 0.5", "no protection"} <= tables["Ablations"].keys()


def test_strata_follow_the_glare_score_and_the_count_of_targets():
    def image(targets, white_rows):
        pixels = np.zeros((100, 100, 3), np.uint8)
        pixels[:white_rows] = 255
        return replace(drawn((100, 100), [(0, 0, 9, 9)] * targets), read=pixels.copy)

    strata = Scorer(Dataset(CLASS_NAMES, [image(5, 70), image(0, 20), image(2, 0)])).strata
    assert {name: np.flatnonzero(images).tolist() for name, images in strata.items()} == {
        "low glare": [1, 2],
        "high glare": [0],
        "low density": [1],
        "medium density": [2],
        "high density": [0],
    }


def test_eval_writes_tables_and_plots(labels, tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "load_model", lambda path, engine: rectangle_model())
    words = [
        "eval",
        "--data",
        labels,
        "--tables",
        tmp_path,
        "--only",
        "looks",
        "input_sizes",
        "filters",
        "models",
    ]
    (tmp_path / "tables.md").write_text("earlier")
    assert main(list(map(str, [*words, "--right-images", labels.parent / "images", "--look", "global"]))) == 0
    assert (tmp_path / "tables.md.~1~").read_text() == "earlier"
    tables = json.loads((tmp_path / "tables.json").read_text())["tables"]
    row = tables["Looks"]["mru"]
    assert row["mAP"]["low"] <= row["mAP"]["value"] <= row["mAP"]["high"]
    assert (row["inputs"]["value"], row["mAP50"]["value"]) == (3, 100)
    assert "whole frame in the time of glimpse" in tables["Looks"]
    small, large = (tables["Input sizes"][f"whole frame at {side}"]["GFLOPs a frame"] for side in (640, 1280))
    assert large["value"] / small["value"] == pytest.approx(1280 * 864 / (640 * 448), rel=1e-3)
    assert tables["Filters"]["line and stereo"]["gain"]["value"] == 0
    assert 1 < tables["Models"]["bundled"]["million parameters"]["value"] < 4
    assert "![Looks](looks.png)" in (tmp_path / "tables.md").read_text()
    assert cv2.imread(tmp_path / "looks.png").std() > 0


def test_chosen_classes_keep_their_own_targets():
    (image,) = with_classes(
        Dataset(CLASS_NAMES, [drawn((9, 9), [(0, 0, 1, 1)], [(2, 2, 4, 4)])]), ["Boat"]
    ).images
    assert (image.xyxy.tolist(), image.class_id.tolist()) == ([[2, 2, 4, 4]], [0])


def test_eval_refuses_what_it_cannot_do(labels, tmp_path, refusal):
    command = "eval", "--data", labels
    assert "Choose from swimmer, boat" in refusal(*command, "--classes", "whale")
    assert "Add --tables" in refusal(*command, "--compare", "other")
    assert "Give the training data" in refusal(*command, "--tables", tmp_path, "--fit-data", labels)
    again = labels.parent / "images/.." / labels.name
    assert "Give the training data" in refusal(*command, "--tables", tmp_path, "--fit-data", again)
    assert "would overwrite" in refusal(*command, "--json", labels)


def test_eval_says_when_a_zero_is_only_a_name_that_the_model_lacks(tmp_path, capsys):
    labels = write_coco(scattered(1), tmp_path)
    labels.write_text(labels.read_text().replace('"swimmer"', '"person"'))
    assert main(["eval", "--data", str(labels), "--look", "global"]) == 0
    assert "The mean counts 0 for person, since" in capsys.readouterr().out


def test_a_name_stays_text_in_a_table():
    assert markdown({"<b>|\n": {"a*": "1"}}).splitlines()[::2] == [r"|         | a\* |", r"| \<b\>\| | 1   |"]
