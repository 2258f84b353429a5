"""A `skerry detect` result under review: its finds as entries, and its original frames."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skerry.capture.photos import read_photo
from skerry.errors import SkerryError
from skerry.ground.database import Database
from skerry.ground.entries import Entry
from skerry.ground.store import Store
from skerry.review.by_hand import place_box
from skerry.review.folder import SEARCH_FILE, SEARCHED_FILE
from skerry.review.pictures import close_up
from skerry.telemetry.messages import MAX_PICTURE_BYTES, Latitude, Longitude, Ring
from skerry.tracking.observations import Bearing, Fix
from skerry.values import Image, TargetClass

MAX_FILE_BYTES = 500_000_000
HAND_BOX_PX = 24


class Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Point(Part):
    coordinates: tuple[Longitude, Latitude]


class FindFacts(Part):
    id: int = Field(gt=0, lt=2**31)
    class_name: str = Field(alias="class")
    is_swimmer: bool
    confidence: float
    status: str
    position_of: str | None
    error_radius_m: float | None
    bearing_deg: float | None
    bearing_error_deg: float | None
    file_name: str
    video_time_s: float | None
    time_utc: datetime | None
    xyxy: tuple[float, float, float, float]
    picture: str


class Find(Part):
    geometry: Point | None
    properties: FindFacts


class File(Part):
    file_name: str
    is_video: bool
    frames: int
    size_bytes: int | None = None
    hidden_frames: int
    hidden_by: list[str] = ["glare or darkness"]
    problem: str


class Result(Part):
    format_version: Literal[1]
    is_complete: bool
    root: str
    files: list[File]
    finds: list[Find]
    given: dict[str, Any]


class Polygon(Part):
    coordinates: list[Ring] = Field(min_length=1)


class Patch(Part):
    geometry: Polygon


class Water(Part):
    features: list[Patch]


Model = TypeVar("Model", bound=Part)


class Footage:
    def __init__(self, folder: Path) -> None:
        if not (folder / SEARCH_FILE).is_file():
            raise SkerryError(f"{folder} holds no {SEARCH_FILE}. Give the --out folder of `skerry detect`.")
        self._folder, self._result = folder.resolve(), _read(folder / SEARCH_FILE, Result)
        self._frame = lru_cache(maxsize=1)(self._read_frame)
        self.description = {
            "name": _printable(self._folder.name),
            "is_complete": self._result.is_complete,
            "files": [
                file.model_dump()
                | {"file_name": _printable(file.file_name), "problem": _printable(file.problem)}
                for file in self._result.files
            ],
        }

    def open_store(self) -> Store:
        """Its name follows from the files and finds, so decisions never pass to another result in the same folder."""
        facts = [find.properties for find in self._result.finds]
        marks = [(one.id, one.file_name, one.video_time_s, one.xyxy, one.error_radius_m) for one in facts]
        names = [file.file_name + str(file.size_bytes or "") for file in self._result.files]
        stem = f"review-{_digest(names)}" if any(file.size_bytes for file in self._result.files) else "review"
        own = self._folder / f"{stem}-{_digest((names, marks, self._result.given))}.sqlite"
        store = Store(Database(str(own)))
        path = self._folder / SEARCHED_FILE
        patches = _read(path, Water).features if path.exists() else []
        # Water is added each time: a search that was still running may have found no more, but covered more.
        store.add(
            () if store.changes(None).revision else self._entries(),
            [(str(n), [patch.geometry.coordinates]) for n, patch in enumerate(patches)],
        )
        others = self._folder.glob(f"{stem}-*.sqlite") if stem != "review" else ()
        for other in sorted(others, key=lambda each: -each.stat().st_mtime):
            if other != own:
                with closing(Store(Database(str(other)))) as earlier:
                    self._take_marks(earlier, store)
        return store

    def _take_marks(self, earlier: Store, store: Store) -> None:
        """A target that a person marked outlives another search of the same footage, and is placed anew."""
        known, names = _marked_by_hand(store), [_printable(file.file_name) for file in self._result.files]
        for key, old in _marked_by_hand(earlier).items():
            if key in known:
                continue
            entry, jpeg = old.model_copy(update={"number": 0}), earlier.picture(old, "picture") or b""
            if old.xyxy and old.file_name in names:
                x1, y1, x2, y2 = old.xyxy
                anew = entry.model_copy(update=dict.fromkeys(("position", "error_m", "bearing")))
                with suppress(SkerryError, OSError):  # With the card taken out, its old place stands.
                    self.locate(
                        anew,
                        names.index(old.file_name),
                        old.video_time_s or 0,
                        ((x1 + x2) / 2, (y1 + y2) / 2),
                    )
                    entry = anew if anew.position or not old.position else entry
            store.add([(entry, jpeg)])

    def frame_jpeg(self, file: int, time_s: float) -> bytes:
        return cv2.imencode(".jpg", self._frame(file, time_s), (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes()

    def locate(self, entry: Entry, file: int, time_s: float, pixel: tuple[float, float]) -> bytes:
        """Fills in where a target at this pixel is, and returns its close-up."""
        image_bgr, record = self._frame(file, time_s), self._result.files[file]
        height_px, width_px = image_bgr.shape[:2]
        if pixel[0] > width_px or pixel[1] > height_px:
            raise SkerryError(f"That pixel is outside the frame, which is {width_px} × {height_px}.")
        half_px = HAND_BOX_PX / 2
        entry.xyxy = pixel[0] - half_px, pixel[1] - half_px, pixel[0] + half_px, pixel[1] + half_px
        entry.file_name = _printable(record.file_name)
        entry.video_time_s = time_s if record.is_video else None
        place, entry.drone_position, utc = place_box(
            self._path(file), time_s, (width_px, height_px), entry.xyxy, self._result.given
        )
        entry.seen_s = utc.timestamp() if utc else None
        if isinstance(place, Fix):
            entry.position, entry.error_m = (
                (place.latitude_deg, place.longitude_deg),
                round(place.error_radius_m, 1),
            )
            entry.drone_position = None
        elif isinstance(place, Bearing):
            entry.bearing = place.latitude_deg, place.longitude_deg, place.bearing_deg, place.error_deg
        return close_up(image_bgr, np.array(entry.xyxy))

    def _path(self, file: int) -> Path:
        if file >= len(self._result.files):
            raise SkerryError(f"There is no file {file} in this result.")
        path = Path(self._result.root, self._result.files[file].file_name)
        if not path.is_file():
            raise SkerryError(f"{path} is not there now. Put the card back, or change root in {SEARCH_FILE}.")
        return path

    def _read_frame(self, file: int, time_s: float) -> Image:
        path = self._path(file)
        if not self._result.files[file].is_video:
            return read_photo(path, may_be_cut=True)
        from skerry.capture.video import read_frame_at

        return read_frame_at(path, time_s)

    def _entries(self) -> Iterator[tuple[Entry, bytes]]:
        """The best comes last, since the list shows the newest first."""
        for find in sorted(self._result.finds, key=lambda find: find.properties.confidence):
            facts = find.properties
            entry = Entry(
                number=facts.id,
                target_class=TargetClass.SWIMMER.name.lower() if facts.is_swimmer else facts.class_name,
                conf=facts.confidence,
                seen_s=facts.time_utc.timestamp() if facts.time_utc else None,
                error_m=facts.error_radius_m,
                possible=facts.status == "possible",
                file_name=_printable(facts.file_name),
                video_time_s=facts.video_time_s,
                xyxy=facts.xyxy,
            )
            if find.geometry is not None:
                point = find.geometry.coordinates[::-1]
                if facts.position_of == "target":
                    entry.position = point
                elif facts.bearing_deg is not None:
                    entry.bearing = *point, facts.bearing_deg, facts.bearing_error_deg or 0
                else:
                    entry.drone_position = point
            yield entry, self._picture(facts.picture)

    def _picture(self, name: str) -> bytes:
        with suppress(OSError, ValueError):
            path = (self._folder / name).resolve()
            if path.is_relative_to(self._folder) and path.stat().st_size <= MAX_PICTURE_BYTES:
                return path.read_bytes()
        return b""


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]


def _marked_by_hand(store: Store) -> dict[object, Entry]:
    entries = (Entry.model_validate_json(text) for text in store.entries(store.search().id))
    return {
        (entry.file_name, entry.video_time_s, tuple(map(round, entry.xyxy)))
        if entry.xyxy
        else entry.position: entry
        for entry in entries
        if entry.by_hand
    }


def _printable(name: str) -> str:
    """A file's name need not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def _read(path: Path, model: type[Model]) -> Model:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SkerryError(
            f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Search the footage in smaller parts."
        )
    try:
        return model.model_validate(json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, RecursionError) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise SkerryError(
            f"{path} is damaged, or from another release ({cause}). Run `skerry detect` again."
        ) from None
