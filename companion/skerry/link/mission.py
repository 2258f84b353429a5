"""Where the island is to fly, and where it may, in WGS 84."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Datum(IntEnum):
    """What a waypoint's height is measured from. Equal to `sk_datum`."""

    SEA = 0  # the anchor's sea level
    HOME = 1  # the autopilot's home, where it last armed
    MEAN_SEA_LEVEL = 2


@dataclass(frozen=True, slots=True)
class Waypoint:
    latitude_deg: float
    longitude_deg: float
    height_m: float
    datum: Datum = Datum.SEA
    speed_mps: float = 0.0  # on the way here; 0 for the island's limit, which it never exceeds
    wait_s: float = 0.0
    accept_radius_m: float = 0.0  # 0 for the island's own


@dataclass(frozen=True, slots=True)
class Mission:
    waypoints: tuple[Waypoint, ...] = ()
    left_to_pilot: tuple[str, ...] = ()  # items of the file that the island will not fly, each described


@dataclass(frozen=True, slots=True)
class Polygon:
    vertices_deg: tuple[tuple[float, float], ...]  # latitude and longitude; the first is not repeated
    keep_in: bool = True


@dataclass(frozen=True, slots=True)
class Circle:
    latitude_deg: float
    longitude_deg: float
    radius_m: float
    keep_in: bool = True

    @property
    def vertices_deg(self) -> tuple[tuple[float, float], ...]:
        """Its centre, which the island keeps among the polygons' corners."""
        return ((self.latitude_deg, self.longitude_deg),)


@dataclass(frozen=True, slots=True)
class Fence:
    """The aircraft stays inside every keep-in zone and outside every other."""

    zones: tuple[Polygon | Circle, ...] = ()
