import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from skerry.geo import Accuracy, Camera, Lens, predicted_boxes
from skerry.geo.accuracy import LOG_BIAS_S
from skerry.values import Health, TargetClass
from skerry_hil import world
from tests.geo.real_flights import LOG_TIME_JITTER_S, flights, moves_and_radii, normalised_jitter, videos
from tests.geo.trials import (
    CAMERA,
    FAR_M,
    NEAR_M,
    errors_beside_proj,
    jittered,
    locate_boxes,
    points,
    share_held,
    share_held_in_a_turn,
    view_of,
)

BARREL = (-0.22, 0.06, 0.001, -0.002, 0.0)
BENT = Camera(Lens(math.radians(81), BARREL), 1920, 1080)
CENTRE = np.array([[960.0, 540.0]])
CHI_SQUARE_95 = 5.991


def test_within_a_centimetre_or_two_of_pyproj_out_to_800_m():
    errors_m, ranges_m = errors_beside_proj(np.random.default_rng(1), 150)
    assert max(ranges_m) > 700
    assert max(errors_m) < 0.02


def test_distortion_and_zoom_follow_opencvs_model():
    camera = Camera(Lens(math.radians(81), BARREL, (0.51, 0.48)), 1920, 1080, zoom=1.2)
    rays = np.random.default_rng(0).uniform(-1, 1, (200, 2)) * (0.7, 0.38)
    x, y = rays.T
    k1, k2, p1, p2, _ = BARREL
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2 * r2
    bent = [
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
    ]
    pixels = np.transpose(bent) * 1.2 * CAMERA.focal_px + (0.51 * 1920, 0.48 * 1080)
    assert camera.to_rays(pixels) == pytest.approx(rays, abs=1e-5)
    assert camera.to_pixels(rays) == pytest.approx(pixels, abs=0.01)


@pytest.mark.parametrize("pitch_deg", [12, 25, 50, 90])
def test_rendered_targets_are_placed_where_they_float(pitch_deg):
    heading_rad, pitch_rad = math.radians(200), math.radians(pitch_deg)
    eye = world.Camera(0, 0, 25, heading_rad, pitch_rad, 0.1, CAMERA.lens.horizontal_fov_rad, (1920, 1080))
    truth_m = 25 / math.tan(pitch_rad) * np.array([math.cos(heading_rad), math.sin(heading_rad)]) + (2, 3)
    view = view_of(25, 200, pitch_deg, math.degrees(0.1))
    for target_class, within_m in [(TargetClass.SWIMMER, 0.7), (TargetClass.BOAT, 1.2)]:
        picture = world.Renderer([world.Target(target_class, world.Straight(tuple(truth_m)))]).render(0, eye)
        sightings, _ = locate_boxes(view, picture.xyxy)
        assert math.dist(sightings.position_ne_m[0], truth_m) < within_m + 0.005 * np.hypot(*truth_m)


def test_near_the_horizon_a_target_has_a_bearing_and_no_position():
    view = view_of(heading_deg=350, pitch_deg=1)
    right_px = 960 + CAMERA.focal_px * math.tan(math.radians(20))
    sightings, bearings = locate_boxes(view, points(np.array([[right_px, 540], [960, 900], [960, 100]])))
    assert sightings.detection_row.tolist() == [1]
    assert bearings.detection_row.tolist() == [0, 2]
    assert np.degrees(bearings.bearing_rad) == pytest.approx([10, 350], abs=0.01)


@pytest.mark.parametrize("view", [view_of(pitch_deg=-30), view_of(height_m=-3), view_of(height_m=900)])
def test_sky_ground_and_too_great_a_height_are_not_searched(view):
    sightings, bearings = locate_boxes(view, points(CENTRE))
    assert Health.SEA_IN_VIEW not in sightings.health
    assert len(sightings.confidence) + len(bearings) == 1


@given(st.floats(5, 120), st.floats(0, 360), st.floats(-10, 120), st.floats(-180, 180), st.booleans())
def test_the_footprint_is_convex_in_the_picture_and_near(height_m, heading_deg, pitch_deg, roll_deg, bent):
    view = view_of(height_m, heading_deg, pitch_deg, roll_deg, BENT if bent else CAMERA)
    corners_m = view.footprint_ne_m()
    if corners_m is None:
        assert pitch_deg < 10
        return
    outline = shapely.Polygon(corners_m)
    assert outline.area == pytest.approx(outline.convex_hull.area)
    pixels, depth_m = view.to_pixels(np.vstack([corners_m, (corners_m + np.roll(corners_m, 1, axis=0)) / 2]))
    assert ((pixels > -0.5) & (pixels < CAMERA.size_px + 0.5)).all()
    assert CAMERA.focal_px / depth_m.max() > 3.99


def test_straight_down_the_footprint_is_the_whole_picture():
    width_m = 200 * math.tan(math.radians(40.5))
    area_m2 = shapely.Polygon(view_of(pitch_deg=90).footprint_ne_m()).area
    assert area_m2 == pytest.approx(width_m**2 * 9 / 16)


def test_the_horizon_dips_and_tilts():
    dip_px = CAMERA.focal_px * math.radians(1.93 * math.sqrt(100) / 60)  # the navigator's rule, unrefracted
    edge_dip_px = dip_px / math.cos(math.radians(40.5))
    assert view_of(pitch_deg=0).horizon_rows_px() == pytest.approx((540 + edge_dip_px,) * 2, abs=0.1)
    left, right = view_of(pitch_deg=0, roll_deg=10).horizon_rows_px()
    assert left - right == pytest.approx(1920 * math.tan(math.radians(10)))
    assert max(view_of(pitch_deg=90).horizon_rows_px()) < 0
    assert view_of(pitch_deg=0, roll_deg=180).horizon_rows_px() is None


def test_tracks_come_back_as_boxes_only_in_the_picture():
    view = view_of(heading_deg=90, camera=BENT)
    pixel = np.array([[1700.0, 200.0]])
    positions_m = np.vstack([view.to_sea(pixel), [(0, -300), (400, 60)]])
    (box,) = predicted_boxes(view, positions_m, np.full(3, TargetClass.BOAT))
    assert (box[:2] + box[2:]) / 2 == pytest.approx(pixel[0], abs=0.01)
    assert 15 < box[2] - box[0] < 30


@pytest.mark.parametrize("ranges_m", [NEAR_M, FAR_M])
def test_one_frames_radius_holds_the_truth_95_times_in_100(ranges_m):
    assert 0.93 <= share_held(np.random.default_rng(2), 1200, ranges_m, seconds=0) <= 0.97


def test_the_radius_still_holds_after_a_minute_of_filtering():
    # Few flights, so the bounds are 2.5 standard errors. bench_geo flies enough for 93% to 97%.
    assert 0.905 <= share_held(np.random.default_rng(3), 150, NEAR_M, seconds=60) <= 0.995


def test_noise_matches_the_scatter_of_a_turning_camera():
    rng = np.random.default_rng(4)
    pixel = np.array([[300.0, 250.0]])

    def turning(time_s):
        return view_of(80 + 3 * time_s, 40 * time_s, 40 + 10 * time_s, time_us=round(time_s * 1e6))

    expected, _ = locate_boxes(turning(0), points(pixel), earlier=turning(-0.1))
    late_views = [jittered(turning(rng.normal(0, Accuracy().time_jitter_s)), rng) for _ in range(600)]
    off_m = (
        np.vstack([view.to_sea(pixel + rng.normal(size=2)) for view in late_views]) - expected.position_ne_m
    )
    whitened = np.linalg.solve(np.linalg.cholesky(expected.noise_m2[0]), off_m.T)
    assert np.cov(whitened) == pytest.approx(np.eye(2), abs=0.25)


def test_a_box_cut_by_the_edge_is_trusted_less():
    seen, _ = locate_boxes(view_of(30), [(0, 500, 80, 560), (5, 500, 85, 560)])
    cut, whole = np.trace(seen.noise_m2, axis1=1, axis2=2)
    assert cut > 4 * whole


def test_default_noise_covers_real_flights_that_it_was_not_chosen_on(shared):
    accuracy = Accuracy(time_jitter_s=LOG_TIME_JITTER_S)
    jitter = [value for flight in flights(shared, True, accuracy) for value in normalised_jitter(flight)]
    assert len(jitter) > 1000
    assert 0.85 < np.mean(np.less(jitter, CHI_SQUARE_95)) < 0.99


def test_a_logs_default_radius_covers_real_flights_that_it_was_not_chosen_on(shared):
    accuracy = Accuracy(time_jitter_s=LOG_TIME_JITTER_S, time_bias_s=LOG_BIAS_S)
    pairs = [pair for images in videos(shared, True).values() for pair in moves_and_radii(images, accuracy)]
    assert len(pairs) > 1000
    assert 0.93 < np.mean(np.less(*np.transpose(pairs))) < 0.99


def test_the_radius_allows_for_a_steady_offset_in_time_only_once_it_is_declared():
    rng = np.random.default_rng(0)
    assert 0.92 < share_held_in_a_turn(rng, 200, 0.5, 0.5) < 0.99
    assert share_held_in_a_turn(rng, 50, 0.5, 0) < 0.8


@pytest.mark.parametrize(("after", "turn_deg"), [((190, 45), (0, 0, -170)), ((0, 75), (0, -30, 0))])
def test_a_turn_is_split_into_heading_and_tilt(after, turn_deg):
    assert np.degrees(view_of(100, *after).turn_ned_rad(view_of())) == pytest.approx(turn_deg, abs=1e-6)
