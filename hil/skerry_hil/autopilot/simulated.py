"""The vehicle behind its MAVLink ports."""

from collections import Counter, defaultdict, deque
from typing import Any

from pymavlink.dialects.v20 import all as mavlink

from skerry.values import Anchor
from skerry_hil.autopilot.estimator import NOWHERE
from skerry_hil.autopilot.flavours import ARDUCOPTER, Flavour
from skerry_hil.autopilot.port import SYSTEM_ID, Port
from skerry_hil.autopilot.telemetry import Telemetry
from skerry_hil.autopilot.vehicle import Setpoint, Vehicle

HISTORY_LENGTH = 100_000
IGNORE_POSITION, IGNORE_VELOCITY, IGNORE_YAW = 0x007, 0x038, 0x400


class SimulatedAutopilot(Vehicle):
    """Time and bytes in, bytes out. It streams only heartbeats until it is asked for more.

    Keyword arguments are those of `Vehicle`. What it hears is kept for tests to read.
    """

    def __init__(self, flavour: Flavour, anchor: Anchor, **start: Any) -> None:
        super().__init__(flavour, anchor, **start)
        self.ports: defaultdict[int, Port] = defaultdict(Port)
        self.heard: Counter[str] = Counter()  # by message name; damaged bytes count as BAD_DATA
        self.setpoints: deque[Setpoint] = deque(maxlen=HISTORY_LENGTH)
        self.commands: deque[int] = deque(maxlen=HISTORY_LENGTH)
        self.status_texts: deque[tuple[int, str]] = deque(maxlen=HISTORY_LENGTH)
        self._telemetry = Telemetry(self)
        self._announced_mode = self.mode

    def step(self, now_us: int, received: bytes = b"", port: int = 0) -> bytes:
        """Fly on to `now_us`, counted from 0, hear `received` on a port, and return what that port sends."""
        self.advance(now_us)
        if now_us < self._telemetry.boot_us:
            return b""
        line = self.ports[port]
        if received:
            for message in line.parse(received):
                self._hear(message, line)
        self._announce_mode()
        for message_id in line.due(now_us):
            line.send(self._telemetry.makers[message_id]())
            if message_id == mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                line.relay_ground_station_heartbeat()
        return line.take_output(now_us)

    def reboot(self, silence_us: int = 2_000_000) -> None:
        """Clock, origin, home, mode and message intervals start afresh. Unlike a real one, it stays aloft."""
        self._telemetry.boot_us = self.now_us + silence_us
        self.estimator.origin = self.estimator.home = NOWHERE
        self.estimator.reset_count = 0
        self.take_over()
        for line in self.ports.values():
            line.forget_intervals()

    def _announce_mode(self) -> None:
        if self.mode is self._announced_mode:
            return
        self._announced_mode = self.mode
        at_once = "HEARTBEAT" if self.flavour is ARDUCOPTER else "CURRENT_MODE"
        for line in self.ports.values():
            line.send_soon(getattr(mavlink, f"MAVLINK_MSG_ID_{at_once}"))

    def _hear(self, message: Any, line: Port) -> None:
        name = message.get_type()
        self.heard[name] += 1
        if getattr(message, "target_system", 0) not in (0, SYSTEM_ID):
            return
        if getattr(message, "target_component", 0) not in (0, mavlink.MAV_COMP_ID_AUTOPILOT1):
            return
        if name == "SET_POSITION_TARGET_LOCAL_NED":
            self._hear_setpoint(message)
        elif name in ("COMMAND_LONG", "COMMAND_INT"):
            self._hear_command(message, line)
        elif name == "PARAM_REQUEST_READ":
            line.send(self._telemetry.parameter(message.param_id))
        elif name == "SET_MODE":
            self.commands.append(mavlink.MAV_CMD_DO_SET_MODE)
        elif name == "TIMESYNC" and message.tc1 == 0:
            line.send(mavlink.MAVLink_timesync_message(self._telemetry.clock_us * 1000, message.ts1))
        elif name == "STATUSTEXT":
            self.status_texts.append((self.now_us, message.text))
        elif name == "HEARTBEAT":
            for other in self.ports.values():
                if other is not line:
                    other.write(message.get_msgbuf())

    def _hear_setpoint(self, message: Any) -> None:
        if message.coordinate_frame != mavlink.MAV_FRAME_LOCAL_NED:
            return
        mask = message.type_mask
        setpoint = Setpoint(
            self.now_us,
            None if mask & IGNORE_POSITION else (message.x, message.y, message.z),
            None if mask & IGNORE_VELOCITY else (message.vx, message.vy, message.vz),
            None if mask & IGNORE_YAW else message.yaw,
        )
        self.setpoints.append(setpoint)
        self.offer(setpoint)

    def _hear_command(self, message: Any, line: Port) -> None:
        self.commands.append(message.command)
        make = self._telemetry.makers.get(message.param1)
        result = mavlink.MAV_RESULT_ACCEPTED
        if message.command not in (mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAV_CMD_REQUEST_MESSAGE):
            result = mavlink.MAV_RESULT_UNSUPPORTED
        elif make is None:
            result = mavlink.MAV_RESULT_DENIED
        elif message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            line.set_interval(int(message.param1), int(message.param2))
        else:
            line.send(make())
        line.send(
            mavlink.MAVLink_command_ack_message(
                message.command, result, 0, 0, message.get_srcSystem(), message.get_srcComponent()
            )
        )
