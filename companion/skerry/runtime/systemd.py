"""Tells systemd that the service is ready, and then that it is alive."""

import os
import socket
from contextlib import suppress

from skerry.pipeline import Result
from skerry.runtime.consumers import Status

PERIOD_US = 1_000_000


class SystemdNotifier:
    """A missing camera or port is no reason to restart: the service waits for those by itself."""

    def __init__(self, address: str) -> None:
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._due_us = 0

    def take(self, result: Result, status: Status) -> None:
        """Frames are not its concern."""

    def tick(self, status: Status) -> None:
        if status.time_us >= self._due_us and status.hung is None:
            self._due_us = status.time_us + PERIOD_US
            state = status.camera_problem or f"{status.frames_per_s:.1f} frames/s"
            self._send(f"READY=1\nWATCHDOG=1\nSTATUS={' '.join(state.split())}")

    def close(self) -> None:
        self._send("STOPPING=1")
        self._socket.close()

    def _send(self, message: str) -> None:
        with suppress(OSError):  # The next one says it all again.
            self._socket.sendto(message.encode(errors="replace"), self._address)


def systemd_notifiers() -> list[SystemdNotifier]:
    """One under systemd, and none elsewhere."""
    address = os.environ.get("NOTIFY_SOCKET")
    return [SystemdNotifier(address)] if address else []
