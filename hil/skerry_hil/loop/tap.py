"""Listens on both of the island's lines, so that it is judged by its bytes, whatever it runs on."""

import re
from struct import unpack
from typing import Any

import numpy as np

from skerry.core import lib
from skerry.link import Authority, Supervisor
from skerry.link.packets import Decoder
from skerry.values import Floats, Mask
from skerry_hil.islands import Island, Sent
from skerry_hil.loop.record import Reports, StateChange

# A MAVLink 2 header from component 192 for SET_POSITION_TARGET_LOCAL_NED, and its time, velocity and type mask.
SETPOINT = re.compile(rb"\xfd.\0\0..\xc0\x54\0\0(.{4}).{12}(.{12}).{20}(.{2})", re.DOTALL)
VELOCITY_ALONE = 0b1101_1100_0111
REPORT_LIFE_US = 350_000


class Tap:
    """An `Island` around another, with a power switch."""

    def __init__(self, island: Island) -> None:
        self._island = island
        self._decoder = Decoder()
        self._newest: dict[int, Any] = {}
        self._now_us = self._tracks_us = 0
        self._to_autopilot: list[tuple[int, bytes]] = []
        self._state: tuple[int, bool] | None = None
        self.changes: list[StateChange] = []
        self.is_off = self.has_commanded = False

    def step(self, now_us: int, from_companion: bytes = b"", from_autopilot: bytes = b"") -> Sent:
        self._now_us = now_us
        if self.is_off:
            return Sent(b"", b"")
        sent = self._island.step(now_us, from_companion, from_autopilot)
        if sent.to_autopilot:
            self._to_autopilot.append((now_us, sent.to_autopilot))
        if sent.to_companion:
            for message in self._decoder.decode(sent.to_companion):
                self._hear(message)
        return sent

    def set_power(self, is_on: bool) -> None:
        if not is_on and not self.is_off:
            self.reboot()
        self.is_off = not is_on

    def reboot(self) -> None:
        self._island.reboot()
        self._newest.clear()
        self._state = None
        self.changes.append(StateChange(self._now_us / 1e6, None, False))

    def close(self) -> None:
        self._island.close()

    def reports(self, waited_us: int) -> Reports:
        newest, tracks_us = self._newest.get, self._tracks_us - waited_us
        if self._now_us - self._tracks_us > REPORT_LIFE_US:
            return Reports(newest(lib.SK_MESSAGE_STATUS), None, None, tracks_us)
        return Reports(
            newest(lib.SK_MESSAGE_STATUS),
            newest(lib.SK_MESSAGE_TRACKS),
            newest(lib.SK_MESSAGE_PATH),
            tracks_us,
        )

    def setpoints(self) -> tuple[Floats, Floats, Mask]:
        """When each left, its own stamp, and whether it says only "stay here"."""
        found = list(SETPOINT.finditer(b"".join(data for _, data in self._to_autopilot)))
        ends = np.cumsum([len(data) for _, data in self._to_autopilot])
        pieces = np.searchsorted(ends, [setpoint.end() for setpoint in found])
        times_s = np.array([time_us / 1e6 for time_us, _ in self._to_autopilot])
        stamps_s = np.array([int.from_bytes(each[1], "little") / 1e3 for each in found])
        stay_here = [
            int.from_bytes(each[3], "little") == VELOCITY_ALONE and not any(unpack("<3f", each[2]))
            for each in found
        ]
        return times_s[pieces], stamps_s, np.array(stay_here, bool)

    def _hear(self, message: Any) -> None:
        self._newest[message.type] = message
        if message.type == lib.SK_MESSAGE_TRACKS:
            self._tracks_us = self._now_us
        elif message.type == lib.SK_MESSAGE_STATUS:
            status = message.payload.status
            state = status.authority, status.supervisor == Supervisor.VISION_LED
            if state != self._state:
                self._state = state
                self.has_commanded |= state[0] == Authority.COMMANDING
                self.changes.append(StateChange(self._now_us / 1e6, Authority(state[0]), state[1]))
