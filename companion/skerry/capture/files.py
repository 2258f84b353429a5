"""Finds the photos and videos among the paths that a user gives, such as a whole memory card."""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from skerry.errors import SkerryError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"}
VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm", ".flv", ".wmv", ".asf", ".3gp", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
    *(".lrf", ".lrv"),
}
# Not decoded. They are listed all the same, so that the search names them as left out.
RAW_SUFFIXES = {
    *(".heic", ".heif", ".hif", ".avif"),
    *(".dng", ".raw", ".arw", ".cr2", ".cr3", ".nef", ".orf", ".raf", ".rw2", ".gpr", ".iiq"),
}
OTHER_SUFFIXES = {".insv", ".insp", ".360", ".osv", ".jp2", ".jxl", ".dav", ".vob", ".ogv"}
FOOTAGE_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | RAW_SUFFIXES | OTHER_SUFFIXES
# After the file's own name, while it is on its way or still in the cloud.
UNFINISHED_SUFFIXES = {".part", ".partial", ".filepart", ".crdownload", ".download", ".icloud"}
# A camera saves these beside a file of the same name that shows the same, and better.
TWIN_SUFFIXES = {".lrf": VIDEO_SUFFIXES, ".lrv": VIDEO_SUFFIXES} | dict.fromkeys(RAW_SUFFIXES, PHOTO_SUFFIXES)
GOPRO_PREVIEW = re.compile(r"gl(\d{6})\.lrv")  # beside GH or GX with the same number
# Copies gain words before and after: "Copy of DJI_0001_T", "DJI_0001_T (2)".
THERMAL_NAME = re.compile(r"DJI_[\d_]+_(T|THRM|R)(?![a-z\d])|(?<![a-z])IRX_\d", re.IGNORECASE)


def find_footage(paths: Iterable[Path], is_skipped: Callable[[Path], bool]) -> list[Path]:
    """Each named file, and the footage in each folder, in order and once.

    Hidden files and twins are left out, and so is any file for which `is_skipped` holds.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise SkerryError(f"{path} does not exist. Check the path.")
        files = list(_footage_in(path, is_skipped)) if path.is_dir() else [path]
        if not files:
            raise SkerryError(
                f"{path} holds no photo or video. Give a folder of JPEG, PNG, MP4 or MOV files."
            )
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def is_named_thermal(path: Path) -> bool:
    return THERMAL_NAME.search(path.stem) is not None


def why_unread(name: str) -> str | None:
    """Why a file that may hold footage is not opened, and the remedy."""
    suffix = Path(name).suffix.lower()
    if suffix in RAW_SUFFIXES:
        return "is a raw or HEIF photo, which Skerry does not read. Save it as a JPEG."
    if suffix in OTHER_SUFFIXES:
        return "is in a format that Skerry does not read. Export it as a JPEG or an MP4."
    if suffix in UNFINISHED_SUFFIXES:
        return "has not been copied or downloaded in full. Finish that, and search again."
    return "is an archive. Unpack it, and search again." if suffix == ".zip" else None


def _footage_in(folder: Path, is_skipped: Callable[[Path], bool]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise SkerryError(
            f"{error.filename} may not be read, so its footage would be missed. Name the other folders."
        )

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        present = {name.lower() for name in names}
        for name in sorted(names):
            path = here / name
            if (
                _may_hold_footage(path)
                and present.isdisjoint(_better_twins(name.lower()))
                and not is_skipped(path)
            ):
                yield path


def _may_hold_footage(path: Path) -> bool:
    suffix = path.suffix.lower()
    if _is_hidden(path.name) and suffix != ".icloud":
        return False
    if suffix == ".zip" and not path.with_suffix("").is_dir():  # which it has been unpacked into
        with (
            suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile),
            zipfile.ZipFile(path) as archive,
        ):
            return any(Path(name).suffix.lower() in FOOTAGE_SUFFIXES for name in archive.namelist())
        return True
    return (Path(path.stem).suffix.lower() if suffix in UNFINISHED_SUFFIXES else suffix) in FOOTAGE_SUFFIXES


def _better_twins(name: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    yield from (stem + other for other in TWIN_SUFFIXES.get(suffix, ()) if other not in TWIN_SUFFIXES)
    if suffix in UNFINISHED_SUFFIXES:
        yield stem
    if preview := GOPRO_PREVIEW.fullmatch(name):
        yield from (f"{codec}{preview[1]}.mp4" for codec in ("gh", "gx"))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "$")) or name in {"System Volume Information", "lost+found"}
