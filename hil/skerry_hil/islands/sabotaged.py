"""The host island with one safeguard defeated, to prove that the bench notices.

The firmware has no such switch, in any build. This reaches into the island's memory between steps, as a
debugger would, and rewrites what it is told.
"""

from typing import Literal, TypeAlias

from skerry.core import ffi, lib
from skerry.link.packets import Decoder, Encoder
from skerry_hil.islands.host import HostIsland
from skerry_hil.islands.interface import Sent

Safeguard: TypeAlias = Literal["replay", "checker", "hysteresis", "tracker"]
NEVER_US = 2**63


class SabotagedIsland(HostIsland):
    """`usual_latency_us` is from a frame's capture to its arrival, on a sound line."""

    def __init__(self, without: Safeguard, usual_latency_us: int) -> None:
        super().__init__()
        self._without, self._usual_latency_us = without, usual_latency_us
        self._decoder, self._encoder = Decoder(), Encoder()

    def step(self, now_us: int, from_companion: bytes = b"", from_autopilot: bytes = b"") -> Sent:
        island = self._island
        if self._without == "replay":
            from_companion = self._stamped_on_arrival(now_us, from_companion)
        elif self._without == "checker":  # a path, once taken, is never held against newer tracks
            island.navigator.planner.next_check_us = NEVER_US
        elif self._without == "tracker":  # it has room for no track
            for copy in island.replay.copies:
                copy.tracker.capacity = 0
        else:  # one late frame degrades it, and one good frame restores it
            island.supervisor.recovery_frames = lib.SK_RECOVERY_FRAMES - 1
            island.supervisor.on_time_us = 0
        return super().step(now_us, from_companion, from_autopilot)

    def _stamped_on_arrival(self, now_us: int, received: bytes) -> bytes:
        """Each frame is taken as the newest, and as no older than usual: a tracker without replay knows no more."""
        uptime_us, packets = now_us - (self._boot_us or 0), b""
        for message in self._decoder.decode(received):
            if message.type == lib.SK_MESSAGE_STATE:
                offset_us = lib.sk_clock_at(ffi.addressof(self._island.companion.clock), uptime_us).offset_us
                stamp_us = uptime_us + offset_us - self._usual_latency_us
                message.payload.state.frame.capture_time_us = stamp_us % 2**64
            packets += self._encoder.encode(message)
        return packets
