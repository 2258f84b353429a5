"""`skerry track` on real detections of pedestrians, beside ByteTrack, OC-SORT and BoT-SORT at their defaults.

    python -m tests.bench.bench_tracker_mot17 SHARED/data/tracks/mot17

There are no pictures, so BoT-SORT has no camera-motion compensation. The settings were chosen on sequence 10.
"""

import sys
from configparser import ConfigParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import supervision as sv
from trackers import BoTSORTTracker, ByteTrackTracker, OCSORTTracker

from skerry.tracking import Tracker
from skerry.tracking.mot import read_detections, settings_for, track_frames, write_tracks
from skerry_hil.compare.scoring import scores
from tests.tracking.scoring import mot_sequence

GROUPS = (("10",), ("02",), ("13",), ("02", "13"), ("02", "10", "13"))


def skerry(boxes, fps):
    started_s = process_time()
    frames = track_frames(boxes, Tracker(settings_for(boxes)), fps)
    return np.concatenate([ids for _, ids in frames]), process_time() - started_s


def peer(kind):
    def follow(boxes, fps):
        tracker, ids, spent_s = kind(frame_rate=fps), np.zeros(len(boxes.frame), int), 0.0
        for _, rows, found in boxes.frames():
            frame = sv.Detections(found.xyxy, None, found.confidence, data={"row": np.r_[rows]})
            started_s = process_time()
            tracked = tracker.update(frame)
            spent_s += process_time() - started_s
            if len(tracked):
                ids[tracked.data["row"]] = tracked.tracker_id + 1
        return ids, spent_s

    return follow


def main(folder):
    trackers = {
        "Skerry": skerry,
        "ByteTrack": peer(ByteTrackTracker),
        "OC-SORT": peer(OCSORTTracker),
        "BoT-SORT": peer(BoTSORTTracker),
    }
    sequences, spent_s, frames = {}, dict.fromkeys(trackers, 0.0), 0
    for name in GROUPS[-1]:
        boxes, about = read_detections(folder / name / "det.txt"), ConfigParser()
        about.read(folder / name / "seqinfo.ini")
        frames += about.getint("Sequence", "seqLength")
        for label, follow in trackers.items():
            ids, seconds = follow(boxes, about.getfloat("Sequence", "frameRate"))
            spent_s[label] += seconds
            with TemporaryDirectory() as scratch:
                write_tracks(Path(scratch, f"{name}.txt"), boxes, ids)
                sequences[label, name] = mot_sequence(folder / name, scratch)
    for group in GROUPS:
        for label in trackers:
            found = scores([sequences[label, name] for name in group])
            print(f"{'+'.join(group):9}{label:10}", *(f"{key} {value:<6.3g}" for key, value in found.items()))
    for label, seconds in spent_s.items():
        print(
            f"{label:10}{1e3 * seconds / frames:6.3f} ms a frame, {seconds / spent_s['ByteTrack']:.3f} of ByteTrack's"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
