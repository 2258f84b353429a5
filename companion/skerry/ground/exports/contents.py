"""What every export holds, and the words that they share."""

import re
from dataclasses import dataclass, field
from math import atan2, degrees, hypot
from typing import Any
from xml.etree import ElementTree

from skerry.ground.entries import Entry
from skerry.ground.store import Search
from skerry.review.report import as_on_a_chart
from skerry.telemetry.messages import LEAST_CROWD, iso_8601, utc

KNOT_MPS = 1852 / 3600
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Contents:
    search: Search
    now_s: float
    entries: list[Entry]
    searched: list[Any] = field(default_factory=list)  # GeoJSON polygons' coordinates
    pictures: dict[int, bytes] = field(default_factory=dict)  # by the entry's id

    @property
    def title(self) -> str:
        return f"Search {self.search.id}, begun {utc(self.search.started_s):%Y-%m-%d %H:%M} UTC"


def name(entry: Entry) -> str:
    """The number comes first, since a chart plotter may keep only a few letters."""
    return f"{entry.number} {entry.target_class.replace('_', ' ')}"


def status(entry: Entry) -> str:
    return "confirmed" if entry.decision == "confirmed" else "possible" if entry.possible else "unreviewed"


def time_text(unix_s: float | None) -> str | None:
    return None if unix_s is None else iso_8601(utc(unix_s))


def clock_text(unix_s: float | None) -> str:
    return "" if unix_s is None else f"{utc(unix_s):%Y-%m-%d %H:%M:%S} UTC"


def clear_drift(entry: Entry) -> tuple[int, float] | None:
    """Course in degrees and speed in m/s. One that is within its own error would only mislead."""
    if entry.drift is None or (speed_mps := hypot(*entry.drift)) <= (entry.drift_error or 0):
        return None
    return round(degrees(atan2(entry.drift[1], entry.drift[0]))) % 360, speed_mps


def degrees_minutes(latitude_deg: float, longitude_deg: float) -> str:
    return f"{as_on_a_chart(latitude_deg, 'NS')} {as_on_a_chart(longitude_deg, 'EW')}"


def remarks(entry: Entry) -> list[str]:
    """All that a name and a position do not say."""
    lines = []
    if entry.bearing is not None:
        *origin, bearing_deg, error_deg = entry.bearing
        lines.append(f"Bearing only: {bearing_deg:03.0f}°T ±{error_deg:.0f}° from {degrees_minutes(*origin)}")
    elif entry.drone_position is not None:
        lines.append(f"No position; the drone was at {degrees_minutes(*entry.drone_position)}")
    elif entry.position is None:
        lines.append("No position")
    if (drift := clear_drift(entry)) is not None:
        course_deg, speed_mps = drift
        error = "" if entry.drift_error is None else f" ±{entry.drift_error / KNOT_MPS:.1f}"
        lines.append(f"Moving {course_deg:03}°T at {speed_mps / KNOT_MPS:.1f}{error} kn")
    lines += [
        f"Earlier at {degrees_minutes(*one.position)}, {clock_text(one.seen_s)}" for one in entry.earlier
    ]
    twins = " or ".join(map(str, entry.may_be_from_other_flights))
    flags = {
        "Overlaps a boat": entry.by_boat,
        f"In a group of {entry.crowd + 1}": entry.crowd >= LEAST_CROWD,
        f"May be target {entry.may_be}": entry.may_be,
        f"May be target {twins}, from another flight": twins,
        "From an earlier flight": entry.is_late,
        "Added by hand": entry.by_hand,
        entry.note: entry.note,
    }
    return lines + [text for text, applies in flags.items() if applies]


def summary(entry: Entry) -> str:
    parts = [status(entry).capitalize()]
    parts += [] if entry.error_m is None else [f"Within {entry.error_m:.0f} m"]
    parts += [] if entry.seen_s is None else [f"Seen {clock_text(entry.seen_s)}"]
    parts += [f"From {source}" for source in (entry.uav_id, entry.file_name) if source]
    return ". ".join(parts + remarks(entry))


def properties(entry: Entry) -> dict[str, Any]:
    return {
        "number": entry.number,
        "name": name(entry),
        "class": entry.target_class,
        "status": status(entry),
        "position": entry.position and degrees_minutes(*entry.position),
        "error_radius_m": entry.error_m,
        "time_utc": time_text(entry.seen_s),
        "confidence": entry.conf,
        "uav_id": entry.uav_id or None,
        "file_name": entry.file_name,
        "video_time_s": entry.video_time_s,
        "remarks": ". ".join(remarks(entry)),
    }


def child(
    parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: object
) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})
    element.text = text
    return element


def xml_bytes(root: ElementTree.Element) -> bytes:
    text = NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'.encode()
