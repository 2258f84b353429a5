"""MOTChallenge text files: frame, id, left, top, width, height, confidence, and columns that are not used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skerry.errors import SkerryError
from skerry.tracking.settings import TrackerSettings
from skerry.tracking.tracker import Tracker
from skerry.values import Detections, Floats, Ints

MAX_FILE_BYTES = 500_000_000
MAX_FRAME = 100_000_000
MAX_HEADING_LINES = 10
MISSPELT_ROW_NUMBERS = 4  # a line with this many is no heading
NO_CONFIDENCE = -1
ROWS_A_WRITE = 10_000

NOISE_CONFIDENCE = 0.1
START_SHARE = 0.8
CONFIRMING_BOXES = 2.8
LOST_AFTER_S = 1.0

_LAYOUT = "frame, id, left, top, width, height, confidence"
_STARTS_WITH_TWO_NUMBERS = re.compile(r"\s*[-+]?\d[\d.eE+]*(,0+)?\s*([,;|\s])\s*[-+]?\d")
_NUMBER = re.compile(r"[,;|\t]\s*-?\d[\d.]*(?=\s*(?:[,;|\t]|$))")
_PADDING = " \t,;|"


@dataclass(frozen=True, slots=True)
class MotBoxes:
    """Rows in order of frame."""

    frame: Ints
    xywh: Floats
    confidence: Floats

    def frames(self) -> Iterator[tuple[int, slice, Detections]]:
        """Each frame that has boxes: its number, its rows, and those as detections."""
        xyxy = np.hstack([self.xywh[:, :2], self.xywh[:, :2] + self.xywh[:, 2:]]).astype(np.float32)
        zeros = np.zeros(len(xyxy), np.int64)
        every = Detections(xyxy, self.confidence, zeros, zeros)
        numbers, starts = np.unique(self.frame, return_index=True)
        edges = [*starts.tolist(), len(xyxy)]
        for number, rows in zip(numbers.tolist(), map(slice, edges, edges[1:]), strict=True):
            yield number, rows, every[rows]


def settings_for(
    boxes: MotBoxes, start_confidence: float | None = None, lost_after_s: float = LOST_AFTER_S
) -> TrackerSettings:
    """Detectors differ in how high they score. Unless told, tracks start a little under the file's best scores."""
    if start_confidence is None:
        scores = boxes.confidence[boxes.confidence >= NOISE_CONFIDENCE]
        start_confidence = START_SHARE * float(np.quantile(scores, 0.9)) if len(scores) else NOISE_CONFIDENCE
    return TrackerSettings(start_confidence, CONFIRMING_BOXES * start_confidence, lost_after_s=lost_after_s)


def track_frames(boxes: MotBoxes, tracker: Tracker, fps: float) -> Iterator[tuple[slice, Ints]]:
    """Each frame's rows and their track ids, which are 0 until confirmed. It never looks ahead."""
    for number, rows, detections in boxes.frames():
        yield rows, tracker.update(detections, round(number * 1e6 / fps)) * tracker.confirmed


def write_tracks(path: Path, boxes: MotBoxes, ids: Ints) -> None:
    table = np.column_stack([boxes.frame, ids, boxes.xywh, boxes.confidence])[ids > 0]
    path.parent.mkdir(parents=True, exist_ok=True)
    row = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1\n"
    with path.open("w", encoding="ascii") as file:
        for part in np.array_split(table, len(table) // ROWS_A_WRITE + 1):
            file.write(row * len(part) % tuple(part.ravel().tolist()))


def read_detections(path: Path) -> MotBoxes:
    line_numbers, table = _read_table(path)
    frame, xywh = table[:, 0], table[:, 2:6]
    has_confidence = table.shape[1] > 6 and (table[:, 6] != NO_CONFIDENCE).any()
    confidence = table[:, 6] if has_confidence else np.ones(len(table))
    for is_sound, remedy in (
        (np.isfinite(table).all(axis=1), "Give a finite number in every column"),
        (
            (frame >= 0) & (frame <= MAX_FRAME) & (frame == frame.round()),
            f"Number frames from 1 to {MAX_FRAME}",
        ),
        ((xywh[:, 2:] >= 0).all(axis=1), "Give a width and a height of 0 or more"),
        ((confidence >= 0) & (confidence <= 1), "Scale confidences to lie from 0 to 1"),
    ):
        if not is_sound.all():
            row = int(is_sound.argmin())
            values = ", ".join(f"{value:g}" for value in table[row])
            raise SkerryError(
                f"{path}, line {line_numbers[row]}: cannot use {values} as {_LAYOUT}. {remedy}."
            )
    order = np.argsort(frame, kind="stable")
    return MotBoxes(frame[order].astype(np.int64), xywh[order], confidence[order])


def _read_table(path: Path) -> tuple[list[int], Floats]:
    """Each row's line number, and its first six or seven columns."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SkerryError(
            f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Split it into one file per sequence."
        )
    lines = path.read_text(encoding="utf-8-sig", errors="replace").replace('"', "").split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(_PADDING)[:1] not in ("", "#")]
    if not numbers:
        return [], np.zeros((0, 7))
    for heading_lines, number in enumerate(numbers[:MAX_HEADING_LINES]):
        if start := _STARTS_WITH_TWO_NUMBERS.match(lines[number - 1].lstrip(_PADDING)):
            numbers = numbers[heading_lines:]
            break
        if len(_NUMBER.findall(lines[number - 1])) >= MISSPELT_ROW_NUMBERS:
            raise _misspelt(path, number)
    else:
        raise SkerryError(f"{path} has no MOTChallenge rows. Save it as UTF-8 text, with rows of {_LAYOUT}.")

    rows = [lines[number - 1].strip(_PADDING) for number in numbers]
    separator = start[2].strip() or None
    if separator != ",":
        rows = [row.replace(",", ".") for row in rows]
    columns = range(7 if len(rows[0].split(separator)) > 6 else 6)
    try:
        return numbers, np.loadtxt(rows, delimiter=separator, usecols=columns, ndmin=2)
    except ValueError as error:
        unread = (n for n, row in zip(numbers, rows, strict=True) if not _parses(row, separator, columns))
        raise _misspelt(path, next(unread, numbers[0])) from error


def _misspelt(path: Path, line: int) -> SkerryError:
    return SkerryError(f"{path}, line {line}: a number is missing or misspelt. Rows are {_LAYOUT}.")


def _parses(row: str, separator: str | None, columns: range) -> bool:
    try:
        return len([float(field) for field in row.split(separator)[: len(columns)]]) == len(columns)
    except ValueError:
        return False
