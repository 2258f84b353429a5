"""Exports a network as ONNX."""

import copy
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxslim
import torch

OPSET = 17
MIN_HALVED_WEIGHTS = 256


def export_onnx(network: Any, path: Path, input_size_px: int | None = None) -> None:
    """Any batch and size in, Ultralytics' output and metadata out. `network` is from `load_checkpoint`."""
    fused = copy.deepcopy(network).cpu().float().eval().fuse(verbose=False)
    head = fused.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            fused,
            (torch.zeros(1, 3, 64, 64),),
            traced,  # type: ignore[arg-type]
            opset_version=OPSET,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={
                "images": {0: "batch", 2: "height", 3: "width"},
                "output0": {0: "batch", 2: "anchors"},
            },
            dynamo=False,
        )
    graph = onnxslim.slim(onnx.load_from_string(traced.getvalue()))
    _store_weights_as_float16(graph.graph)
    metadata = {
        "task": "detect",
        "stride": 32,
        "batch": 1,
        "imgsz": [input_size_px or network.input_size_px] * 2,
        "names": network.names,
    }
    onnx.helper.set_model_props(graph, {key: str(value) for key, value in metadata.items()})
    onnx.save(graph, path)


def _store_weights_as_float16(graph: onnx.GraphProto) -> None:
    """Halves the file. Checkpoints hold no more precision than this, and arithmetic stays in float32."""
    for tensor in graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size >= MIN_HALVED_WEIGHTS:
            name = tensor.name
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
