"""One boot of the island, run again. Only this reaches into its state: to time its reports, and to rejoin."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skerry.core import ffi, lib
from skerry.core.island import NativeIsland
from skerry.link import Authority, IslandStatus, ResetCause
from skerry.link.packets import Decoder
from skerry.link.reports import Motion, PathPoint, read_motion, read_path, read_status, read_tracks
from skerry.recording.reported_aircraft import ReportedAircraft
from skerry.values import Anchor, Floats, Track

STEP_US = 5_000
LONGEST_FILLED_GAP_US = 5_000_000
NEVER_US = 2**63


class Report(NamedTuple):
    status: IslandStatus
    tracks: list[Track]
    path: tuple[PathPoint, ...]


class ReplayedIsland:
    def __init__(self, boot_id: int, uptime_us: int, aircraft: ReportedAircraft) -> None:
        self.boot_id, self._uptime_us, self._aircraft = boot_id, uptime_us, aircraft
        self._island, self._decoder = NativeIsland(boot_id, ResetCause.POWER_ON), Decoder()
        self.must_rejoin = False
        self._state = self._island.state
        self._state.next_ping_us = self._state.next_report_us = NEVER_US

    def hear(self, uptime_us: int, from_companion: bytes) -> None:
        self._idle_until(uptime_us)
        self._island.step(self._uptime_us, from_companion, b"")

    def report_beside(self, real: IslandStatus) -> Report | None:
        """What it says at the moment of a real status. None before it has orders."""
        self._idle_until(real.uptime_us)
        if self.must_rejoin and real.setpoint is not None:
            self._rejoin(real.setpoint, real.waypoint)
        self.must_rejoin = False
        state, place = self._state, self._state.anchor.position
        anchor = Anchor(place.latitude_e7 / 1e7, place.longitude_e7 / 1e7, state.anchor.sea_level_amsl_m)
        from_autopilot = self._aircraft.says(self._on_our_path(real), anchor, state.settings.system_id)
        state.next_report_us, state.tracks_were_sent = 0, False
        said = self._island.step(self._uptime_us, b"", from_autopilot)[0]
        state.next_report_us, state.tracks_were_sent = NEVER_US, True
        sent = {message.type: message for message in self._decoder.decode(said)}
        if lib.SK_MESSAGE_TRACKS not in sent:
            return None
        return Report(
            read_status(sent[lib.SK_MESSAGE_STATUS].payload.status, real.received_us),
            [
                each.track
                for each in read_tracks(sent[lib.SK_MESSAGE_TRACKS].payload.tracks, real.received_us)
            ],
            read_path(sent[lib.SK_MESSAGE_PATH].payload.path, real.received_us),
        )

    def _rejoin(self, setpoint: Motion, waypoint: int) -> None:
        """Puts it back on the flown path, from which the later frames were taken."""
        navigator = self._state.navigator
        motion = (
            setpoint.position_ne_m,
            setpoint.velocity_ne_mps,
            setpoint.height_above_sea_m,
            setpoint.climb_mps,
        )
        lib.sk_planner_restart(
            ffi.addressof(navigator, "planner"), self._uptime_us, ffi.new("sk_path_point *", motion)
        )
        if (mission := navigator.mission).waypoint != waypoint:
            mission.waypoint, mission.has_arrived, mission.is_turning = waypoint, False, False

    def _on_our_path(self, real: IslandStatus) -> IslandStatus:
        """The aircraft follows our setpoint as well as it followed the real one, or we would take it for straying."""
        if (
            real.aircraft is None
            or real.setpoint is None
            or self._state.authority.state != Authority.COMMANDING
        ):
            return real
        ours = lib.sk_navigator_setpoint(ffi.addressof(self._state, "navigator"), self._uptime_us)
        north, east, height, *rates = _flat(real.aircraft) + _flat(read_motion(ours)) - _flat(real.setpoint)
        return replace(real, aircraft=Motion((north, east), height, (rates[0], rates[1]), rates[2]))

    def _idle_until(self, uptime_us: int) -> None:
        last_us = min(uptime_us, self._uptime_us + LONGEST_FILLED_GAP_US)
        for step_us in range(self._uptime_us + STEP_US, last_us, STEP_US):
            self._island.step(step_us, b"", b"")
        self._uptime_us = max(self._uptime_us, uptime_us)


def _flat(motion: Motion) -> Floats:
    return np.array(
        [*motion.position_ne_m, motion.height_above_sea_m, *motion.velocity_ne_mps, motion.climb_mps]
    )
