"""The autopilot, its parameters, the gimbal and the time of day, as the service would hear them."""

import time
from collections import Counter
from contextlib import closing
from datetime import datetime, timezone
from math import degrees
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from skerry.capture.live import monotonic_us
from skerry.capture.mavlink_client import MavlinkClient
from skerry.capture.mavlink_pose import MavlinkPose, gimbal_report, is_sound
from skerry.capture.poses import CameraState, NoPose
from skerry.config import AutopilotSection, Config
from skerry.doctor.findings import Finding, Findings, Grade
from skerry.doctor.parameters import Need, judge_parameters, needs, value_of
from skerry.doctor.ports import open_free_port
from skerry.link import ByteStream

LISTEN_US = 6_000_000
POLL_S = 0.01
ASK_PERIOD_US = 300_000
LEAST_ATTITUDES_PER_S = 20
CLOCK_TOLERANCE_S = 5.0


class Hearing:
    """Listens beside the service's own pose source, and asks for parameters."""

    def __init__(self, config: Config, poses: MavlinkPose) -> None:
        self._config, self.poses = config, poses
        self._client = MavlinkClient({})
        self.byte_count = 0
        self.latest: dict[str, Any] = {}
        self.wanted: dict[str, Need] = {}
        self.values: dict[str, float] = {}
        self.attitudes_per_s: Counter[int] = Counter()  # by the autopilot's own second
        self.state: CameraState | NoPose = NoPose("")

    @property
    def is_px4(self) -> bool:
        return bool(self.latest["HEARTBEAT"].autopilot == mavlink.MAV_AUTOPILOT_PX4)

    def listen(self, port: ByteStream) -> None:
        end_us, ask_at_us = monotonic_us() + LISTEN_US, 0
        while (now_us := monotonic_us()) < end_us and not self._has_heard_all():
            received = port.read(POLL_S)
            self.byte_count += len(received)
            port.write(self.poses.step(now_us := monotonic_us(), received))
            for message in self._client.receive(received, now_us):
                self._hear(message)
            self.state = self.poses.at(now_us)
            if now_us >= ask_at_us and (autopilot := self._client.autopilot):
                ask_at_us = now_us + ASK_PERIOD_US
                codec = mavlink.MAVLink(port, autopilot[0], mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
                for name in self.wanted.keys() - self.values.keys():
                    codec.param_request_read_send(*autopilot, name.encode(), -1)

    def _hear(self, message: Any) -> None:
        name = message.get_type()
        if (message.get_srcSystem(), message.get_srcComponent()) != self._client.autopilot:
            return
        self.latest[name] = message
        if name == "HEARTBEAT" and self._config.island:
            self.wanted = needs(self.is_px4, self._config.island)
        elif name == "PARAM_VALUE":
            self.values[message.param_id] = value_of(message, self.is_px4)
        elif name == "ATTITUDE":
            self.attitudes_per_s[message.time_boot_ms // 1000] += 1

    def _has_heard_all(self) -> bool:
        return (
            isinstance(self.state, CameraState)
            and self.poses.utc_offset_us is not None
            and self.wanted.keys() <= self.values.keys()
            and max(self.attitudes_per_s.values(), default=0) >= LEAST_ATTITUDES_PER_S
        )


def check_autopilot(config: Config, section: AutopilotSection, poses: MavlinkPose) -> Findings:
    heard = Hearing(config, poses)
    with closing(open_free_port(section.port, section.baud)) as port:
        yield Finding(Grade.OK, "autopilot port", f"{section.port} at {section.baud} baud")
        heard.listen(port)
    if "HEARTBEAT" not in heard.latest:
        text = (
            "Bytes come, but no heartbeat of ArduPilot or PX4. Set its port to MAVLink 2 at this baud rate."
            if heard.byte_count
            else "It is silent. Check its power, the wiring (TX to RX), and that its port is set to MAVLink 2."
        )
        yield Finding(Grade.FAILURE, "autopilot", text)
        return
    flight, gimbal = _flight(heard), _gimbal(heard, config.mount.gimbal)
    yield flight
    if config.island:
        yield from judge_parameters(heard.wanted, heard.values, config.island.command)
    yield gimbal
    if poses.camera.is_ambiguous:
        yield Finding(Grade.WARNING, "zoom", _sentence(poses.camera_doubt))
    if isinstance(heard.state, CameraState):
        pose = heard.state.pose
        text = (
            f"{pose.height_above_sea_m:.1f} m above the sea, looking {degrees(pose.heading_rad) % 360:03.0f}° true "
            f"and {degrees(pose.pitch_down_rad):.0f}° down. Compare that with what you see."
        )
        yield Finding(Grade.OK, "camera pose", text)
    elif Grade.FAILURE not in (flight.grade, gimbal.grade):
        yield Finding(Grade.FAILURE, "camera pose", f"There is none: {heard.state.reason}.")
    yield _clock(poses.utc_offset_us)


def _flight(heard: Hearing) -> Finding:
    name, rate = "PX4" if heard.is_px4 else "ArduPilot", max(heard.attitudes_per_s.values(), default=0)
    status = heard.latest.get("EKF_STATUS_REPORT") or heard.latest.get("ESTIMATOR_STATUS")
    if status is None or not rate:
        text = f"{name} does not send what it is asked for. Check the wire from our TX to its RX."
    elif not is_sound(status):
        text = f"{name} has no position fix. Take it outdoors, and wait for GPS lock."
    elif rate < LEAST_ATTITUDES_PER_S:
        remedy = (
            "Set this port's MAV_n_RATE to 0, and raise its baud rate"
            if heard.is_px4
            else "Raise the baud rate"
        )
        text = f"{name} sends {rate} attitudes a second, and {LEAST_ATTITUDES_PER_S} are needed. {remedy}."
    else:
        battery = f", battery {volts:.1f} V" if (volts := heard.poses.battery_volts) else ""
        text = f"{name}, system {status.get_srcSystem()}, with a position fix{battery}"
        return Finding(Grade.OK, "autopilot", text)
    return Finding(Grade.FAILURE, "autopilot", text)


def _gimbal(heard: Hearing, is_fitted: bool) -> Finding:
    message, doubt = heard.poses.gimbal.latest, heard.poses.gimbal_doubt
    if message is None and doubt:
        return Finding(Grade.FAILURE, "gimbal", _sentence(doubt))
    if message is None and not is_fitted:
        return Finding(Grade.UNUSED, "gimbal", "the camera is fixed")
    if message is None:
        setting = "MNT_MODE_OUT" if heard.is_px4 else "MNT1_TYPE"
        text = f"It reports nothing. Check its cable and {setting}; for a fixed camera, set gimbal = false in [mount]."
        return Finding(Grade.FAILURE, "gimbal", text)
    if not is_fitted:
        text = "One reports, but [mount] says that there is none. If the camera is on it, set gimbal = true."
        return Finding(Grade.WARNING, "gimbal", text)
    if gimbal_report(message) is None:
        text = f"It reports a fault (flags {message.failure_flags:#x}). Free it, and cycle its power."
        return Finding(Grade.FAILURE, "gimbal", text)
    if doubt:
        return Finding(Grade.WARNING, "gimbal", _sentence(doubt))
    return Finding(Grade.OK, "gimbal", f"gimbal {heard.poses.gimbal.followed_id} reports its attitude")


def _sentence(clause: str | None) -> str:
    return f"{clause}.".capitalize()


def _clock(utc_offset_us: int | None) -> Finding:
    if utc_offset_us is None:
        return clock_without_gps("Wait for GPS lock, or see that it is right")
    gps_s = (monotonic_us() + utc_offset_us) / 1e6
    text = f"{_written(gps_s)} by GPS"
    if abs(gps_s - time.time()) > CLOCK_TOLERANCE_S:
        text += f"; this computer says {_written(time.time())}, which alerts will not use"
    return Finding(Grade.OK, "clock", text)


def clock_without_gps(remedy: str) -> Finding:
    text = f"With no GPS time, alerts carry this computer's, {_written(time.time())}. {remedy}."
    return Finding(Grade.WARNING, "clock", text)


def _written(unix_s: float) -> str:
    return f"{datetime.fromtimestamp(unix_s, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"
