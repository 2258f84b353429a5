"""GOSPA on real radar detections of two boats, beside a Stone Soup tracker.

    python -m tests.bench.bench_tracker_autoferry SHARED/data/tracks/autoferry

Both get the same noise, confirm at the third detection and end a track after 5 s. Nothing was tuned on this data.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from skerry.tracking import Tracker, TrackerSettings
from skerry.values import TargetClass
from tests.tracking.scenes import sightings, square
from tests.tracking.stone_soup import stone_soup_tracks

RADAR = 2
NOISE_M = 5.0
CUT_OFF_M = 20.0


def gospa_m2(truth_m, tracks_m):
    """Squared, with p = 2 and alpha = 2 (Rahmathullah, García-Fernández and Svensson, 2017)."""
    apart_m2 = ((np.reshape(tracks_m, (-1, 1, 2)) - truth_m) ** 2).sum(-1).clip(max=CUT_OFF_M**2)
    return apart_m2[linear_sum_assignment(apart_m2)].sum() + CUT_OFF_M**2 / 2 * abs(
        len(truth_m) - len(tracks_m)
    )


def radar_scans(path):
    scans = json.loads(path.read_text())
    truths = json.loads(path.with_name(path.name.replace("detections", "groundTruth")).read_text())
    for scan, truth in zip(scans, truths, strict=True):
        if scan["sensorID"] == RADAR:
            own_m = np.array(scan["ownshipPosition"])
            points_m = np.reshape(scan.get("measurement", []), (2, -1)).T + own_m
            view = {"camera_ne_m": own_m, "footprint_ne_m": square(5000, own_m)}
            time_s = scan["time"] - scans[0]["time"]
            frame = sightings(
                time_s, points_m, noise_m=NOISE_M, confidence=0.5, kind=TargetClass.BOAT, **view
            )
            yield frame, np.array([target["position"][:2] for target in truth])


def skerry_tracks(frames):
    tracker = Tracker(TrackerSettings(coast_s=5))
    for frame in frames:
        tracker.update(frame)
        yield [track.position_ne_m for track in tracker.tracks() if track.confirmed]


def main(folder):
    results = []
    for path in sorted(folder.glob("*_detections.json")):
        frames, truths = zip(*radar_scans(path), strict=True)
        runs = (skerry_tracks(frames), stone_soup_tracks(frames, NOISE_M))
        results.append([np.sqrt(np.mean(list(map(gospa_m2, truths, run)))) for run in runs])
        print("{:28}Skerry {:5.1f}  Stone Soup {:5.1f}".format(path.stem, *results[-1]))
    print("{:28}Skerry {:5.1f}  Stone Soup {:5.1f}".format("mean of RMS GOSPA, m", *np.mean(results, 0)))
    print(f"Skerry / Stone Soup: {np.divide(*np.mean(results, 0)):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
