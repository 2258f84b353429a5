from dataclasses import replace

import numpy as np
import pytest

from skerry.core import ffi, lib
from skerry.core.frames import NativeFrame
from skerry.errors import SkerryError
from skerry.tracking import Tracker, TrackerSettings
from skerry.values import Detections, Health, PoseError, TargetClass
from tests.tracking.island import Replay
from tests.tracking.scenes import SEES, USUAL_POSE, fleet, sightings, square

BOAT = TargetClass.BOAT
GROUP_M = np.array([(40, 0), (42, 1), (45, -2), (41, 6), (50, 3)], float)


def watch(tracker, points, start_s=0.0, seconds=2.0, fps=10, velocity_mps=(0, 0), **header):
    """Returns the last frame's ids."""
    for step in range(round(seconds * fps)):
        moved = np.reshape(points, (-1, 2)) + np.multiply(velocity_mps, step / fps)
        ids = tracker.update(sightings(start_s + step / fps, moved, **header))
    return ids.tolist()


def live_ids(tracker, at_time_us=None):
    return sorted(track.id for track in tracker.tracks(at_time_us))


@pytest.mark.parametrize("fps", [2, 30])
def test_a_boat_is_confirmed_within_a_second_and_extrapolated(fps):
    tracker = Tracker()
    watch(tracker, [0, 0], seconds=1, fps=fps, velocity_mps=(3, -4), kind=BOAT)
    assert tracker.confirmed.all()
    watch(tracker, [3, -4], 1, 4, fps, (3, -4), kind=BOAT)
    (now,), (later,) = tracker.tracks(), tracker.tracks(7_000_000)
    assert (now.id, now.target_class, now.last_seen_us) == (1, BOAT, round(5e6 - 1e6 / fps))
    assert now.velocity_ne_mps == pytest.approx((3, -4), abs=0.05)
    assert later.position_ne_m == pytest.approx((21, -28), abs=0.2)
    assert later.error_radius_m > 2 * now.error_radius_m
    assert tracker.tracks(4_000_000)[0].position_ne_m == pytest.approx((12, -16), abs=0.2)


def test_hundreds_of_targets_keep_their_ids():
    tracker = Tracker()
    ids = [tracker.update(frame) for frame in fleet(400, 30, pose_error=USUAL_POSE)]
    assert (np.array(ids) == np.arange(1, 401)).all()


def test_a_weak_detection_continues_a_track_but_starts_none():
    tracker = Tracker()
    watch(tracker, [0, 0])
    assert watch(tracker, [(0, 0), (30, 30)], 2, confidence=0.12) == [1, 0]
    assert watch(Tracker(TrackerSettings(start_confidence=0.1)), [0, 0], confidence=0.12) == [1]


def test_a_single_glimpse_is_never_confirmed_and_soon_ends():
    tracker = Tracker()
    tracker.update(sightings(0, [0, 0], confidence=1.0))
    assert [track.confirmed for track in tracker.tracks()] == [False]
    watch(tracker, [], 0.1, 3)
    assert tracker.tracks() == []


@pytest.mark.parametrize(
    ("header", "survives"),
    [
        ({}, False),
        ({"footprint_ne_m": square(1000)[::-1]}, False),
        ({"footprint_ne_m": square(1000, (-500, 0))[[0, 1, 2, 2]] * 3 + (0, 2000)}, False),
        ({"footprint_ne_m": square(10, (100, 0))}, True),
        ({"footprint_ne_m": np.zeros((4, 2))}, True),
        ({"glare": 0.95}, True),
        ({"health": SEES & ~Health.CAMERA_LIVE}, True),
        ({"health": SEES & ~Health.POSE_FRESH}, True),
        ({"health": SEES & ~Health.SEA_IN_VIEW}, True),
    ],
)
def test_a_miss_counts_only_where_the_camera_could_have_seen(header, survives):
    tracker = Tracker()
    watch(tracker, [0, 0])
    watch(tracker, [], 2, 15, **header)
    assert live_ids(tracker) == [1] * survives


def test_a_boat_out_of_view_coasts_until_its_time_is_up():
    tracker = Tracker()
    watch(tracker, [0, 0], seconds=5, velocity_mps=(5, 0), kind=BOAT)
    watch(tracker, [], 5, 50, footprint_ne_m=square(10, (-100, 0)))
    (boat,) = tracker.tracks()
    assert boat.velocity_ne_mps == pytest.approx((5, 0), abs=0.1)
    assert abs(boat.position_ne_m[0] - 275) < min(10, boat.error_radius_m)
    assert live_ids(tracker, 66_000_000) == live_ids(tracker, 2**62) == []
    assert watch(tracker, [75, 0], 1e6, kind=BOAT) == [2]


def test_a_stall_is_not_a_run_of_misses():
    tracker = Tracker()
    watch(tracker, [0, 0])
    tracker.update(sightings(20, []))
    assert watch(tracker, [0.5, 0], 20.1) == [1]


def test_a_full_table_gives_up_the_least_threatening_track():
    tracker = Tracker(capacity=3)
    for step in range(20):
        points = [(20, 0), (150, 0), (0, 200 - step)]
        tracker.update(sightings(step / 10, points, kind=[0, 0, BOAT]))
    assert tracker.update(sightings(2, [(500, 0), (30, 0)])).tolist() == [0, 4]
    assert live_ids(tracker) == [1, 3, 4]


def test_a_swimmer_beside_a_boat_is_never_taken_for_it():
    tracker = Tracker()
    watch(tracker, [0, 0], kind=BOAT)
    assert watch(tracker, [0, 0.1], 2) == [2]


def test_the_class_follows_the_majority():
    tracker = Tracker()
    watch(tracker, [0, 0], kind=TargetClass.BUOY)
    watch(tracker, [0, 0], 2, 0.5)
    assert tracker.tracks()[0].target_class == TargetClass.BUOY
    assert watch(tracker, [0, 0], 2.5) == [1]
    assert tracker.tracks()[0].target_class == TargetClass.SWIMMER


def test_filtering_does_not_shrink_the_shared_error():
    exact, doubtful = Tracker(), Tracker()
    watch(exact, [800, 0], seconds=20, camera_height_above_sea_m=100.0)
    watch(
        doubtful, [800, 0], seconds=20, camera_height_above_sea_m=100.0, pose_error=PoseError(0, 0, 0, 0.0175)
    )
    assert exact.tracks()[0].error_radius_m < 0.5
    assert 1.96 * 113 < doubtful.tracks()[0].error_radius_m < 2.3 * 113


def test_a_jolt_larger_than_the_gaps_moves_no_id_and_gives_no_speed():
    tracker = Tracker()
    ids = watch(tracker, GROUP_M, seconds=3, fps=2, pose_error=USUAL_POSE)
    turned_m = GROUP_M @ [[0.995, 0.1], [-0.1, 0.995]] + (6, 2)
    assert watch(tracker, turned_m[1:], 3, 1, 2, pose_error=USUAL_POSE) == ids[1:]
    np.testing.assert_allclose([track.position_ne_m for track in tracker.tracks()], turned_m, atol=0.5)
    assert max(np.hypot(*track.velocity_ne_mps) for track in tracker.tracks()) < 0.3


def test_a_pair_keeps_its_ids_through_a_sudden_pan_and_one_swimmer_does_not():
    for points_m, ids in ((np.array([(50.0, 0), (50, 5)]), [1, 2]), (np.array([(50.0, 0)]), [2])):
        tracker = Tracker()
        watch(tracker, points_m, seconds=3, fps=2, pose_error=USUAL_POSE)
        assert (
            tracker.update(sightings(3, points_m + np.array([2, 12]), pose_error=USUAL_POSE)).tolist() == ids
        )


def test_a_box_between_two_boats_waits_for_a_clearer_frame_but_not_for_long():
    tracker = Tracker()
    watch(tracker, [(50, 0), (50, 3)], seconds=2, fps=10, kind=BOAT, noise_m=1)
    between = [
        tracker.update(sightings(2 + step / 10, (50, 1.4), kind=BOAT, noise_m=1))[0] for step in range(3)
    ]
    assert between == [0, 0, 1]
    assert len(tracker.tracks()) == 2


@pytest.mark.parametrize("fps", [2, 30])
@pytest.mark.parametrize(("kind", "speed_mps", "seconds"), [(BOAT, 8, 3), (TargetClass.SWIMMER, 1.5, 30)])
def test_motion_in_company_is_not_taken_for_the_cameras(kind, speed_mps, seconds, fps):
    tracker = Tracker()
    watch(tracker, GROUP_M * 3 - 100, 0, seconds, fps, (0, speed_mps), kind=kind, pose_error=USUAL_POSE)
    np.testing.assert_allclose(
        [track.velocity_ne_mps for track in tracker.tracks()], [(0, speed_mps)] * 5, atol=0.35
    )


def test_a_new_anchor_moves_the_tracks_with_the_camera():
    tracker = Tracker()
    watch(tracker, [40, 0])
    moved = {"anchor_epoch": 1, "camera_ne_m": np.array([-5000.0, 0])}
    assert watch(tracker, [-4960, 0], 2, **moved) == [1]
    tracker.update(sightings(9, [], anchor_epoch=2))
    assert tracker.tracks() == []


def test_a_frame_from_the_past_does_not_turn_time_back():
    tracker = Tracker()
    watch(tracker, [0, 0])
    assert tracker.update(sightings(0.5, [0, 0])).tolist() == [1]
    assert tracker.tracks()[0].last_seen_us == 1_900_000


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30, -1e30])
def test_a_bad_number_spoils_only_its_own_row(bad):
    tracker = Tracker()
    watch(tracker, GROUP_M)
    frame = sightings(2, GROUP_M)
    frame.position_ne_m[0, 0] = frame.position_ne_m[1, 1] = frame.noise_m2[2, 0, 0] = bad
    frame.noise_m2[3, 0, 1] = np.nan
    assert tracker.update(frame).tolist() == [0, 0, 0, 0, 5]
    assert tracker.update(sightings(2.1, GROUP_M, camera_ne_m=np.array([bad, 0]))).tolist() == [0] * 5
    assert watch(tracker, GROUP_M, 2.2) == [1, 2, 3, 4, 5]


def test_the_island_gets_the_rows_that_come_nearest():
    tracker = Tracker()
    for step in range(20):
        points = [(300, 0), (20, 0), (150, 0), (0, 200 - step), (5, 5)]
        frame = sightings(step / 10, points, kind=[0, 0, 0, BOAT, 0], confidence=[0.8] * 4 + [0.1])
        tracker.update(frame)
    sent, whole = tracker.island_frame(boot_id=7, sequence=9, limit=2), NativeFrame.of(frame)
    assert (sent.pointer.boot_id, sent.pointer.sequence, sent.pointer.capture_time_us) == (7, 9, 1_900_000)
    assert sent.columns["id_hint"].tolist() == [2, 4]
    np.testing.assert_array_equal(sent.columns["position_m"], whole.columns["position_m"][[1, 3]])
    np.testing.assert_allclose(sent.columns["velocity_mps"], [(0, 0), (0, -10)], atol=0.1)
    assert len(tracker.island_frame()) == 4


def test_a_track_out_of_view_is_sent_as_a_reminder_that_restores_it_once():
    tracker, island, away = Tracker(), Replay(), {"footprint_ne_m": square(10, (-100, 0))}
    watch(tracker, [0, 0], seconds=5, velocity_mps=(5, 0), kind=BOAT)
    for step in range(30):
        watch(tracker, [-100, 0], 10 + step / 10, 0.1, **away)
        island.take([tracker.island_frame(1, step)])
    boat, swimmer = sorted(island.tracks(12_900_000), key=lambda track: track.id)
    assert (boat.target_class, boat.confirmed, swimmer.target_class) == (BOAT, True, TargetClass.SWIMMER)
    assert boat.position_ne_m == pytest.approx((64.5, 0), abs=1)
    assert boat.error_radius_m > 0.8 * tracker.tracks()[0].error_radius_m
    assert tracker.island_frame(limit=1).columns["id_hint"].tolist() == [swimmer.id]


def test_a_reminder_tells_of_a_turn_in_frames_that_were_lost():
    tracker, island, away = Tracker(), Replay(), {"footprint_ne_m": square(10, (-100, 0))}
    for step in range(50):
        watch(tracker, [step / 2, 0], step / 10, 0.1, kind=BOAT)
        island.take([tracker.island_frame(1, step)])
    for step in range(50, 100):
        watch(tracker, [50 - step / 2, 0], step / 10, 0.1, kind=BOAT)
    for step in range(100, 130):
        watch(tracker, [-100, 0], step / 10, 0.1, **away)
        island.take([tracker.island_frame(1, step)])
    (boat,) = (track for track in island.tracks(12_900_000) if track.target_class == BOAT)
    assert boat.position_ne_m == pytest.approx((-14.5, 0), abs=3)


def boxes(centres_px, side_px=30.0):
    centres_px = np.reshape(centres_px, (-1, 2))
    zeros = np.zeros(len(centres_px), int)
    return Detections(
        np.hstack([centres_px - side_px / 2, centres_px + side_px / 2]), zeros + 0.5, zeros, zeros
    )


def test_in_the_image_a_sudden_pan_moves_no_id():
    tracker, centres_px = Tracker(), GROUP_M * 40 - (800, -300)
    for step in range(6):
        tracker.update(boxes(centres_px), step * 500_000)
    assert tracker.update(boxes(centres_px + np.array([150, -60])), 3_000_000).tolist() == [1, 2, 3, 4, 5]
    ids, xyxy = tracker.predicted_boxes(3_100_000)
    np.testing.assert_allclose(xyxy, boxes(centres_px + np.array([150, -60])).xyxy[ids - 1], atol=3)


def test_in_the_image_sizes_tell_crossing_boxes_apart():
    tracker = Tracker()
    for step in range(30):
        small, large = (
            boxes([500 + 3 * min(step, 30 - step), 300]),
            boxes([590 - 3 * min(step, 30 - step), 300], 50),
        )
        assert tracker.update(Detections.concatenate([small, large]), step * 33_333).tolist() == [1, 2]


def test_reset_forgets_everything_and_allows_the_other_kind_of_input():
    tracker = Tracker()
    tracker.update(boxes([100, 100]), 0)
    with pytest.raises(SkerryError, match="reset"):
        tracker.update(sightings(0, [0, 0]))
    with pytest.raises(SkerryError, match="positions on the sea"):
        tracker.island_frame()
    tracker.reset()
    assert tracker.tracks() == []
    assert watch(tracker, [0, 0]) == [1]
    with pytest.raises(SkerryError, match="no boxes"):
        tracker.predicted_boxes()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Tracker(capacity=0), "capacity"),
        (lambda: TrackerSettings(start_confidence=25), "start_confidence"),
        (lambda: replace(TrackerSettings(), coast_s=float("nan")), "coast_s"),
        (lambda: Tracker().update(boxes([1, 1])), "time"),
        (lambda: Tracker().update(boxes([1, 1]), -5), "time"),
        (lambda: Tracker().update(sightings(0, np.zeros((10_001, 2)))), "limit"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(SkerryError, match=message):
        misuse()


@pytest.mark.parametrize("axis", ["nn", "ee"])
def test_a_filter_that_rounding_has_broken_starts_again_under_its_id(axis):
    tracker = Tracker()
    watch(tracker, [0, 0])
    for mode in tracker._tracks[0].motion.modes:
        setattr(mode.vv, axis, -0.5)
    assert watch(tracker, [0, 0], 2, 0.1) == [1]
    assert lib.sk_imm_is_sound(ffi.addressof(tracker._tracks[0].motion))
