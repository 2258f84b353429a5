"""Which of several gimbals, or of several cameras, is the one whose picture is searched."""

from typing import Any


def device_of(message: Any) -> tuple[int, int]:
    """The component that sent it, and the device's number there: from 1 for those that an autopilot drives."""
    number = getattr(message, "gimbal_device_id", 0) or getattr(message, "camera_device_id", 0)
    return message.get_srcComponent(), number


class DeviceChoice:
    """A device's id is its number at the autopilot, or else its own component id, as in MAVLink's commands.

    With no `wanted_id`, the autopilot's first is followed. A second never stands in, since the camera is not on it.
    """

    def __init__(self, wanted_id: int | None = None) -> None:
        self.wanted_id = wanted_id
        self.heard_ids: tuple[int, ...] = ()
        self.latest: Any = None  # message of the one that is followed
        self._followed: tuple[int, int] | None = None

    @property
    def followed_id(self) -> int | None:
        return None if self._followed is None else self._followed[1] or self._followed[0]

    @property
    def is_ambiguous(self) -> bool:
        return self.wanted_id is None and len(self.heard_ids) > 1

    def follows(self, message: Any) -> bool:
        component, number = device = device_of(message)
        if (device_id := number or component) not in self.heard_ids:
            self.heard_ids = tuple(sorted((*self.heard_ids, device_id)))
        if self.wanted_id not in (None, device_id):
            return False
        self._followed = min(device, self._followed or device)
        if device == self._followed:
            self.latest = message
        return device == self._followed

    def doubt(self, kind: str, key: str) -> str | None:
        """What the operator must settle, if anything."""
        heard = ", ".join(map(str, self.heard_ids))
        if self.is_ambiguous:
            return f"{kind}s {heard} report, and {self.followed_id} is followed; choose with {key}"
        if self.heard_ids and self._followed is None:
            return f"{kind} {self.wanted_id} does not report, only {heard}; check {key}"
        return None
