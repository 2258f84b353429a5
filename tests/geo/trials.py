"""Generated poses with known truth, for the tests and the benchmark."""

import math

import numpy as np
from pyproj import Geod, Transformer
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from skerry.geo import Accuracy, Camera, Lens, LocalFrame, TimeBias, View, locate
from skerry.tracking import Tracker
from skerry.tracking.observations import _error_radius_m, observe
from skerry.values import Anchor, Detections, Pose, PoseError, TargetClass

ANCHOR = Anchor(53.7, 7.2)
CAMERA = Camera(Lens(math.radians(81)), 1920, 1080)
FRAME = LocalFrame(ANCHOR)
NEAR_M, FAR_M = (0, 300), (300, 800)


def view_of(height_m=100, heading_deg=0, pitch_deg=45, roll_deg=0, camera=CAMERA, time_us=0):
    angles_rad = map(math.radians, (heading_deg, pitch_deg, roll_deg))
    return View(camera, Pose(time_us, 53.7, 7.2, height_m, *angles_rad), LocalFrame(ANCHOR))


def locate_boxes(view, xyxy, earlier=None, target_class=TargetClass.SWIMMER):
    classes = np.full(len(xyxy), target_class)
    detections = Detections(
        np.array(xyxy, np.float32).reshape(-1, 4), np.full(len(xyxy), 0.9), classes, classes
    )
    return locate(view, detections, classes, 0.0, earlier)


def points(pixels):
    return np.hstack([pixels, pixels])


def pyproj_landing(pose, pixel, sea_level_m):
    """Walks along the ray until PROJ says that it has reached the sea."""
    to_geodetic = Transformer.from_pipeline(
        f"+proj=pipeline +step +inv +proj=topocentric +ellps=WGS84 +lat_0={pose.latitude_deg:.9f}"
        f" +lon_0={pose.longitude_deg:.9f} +h_0={pose.height_above_sea_m + sea_level_m}"
        " +step +inv +proj=cart +ellps=WGS84"
    )
    focal_px = 960 / math.tan(math.radians(40.5))
    attitude = Rotation.from_euler("ZYX", [pose.heading_rad, -pose.pitch_down_rad, pose.roll_rad])
    north, east, down = attitude.apply([focal_px, pixel[0] - 960, pixel[1] - 540]) / focal_px

    def at(depth_m):
        return to_geodetic.transform(east * depth_m, north * depth_m, -down * depth_m)

    return at(brentq(lambda depth_m: at(depth_m)[2] - sea_level_m, 0, 5000))[:2]


def errors_beside_proj(rng, count):
    errors_m, ranges_m = [], []
    while len(errors_m) < count:
        anchor = Anchor(rng.uniform(-75, 75), rng.choice([7.2, 179.99]), rng.choice([0, 400, 3800]))
        frame = LocalFrame(anchor)
        place = frame.to_geodetic_deg(*rng.uniform(-10_000, 10_000, 2))
        angles_rad = rng.uniform([-math.pi, 0, -0.3], [math.pi, rng.choice([0.3, 1.6]), 0.3])
        view = View(CAMERA, Pose(0, *place, rng.uniform(10, 120), *angles_rad), frame)
        pixel = rng.uniform(0, [1920, 1080])
        (position_m,) = view.to_sea(pixel[None])
        if math.dist(position_m, view.camera_ne_m) <= 800:
            ours = frame.to_geodetic_deg(*position_m)[::-1]
            theirs = pyproj_landing(view.pose, pixel, anchor.sea_level_amsl_m)
            errors_m.append(Geod(ellps="WGS84").inv(*ours, *theirs)[2])
            ranges_m.append(math.dist(position_m, view.camera_ne_m))
    return errors_m, ranges_m


def disturbed(view, rng, position_m, height_m, heading_rad, tilt_rad, time_us=0):
    pose = view.pose
    place = view.frame.to_geodetic_deg(*(view.camera_ne_m + rng.normal(0, position_m, 2)))
    attitude = Rotation.from_rotvec(rng.normal(0, [tilt_rad, tilt_rad, heading_rad])) * Rotation.from_euler(
        "ZYX", [pose.heading_rad, -pose.pitch_down_rad, pose.roll_rad]
    )
    heading, pitch_up, roll = attitude.as_euler("ZYX")
    height = pose.height_above_sea_m + rng.normal(0, height_m)
    return View(view.camera, Pose(time_us, *place, height, heading, -pitch_up, roll), view.frame)


def jittered(view, rng, time_us=0):
    accuracy = Accuracy()
    return disturbed(view, rng, accuracy.position_jitter_m, 0, *[accuracy.angle_jitter_rad] * 2, time_us)


def biased(view, rng):
    error: PoseError = Accuracy().pose_error
    return disturbed(view, rng, error.position_m, error.height_m, error.heading_rad, error.tilt_rad)


def share_held(rng, count, ranges_m, seconds):
    """How often a swimmer is within the radius that the crew is given, after an orbit seen once a second."""
    held, tracker = [], Tracker()
    while len(held) < count:
        height_m, range_m, start_rad = rng.uniform(30, 120), rng.uniform(*ranges_m), rng.uniform(0, math.tau)
        aside_rad, bias_seed = rng.uniform(-0.3, 0.3, 2), rng.integers(2**32)
        tracker.reset()
        earlier = None
        for second in range(seconds + 1):
            bearing_rad = start_rad + second * 3 / max(range_m, 30)
            place = FRAME.to_geodetic_deg(-range_m * math.cos(bearing_rad), -range_m * math.sin(bearing_rad))
            angles_rad = np.add((bearing_rad, math.atan2(height_m, range_m)), aside_rad)
            true_view = View(CAMERA, Pose(0, *place, height_m, *angles_rad), FRAME)
            pixel = true_view.to_pixels(np.zeros((1, 2)))[0] + rng.normal(size=2)
            view = jittered(biased(true_view, np.random.default_rng(bias_seed)), rng, second * 1_000_000)
            sightings, bearings = locate_boxes(view, points(pixel), earlier)
            earlier, ids = view, tracker.update(sightings)
        if len(ids):  # and not a bearing
            swimmer = np.zeros(1, int)
            box = Detections(points(pixel), np.ones(1), swimmer, swimmer)
            fix = observe(box, swimmer, ids, tracker.tracks(), (view, sightings, bearings))[0].place
            held.append(math.hypot(*FRAME.to_ne_m(fix.latitude_deg, fix.longitude_deg)) <= fix.error_radius_m)
    return np.mean(held)


def share_held_in_a_turn(rng, count, bias_s, declared_s):
    """At 8 m/s and up to 30° a second, with each flight's poses early or late by a steady amount."""
    accuracy, held = Accuracy(time_bias_s=declared_s), []
    for _ in range(count):
        turn_rad_per_s, offset_s, bias_seed = (
            rng.uniform(-0.5, 0.5),
            rng.normal(0, bias_s),
            rng.integers(2**32),
        )

        def view_at(time_s, turn_rad_per_s=turn_rad_per_s):
            return View(
                CAMERA,
                Pose(0, *FRAME.to_geodetic_deg(8 * time_s, 0), 60, turn_rad_per_s * time_s, 0.7),
                FRAME,
            )

        bias = TimeBias()
        for step in range(6):
            wrong = biased(view_at(step / 4 + offset_s), np.random.default_rng(bias_seed))
            view = View(CAMERA, jittered(wrong, rng, step * 250_000).pose, FRAME, accuracy)
            pose_error = bias.pose_error(view)
        pixel, swimmer = rng.uniform((100, 300), (1820, 1000), (1, 2)), np.zeros(1, int)
        seen, _ = locate(
            view, Detections(points(pixel), np.ones(1), swimmer, swimmer), swimmer, 0, None, pose_error
        )
        held.append(
            math.dist(seen.position_ne_m[0], view_at(5 / 4).to_sea(pixel)[0]) <= _error_radius_m(seen, 0)
        )
    return np.mean(held)
