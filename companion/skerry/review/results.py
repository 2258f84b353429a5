"""The folder that `skerry detect` writes. docs/footage.md gives its formats."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skerry.capture.files import is_video
from skerry.files import write_whole
from skerry.review.by_hand import given_as_json
from skerry.review.coverage import Coverage
from skerry.review.finds import Finds, when
from skerry.review.folder import (
    DETECTIONS_FILE,
    REPORT_FILE,
    SEARCH_FILE,
    SEARCHED_FILE,
    TARGETS_FILE,
    clear_folder,
)
from skerry.review.footage import Searched, Unreadable
from skerry.review.json_list import JsonList
from skerry.review.placing import Given
from skerry.review.report import report_page
from skerry.values import Health, Source
from skerry.vision.detector import Detector

FORMAT_VERSION = 1
# A crew can act on a find long before the card is done. A long report is written less often.
SAVE_PERIOD_S = 5.0
MAX_SAVING_SHARE = 0.02


@dataclass(slots=True)
class FileRecord:
    file_name: str
    is_video: bool
    size_bytes: int
    frames: int = 0
    hidden_frames: int = 0  # which do not count as searched, or not for the most part
    hidden_by: list[str] = field(default_factory=list)
    placed_frames: int = 0  # with a whole pose
    finds: int = 0  # boxes, in all its frames
    problem: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def is_searched_in_full(self) -> bool:
        return self.frames > 0 and not self.problem and not self.hidden_frames


class Results:
    def __init__(self, folder: Path, paths: list[Path], detector: Detector, given: Given) -> None:
        self._folder, self._given = folder, given
        self._detector = detector
        self._root = _common_folder(paths)
        self.files = {
            path: FileRecord(self._file_name(path), is_video(path), _size_bytes(path)) for path in paths
        }
        self.is_complete = False
        self._finds, self._coverage = Finds(folder, detector), Coverage()
        self._detections = JsonList(folder / DETECTIONS_FILE)
        self._searched: JsonList | None = None  # until a position is known
        self._images_seen = 0
        self._unfinished: FileRecord | None = None
        self._save_at_s = 0.0
        # As in COCO's own files, photos named by number keep it as their id.
        numbers = {int(path.stem) for path in paths if path.stem.isdecimal() and not is_video(path)}
        self._ids_are_names = len(numbers) == len(paths)

    def add(self, outcome: Searched | Unreadable) -> None:
        self._finish_video()
        record = self.files[outcome.path]
        if isinstance(outcome, Unreadable):
            record.problem = outcome.problem
            return
        result = outcome.result
        if outcome.video_time_s is not None:
            self._unfinished = record
            record.problem = f"{record.file_name} was searched only up to {outcome.video_time_s:.1f} s."
        self._images_seen += 1
        self._write_boxes(outcome, record, self._finds.add(outcome, record.file_name, self._images_seen))
        if outcome.drone is not None:
            self._searched = self._searched or JsonList(self._folder / SEARCHED_FILE, is_geojson=True)
            for polygon in self._coverage.new_polygons(outcome):
                properties = when(record.file_name, outcome.video_time_s, outcome.utc)
                self._searched.append({"type": "Feature", "geometry": polygon, "properties": properties})
        record.frames += 1
        if outcome.hidden_by:
            record.hidden_frames += 1
            record.hidden_by = sorted({*record.hidden_by, outcome.hidden_by})
        record.placed_frames += Health.POSE_FRESH in result.sightings.health
        record.finds += len(result.detections)
        record.notes += [note for note in outcome.notes if note not in record.notes]
        if time.monotonic() >= self._save_at_s:
            with suppress(PermissionError):  # Windows replaces no file that is being read.
                self.save()

    def finish(self) -> None:
        self._finish_video()
        self.is_complete = True

    def _finish_video(self) -> None:
        if self._unfinished is not None:
            self._unfinished.problem, self._unfinished = "", None

    def class_counts(self) -> Counter[str]:
        return Counter(find["properties"]["class"] for find in self._finds.features())

    def save(self) -> None:
        start_s = time.monotonic()
        for items in filter(None, (self._detections, self._searched)):
            items.save()
        self._write_summary()
        self._save_at_s = start_s + max(SAVE_PERIOD_S, (time.monotonic() - start_s) / MAX_SAVING_SHARE)

    def _write_summary(self) -> None:
        finds = self._finds.features()
        search = {
            "format_version": FORMAT_VERSION,
            "is_complete": self.is_complete,
            "root": str(self._root or ""),
            "look": self._detector.look_name,
            "confidence": self._detector.confidence,
            "classes": self._detector.class_names,
            "files": [asdict(record) for record in self.files.values()],
            "given": given_as_json(self._given),
            "finds": finds,
        }
        self._replace(SEARCH_FILE, json.dumps(search, indent=1))
        if self._searched is not None:
            self._replace(TARGETS_FILE, json.dumps({"type": "FeatureCollection", "features": finds}))
        self._replace(REPORT_FILE, report_page(search, finds))

    def close(self) -> None:
        for items in filter(None, (self._detections, self._searched)):
            items.close()
        self._write_summary()

    def _replace(self, name: str, text: str) -> None:
        write_whole(self._folder / name, f"{text}\n".encode(errors="replace"))

    def _write_boxes(self, searched: Searched, record: FileRecord, find_numbers: list[int]) -> None:
        found, frame = searched.result.detections, searched.result.frame
        image_id = int(searched.path.stem) if self._ids_are_names else self._images_seen
        columns = found.xyxy, found.confidence, found.class_id, found.source
        for (x1, y1, x2, y2), score, class_id, source, number in zip(
            *(column.tolist() for column in columns), find_numbers, strict=True
        ):
            entry = {
                "image_id": image_id,
                "category_id": class_id + 1,
                "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
                "score": round(score, 4),
                "file_name": record.file_name,
                "class": self._detector.class_names[class_id],
                "source": Source(source).name.lower(),
            }
            if record.is_video:
                entry |= {"frame": frame.index, "time_s": searched.video_time_s, "track_id": number}
            self._detections.append(entry)

    def _file_name(self, path: Path) -> str:
        absolute = Path(os.path.normpath(path.absolute()))
        return (absolute.relative_to(self._root) if self._root else absolute).as_posix()


@contextmanager
def open_results(folder: Path, paths: list[Path], detector: Detector, given: Given) -> Iterator[Results]:
    """However the search ends, the folder holds whole files with all that was done."""
    clear_folder(folder)
    with closing(Results(folder, paths, detector, given)) as results:
        results.save()
        yield results
        results.finish()


def _size_bytes(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _common_folder(paths: list[Path]) -> Path | None:
    """None for files on different Windows drives."""
    folders = [path.absolute().parent for path in paths]
    is_one_drive = len({folder.drive for folder in folders}) == 1
    return (
        Path(os.path.commonpath([os.path.normpath(folder) for folder in folders])) if is_one_drive else None
    )
