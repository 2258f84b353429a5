import cv2
import numpy as np
import pytest

from skerry import Detector
from skerry.vision import openvino_engine
from skerry.vision.gpu.known_answer import differences
from skerry.vision.openvino_engine import OpenVinoEngine
from tests.vision.scenes import rendered_view


@pytest.fixture
def compiled(monkeypatch):
    """The input shape of each network that is compiled."""
    shapes, compile_graph = [], OpenVinoEngine._compile

    def noting(engine, graph):
        shape = graph.input().partial_shape
        shapes.append(tuple(shape.to_shape()) if shape.is_static else "any")
        return compile_graph(engine, graph)

    monkeypatch.setattr(OpenVinoEngine, "_compile", noting)
    return shapes


def test_photos_of_many_sizes_share_one_compiled_network(compiled):
    detector, image = Detector(), rendered_view().image_bgr
    for size_px in [(1280, 720), (700, 700), (400, 900), (33, 500)]:
        detector.search(cv2.resize(image, size_px))
    assert compiled == ["any"]


def test_a_common_shape_is_compiled_and_gives_the_same_answer(compiled, monkeypatch):
    monkeypatch.setattr(openvino_engine, "USES_WORTH_COMPILING", 2)
    engine, images = Detector().model.engine, rendered_view(size_px=(640, 352)).image_bgr[None]
    answers = [engine.run_any_shape(images)[0].copy() for _ in range(4)]
    assert compiled == ["any", images.shape]
    assert answers[0][4:].max() > 0.3
    score_error, box_error_px = differences(answers[0], answers[-1])
    assert score_error < 0.03
    assert box_error_px < 1


def test_video_compiles_at_once_and_keeps_the_shapes_last_used(compiled, monkeypatch):
    monkeypatch.setattr(openvino_engine, "COMPILED_SHAPES_KEPT", 2)
    engine = Detector().model.engine
    for side_px in (32, 64, 32, 96, 32):
        engine(np.zeros((1, side_px, side_px, 3), np.uint8))
    assert [shape[1] for shape in compiled] == [32, 64, 96]
