import json
import os
import socket
import subprocess
import sys

import pytest
import torch

from skerry import Detector, SkerryError
from skerry.cli import main
from skerry.learn import checkpoints, train, trainer
from skerry.learn.checkpoints import load_checkpoint
from skerry.learn.recipe import Recipe, read_recipe
from skerry.learn.samples.batches import Batches
from skerry.vision.model import BUNDLED_MODEL
from tests.learn.data import CLASS_NAMES, scattered

QUIET = ("--workers", "0", "--threads", "1")


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def run(labels, folder, **settings):
    recipe = Recipe([{"labels": labels}], **{"steps": 3, "batch_size": 1} | settings)
    train.train_weights(recipe, train.read_training_data(recipe), folder, 0)
    return load_checkpoint(folder / "weights.pt").state_dict()


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def test_a_recipe_gives_a_folder_that_the_detector_opens(labels, tmp_path, monkeypatch, refusal):
    recipe = labels.with_name("recipe.toml")
    recipe.write_text('input_size_px = 256\nset_aside = ["1.png"]\n[[data]]\nlabels = "labels.json"\n')
    command = ["train", "--recipe", str(recipe), "--steps", "1", "--batch-size", "1", *QUIET]
    assert main([*command, "--out", str(tmp_path)]) == 0
    detector = Detector(tmp_path, confidence=0)
    assert detector.class_names == CLASS_NAMES
    assert len(detector(scattered(1).images[0].read()))
    card = json.loads((tmp_path / "card.json").read_text())
    assert (card["training_data"][0]["images"], card["untrusted_classes"]) == (1, list(CLASS_NAMES))
    assert "map" in card["scores"]["set_aside"]

    weights = (tmp_path / "weights.pt").read_bytes()
    monkeypatch.chdir(labels.parent)
    command[2] = recipe.name
    assert main([*command, "--out", str(tmp_path), "--weights-only"]) == 0
    assert "differs in seed" in refusal(*command, "--out", tmp_path, "--seed", 1)
    assert (tmp_path / "weights.pt").read_bytes() == weights


def test_a_run_stopped_at_any_point_ends_as_an_unbroken_one(labels, tmp_path, monkeypatch):
    unbroken = run(labels, tmp_path / "unbroken")
    folder, asked, make_batch = tmp_path / "broken", [], Batches.__getitem__

    def interrupt_once(batches, number):
        asked.append(number)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return make_batch(batches, number)

    def fill_the_disk(path, content):
        if path.name == "weights.pt":
            path.with_name("weights.pt.part").write_bytes(content[:100])
            raise OSError
        write_whole(path, content)

    write_whole = checkpoints.write_whole
    monkeypatch.setattr(trainer, "CHECKPOINT_PERIOD_S", 0)
    monkeypatch.setattr(Batches, "__getitem__", interrupt_once)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "write_whole", fill_the_disk)
        for stop in (KeyboardInterrupt, OSError):
            with pytest.raises(stop):
                run(labels, folder)
    assert same(run(labels, folder), unbroken)
    assert asked == [0, 1, 1, 2]
    assert sorted(path.name for path in folder.iterdir()) == ["recipe.json", "weights.pt"]


def test_divergence_leaves_the_last_good_checkpoint(labels, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_PERIOD_S", 0)
    monkeypatch.setattr(trainer, "rate_share", lambda step, *_: float("nan") if step else 1)
    with pytest.raises(SkerryError, match="diverged"):
        run(labels, tmp_path)
    assert torch.load(tmp_path / "checkpoint.pt")["step"] == 1
    (tmp_path / "checkpoint.pt").write_bytes(b"PK")
    with pytest.raises(SkerryError, match="damaged"):
        run(labels, tmp_path)


def test_two_processes_train_one_network_on_different_batches(labels, tmp_path):
    script = (
        "import sys, torch; from skerry.learn import train, trainer; from skerry.learn.recipe import Recipe;"
        "torch.set_num_threads(1); from pathlib import Path; out = Path(sys.argv[2]); step = train.optimise;"
        "train.optimise = lambda *a: torch.save((n := step(*a)).state_dict(), out / str(trainer.RANK)) or n;"
        "recipe = Recipe([{'labels': sys.argv[1]}], steps=2, batch_size=1);"
        "train.train_weights(recipe, train.read_training_data(recipe), out / 'model', 0)"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1]), "WORLD_SIZE": "2"}
    environment = os.environ | meeting | {"CUDA_VISIBLE_DEVICES": ""}
    environment["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)  # loopback
    processes = [
        subprocess.Popen([sys.executable, "-c", script, labels, tmp_path], env=environment | {"RANK": rank})
        for rank in "01"
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (torch.load(tmp_path / rank) for rank in "01")
    assert same({name: first[name] for name in first if "running" not in name}, second)
    # Each process keeps the statistics of the images that it saw.
    assert not same({name: first[name] for name in first if "running" in name}, second)
    assert load_checkpoint(tmp_path / "model/weights.pt").names == dict(enumerate(CLASS_NAMES))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stpes = 5", "stpes is unknown. Did you mean steps?"),
        ("steps = 0", "steps is wrong. Input should be greater than or equal to 1."),
        ("base = 'resnet'", "'yolo11n' or 'yolov8n'"),
        ("[[data]]\nlabel = 'a'", "Did you mean labels in [data]?"),
        ("[[data]]\nlabels = 'absent.json'", "absent.json does not exist"),
        ("set_aside = ['9.png']", "set_aside names 9.png"),
    ],
)
def test_a_faulty_recipe_gives_one_line(labels, tmp_path, refusal, text, words):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(f"{text}\n[[data]]\nlabels = '{labels}'")
    assert words in refusal("train", "--recipe", recipe, "--out", tmp_path / "model")


def test_a_false_start_does_not_spoil_the_folder_and_other_work_is_left_alone(labels, tmp_path, refusal):
    command = "train", "--data", labels, "--out", tmp_path, *QUIET
    assert "--batch-size is wrong" in refusal(*command, "--batch-size", 0)
    assert "do not exist" in refusal(*command, "--weights", "absent.pt")
    with pytest.raises(SkerryError, match="is not a yolov8n"):
        run(labels, tmp_path, base="yolov8n", weights=BUNDLED_MODEL / "weights.pt")
    (tmp_path / "recipe.json").rename(tmp_path / "weights.pt")
    assert "holds other work" in refusal(*command)


@pytest.mark.parametrize("name", ["bundled-broad.toml", "bundled-upright.toml", "bundled.toml"])
def test_the_bundled_recipes_read_the_data_folder_at_the_root(name):
    root = BUNDLED_MODEL.parents[3]
    sources = read_recipe(root / "recipes" / name).data
    assert {source.labels.resolve().parents[1] for source in sources} == {root.resolve() / "data"}


def test_without_the_train_extra_eval_works_and_the_rest_says_what_to_install(labels, tmp_path):
    data = ["--data", str(labels)]
    commands = [
        ["eval", *data, "--look", "global", "--json", str(tmp_path / "figures.json")],
        ["eval", *data, "--model", str(BUNDLED_MODEL / "weights.pt")],
        ["eval", *data, "--tables", str(tmp_path)],
        ["train", *data, "--out", str(tmp_path / "model")],
    ]
    absent = ["torch", "torchvision", "ultralytics", "sklearn", "scipy", "onnx", "onnxslim", "matplotlib"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from skerry.cli import main;"
        f"print([main(words) for words in {commands}])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == str([0] + [1] * (len(commands) - 1))
    assert all("pip install '.[train]'" in line for line in result.stderr.splitlines())
    assert {"map", "map50", "ap_small", "ms_per_frame"} <= json.loads(
        (tmp_path / "figures.json").read_text()
    ).keys()
