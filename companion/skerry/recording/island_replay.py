"""Sends a recording's bytes to this computer's build of the island, and holds its reports against the real one's."""

from collections import deque
from collections.abc import Callable
from math import dist
from typing import Any, NamedTuple

from skerry.capture.history import SenderClock
from skerry.core import lib
from skerry.link import IslandStatus
from skerry.link.packets import Decoder
from skerry.link.reports import read_status, read_tracks
from skerry.recording.replayed_island import ReplayedIsland, Report
from skerry.recording.reported_aircraft import ReportedAircraft

MAX_UNDELIVERED = 2_000
EARLY_US = 500  # half a step of the board: an arrival that is guessed a little late would miss its report
SAME_PLACE_M = 0.5
SAME_SETPOINT_M = 1.0
PARTED_M = 3.0


class Pair(NamedTuple):
    real: IslandStatus
    replayed: Report
    was_put_back: bool  # on the flown path just now, so that its setpoint is not its own


class IslandReplay:
    """The replayed island is stepped up to the moment of each real report, and then asked for its own."""

    def __init__(self, on_report: Callable[[Pair], None]) -> None:
        self.count = self.same = 0
        self.setpoint_count = self.same_setpoints = self.partings = 0
        self.aircraft = ReportedAircraft()
        self._on_report = on_report
        self._decoder = Decoder()
        self._island: ReplayedIsland | None = None
        self._clock = SenderClock()
        self._undelivered: deque[tuple[int, bytes]] = deque(maxlen=MAX_UNDELIVERED)
        self._latest: Pair | None = None
        self._flown: IslandStatus | None = None
        self._was_put_back = False  # since the last comparison: not every status comes with tracks

    def hear_sent(self, time_us: int, data: bytes) -> None:
        self._undelivered.append((time_us, data))

    def hear_received(self, time_us: int, data: bytes) -> None:
        for message in self._decoder.decode(data):
            if message.type == lib.SK_MESSAGE_PING:
                ping = message.payload.ping
                if self._island is None or ping.boot_id != self._island.boot_id:
                    self._island = ReplayedIsland(ping.boot_id, ping.sent_us, self.aircraft)
                    self._clock, self._flown = SenderClock(), None
                    self._undelivered.clear()
                self._clock.observe(ping.sent_us, time_us)
            elif self._island is None:
                continue
            elif message.type == lib.SK_MESSAGE_STATUS:
                self._follow(self._island, read_status(message.payload.status, time_us))
            elif message.type == lib.SK_MESSAGE_TRACKS:
                self._compare(self._island, message.payload.tracks)

    def _follow(self, island: ReplayedIsland, real: IslandStatus) -> None:
        offset_us = round(self._clock.offset_us)
        if real.clock_error_us is not None:
            offset_us = real.clock_offset_us - real.clock_error_us + EARLY_US
        while self._undelivered and (arrival_us := self._undelivered[0][0] - offset_us) <= real.uptime_us:
            island.hear(arrival_us, self._undelivered.popleft()[1])
        self._was_put_back |= island.must_rejoin and real.setpoint is not None
        report = island.report_beside(real)
        self._latest = None if report is None else Pair(real, report, self._was_put_back)
        self._flown = real

    def _compare(self, island: ReplayedIsland, real_tracks: Any) -> None:
        if self._flown is None or self._flown.uptime_us != real_tracks.uptime_us:
            return  # the status that goes with it was lost on the line
        self.count += 1
        self.setpoint_count += self._flown.setpoint is not None
        if (pair := self._latest) is None:
            return
        self._on_report(pair)
        self._was_put_back = False
        real, (status, tracks, _), was_put_back = pair
        places_m = {track.id: track.position_ne_m for track in tracks}
        real_places_m = {each.track.id: each.track.position_ne_m for each in read_tracks(real_tracks, 0)}
        self.same += (
            real.supervisor == status.supervisor
            and places_m.keys() == real_places_m.keys()
            and all(dist(places_m[id_], real_places_m[id_]) <= SAME_PLACE_M for id_ in places_m)
        )
        if real.setpoint is not None and status.setpoint is not None:
            both = real.setpoint, status.setpoint
            apart_m = dist(*((*each.position_ne_m, each.height_above_sea_m) for each in both))
            self.same_setpoints += apart_m <= SAME_SETPOINT_M and not was_put_back
            if apart_m > PARTED_M:
                self.partings += 1
                island.must_rejoin = True
