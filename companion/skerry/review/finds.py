"""One find for each target, with its best picture and its last position."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from skerry.review.folder import PICTURES_FOLDER
from skerry.review.footage import Searched
from skerry.review.pictures import close_up, overview
from skerry.tracking.observations import Bearing, Fix, Observation
from skerry.tracking.targets import MEMORY_S, Target, Targets
from skerry.values import TargetClass
from skerry.vision.detector import Detector

# A better view must be this much more confident to be worth encoding.
MIN_IMPROVEMENT = 0.1


@dataclass(slots=True)
class Find:
    number: int
    target: Target
    class_name: str = ""
    is_swimmer: bool = False
    confidence: float = -1.0
    file_name: str = ""
    video_time_s: float | None = None
    xyxy: tuple[float, ...] = ()
    picture: str = ""
    overview: str = ""
    drone_deg: tuple[float, float] | None = None  # latitude and longitude, at the best sighting
    utc: datetime | None = None

    def feature(self) -> dict[str, Any]:
        """As GeoJSON, which the report is drawn from too."""
        place = self.target.place
        point_deg = self.drone_deg if place is None else (place.latitude_deg, place.longitude_deg)
        position_of = point_deg and ("target" if isinstance(place, Fix) else "drone")
        name = f"{self.class_name.replace('_', ' ')} {self.number}"
        properties = {
            "id": self.number,
            "name": f"{name} (drone's position)" if position_of == "drone" else name,
            "class": self.class_name,
            "is_swimmer": self.is_swimmer,
            "confidence": round(self.confidence, 4),
            "status": "possible" if self.target.is_possible else "confirmed",
            "position_of": position_of,
            "error_radius_m": round(place.error_radius_m, 1) if isinstance(place, Fix) else None,
            "bearing_deg": round(place.bearing_deg, 1) % 360 if isinstance(place, Bearing) else None,
            "bearing_error_deg": round(place.error_deg, 1) if isinstance(place, Bearing) else None,
            **when(self.file_name, self.video_time_s, self.utc),
            "sightings": self.target.sightings,
            "xyxy": [round(value, 1) for value in self.xyxy],
            "picture": self.picture,
            "overview": self.overview,
        }
        point = point_deg and {"type": "Point", "coordinates": [round(part, 7) for part in point_deg[::-1]]}
        return {"type": "Feature", "geometry": point, "properties": properties}


def when(file_name: str, video_time_s: float | None, utc: datetime | None) -> dict[str, Any]:
    return {
        "file_name": file_name,
        "video_time_s": video_time_s and round(video_time_s, 3),
        "time_utc": utc and utc.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }


class Finds:
    """Targets carry over from one file to the next while the camera's clock runs on."""

    def __init__(self, folder: Path, detector: Detector) -> None:
        self._folder, self._detector = folder, detector
        self._finds: dict[Target, Find] = {}
        self._targets = Targets()
        self._file_count = 0
        self._start_us = 0  # of this file, on the camera's clock
        self._last_us: int | None = None  # None after a file with no clock
        (folder / PICTURES_FOLDER).mkdir(exist_ok=True)

    def add(self, searched: Searched, file_name: str, image_number: int) -> list[int]:
        """The number of each box's find."""
        frame, found = searched.result.frame, searched.result.detections
        is_first = frame.index == 0
        if is_first:
            self._open_file(searched.start_clock_s)
        time_us = self._start_us + frame.capture_time_us
        self._last_us = None if searched.start_clock_s is None else time_us
        observations = self._observations(searched)
        targets = self._targets.update(time_us, observations, is_still=searched.video_time_s is None)
        finds = [self._finds.setdefault(target, Find(len(self._finds) + 1, target)) for target in targets]
        numbers, overview_name = [find.number for find in finds], ""
        for row, (seen, find) in enumerate(zip(observations, finds, strict=True)):
            is_best = seen.confidence >= find.confidence + MIN_IMPROVEMENT
            if is_best:
                overview_name = overview_name or self._save(
                    f"frame-{image_number}", overview(frame.image_bgr, found.xyxy, numbers)
                )
                find.class_name = self._detector.class_names[found.class_id[row]]
                find.is_swimmer = seen.target_class == TargetClass.SWIMMER
                find.confidence, find.xyxy, find.overview = seen.confidence, seen.xyxy, overview_name
                find.file_name, find.video_time_s = file_name, searched.video_time_s
                find.picture = self._save(f"find-{find.number}", close_up(frame.image_bgr, found.xyxy[row]))
            if (drone := searched.drone) and (is_best or find.drone_deg is None):
                find.drone_deg = drone.latitude_deg, drone.longitude_deg
            if seen.place is not None or (is_best and find.target.place is None):
                find.utc = searched.utc
        return numbers

    def features(self) -> list[dict[str, Any]]:
        """Swimmers first, and within a class the surest."""
        finds = [find for find in self._finds.values() if find.picture and find.target.same_as is None]
        finds.sort(key=lambda f: (not f.is_swimmer, f.class_name, -f.confidence))
        return [find.feature() for find in finds]

    def _open_file(self, start_clock_s: float | None) -> None:
        self._file_count += 1
        self._start_us = round((start_clock_s or 0) * 1e6)
        if self._last_us is None or not 0 <= self._start_us - self._last_us <= MEMORY_S * 1e6:
            self._targets = Targets()

    def _observations(self, searched: Searched) -> list[Observation]:
        # Each file numbers its anchors and tracks anew.
        return [
            replace(seen, track=seen.track and ((self._file_count << 32) + seen.track[0], seen.track[1]))
            for seen in searched.result.observations(self._detector.target_classes)
        ]

    def _save(self, stem: str, jpeg: bytes) -> str:
        name = f"{PICTURES_FOLDER}/{stem}.jpg"
        (self._folder / name).write_bytes(jpeg)
        return name
