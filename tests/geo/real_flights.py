"""SeaDronesSee's labelled boxes and logged poses, placed on the sea and linked from frame to frame."""

import json
import math
import zlib
from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

from skerry.geo import Camera, Lens, LocalFrame, TimeBias, View, locate
from skerry.geo.accuracy import LOG_BIAS_S
from skerry.tracking.observations import _error_radius_m
from skerry.values import Anchor, Detections, Pose

FOV_DEG = 66  # not in the data: about that of the Mavic 2's cameras in 16:9 video
FRAMES_PER_S = 30
FRAME_STEP = 15
# The log holds each pose for a second, so a frame's pose is early or late by a uniform second.
LOG_TIME_JITTER_S = 12**-0.5
SLOW_CATEGORIES = (1, 4, 5)  # swimmers, life-saving appliances and buoys
LINK_WITHIN_M = 8.0
POSE_KEYS = (
    "latitude",
    "longitude",
    "height_above_takeoff(meter)",
    "gimbal_heading(degrees)",
    "gimbal_pitch(degrees)",
)


def videos(shared, held_out):
    """Each Mavic video's name, its frames, and their labels. The defaults were chosen on those not held out."""
    data = json.loads((shared / "data/seadronessee/flights.json").read_text())
    labels, found = defaultdict(list), defaultdict(list)
    for label in data["annotations"]:
        if label["category_id"] in SLOW_CATEGORIES:
            labels[label["image_id"]].append(label)
    for image in sorted(data["images"], key=lambda image: image["source"]["frame_no"]):
        name = image["source"]["video"]
        if image["source"]["drone"] == "mavic" and zlib.crc32(name.encode()) % 2 == held_out:
            found[name].append(image | {"labels": labels[image["id"]]})
    return found


def flights(shared, held_out, accuracy=None):
    return [placed(images, accuracy) for images in videos(shared, held_out).values()]


def placed(images, accuracy=None, fov_deg=FOV_DEG, log_late_s=0.0):
    """One video as (frame number, Sightings)."""
    frame = LocalFrame(Anchor(images[0]["meta"]["latitude"], images[0]["meta"]["longitude"]))
    numbers = [image["source"]["frame_no"] for image in images]
    times_s = np.divide(numbers, FRAMES_PER_S)
    camera = Camera(Lens(math.radians(fov_deg)), images[0]["width"], images[0]["height"])
    views = {
        number: View(camera, Pose(round(time_s * 1e6), *pose), frame, accuracy)
        for number, time_s, pose in zip(numbers, times_s, _poses(images, times_s, log_late_s), strict=True)
    }
    bias = TimeBias()
    return [
        (number, _place(view, views.get(number - FRAMES_PER_S), bias.pose_error(view), image["labels"]))
        for image, (number, view) in zip(images, views.items(), strict=True)
    ]


def _poses(images, times_s, late_s):
    """As they stand in the data, or interpolated between the log's own entries to undo its lateness."""
    logged = np.array([[image["meta"][key] for key in POSE_KEYS] for image in images])
    logged[:, 3:] = np.unwrap(np.radians(logged[:, 3:]), axis=0)
    if not late_s:
        return logged.tolist()
    is_new = np.r_[True, np.diff(logged, axis=0).any(axis=1)]
    return np.transpose(
        [np.interp(times_s + late_s, times_s[is_new], part) for part in logged[is_new].T]
    ).tolist()


def _place(view, earlier, pose_error, labels):
    boxes = np.array([label["bbox"] for label in labels], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    classes = np.array([label["category_id"] - 1 for label in labels], int)
    found = Detections(boxes, np.ones(len(boxes)), classes, classes * 0)
    return locate(view, found, classes, 0.0, earlier, pose_error)[0]


def _links(before, after):
    """The data has no track ids. The gate is in metres, and far wider than the noise under test."""
    apart_m = np.linalg.norm(before.position_ne_m[:, None] - after.position_ne_m[None], axis=2)
    apart_m[before.target_class[:, None] != after.target_class[None]] = LINK_WITHIN_M
    pairs = zip(*linear_sum_assignment(np.minimum(apart_m, LINK_WITHIN_M) ** 2), strict=True)
    return {first: second for first, second in pairs if apart_m[first, second] < LINK_WITHIN_M}


def chains(flight):
    """Each target's unbroken runs, as lists of (Sightings, row)."""
    runs, open_runs, previous = [], {}, None
    for number, sightings in flight:
        links = _links(previous[1], sightings) if previous and number - previous[0] == FRAME_STEP else {}
        open_runs = {links[row]: run for row, run in open_runs.items() if row in links}
        for row in range(len(sightings.confidence)):
            if row not in open_runs:
                runs.append(open_runs.setdefault(row, []))
            open_runs[row].append((sightings, row))
        previous = number, sightings
    return runs


def normalised_jitter(flight):
    """Second differences cancel steady drift and steady pose error. Right noise makes these chi-square(2)."""
    for run in chains(flight):
        positions = [sightings.position_ne_m[row] for sightings, row in run]
        noises = [sightings.noise_m2[row] for sightings, row in run]
        for i in range(1, len(run) - 1):
            bend_m = positions[i - 1] - 2 * positions[i] + positions[i + 1]
            yield bend_m @ np.linalg.solve(noises[i - 1] + 4 * noises[i] + noises[i + 1], bend_m)


def moves_and_radii(images, accuracy, **assumed):
    """How far each slow target seems to move in 10 s, and the radius that two independent fixes allow.

    Boxes are linked with the log's lateness undone, or the worst fixes would break their links and go uncounted.
    """
    linked, judged = placed(images, log_late_s=LOG_BIAS_S), placed(images, accuracy, **assumed)
    twins = {id(first): second for (_, first), (_, second) in zip(linked, judged, strict=True)}

    def fix(sightings, row):
        twin = twins[id(sightings)]
        rows = np.flatnonzero(twin.detection_row == sightings.detection_row[row])
        return [(twin.position_ne_m[each], _error_radius_m(twin, each)) for each in rows]

    for run in chains(linked):
        fixes = [fix(*each) for each in run]
        for first, second in zip(fixes, fixes[10 * FRAMES_PER_S // FRAME_STEP :], strict=False):
            for (from_m, from_radius_m), (to_m, to_radius_m) in zip(first, second, strict=False):
                yield math.dist(from_m, to_m), math.hypot(from_radius_m, to_radius_m)
