from dataclasses import replace

import numpy as np
import pytest

from skerry import Detector, SkerryError
from skerry.learn import mistakes, train
from skerry.learn.recipe import Recipe
from skerry.learn.samples.batches import Augmentation, Batches
from skerry.learn.samples.scenes import SceneSource
from tests.learn.data import drawn
from tests.vision.fakes import rectangle_model, sea_with

LABELLED, IGNORED, SPECK, OBVIOUS = (
    (40, 40, 52, 52),
    (300, 40, 312, 52),
    (500, 400, 512, 412),
    (100, 300, 124, 324),
)


def with_unlabelled_things():
    image = drawn((640, 480), [LABELLED], ignored=[(280, 20, 340, 80)])
    return replace(image, read=lambda: sea_with((640, 480), [LABELLED, IGNORED, SPECK, OBVIOUS]))


def test_only_a_doubtful_find_off_every_label_is_a_mistake():
    (row,) = mistakes.false_finds(Detector(rectangle_model(), confidence=0.03), with_unlabelled_things())
    assert row[:4] == pytest.approx(SPECK, abs=0.5)


def test_a_resumed_run_gets_each_image_its_own_mistakes_without_the_weights(tmp_path):
    clean = drawn((640, 480), [LABELLED])
    sources = [[clean, with_unlabelled_things()], [], [with_unlabelled_things(), clean]]
    for weights in (rectangle_model(), tmp_path / "deleted.pt"):
        found = mistakes.mistakes_in(sources, weights, tmp_path, may_write=True)
        assert [[len(rows) for rows in source] for source in found] == [[0, 1], [], [1, 0]]


def test_a_mistake_is_shown_more_often_and_never_labelled():
    empty = drawn((2000, 2000))
    image = replace(empty, read=lambda: sea_with((2000, 2000), boats=[(990, 990, 1010, 1010)]))
    source = SceneSource([image], 1, mistakes=[np.array([[990, 990, 1010, 1010, 0.5]])])

    def green_pixels(share):
        batches = Batches([source], None, 4, Augmentation(0, 0, 0, share), seed=0)
        images, rows = map(np.concatenate, zip(*(batches[n] for n in range(8)), strict=True))
        assert not len(rows)
        return np.count_nonzero(images[..., 1] > images[..., ::2].max(axis=3) + 80.0)

    assert green_pixels(0.5) > 3 * green_pixels(0)


def test_mistakes_need_starting_weights(labels, tmp_path):
    recipe = Recipe([{"labels": labels}], mistakes=0.2)
    with pytest.raises(SkerryError, match="starting weights"):
        train.train_weights(recipe, train.read_training_data(recipe), tmp_path, 0)
