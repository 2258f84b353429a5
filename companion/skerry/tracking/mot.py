"""MOTChallenge text files: frame, id, left, top, width, height, confidence, and columns that are not used."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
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
ROWS_A_PART = 10_000

NOISE_CONFIDENCE = 0.1
START_SHARE = 0.8
CONFIRMING_BOXES = 2.8
LOST_AFTER_S = 1.0

_LAYOUT = "frame, id, left, top, width, height, confidence"
_STARTS_WITH_TWO_NUMBERS = re.compile(r"\s*[-+]?\d[\d.eE+]*(,0+)?\s*([,;|\s])\s*[-+]?\d")
_NUMBER = re.compile(r"[,;|\t]\s*-?\d[\d.]*(?=\s*(?:[,;|\t]|$))")
_PADDING = " \t\n,;|"


@dataclass(frozen=True, slots=True)
class MotBoxes:
    """Rows in order of frame."""

    frame: Ints
    xywh: Floats
    confidence: Floats

    def frames(self) -> Iterator[tuple[int, slice, Detections]]:
        """Each frame that has boxes: its number, its rows, and those as detections."""
        xyxy = self.xywh.astype(np.float32)
        np.add(self.xywh[:, :2], self.xywh[:, 2:], out=xyxy[:, 2:])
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
    path.parent.mkdir(parents=True, exist_ok=True)
    row = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1\n"
    with path.open("w", encoding="ascii") as file:
        for start in range(0, len(ids), ROWS_A_PART):
            rows = start + np.flatnonzero(ids[start : start + ROWS_A_PART] > 0)
            part = np.column_stack([boxes.frame[rows], ids[rows], boxes.xywh[rows], boxes.confidence[rows]])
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
    order = slice(None) if (frame[:-1] <= frame[1:]).all() else np.argsort(frame, kind="stable")
    return MotBoxes(frame[order].astype(np.int64), xywh[order], confidence[order])


def _read_table(path: Path) -> tuple[Ints, Floats]:
    """Each row's line number, and its first six or seven columns."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SkerryError(
            f"{path} is over {MAX_FILE_BYTES // 10**6} MB. Split it into one file per sequence."
        )
    line_numbers, values, columns = array("q"), array("d"), range(7)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = enumerate((line.replace('"', "").strip(_PADDING) for line in file), 1)
        rows = ((number, line) for number, line in lines if line[:1] not in ("", "#"))
        if first := _first_row(path, rows):
            number, row, separator = first
            columns, every = range(7 if len(row.split(separator)) > 6 else 6), chain([(number, row)], rows)
            while part := dict(islice(every, ROWS_A_PART)):
                line_numbers.extend(part)
                values.frombytes(_parsed(path, part, separator, columns).tobytes())
    return np.frombuffer(line_numbers, np.int64), np.frombuffer(values).reshape(-1, len(columns))


def _first_row(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[int, str, str | None] | None:
    """After any headings: its line number, its text and its separator. None for an empty file."""
    number = 0
    for number, line in islice(lines, MAX_HEADING_LINES):
        if start := _STARTS_WITH_TWO_NUMBERS.match(line):
            return number, line, start[2].strip() or None
        if len(_NUMBER.findall(line)) >= MISSPELT_ROW_NUMBERS:
            raise _misspelt(path, number)
    if number:
        raise SkerryError(f"{path} has no MOTChallenge rows. Save it as UTF-8 text, with rows of {_LAYOUT}.")
    return None


def _parsed(path: Path, by_line: dict[int, str], separator: str | None, columns: range) -> Floats:
    rows = [row if separator == "," else row.replace(",", ".") for row in by_line.values()]
    try:
        return np.loadtxt(rows, delimiter=separator, usecols=columns, ndmin=2)
    except ValueError as error:
        unread = (n for n, row in zip(by_line, rows, strict=True) if not _parses(row, separator, columns))
        raise _misspelt(path, next(unread, min(by_line))) from error


def _misspelt(path: Path, line: int) -> SkerryError:
    return SkerryError(f"{path}, line {line}: a number is missing or misspelt. Rows are {_LAYOUT}.")


def _parses(row: str, separator: str | None, columns: range) -> bool:
    try:
        return len([float(field) for field in row.split(separator)[: len(columns)]]) == len(columns)
    except ValueError:
        return False
