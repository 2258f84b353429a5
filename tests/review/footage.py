"""Photos, videos and logs as cameras write them, and a detector that finds red spots."""

import json
import struct
from datetime import datetime, timezone

import av
import cv2
import numpy as np
import PIL.Image
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from pyproj import Geod
from scipy.spatial.transform import Rotation

from skerry.cli import main
from skerry.values import Detections, TargetClass

LATITUDE, LONGITUDE = -34.25, -58.5
NOON_UTC = datetime(2024, 7, 1, 12, tzinfo=timezone.utc).timestamp()
SEA_BGR = (120, 90, 40)


class SpotDetector:
    class_names, target_classes = ("swimmer",), np.array([TargetClass.SWIMMER])
    confidence, look_name = 0.25, "global"

    def reset(self):
        pass

    def search(self, image_bgr, hints=None):
        is_red = cv2.inRange(image_bgr, (0, 0, 150), (110, 110, 255))
        boxes = cv2.connectedComponentsWithStats(is_red)[2][1:, :4].astype(np.float32)
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        zeros = np.zeros(len(boxes), int)
        return Detections(np.hstack([centres - 0.5, centres + 0.5]), np.full(len(boxes), 0.9), zeros, zeros)

    __call__ = search


def detect(out, *words):
    return main(["detect", *map(str, words), "--out", str(out)])


def read(out, name="detections.json"):
    return json.loads((out / name).read_text())


def features(out, name="targets.geojson"):
    return read(out, name)["features"]


def north_east_m(longitude_latitude):
    bearing_deg, _, range_m = Geod(ellps="WGS84").inv(LONGITUDE, LATITUDE, *longitude_latitude)
    return range_m * np.cos(np.radians(bearing_deg)), range_m * np.sin(np.radians(bearing_deg))


def sea(*spots_px, size_px=(640, 480)):
    image = np.full((*size_px[::-1], 3), SEA_BGR, np.uint8)
    for x, y in spots_px:
        image[y - 4 : y + 4, x - 4 : x + 4] = (0, 0, 255)
    return image


def write_photo(path, image_bgr, has_gps=True, orientation=1, clock="2024:07:01 09:00:00", **dji):
    """With a 26 mm lens, which on 640 × 480 pixels has a focal length of 480.7."""
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    exif[0x8769] = {0x9003: clock, 0xA405: 26}
    if has_gps:
        exif[0x8825] = {1: "S", 2: (34.0, 15.0, 0.0), 3: "W", 4: (58.0, 30.0, 0.0)}
    fields = " ".join(f'drone-dji:{name}="{value}"' for name, value in dji.items())
    xmp = f"<x:xmpmeta><rdf:RDF><rdf:Description {fields}/></rdf:RDF></x:xmpmeta>".encode()
    PIL.Image.fromarray(image_bgr[..., ::-1]).save(path, exif=exif, xmp=xmp, quality=95, subsampling=0)
    return path


def gimbal(pitch, yaw, roll=0, height=100):
    angles = {"GimbalPitchDegree": pitch, "GimbalYawDegree": yaw, "GimbalRollDegree": roll}
    airframe = {"FlightPitchDegree": -3, "FlightYawDegree": 0, "FlightRollDegree": 1}
    return {**angles, **airframe, "RelativeAltitude": height, "AbsoluteAltitude": "+512.30"}


def write_video(path, images, created=None, rate=10, **options):
    with av.open(str(path), "w", options=options) as container:
        if created:
            container.metadata["creation_time"] = created
        stream = container.add_stream("libx264", rate, {"crf": "14", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        for image in [*images, None]:
            container.mux(
                stream.encode(None if image is None else av.VideoFrame.from_ndarray(image, "bgr24"))
            )
    return path


def write_srt(path, bodies, first_s=0):
    """One subtitle each second."""

    def clock(seconds):
        return f"{seconds // 60:02d}:{seconds % 60:02d}"

    path.write_text(
        "".join(
            f"{n + 1}\n00:{clock(n)},000 --> 00:{clock(n + 1)},000\n2024-07-01 09:{clock(first_s + n)}\n{body}\n\n"
            for n, body in enumerate(bodies)
        ),
        encoding="utf-8",
    )
    return path


def cue(height=100, yaw=90, pitch=-45, more=""):
    angles = "" if yaw is None else f"[gb_yaw: {yaw:.1f} gb_pitch: {pitch:.1f} gb_roll: 0.0]"
    place = f"[latitude: {LATITUDE:.6f}] [longitude: {LONGITUDE:.6f}]"
    return f"{more} {place} [rel_alt: {height:.3f} abs_alt: 431.000] {angles} </font>"


def write_tlog(path, has_gimbal=True, station_ahead_s=0.0, airframe_pitch_deg=0.0):
    """From noon, the nose turns 10° a second from north, 100 m up. The gimbal looks 45° down, 30° to the right."""
    autopilot, data = mavlink.MAVLink(None, 1, 1), b""
    gimbal_q = Rotation.from_euler("ZY", [30, -45], degrees=True).as_quat(scalar_first=True)
    for tick in range(100):
        boot_ms, time_s = 50_000 + 200 * tick, tick / 5
        place = round(LATITUDE * 1e7), round(LONGITUDE * 1e7)
        above_home_mm = 100_000 if tick < 10 else 70_000  # the home point is moved
        pitch_rad, yaw_rad = np.radians([airframe_pitch_deg, (10 * time_s + 180) % 360 - 180])
        messages = [
            autopilot.heartbeat_encode(2, 3, mavlink.MAV_MODE_FLAG_SAFETY_ARMED, 0, 4),
            autopilot.system_time_encode(round((NOON_UTC + time_s) * 1e6), boot_ms),
            autopilot.global_position_int_encode(boot_ms, *place, 350_000, above_home_mm, 0, 0, 0, 0),
            autopilot.attitude_encode(boot_ms, 0, pitch_rad, yaw_rad, 0, 0, 0),
            autopilot.gimbal_device_attitude_status_encode(0, 0, boot_ms, 32, gimbal_q, 0, 0, 0, 0),
        ]
        radio_delay_s = 0.15 * (tick % 2)
        stamp = struct.pack(">Q", round((NOON_UTC + time_s + station_ahead_s + radio_delay_s) * 1e6))
        data += b"".join(stamp + message.pack(autopilot) for message in messages[: 4 + has_gimbal])
    path.write_bytes(data)
    return path
