"""The files that a user would write for a flight."""

import json
from collections.abc import Sequence
from math import degrees
from pathlib import Path

from pymavlink.dialects.v20 import all as mavlink

from skerry.link import Polygon, Waypoint
from skerry_hil.demo.scene import CAMERA_DELAY_US, LENS
from skerry_hil.real_time import Ports

CONFIG = """\
# Written afresh at each start of the desk, whose ports change. Edit a copy.
version = 1

[camera]
source = "{camera}"
horizontal_fov_deg = {fov_deg:g}
delay_s = {delay_s:g}

[autopilot]
port = "{ports.autopilot}"
baud = 115200
sea_level_amsl_m = 0

[island]
port = "{ports.island}"
baud = 115200
mission = "{plan}"
command = true
"""


def write_config(path: Path, camera_address: str, ports: Ports, plan_name: str) -> None:
    fov_deg, delay_s = degrees(LENS.horizontal_fov_rad), CAMERA_DELAY_US / 1e6
    text = CONFIG.format(camera=camera_address, fov_deg=fov_deg, delay_s=delay_s, ports=ports, plan=plan_name)
    path.write_text(text, encoding="utf-8")


def write_plan(path: Path, waypoints: Sequence[Waypoint], fence: Polygon) -> None:
    """As QGroundControl saves it, for an aircraft that took off at the water's level."""
    items = [
        {
            "type": "SimpleItem",
            "command": mavlink.MAV_CMD_NAV_WAYPOINT,
            "frame": mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT,
            "params": [0, 0, 0, None, waypoint.latitude_deg, waypoint.longitude_deg, waypoint.height_m],
            "autoContinue": True,
            "doJumpId": number,
        }
        for number, waypoint in enumerate(waypoints, 1)
    ]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Skerry",
        "mission": {"version": 2, "items": items, "plannedHomePosition": [*fence.vertices_deg[0], 0]},
        "geoFence": {
            "version": 2,
            "circles": [],
            "polygons": [{"version": 1, "inclusion": True, "polygon": fence.vertices_deg}],
        },
    }
    path.write_text(json.dumps(plan, indent=2), encoding="utf-8")
