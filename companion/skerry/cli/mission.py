"""`skerry mission`: what the island will and will not fly of a file."""

import gc
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from skerry.files import set_aside
from skerry.link import Datum, IslandSettings
from skerry.link.mission_files import MissionFile, read_mission_and_fence
from skerry.link.mission_files.drawing import draw
from skerry.link.mission_files.layout import Layout, lay_out

MAX_LISTED = 20
DATUM_NAMES = {Datum.SEA: "the sea", Datum.HOME: "home", Datum.MEAN_SEA_LEVEL: "mean sea level"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .plan, .waypoints or fence file")
    parser.add_argument(
        "--fence", type=Path, metavar="FILE", help="a fence to use in place of the file's own"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("out/mission"),
        metavar="DIR",
        help="where the map goes (default: %(default)s)",
    )


def run(arguments: Namespace) -> int:
    gc.disable()  # A long mission is many objects and no cycles, and would be walked again and again.
    try:
        return _check(arguments)
    finally:
        gc.enable()


def _check(arguments: Namespace) -> int:
    found = read_mission_and_fence(arguments.file, arguments.fence)
    layout = lay_out(found.mission, found.fence)
    print(*_summary(found, layout), sep="\n")
    if layout.waypoints_m or layout.zones:
        picture = arguments.out / f"{arguments.file.name}.svg"
        svg = draw(layout, arguments.file.name)
        arguments.out.mkdir(parents=True, exist_ok=True)
        set_aside([picture])
        picture.write_bytes(svg)
        print(f"Map: {picture}")
    return 1 if layout.outside_m else 0


def _summary(found: MissionFile, layout: Layout) -> Iterator[str]:
    waypoints = found.mission.waypoints
    if waypoints:
        yield f"The island flies {_count(len(waypoints), 'waypoint')}, {layout.length_m:,.0f} m from first to last:"
        for datum, name in DATUM_NAMES.items():
            if heights_m := [waypoint.height_m for waypoint in waypoints if waypoint.datum is datum]:
                yield f"  at {_span(heights_m)} m above {name}"
        if speeds_mps := [waypoint.speed_mps for waypoint in waypoints if waypoint.speed_mps]:
            yield f"  at {_span(speeds_mps)} m/s where the file sets a speed"
        if wait_s := sum(waypoint.wait_s for waypoint in waypoints):
            yield f"  waiting for {wait_s:g} s in all"
        defaults = IslandSettings()
        yield (
            f"  never faster than max_speed_mps ({defaults.max_speed_mps:g} by default), "
            f"nor under min_height_above_sea_m ({defaults.min_height_above_sea_m:g})"
        )
    else:
        yield "No waypoints: the island would hold where it is."
    zones = [
        f"keep {'in' if zone.keep_in else 'out of'} a "
        + (
            f"circle of radius {zone.radius_m:g} m"
            if zone.radius_m
            else f"polygon of {len(zone.points_m)} corners"
        )
        for zone in layout.zones
    ]
    yield from _section("Fence", zones)
    if not any(zone.keep_in for zone in layout.zones):
        yield "No keep-in zone: the island advises, but will not command without one."
    yield from _section("Left to the pilot", _grouped(found.mission.left_to_pilot))
    yield from _section("Notes", found.notes)
    yield from _section(
        "Where the fence forbids, so the island goes as near as it may and then on to the next",
        [f"waypoint {number}, by {depth_m:,.0f} m" for number, depth_m in layout.outside_m.items()],
    )


def _grouped(items: Sequence[str]) -> list[str]:
    """A survey's hundreds of camera items must not push its landing off the list."""
    by_kind: dict[str, list[str]] = {}
    for item in items:
        by_kind.setdefault(item.partition("(")[2], []).append(item)
    return [first + f", and {len(rest)} more like it" * bool(rest) for first, *rest in by_kind.values()]


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:MAX_LISTED])
    if len(lines) > MAX_LISTED:
        yield f"  and {len(lines) - MAX_LISTED} more"


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _span(values: Sequence[float]) -> str:
    return " to ".join(f"{value:g}" for value in sorted({min(values), max(values)}))
