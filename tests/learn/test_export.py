import argparse

import cv2
import numpy as np
import onnx
import pytest
import torch

from skerry import Detector, SkerryError
from skerry.cli import export
from skerry.learn.architecture import build_network
from skerry.learn.checkpoints import load_checkpoint, save_checkpoint
from skerry.learn.export import MIN_HALVED_WEIGHTS, export_onnx
from skerry.learn.half_check import check_half, run_as_typed
from skerry.vision.boxes import ious
from skerry.vision.gpu.half import in_half_precision
from skerry.vision.gpu.known_answer import trial_picture
from skerry.vision.model import BUNDLED_MODEL, load_model
from tests.vision.scenes import rendered_view


def run(*words):
    parser = argparse.ArgumentParser()
    export.add_arguments(parser)
    return export.run(parser.parse_args(list(map(str, words))))


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"p2": True},
        {"cbam": True},
        {"p2": True, "cbam": True},
        {"base": "yolov8n", "p2": True, "cbam": True},
    ],
    ids=lambda variant: "-".join(variant) or "plain",
)
def test_every_variant_exports_and_matches_torch(tmp_path, monkeypatch, variant):
    monkeypatch.setattr("skerry.learn.half_check.DYNAMIC_SIZE_PX", (160, 96))
    picture = cv2.resize(trial_picture(), (160, 96))
    pixels = torch.tensor(cv2.dnn.blobFromImage(picture, 1 / 255, swapRB=True))
    torch.manual_seed(0)
    network = build_network(["swimmer", "boat"], **variant)
    # Untrained, it says the same of every picture until its layers are scaled to one.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.3)
    network.train()(pixels)
    save_checkpoint(network, tmp_path / "weights.pt")
    network = load_checkpoint(tmp_path / "weights.pt")
    export_onnx(network, tmp_path / "network.onnx")

    # The export holds its weights in FP16, and an untrained network magnifies that rounding.
    for weights in network.fuse(verbose=False).parameters():
        if weights.numel() >= MIN_HALVED_WEIGHTS:
            weights.data = weights.data.half().float()
    wanted = network(pixels)[0][0].detach().numpy()
    assert np.abs(wanted - network(pixels.flip(3))[0][0].detach().numpy())[:4].max() > 3
    full = onnx.load(tmp_path / "network.onnx")
    given = run_as_typed(full, picture)
    assert np.abs(given - wanted)[:4].max() < 0.05
    assert given[4:] == pytest.approx(wanted[4:], rel=0.005)
    assert np.median(np.abs(run_as_typed(in_half_precision(full), picture) - wanted)[:4]) < 0.05
    assert Detector(tmp_path / "network.onnx").model.engine(picture[None]).shape[1:] == wanted.shape


def test_fp16_has_half_convolutions_float_boxes_and_the_same_finds(tmp_path):
    assert run("--out", tmp_path / "half.onnx", "--fp16") == 0
    graph = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "half.onnx"), strict_mode=True).graph
    is_half = {
        value.name: value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16 for value in graph.value_info
    }
    for node in graph.node:
        if node.op_type == "Conv" or "/dfl/" in node.name:
            assert is_half[node.output[0]] == ("/dfl/" not in node.name)
    assert graph.output[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    image = rendered_view().image_bgr
    half, full = (Detector(model, "global")(image) for model in (tmp_path / "half.onnx", None))
    assert len(half) == len(full) > 0
    assert (ious(half.xyxy, full.xyxy).max(axis=1) > 0.9).all()


def test_a_network_that_overflows_in_fp16_is_refused(monkeypatch):
    monkeypatch.setattr("skerry.learn.half_check.DYNAMIC_SIZE_PX", (64, 64))
    full = onnx.load(BUNDLED_MODEL / "network.onnx")
    first = next(node for node in full.graph.node if node.op_type == "Conv")
    full.graph.initializer.append(
        onnx.numpy_helper.from_array(np.full((16, 3, 3, 3), 2e4, np.float32), "large")
    )
    first.input[1] = "large"
    with pytest.raises(SkerryError, match="without --fp16"):
        check_half(full, in_half_precision(full), trial_picture())


def test_export_overwrites_nothing_and_names_a_bad_model(tmp_path):
    (tmp_path / "mine.onnx").write_text("mine")
    with pytest.raises(SkerryError, match="not a new"):
        run("--out", tmp_path / "mine.onnx")
    with pytest.raises(SkerryError, match="Add --fp16"):
        run("--out", tmp_path / "new.onnx", "--photo", tmp_path / "sea.jpg")
    with pytest.raises(SkerryError, match="not an Ultralytics ONNX"):
        run("--model", tmp_path / "mine.onnx", "--out", tmp_path / "new.onnx")


def test_bare_weights_run_at_the_size_that_they_were_trained_for(tmp_path):
    network = load_checkpoint(BUNDLED_MODEL / "weights.pt")
    save_checkpoint(network, tmp_path / "large.pt", 1000)
    save_checkpoint(network, tmp_path / "tiles.pt", 256)
    assert load_model(tmp_path / "large.pt").engine.input_size_px == (1024, 1024)
    assert load_checkpoint(tmp_path / "tiles.pt").input_size_px == 640
