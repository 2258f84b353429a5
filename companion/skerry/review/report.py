"""report.html: every find as a card, and all that was not searched."""

from collections import defaultdict
from functools import cache
from typing import Any

import jinja2

from skerry.review.folder import REPORT_FILE

THOUSANDTHS_OF_MINUTE = 60_000


def report_page(search: dict[str, Any], finds: list[dict[str, Any]]) -> str:
    """From the contents of search.json and the features of targets.geojson."""
    by_class, files_by_note = defaultdict(list), defaultdict(list)
    for find in finds:
        by_class[find["properties"]["class"].replace("_", " ")].append(find)
    for file in search["files"]:
        for note in file["notes"]:
            files_by_note[note].append(file["file_name"])
    return _template().render(search, by_class=by_class, files_by_note=files_by_note)


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("skerry.review", "."), autoescape=True)
    pages.filters |= {"as_on_a_chart": as_on_a_chart, "minutes_and_seconds": _minutes_and_seconds}
    return pages.get_template(REPORT_FILE)


def as_on_a_chart(angle_deg: float, sides: str) -> str:
    """Degrees and decimal minutes, as a boat's plotter takes them."""
    whole_deg, rest = divmod(round(abs(angle_deg) * THOUSANDTHS_OF_MINUTE), THOUSANDTHS_OF_MINUTE)
    return f"{whole_deg:0{2 if sides == 'NS' else 3}d}°{rest / 1000:06.3f}'{sides[angle_deg < 0]}"


def _minutes_and_seconds(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
