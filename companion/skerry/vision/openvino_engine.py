"""Runs an Ultralytics ONNX detector on the CPU."""

import ast
import sys
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from skerry.errors import SkerryError
from skerry.values import Floats, Image
from skerry.vision.engine import PADDING_GREY

# Importing OpenVINO reports usage over the network unless its telemetry package looks absent.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402

COMPILED_SHAPES_KEPT = 16
# By then a shape has lost about as much time in the any-shape network as its own takes to compile.
USES_WORTH_COMPILING = 64
EXPORT_REMEDY = "Export one with: yolo export model=WEIGHTS.pt format=onnx dynamic=True"


def padded(images_bgr: Image, shape: tuple[int, ...]) -> Image:
    growth = [(0, fixed - size) for fixed, size in zip(shape, images_bgr.shape, strict=True)]
    return np.pad(images_bgr, growth, constant_values=PADDING_GREY)


@cache
def _onnx_reader() -> Any:
    """Kept for good, so that its library is never unloaded under a graph or an error that came from it."""
    return ov.frontend.FrontEndManager().load_by_framework("onnx")


class OpenVinoEngine:
    """Compiles the network once for each input shape, which runs a sixth faster than one dynamic shape."""

    def __init__(self, onnx_path: Path) -> None:
        self._core = ov.Core()
        try:
            reader = _onnx_reader()
            self._graph = reader.convert(reader.load(onnx_path))
            self.class_names: tuple[str, ...] = tuple(self._metadata("names").values())
            height_px, width_px = self._metadata("imgsz")
            rows = self._graph.output().partial_shape[1]
        except Exception as error:  # The reader's errors share no other base.
            raise SkerryError(f"{onnx_path} is not an Ultralytics ONNX detector. {EXPORT_REMEDY}") from error
        output_shape = self._graph.output().partial_shape
        if len(output_shape) != 3 or not rows.compatible(ov.Dimension(4 + len(self.class_names))):
            raise SkerryError(f"{onnx_path} does not output plain boxes and class scores. {EXPORT_REMEDY}")
        self.input_size_px = (int(width_px), int(height_px))
        input_shape = self._graph.input().partial_shape
        self.fixed_shape = (
            (input_shape[0].get_length(), height_px, width_px, 3) if input_shape.is_static else None
        )
        self._compiled: dict[tuple[int, ...], tuple[Any, Image, Floats]] = {}  # the last used comes last
        self._uncompiled_uses: Counter[tuple[int, ...]] = Counter()

    def __call__(self, images_bgr: Image) -> Floats:
        batch = len(images_bgr)
        if self.fixed_shape is not None:
            images_bgr = padded(images_bgr, self.fixed_shape)
        shape = images_bgr.shape
        fitted = self._compiled.pop(shape) if shape in self._compiled else self._fit(shape)
        request, inputs, outputs = self._compiled[shape] = fitted
        inputs[...] = images_bgr
        request.infer(share_outputs=True)
        return outputs[:batch]

    def run_any_shape(self, images_bgr: Image) -> Floats:
        """As a call, but a shape is compiled only once it has proved common."""
        shape = images_bgr.shape
        if self.fixed_shape is None and shape not in self._compiled:
            self._uncompiled_uses[shape] += 1
            if self._uncompiled_uses[shape] <= USES_WORTH_COMPILING:
                outputs: Floats = self._any_shape_request.infer([images_bgr], share_outputs=True)[0]
                return outputs
            del self._uncompiled_uses[shape]
        return self(images_bgr)

    def _metadata(self, key: str) -> Any:
        return ast.literal_eval(self._graph.get_rt_info(["framework", key]).astype(str))

    def _fit(self, shape: tuple[int, ...]) -> tuple[Any, Image, Floats]:
        if len(self._compiled) == COMPILED_SHAPES_KEPT:
            del self._compiled[next(iter(self._compiled))]
        graph = self._graph_of_bytes.clone()
        graph.reshape(list(shape))
        request = self._compile(graph)
        return request, request.get_input_tensor().data, request.get_output_tensor().data

    @cached_property
    def _any_shape_request(self) -> Any:
        return self._compile(self._graph_of_bytes)

    @cached_property
    def _graph_of_bytes(self) -> Any:
        """The network with uint8 BGR images as its input."""
        steps = ov.preprocess.PrePostProcessor(self._graph.clone())
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        steps.input().preprocess().convert_layout(ov.Layout("NCHW")).reverse_channels()
        steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255.0)
        steps.output().tensor().set_element_type(ov.Type.f32)
        return steps.build()

    def _compile(self, graph: Any) -> Any:
        # With bf16, OpenVINO still decodes boxes in f32; the f16 that it would choose on ARM is too coarse.
        has_bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "bf16" if has_bf16 else "f32",
            "ENABLE_CPU_PINNING": False,
        }
        return self._core.compile_model(graph, "CPU", settings).create_infer_request()


class StillsEngine:
    """For photos, which come in any size and may be few. Video must not use it: it stalls at a late compile."""

    def __init__(self, engine: OpenVinoEngine) -> None:
        self.class_names, self.input_size_px = engine.class_names, engine.input_size_px
        self._engine = engine

    def __call__(self, images_bgr: Image) -> Floats:
        return self._engine.run_any_shape(images_bgr)
