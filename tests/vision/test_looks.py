import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry import Detector
from skerry.values import Hints, Source
from skerry.vision.boxes import ious
from skerry.vision.fusion import doubting_second_guesses
from skerry.vision.looks.sweep import OVERLAP_PX
from skerry.vision.settings import LOOK_NAMES
from skerry.vision.tiling import cover
from tests.vision.fakes import boxes, rectangle_model, sea_with

UHD = (3840, 2160)


def assert_finds_exactly(found, expected, min_iou=0.8):
    assert len(found) == len(expected)
    assert (ious(np.array(expected, np.float32), found.xyxy).max(axis=1) >= min_iou).all()


@pytest.mark.parametrize("look", LOOK_NAMES)
@pytest.mark.parametrize("size_px", [(1920, 1080), (1080, 1920), (1231, 934), (500, 400)])
def test_every_look_puts_one_box_on_each_target(look, size_px):
    width, height = size_px
    swimmers = [(0, 0, 48, 45), (200, 150, 245, 198), (width - 48, height - 45, width, height)]
    boats = [(300, 240, 420, 300)]
    found = Detector(rectangle_model(), look).search(sea_with(size_px, swimmers, boats))
    assert_finds_exactly(found, swimmers + boats)
    assert sorted(found.class_id) == [0, 0, 0, 1]
    assert (np.diff(found.confidence) <= 0).all()


@pytest.mark.parametrize("look", LOOK_NAMES)
@pytest.mark.parametrize("size_px", [(1, 1), (5000, 3), (20, 3000), (640, 640)])
def test_odd_frames_hold_nothing(look, size_px):
    detector, image = Detector(rectangle_model(), look), sea_with(size_px)
    assert detector(image).xyxy.shape == detector.search(image).xyxy.shape == (0, 4)


@pytest.mark.parametrize("look", ["tiles", "glimpse"])
@pytest.mark.parametrize("length_px", [60, 300, 1500])
@pytest.mark.parametrize("left_px", range(380, 900, 75))
def test_a_boat_across_a_tiles_edge_is_one_box(look, length_px, left_px):
    boat = (left_px, left_px, left_px + length_px, left_px + max(50, length_px // 4))
    assert_finds_exactly(Detector(rectangle_model(), look).search(sea_with(UHD, boats=[boat])), [boat])


def test_tiles_join_a_boat_that_the_global_pass_missed():
    thin_boat = (300, 300, 1500, 314)
    found = Detector(rectangle_model(), "tiles").search(sea_with(UHD, boats=[thin_boat]))
    assert_finds_exactly(found, [thin_boat])


@pytest.mark.parametrize("look", LOOK_NAMES)
def test_a_swimmer_against_a_hull_is_kept(look):
    swimmer, boat = (800, 500, 842, 542), (842, 400, 1100, 700)
    assert_finds_exactly(
        Detector(rectangle_model(), look)(sea_with((1920, 1080), [swimmer], [boat])), [swimmer, boat]
    )


@pytest.mark.parametrize(("weaker_class", "kept"), [(2, 1), (0, 2)])
def test_a_weak_second_class_for_the_same_box_goes_unless_it_is_a_swimmer(weaker_class, kept):
    found = boxes((10, 10, 40, 50, 0.7, 1), (11, 12, 40, 50, 0.25, weaker_class))
    assert np.count_nonzero(doubting_second_guesses(found, found.class_id == 0).confidence >= 0.2) == kept


@pytest.mark.parametrize(
    ("other", "is_doubted"),
    [
        ((100, 100, 120, 120, 0.5, 0), True),  # head and shoulders
        ((100, 100, 110, 110, 0.5, 0), False),  # a child, held
        ((110, 100, 130, 140, 0.5, 0), False),  # somebody alongside
    ],
)
def test_only_a_nested_box_of_like_size_is_the_same_swimmer(other, is_doubted):
    found = boxes((100, 100, 120, 140, 0.6, 0), other)
    confidence = doubting_second_guesses(found, found.class_id == 0).confidence
    assert confidence == pytest.approx([0.6, 0.15 if is_doubted else 0.5])


def test_a_window_turns_a_faint_trace_into_a_sharp_find():
    swimmers = [(x, 700 + x // 7, x + 26, 726 + x // 7) for x in range(201, 3600, 301)]
    image = sea_with(UHD, swimmers)
    assert not Detector(rectangle_model(), "global")(image)
    found = Detector(rectangle_model())(image)
    assert_finds_exactly(found, swimmers, min_iou=0.88)
    assert (found.source == Source.GLIMPSE).all()


def test_a_still_is_swept_whole():
    swimmers = [(x, x // 2, x + 12, x // 2 + 12) for x in range(0, 3820, 97)]
    assert_finds_exactly(Detector(rectangle_model()).search(sea_with(UHD, swimmers)), swimmers)


def test_the_sweep_reaches_all_of_a_4k_video_in_30_frames_and_keeps_what_it_found():
    swimmers = [(0, 0, 12, 12), (1900, 1000, 1912, 1012), (3828, 2148, 3840, 2160), (20, 2100, 32, 2112)]
    detector, image = Detector(rectangle_model()), sea_with(UHD, swimmers)
    counts = [len(found := detector(image)) for _ in range(30)]
    assert counts == sorted(counts)
    assert counts[0] < len(swimmers)
    assert_finds_exactly(found, swimmers)
    detector.reset()
    assert len(detector(image)) == counts[0]


def test_a_tracks_prediction_finds_a_target_that_leaves_no_trace():
    swimmer = (3000, 1500, 3012, 1512)
    predicted = np.array([(3008, 1494, 3020, 1506), (-90, 50, -78, 62), (np.nan,) * 4])
    assert_finds_exactly(Detector(rectangle_model())(sea_with(UHD, [swimmer]), Hints(predicted)), [swimmer])


def test_the_budget_bounds_the_pixels_and_buys_recall():
    swimmers = [(x, y, x + 26, y + 26) for x in range(100, 3700, 400) for y in range(100, 2100, 400)]
    pixels, counts = [], []
    for budget in (0, 1, 4):
        model = rectangle_model()
        counts.append(len(Detector(model, budget=budget)(sea_with(UHD, swimmers))))
        pixels.append(sum(height * width for height, width in model.engine.shapes))
    assert pixels[0] <= 640 * 384 < pixels[1] <= 1.55 * 640 * 384 < pixels[2]
    assert counts[0] < counts[1] < counts[2] == len(swimmers)


@given(st.integers(1, 6000), st.integers(128, 900))
def test_tiles_hold_anything_as_small_as_their_overlap_whole(frame_px, tile_px):
    tiles = cover((frame_px, 1), (tile_px, tile_px), OVERLAP_PX)
    assert (tiles[0][0], tiles[-1][2]) == (0, frame_px)
    assert all(tiles[n][2] - tiles[n + 1][0] >= OVERLAP_PX for n in range(len(tiles) - 1))


@pytest.mark.parametrize("round_both", [0.55, 0.7])
def test_a_box_round_two_swimmers_hides_neither(round_both):
    rows = [(0, 0, 20, 20, 0.6, 0), (0, 0, 44, 20, round_both, 0), (24, 0, 44, 20, 0.5, 0)]
    found = boxes(*sorted(rows, key=lambda row: -row[4]))
    assert doubting_second_guesses(found, found.class_id == 0).confidence.min() == pytest.approx(0.5)
