"""The names in a result folder, and the care taken of an earlier result."""

import re
from pathlib import Path

from skerry.errors import SkerryError

REPORT_FILE = "report.html"
PICTURES_FOLDER = "pictures"
SEARCH_FILE = "search.json"
DETECTIONS_FILE = "detections.json"
TARGETS_FILE = "targets.geojson"
SEARCHED_FILE = "searched.geojson"
OWN_NAMES = (SEARCH_FILE, DETECTIONS_FILE, REPORT_FILE, TARGETS_FILE, SEARCHED_FILE, PICTURES_FOLDER)
OWN_PICTURE = re.compile(r"(find|frame)-\d+\.jpg")


def is_own_picture(path: Path) -> bool:
    """An earlier result's close-ups are not footage."""
    return bool(OWN_PICTURE.fullmatch(path.name)) and (path.parent.parent / SEARCH_FILE).exists()


def check_folder(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise SkerryError(f"{folder} is a file. Give a folder for --out.")
    taken = [name for name in OWN_NAMES if (folder / name).exists()]
    if taken and not overwrite:
        raise SkerryError(
            f"{folder} already holds {taken[0]}. Give another --out folder, or add --overwrite."
        )


def clear_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pictures = filter(is_own_picture, folder.glob(f"{PICTURES_FOLDER}/*"))
    for stale in (folder / TARGETS_FILE, folder / SEARCHED_FILE, *pictures):
        stale.unlink(missing_ok=True)
