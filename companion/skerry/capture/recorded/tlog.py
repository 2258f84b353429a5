"""A ground station's .tlog: MAVLink packets, each after the time at which it arrived."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import isfinite
from pathlib import Path
from statistics import median
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from skerry.capture.devices import device_of
from skerry.capture.history import SenderClock
from skerry.capture.mavlink_pose import (
    EARLIEST_UNIX_US,
    STATUS_LIFE_US,
    UNZOOMED_PERCENT,
    gimbal_report,
    is_sound,
)
from skerry.capture.mount import Mount
from skerry.capture.recorded.flight_log import FlightLog, Place, is_position, read_log_bytes
from skerry.capture.rotation import Quaternion, between, from_euler
from skerry.errors import SkerryError
from skerry.progress import progress_bar

MAX_MEGABYTES = 500
STAMP_BYTES = 8
AUTOPILOTS = (mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, mavlink.MAV_AUTOPILOT_PX4)
FROM_AUTOPILOT = (
    "HEARTBEAT",
    "SYSTEM_TIME",
    "ATTITUDE",
    "GLOBAL_POSITION_INT",
    "EKF_STATUS_REPORT",
    "ESTIMATOR_STATUS",
)
FROM_ANY_COMPONENT = ("GIMBAL_DEVICE_ATTITUDE_STATUS", "CAMERA_SETTINGS")
LATEST_UNIX_US = 2**52  # 2112


def read_tlog(path: Path) -> FlightLog:
    """Times are the autopilot's GPS time where the log has it, and else the ground station's."""
    data = read_log_bytes(path, MAX_MEGABYTES)
    reader = _Reader(_autopilot(path, data))
    for arrival_us, message in _messages(data, FROM_AUTOPILOT + FROM_ANY_COMPONENT):
        reader.hear(arrival_us, message)
    return reader.log(path)


class _Reader:
    def __init__(self, autopilot: tuple[int, int]) -> None:
        self._autopilot = autopilot
        self._clocks: defaultdict[int, SenderClock] = defaultdict(SenderClock)
        self._gps_ahead_s: list[float] = []
        self._places: list[tuple[float, Place]] = []
        self._airframes: list[tuple[float, Quaternion]] = []
        self._gimbals: dict[tuple[int, int], list[tuple[float, tuple[Quaternion, bool]]]] = defaultdict(list)
        self._zooms: dict[tuple[int, int], list[tuple[float, float | None]]] = defaultdict(list)
        self._is_armed = False
        self._takeoff_amsl_mm: int | None = None
        self._sound_until_us: int | None = None  # None in a log that has no estimator status

    def hear(self, arrival_us: int, message: Any) -> None:
        name, (system, component) = message.get_type(), _sender(message)
        if system != self._autopilot[0] or (name in FROM_AUTOPILOT and component != self._autopilot[1]):
            return
        time_s = arrival_us / 1e6
        # A radio delays packets unevenly, and the sender's own stamps undo that.
        if stamp_us := getattr(message, "time_boot_ms", 0) * 1000:
            self._clocks[component].observe(stamp_us, arrival_us)
            time_s = (stamp_us + self._clocks[component].offset_us) / 1e6
        match name:
            case "HEARTBEAT":
                self._is_armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
            case "SYSTEM_TIME" if EARLIEST_UNIX_US <= message.time_unix_usec < LATEST_UNIX_US:
                self._gps_ahead_s.append(message.time_unix_usec / 1e6 - time_s)
            case "EKF_STATUS_REPORT" | "ESTIMATOR_STATUS":
                self._sound_until_us = arrival_us + STATUS_LIFE_US if is_sound(message) else 0
            case "GLOBAL_POSITION_INT" if self._sound_until_us is None or arrival_us < self._sound_until_us:
                self._hear_place(time_s, message)
            case "ATTITUDE" if isfinite(message.roll + message.pitch + message.yaw):
                self._airframes.append((time_s, from_euler(message.roll, message.pitch, message.yaw)))
            case "GIMBAL_DEVICE_ATTITUDE_STATUS":
                report = gimbal_report(message)
                self._gimbals[device_of(message)] += [(time_s, report)] if report else []
            case "CAMERA_SETTINGS":
                zoom = None if message.zoomLevel > UNZOOMED_PERCENT else 1.0
                self._zooms[device_of(message)].append((time_s, zoom))

    def log(self, path: Path) -> FlightLog:
        log, ahead_s = FlightLog(path, is_in_utc=True), median(self._gps_ahead_s or [0.0])
        for time_s, place in self._places:
            log.places.add(time_s + ahead_s, place)
        for time_s, airframe in self._airframes:
            log.airframes.add(time_s + ahead_s, airframe)
        for time_s, zoom in self._zooms[min(self._zooms, default=(0, 0))]:
            log.zooms.add(time_s + ahead_s, zoom)
        for time_s, report in self._gimbals[min(self._gimbals, default=(0, 0))]:
            if airframes := log.airframes.around(time_s + ahead_s):
                log.gimbals.add(time_s + ahead_s, Mount().gimbal_attitude(between(*airframes), *report))
        return log

    def _hear_place(self, time_s: float, message: Any) -> None:
        latitude_deg, longitude_deg = message.lat / 1e7, message.lon / 1e7
        if not is_position(latitude_deg, longitude_deg):
            return
        # Home may be moved in flight, and the take-off point does not move with it.
        if not self._is_armed or self._takeoff_amsl_mm is None:
            self._takeoff_amsl_mm = message.alt - message.relative_alt
        height_m = (message.alt - self._takeoff_amsl_mm) / 1000
        self._places.append((time_s, Place(latitude_deg, longitude_deg, height_m)))


def _autopilot(path: Path, data: bytes) -> tuple[int, int]:
    senders = {_sender(beat) for _, beat in _messages(data, ("HEARTBEAT",)) if beat.autopilot in AUTOPILOTS}
    systems = sorted({system for system, _ in senders})
    if not systems:
        raise SkerryError(f"{path} holds nothing from ArduPilot or PX4. Give a ground station's .tlog file.")
    if len(systems) > 1:
        raise SkerryError(
            f"{path} holds the aircraft {systems}. Keep one: mavlogdump.py --source-system N -q -o ONE.tlog FILE"
        )
    return min(senders)


def _sender(message: Any) -> tuple[int, int]:
    return message.get_srcSystem(), message.get_srcComponent()


def _messages(data: bytes, names: tuple[str, ...]) -> Iterator[tuple[int, Any]]:
    """Searches for the wanted headers and lets the checksum judge, so damage costs only what it touches."""
    ids = [getattr(mavlink, f"MAVLINK_MSG_ID_{name}") for name in names]
    short_ids = b"|".join(re.escape(bytes([number])) for number in ids if number < 256)
    long_ids = b"|".join(re.escape(number.to_bytes(3, "little")) for number in ids)
    headers = re.compile(rb"\xfe(?=.{4}(?:%s))|\xfd(?=.{6}(?:%s))" % (short_ids, long_ids), re.DOTALL)
    codec, last_us = mavlink.MAVLink(None), None
    for start in _starts_with_progress(headers, data):
        marker, payload_bytes, flags = data[start : start + 3]
        framing_bytes = 8 if marker == 0xFE else 25 if flags & mavlink.MAVLINK_IFLAG_SIGNED else 12
        try:
            message = codec.decode(bytearray(data[start : start + payload_bytes + framing_bytes]))
        except mavlink.MAVError:
            continue
        # No checksum covers the stamp, and one wrong one would set the clock for all that follows.
        arrival_us = int.from_bytes(data[start - STAMP_BYTES : start], "big")
        if arrival_us < LATEST_UNIX_US and (last_us is None or -1e6 < arrival_us - last_us < 10e6):
            yield arrival_us, message
        last_us = arrival_us


def _starts_with_progress(headers: re.Pattern[bytes], data: bytes) -> Iterator[int]:
    with progress_bar(len(data), "reading the .tlog") as progress:
        for header in headers.finditer(data, STAMP_BYTES):
            progress.update(header.start() - progress.n)
            yield header.start()
