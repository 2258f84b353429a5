"""A mission and its fence in metres, and what the island's own fence code says of them."""

from dataclasses import dataclass
from itertools import pairwise
from math import dist, hypot
from typing import NamedTuple, TypeAlias

from skerry.core import ffi, lib
from skerry.errors import SkerryError
from skerry.geo import LocalFrame
from skerry.link.mission import Circle, Fence, Mission
from skerry.values import Anchor

Point: TypeAlias = tuple[float, float]

# A waypoint this little outside is still within the island's arrival radius, from inside its margin, at a corner.
FENCE_TOLERANCE_M = 1.5


class Zone(NamedTuple):
    points_m: list[Point]  # a circle has its centre alone
    radius_m: float
    keep_in: bool


@dataclass(frozen=True)
class Layout:
    waypoints_m: list[Point]
    zones: list[Zone]
    outside_m: dict[
        int, float
    ]  # by the waypoint's number from 1: how far it is from where the aircraft may be

    @property
    def length_m(self) -> float:
        return sum(dist(*leg) for leg in pairwise(self.waypoints_m))


def lay_out(mission: Mission, fence: Fence) -> Layout:
    waypoints_deg = [(waypoint.latitude_deg, waypoint.longitude_deg) for waypoint in mission.waypoints]
    zones_deg = [zone.vertices_deg for zone in fence.zones]
    frame = LocalFrame(Anchor(*[*waypoints_deg, *(points[0] for points in zones_deg), (0, 0)][0]))

    def place(thing: str, point_deg: Point) -> Point:
        point_m = frame.to_ne_m(*point_deg)
        # The far side of the earth projects near the anchor too.
        if (
            hypot(*point_m) > lib.SK_MAX_RANGE_M
            or abs(frame.to_geodetic_deg(*point_m)[0] - point_deg[0]) > 1e-3
        ):
            raise SkerryError(
                f"{thing} is over {lib.SK_MAX_RANGE_M // 1000} km from the first point, which is beyond the island's "
                "range. Check its latitude and longitude."
            )
        return point_m

    waypoints_m = [place(f"Waypoint {number}", point) for number, point in enumerate(waypoints_deg, 1)]
    zones = []
    native = ffi.new("sk_fence *")
    for number, (zone, points_deg) in enumerate(zip(fence.zones, zones_deg, strict=True), 1):
        points_m = [place(f"Fence zone {number}", point) for point in points_deg]
        radius_m = zone.radius_m if isinstance(zone, Circle) else 0.0
        zones.append(Zone(points_m, radius_m, zone.keep_in))
        if radius_m:
            lib.sk_fence_add_circle(native, points_m[0], radius_m, zone.keep_in)
        elif not lib.sk_fence_add_polygon(native, points_m, len(points_m), zone.keep_in):
            raise SkerryError(f"Fence zone {number} has no area. Draw it again.")
    depths_m = (-lib.sk_fence_clearance_at(native, point).distance_m for point in waypoints_m)
    outside_m = {number: depth for number, depth in enumerate(depths_m, 1) if depth > FENCE_TOLERANCE_M}
    return Layout(waypoints_m, zones, outside_m)
