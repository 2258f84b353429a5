"""Mission Planner's and MAVProxy's text files: .waypoints, which may hold a fence, and lists of a fence's corners."""

import re
from math import isnan
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mav

from skerry.errors import SkerryError
from skerry.link.mission import Fence, Mission
from skerry.link.mission_files.items import Item, MissionFile, mission_file, polygon

HEADER = re.compile(r"QGC\W+WPL\W+(\d+)", re.IGNORECASE)
VERSIONS = ("110", "120")
ITEM_COLUMNS = 12
SEPARATOR = re.compile(r"[\s;]+")
NUMBER_FIRST = re.compile(r"[-+]?\d[\d.,e+-]*(?:[\s;]|$)|\d+,", re.IGNORECASE)
COORDINATE = re.compile(r"\d[.,]\d{5}")
COMMENT = re.compile(
    r"#(?!N/A\b|[A-Z/0]+[!?]).*"
)  # not a spreadsheet's error, which would drop its row unseen
HOME_COMMANDS = (0, mav.MAV_CMD_NAV_WAYPOINT)


class _Row(NamedTuple):
    place: str
    values: list[float]


def read_text(text: str) -> MissionFile:
    plain = COMMENT.sub("", text).replace('"', "").replace("\N{MINUS SIGN}", "-")
    lines = [line.strip(" \t;,") for line in plain.splitlines()]
    first = 0
    for index, line in enumerate(lines):
        if header := HEADER.match(line):
            if header[1] not in VERSIONS:
                raise SkerryError(
                    f"It is of version {header[1]}. Save it again from Mission Planner, as QGC WPL 110."
                )
            first = index + 1
            break
    while first < len(lines) and not (NUMBER_FIRST.match(lines[first]) or COORDINATE.search(lines[first])):
        first += 1  # a title, or the names of the columns; never a damaged first row
    rows = [_row(f"Line {number}", line) for number, line in enumerate(lines[first:], first + 1) if line]
    if not rows:
        raise SkerryError(
            "It holds no waypoints or corners. Give a .plan, .waypoints or fence file, saved as UTF-8."
        )
    return _corner_list(rows) if len(rows[0].values) <= 2 else _item_list(rows)


def _row(place: str, line: str) -> _Row:
    cells = SEPARATOR.split(line)
    # Commas separate where nothing else does, or where a space follows them. Otherwise they are decimal commas.
    if len(cells) == 1 or cells[0].endswith(","):
        cells = line.split(",")
    try:
        return _Row(place, [float(cell.replace(",", ".")) for cell in cells])
    except ValueError as error:
        raise SkerryError(f"{place} is not a row of numbers: {line[:40]!r}. Correct or remove it.") from error


def _require_columns(row: _Row, count: int) -> None:
    if len(row.values) != count:
        raise SkerryError(
            f"{row.place} has {len(row.values)} columns in place of {count}. Save the file again."
        )


def _item_list(rows: list[_Row]) -> MissionFile:
    items: list[Item] = []
    for row in rows:
        _require_columns(row, ITEM_COLUMNS)
        number, _, frame, command, *parameters, _ = row.values
        if not all(value.is_integer() for value in (number, frame, command)):
            raise SkerryError(f"{row.place} has a number, frame or command that is not whole. Correct it.")
        if number - len(items) not in ([items[0].number] if items else [0, 1]):
            raise SkerryError(
                f"{row.place} is item {number:g}, which is out of order. Restore what is missing, or renumber."
            )
        parameters = [0.0 if isnan(value) else value for value in parameters]
        items.append(Item(f"Item {number:g}", int(number), int(command), int(frame), parameters))
    # Item 0 is where home was when the file was saved, and is never flown.
    if items[0].number == 0 and items[0].command in HOME_COMMANDS:
        return mission_file(items[1:], home_amsl_m=items[0].parameters[6])
    return mission_file(items, None)


def _corner_list(rows: list[_Row]) -> MissionFile:
    for row in rows:
        _require_columns(row, 2)
    points = [(row.values[0], row.values[1]) for row in rows]
    if len(points) > 2 and points[-1] == points[0]:
        return MissionFile(Mission(), Fence((polygon(points),)))
    if len(points) > 2 and points[-1] == points[1]:
        return MissionFile(
            Mission((), (f"{rows[0].place} (the fence's return point)",)), Fence((polygon(points[1:]),))
        )
    raise SkerryError(
        "The last point closes no polygon, so the first could be a corner or the return point. "
        "Repeat the first corner as the last line."
    )
