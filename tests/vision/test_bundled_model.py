import math

from skerry import Detector
from skerry.learn.datasets import read_dataset
from skerry.learn.evaluate import evaluate
from skerry.values import TargetClass
from skerry.vision.boxes import contains, ious
from skerry.vision.model import BUNDLED_MODEL
from skerry.vision.settings import SCORING_CONFIDENCE
from skerry_hil.world import Camera, Renderer, Straight, Target
from tests.vision.scenes import rendered_view


def test_the_bundled_model_finds_rendered_targets():
    view, detector = rendered_view(), Detector()
    found = detector(view.image_bgr)
    overlap = ious(view.xyxy, found.xyxy)
    assert len(found) == len(view.xyxy)
    assert (overlap.max(axis=1) > 0.5).all()
    assert detector.target_classes[found.class_id[overlap.argmax(axis=1)]].tolist() == list(view.target_class)


def test_the_bundled_model_is_under_12_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.iterdir()) < 12e6


def test_crews_wakes_and_glitter_are_no_swimmers_and_a_swimmer_beside_a_hull_is():
    camera = Camera(0.0, 0.0, 35.0, 0.0, math.radians(60), 0.0, math.radians(70), (1920, 1080))
    detector, found_count = Detector(), 0
    for seed in range(10):
        targets = [
            Target(TargetClass.SWIMMER, Straight((20.0, -6.5)), seed),
            Target(TargetClass.BOAT, Straight((20.0, -10.0), (0.3, 0.0)), seed),
            Target(TargetClass.BOAT, Straight((28.0, 10.0), (5.0, 2.0)), seed),
        ]
        view = Renderer(targets, seed).render(0.0, camera, glare=0.3)
        found = detector.search(view.image_bgr)
        swimmers = found[found.class_id == TargetClass.SWIMMER]
        assert contains(view.xyxy[:1], swimmers.centre_px).all()
        found_count += len(swimmers) > 0
    assert found_count >= 9  # The first is taken, faintly, for an empty life jacket.


def test_it_beats_the_reference_weights_on_real_frames(shared):
    dataset = read_dataset(shared / "data/seadronessee/val.json")
    classes = evaluate(dataset, Detector(confidence=SCORING_CONFIDENCE))["classes"]
    # The reference's published figures with a second look.
    assert classes["swimmer"]["ap"] > 55.8
    assert classes["boat"]["ap"] > 65.8
