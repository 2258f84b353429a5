"""An autopilot that says what the island, in its own reports, said that it had heard from the real one."""

from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from skerry.geo import LocalFrame
from skerry.link import Activity, Authority, AutopilotKind, IslandStatus
from skerry.values import Anchor

GUIDED, LOITER = 4, 5
SWITCH_LOW_US, SWITCH_HIGH_US, CHANNELS = 1000, 2000, 18
SOUND_ESTIMATE = 0b11_0011_1111
UNKNOWN_HEADING = 65_535
HOME_PERIOD_US = 1_000_000


class ReportedAircraft:
    """The companion cannot hear the island's line to the autopilot. The planner does not care which make it is."""

    def __init__(self) -> None:
        self._codec = mavlink.MAVLink(None, 1, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._home_amsl_m: float | None = None
        self._home_due_us = 0
        self._parser = mavlink.MAVLink(None)
        self._parser.robust_parsing = True

    def overhear(self, time_us: int, data: bytes) -> None:
        """What the autopilot told the companion. Only home, to which waypoints' heights may refer, is needed."""
        if time_us < self._home_due_us:
            return
        for message in self._parser.parse_buffer(data) or ():
            if message.get_type() == "GLOBAL_POSITION_INT" and (message.lat or message.lon):
                self._home_amsl_m = (message.alt - message.relative_alt) / 1000
                self._home_due_us = time_us + HOME_PERIOD_US

    def says(self, status: IslandStatus, anchor: Anchor, system_id: int) -> bytes:
        if status.autopilot is AutopilotKind.NONE:
            return b""
        codec, commands = self._codec, status.authority is Authority.COMMANDING
        codec.srcSystem = system_id or 1
        is_landed = status.aircraft is not None and status.activity is Activity.IDLE
        messages = [
            codec.heartbeat_encode(
                mavlink.MAV_TYPE_QUADROTOR,
                mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA,
                0 if is_landed else mavlink.MAV_MODE_FLAG_SAFETY_ARMED,
                GUIDED if commands else LOITER,
                mavlink.MAV_STATE_ACTIVE,
            ),
            codec.extended_sys_state_encode(0, mavlink.MAV_LANDED_STATE_IN_AIR),
            # The island wants to see its switch low before it is high.
            *(
                codec.rc_channels_encode(0, CHANNELS, *[us] * CHANNELS, 0)
                for us in (SWITCH_LOW_US, SWITCH_HIGH_US)
            ),
            codec.ekf_status_report_encode(SOUND_ESTIMATE if status.aircraft else 0, 0, 0, 0, 0, 0),
            *self._place(status, anchor),
        ]
        return b"".join(message.pack(codec) for message in messages)

    def _place(self, status: IslandStatus, anchor: Anchor) -> list[Any]:
        if (aircraft := status.aircraft) is None:
            return []
        time_ms, sea_m = status.uptime_us // 1000 % 2**32, anchor.sea_level_amsl_m
        amsl_m = sea_m + aircraft.height_above_sea_m
        above_home_m = amsl_m - (sea_m if self._home_amsl_m is None else self._home_amsl_m)
        velocity_ned_mps = *aircraft.velocity_ne_mps, -aircraft.climb_mps
        return [
            self._codec.global_position_int_encode(
                time_ms,
                *(
                    round(degrees * 1e7)
                    for degrees in LocalFrame(anchor).to_geodetic_deg(*aircraft.position_ne_m)
                ),
                round(amsl_m * 1000),
                round(above_home_m * 1000),
                *(round(mps * 100) for mps in velocity_ned_mps),
                UNKNOWN_HEADING,
            ),
            self._codec.local_position_ned_encode(
                time_ms, *aircraft.position_ne_m, -amsl_m, *velocity_ned_mps
            ),
        ]
