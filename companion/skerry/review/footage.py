"""Takes photos and videos through the pipeline."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from skerry.capture.files import is_named_thermal, is_video
from skerry.capture.photos import has_more_pages, is_damaged, read_photo
from skerry.capture.poses import NoPose
from skerry.capture.recorded.exif import read_photo_facts
from skerry.capture.recorded.flight_log import Fix
from skerry.errors import SkerryError
from skerry.pipeline import Pipeline, Result
from skerry.review.hidden import marked_if_stale, why_hidden
from skerry.review.placing import FilePoses, Given
from skerry.review.recordings import photo_recording, video_recording
from skerry.tracking import TrackerSettings
from skerry.values import Frame
from skerry.vision.detector import Detector

Item = TypeVar("Item")
# The sweep of a video takes many frames to come round, and at such a rate the water has gone by then.
MAX_STILLS_PER_S = 5


@dataclass(frozen=True, slots=True)
class Searched:
    path: Path
    result: Result
    video_time_s: float | None  # None for a photo
    share_of_file: float  # done so far
    drone: Fix | None
    utc: datetime | None
    start_clock_s: float | None  # of the file's first frame, in whatever zone
    notes: tuple[str, ...]  # why it is not placed, and flags that were not used
    hidden_by: str | None  # why the frame does not count as searched


@dataclass(frozen=True, slots=True)
class Unreadable:
    path: Path
    problem: str


@dataclass(frozen=True, slots=True)
class _Decoded:
    path: Path
    frame: Frame
    poses: FilePoses
    length_s: float | None = None  # None for a photo
    is_still: bool = True


def search_footage(
    paths: list[Path], detector: Detector, given: Given, busy: "Future[Any] | None" = None
) -> Iterator[Searched | Unreadable]:
    """Every frame of every file, in order. A file that fails does not stop the rest.

    The detector is not touched until `busy` is done.
    """
    # Every box starts a track, so that a faint target too is one find and not one for each frame.
    tracking = TrackerSettings(start_confidence=max(detector.confidence, 1e-6))
    for item in _one_ahead(_decoded(paths, given)):
        if busy is not None:
            busy.result()
        if isinstance(item, Unreadable):
            yield item
            continue
        frame, poses, time_us = item.frame, item.poses, item.frame.capture_time_us
        notes = []
        if frame.index == 0:
            detector.reset()
            height_px, width_px = frame.image_bgr.shape[:2]
            pipeline = Pipeline(detector, poses.geolocation(width_px, height_px), tracking, item.is_still)
            if flags := poses.overruled_flags():
                notes.append(f"What the file records was used in place of {', '.join(flags)}.")
        result = pipeline.step(frame)
        if isinstance(result.view, NoPose) and isinstance(why := poses.at(time_us), NoPose):
            notes.append(why.reason)
        yield Searched(
            item.path,
            result,
            None if item.length_s is None else time_us / 1e6,
            min(time_us / 1e6 / item.length_s, 1.0) if item.length_s else 0.0,
            poses.recording.fix_at(time_us),
            poses.recording.utc_at(time_us, given.zone),
            poses.recording.start_clock_s(),
            tuple(notes),
            why_hidden(result),
        )


def _decoded(paths: list[Path], given: Given) -> Iterator[_Decoded | Unreadable]:
    for path in paths:
        try:
            yield from (_video if is_video(path) else _photo)(path, given)
        except (SkerryError, OSError) as error:
            yield Unreadable(path, str(error))


def _photo(path: Path, given: Given) -> Iterator[_Decoded]:
    image_bgr, facts = read_photo(path, may_be_cut=True), read_photo_facts(path)
    if facts.is_thermal or is_named_thermal(path):
        raise _thermal(path)
    frame = Frame(image_bgr, 0, 0, damaged=is_damaged(path))
    yield _Decoded(path, frame, FilePoses(photo_recording(facts, given), given))
    if frame.damaged:
        raise SkerryError(
            f"{path} is damaged, so a part of its picture may be missing. Copy it from the card again."
        )
    if has_more_pages(path):
        raise SkerryError(f"{path} was searched only on its first page. Save each page as a file of its own.")


def _video(path: Path, given: Given) -> Iterator[_Decoded]:
    # FFmpeg takes a twentieth of a second to load, which photos need not wait for.
    from skerry.capture.video import read_video, read_video_facts

    if is_named_thermal(path):
        raise _thermal(path)
    facts = read_video_facts(path)
    poses = FilePoses(video_recording(path, facts.created, facts.length_s, given), given)
    for frame in marked_if_stale(read_video(path), poses):
        yield _Decoded(path, frame, poses, facts.length_s, 0 < facts.frames_per_s <= MAX_STILLS_PER_S)


def _thermal(path: Path) -> SkerryError:
    return SkerryError(f"{path} is thermal, which the model cannot search. Look through it yourself.")


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Decodes the next item while the caller works on this one."""
    with ThreadPoolExecutor(1) as decoder:
        pending = decoder.submit(lambda: next(items, None))
        while (item := pending.result()) is not None:
            pending = decoder.submit(lambda: next(items, None))
            yield item
