"""All that the companion asks of the island, checked against what the island can hold."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from math import remainder
from typing import Any

from skerry.core import lib
from skerry.errors import SkerryError
from skerry.link.mission import Circle, Fence, Mission, Polygon, Waypoint
from skerry.link.settings import RANGES, IslandSettings
from skerry.values import Anchor, TargetClass

MAX_WAYPOINTS = 65_535
MAX_HEIGHT_M = 10_000.0
MAX_WAIT_S = 3_600.0
MAX_ACCEPT_RADIUS_M = 1_000.0


@dataclass(frozen=True)
class Orders:
    """Raises SkerryError, naming the part, for a mission or fence that the island cannot hold."""

    settings: IslandSettings = field(default_factory=IslandSettings)
    mission: Mission = field(default_factory=Mission)
    fence: Fence = field(default_factory=Fence)
    anchor: Anchor | None = None  # nothing is sent without one
    follow_id: int = 0  # a track of the companion's, to follow in place of the mission

    def __post_init__(self) -> None:
        _check_mission(self.mission)
        _check_fence(self.fence)
        if self.anchor is not None:
            _check_place("The anchor", self.anchor.latitude_deg, self.anchor.longitude_deg)
            _check_range("The anchor", "sea level", self.anchor.sea_level_amsl_m, -MAX_HEIGHT_M, MAX_HEIGHT_M)

    @cached_property
    def mission_id(self) -> int:
        """The same for the same waypoints, so that progress outlives a reboot of either side."""
        if not self.mission.waypoints:
            return 0
        return zlib.crc32(repr([_waypoint(waypoint) for waypoint in self.mission.waypoints]).encode()) or 1

    def fields(self, anchor: Anchor, first_waypoint: int) -> dict[str, Any]:
        """An initialiser for `sk_orders`, less its boot id and revision."""
        window = self.mission.waypoints[first_waypoint : first_waypoint + lib.SK_ORDERS_MAX_WAYPOINTS]
        vertices = [_geodetic(*vertex) for zone in self.fence.zones for vertex in zone.vertices_deg]
        standoffs = map(self.settings.standoff, TargetClass)
        return {
            "settings": {
                "command": self.settings.command,
                "send_obstacle_distance": self.settings.send_obstacle_distance,
                **{name: getattr(self.settings, name) for name in RANGES},
                "standoffs": [(standoff.radius_m, standoff.height_m) for standoff in standoffs],
            },
            "anchor": {
                "position": _geodetic(anchor.latitude_deg, anchor.longitude_deg),
                "sea_level_amsl_m": anchor.sea_level_amsl_m,
                "epoch": anchor.epoch % 256,
            },
            "follow_id": self.follow_id,
            "mission": {
                "id": self.mission_id,
                "length": len(self.mission.waypoints),
                "first": first_waypoint,
                "count": len(window),
                "waypoints": [_waypoint(waypoint) for waypoint in window],
            },
            "zone_count": len(self.fence.zones),
            "zones": [
                {
                    "keep_in": zone.keep_in,
                    "vertex_count": len(zone.vertices_deg),
                    "radius_m": zone.radius_m if isinstance(zone, Circle) else 0.0,
                }
                for zone in self.fence.zones
            ],
            "vertex_count": len(vertices),
            "vertices": vertices,
        }


def _geodetic(latitude_deg: float, longitude_deg: float) -> tuple[int, int]:
    return round(latitude_deg * 1e7), round(longitude_deg * 1e7)


def _waypoint(waypoint: Waypoint) -> dict[str, Any]:
    return {
        "position": _geodetic(waypoint.latitude_deg, waypoint.longitude_deg),
        "height_m": float(waypoint.height_m),
        "datum": int(waypoint.datum),
        "speed_mps": float(waypoint.speed_mps),
        "wait_s": float(waypoint.wait_s),
        "accept_radius_m": float(waypoint.accept_radius_m),
    }


def _check_range(thing: str, quantity: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise SkerryError(f"{thing} has a {quantity} of {value:g}. Give one between {low:g} and {high:g}.")


def _check_place(thing: str, latitude_deg: float, longitude_deg: float) -> None:
    _check_range(thing, "latitude", latitude_deg, -90, 90)
    _check_range(thing, "longitude", longitude_deg, -180, 180)


def _check_count(thing: str, count: int, items: str, limit: int, remedy: str) -> None:
    if count > limit:
        raise SkerryError(f"{thing} has {count} {items}, and the island takes {limit}. {remedy}")


def _check_mission(mission: Mission) -> None:
    _check_count("The mission", len(mission.waypoints), "waypoints", MAX_WAYPOINTS, "Split it.")
    for number, waypoint in enumerate(mission.waypoints, 1):
        name = f"Waypoint {number}"
        _check_place(name, waypoint.latitude_deg, waypoint.longitude_deg)
        _check_range(name, "height", waypoint.height_m, -MAX_HEIGHT_M, MAX_HEIGHT_M)
        _check_range(name, "speed", waypoint.speed_mps, 0, 100)
        _check_range(name, "waiting time", waypoint.wait_s, 0, MAX_WAIT_S)
        _check_range(name, "radius of acceptance", waypoint.accept_radius_m, 0, MAX_ACCEPT_RADIUS_M)


def _check_fence(fence: Fence) -> None:
    _check_count("The fence", len(fence.zones), "zones", lib.SK_ORDERS_MAX_ZONES, "Merge or remove some.")
    corners = sum(len(zone.vertices_deg) for zone in fence.zones)
    _check_count("The fence", corners, "corners and centres", lib.SK_ORDERS_MAX_VERTICES, "Simplify it.")
    for number, zone in enumerate(fence.zones, 1):
        name = f"Fence zone {number}"
        for vertex in zone.vertices_deg:
            _check_place(name, *vertex)
        if isinstance(zone, Circle):
            _check_range(name, "radius", zone.radius_m, 1, lib.SK_MAX_RANGE_M)
        elif len(zone.vertices_deg) < 3:
            raise SkerryError(f"{name} has {len(zone.vertices_deg)} corners. Draw a polygon of at least 3.")
        elif _crosses_itself(zone):
            raise SkerryError(f"{name} crosses itself. Put its corners in order around it.")


def _crosses_itself(polygon: Polygon) -> bool:
    def straddles(a: complex, b: complex, c: complex, d: complex) -> bool:
        return ((c - a) * (b - a).conjugate()).imag * ((d - a) * (b - a).conjugate()).imag < 0

    meridian_deg = polygon.vertices_deg[0][1]
    corners = [complex(north, remainder(east - meridian_deg, 360)) for north, east in polygon.vertices_deg]
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    return any(straddles(*one, *other) and straddles(*other, *one) for one, other in combinations(edges, 2))
