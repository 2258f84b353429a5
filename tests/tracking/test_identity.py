"""Ids under a moving camera: on generated flights, and on real footage with a pose that is only assumed."""

import numpy as np
import pytest

from skerry.tracking import Tracker
from skerry_hil.compare.scoring import labelled_sequence, scores
from tests.tracking import flights, footage
from tests.tracking.island import Replay, sent


@pytest.mark.parametrize("scene", flights.SCENES)
@pytest.mark.parametrize("fps", [2, 10])
def test_generated_flights_keep_their_identities(scene, fps):
    runs = [list(flights.fly(scene, seed, fps)) for seed in range(2)]
    found = scores(
        [
            labelled_sequence([shot.truth for shot in run], list(flights.follow(Tracker(), run)))
            for run in runs
        ],
        hota=False,
    )
    assert found["IDF1"] > 90
    assert found["switches"] <= 4


@pytest.mark.parametrize("seed", [23, 73, 362])
def test_a_close_group_does_not_slip_by_one_place(seed):
    run = list(flights.fly(flights.close_group, seed))
    followed = labelled_sequence([shot.truth for shot in run], list(flights.follow(Tracker(), run)))
    assert scores([followed], hota=False)["switches"] == 0


@pytest.mark.parametrize("assumed", [(40, 45, 60), (30, 90, 81), (100, 35, 30), None])
def test_nine_real_swimmers_keep_their_ids_at_two_frames_a_second(shared, assumed):
    (clip,) = footage.clips(shared / "data/seadronessee/train.json")
    tracker, ids, confirmed = Tracker(), [], set()
    for index, (image, detections) in enumerate(clip):
        seen = footage.place(index, image, detections, *assumed) if assumed else detections
        ids.append(tracker.update(seen, index * footage.STEP_US))
        confirmed |= set(ids[-1][tracker.confirmed & (detections.class_id == 0)])
    kept = [
        ids[index][before] == ids[index + 1][after]
        for index in range(len(clip) - 1)
        for before, after in footage.same_swimmers(clip[index][1], clip[index + 1][1])
    ]
    assert len(kept) > 400
    assert np.mean(kept) > 0.99
    # Without a pose, a swimmer who is out of the picture for long comes back as a new one.
    assert 9 <= len(confirmed) <= (9 if assumed else 13)


def test_the_island_holds_every_real_swimmer_where_it_was_seen(shared):
    (clip,) = footage.clips(shared / "data/seadronessee/train.json")
    replay, held = Replay(), []
    for packet in sent(footage.place(index, *frame) for index, frame in enumerate(clip)):
        tracks = {track.id: track for track in replay.take([packet]).tracks(packet.pointer.capture_time_us)}
        for id_hint, seen_m in zip(
            *(packet.columns[name][: len(packet)] for name in ("id_hint", "position_m")), strict=True
        ):
            held.append(np.hypot(*(tracks[id_hint].position_ne_m - seen_m)))
    assert np.quantile(held, 0.95) < 0.5
    assert max(held) < 3
