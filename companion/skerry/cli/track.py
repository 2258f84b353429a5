"""`skerry track`: MOTChallenge detections in, MOTChallenge tracks out."""

import argparse
from pathlib import Path

import numpy as np

from skerry.errors import SkerryError
from skerry.files import set_aside
from skerry.progress import progress_bar
from skerry.tracking import Tracker
from skerry.tracking.mot import LOST_AFTER_S, read_detections, settings_for, track_frames, write_tracks

MIN_FPS, MAX_FPS = 0.01, 10_000
CAPACITY = 4096


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "detections",
        type=Path,
        metavar="DET.txt",
        help="rows of frame, id, left, top, width, height, confidence",
    )
    add("--fps", type=float, required=True, metavar="N", help="frames per second of the video")
    add("--out", type=Path, required=True, metavar="FILE", help="where to write the tracks")
    add(
        "--start-confidence",
        type=float,
        metavar="C",
        help="weaker boxes continue tracks but start none (default: from the file's scores)",
    )
    add(
        "--lost-after",
        type=float,
        default=LOST_AFTER_S,
        metavar="SECONDS",
        help="how long a track lasts without a box (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    if not MIN_FPS <= arguments.fps <= MAX_FPS:
        raise SkerryError(
            f"--fps is {arguments.fps:g}. Give the video's frame rate, from {MIN_FPS} to {MAX_FPS}."
        )
    if arguments.out.exists() and arguments.out.samefile(arguments.detections):
        raise SkerryError(
            f"--out would overwrite the detections in {arguments.detections}. Name another file."
        )
    boxes = read_detections(arguments.detections)
    settings = settings_for(boxes, arguments.start_confidence, arguments.lost_after)
    ids, tracker = np.zeros(len(boxes.frame), np.int64), Tracker(settings, CAPACITY)
    set_aside([arguments.out])
    try:
        with progress_bar(len(ids)) as progress:
            for rows, frame_ids in track_frames(boxes, tracker, arguments.fps):
                ids[rows] = frame_ids
                progress.update(len(frame_ids))
    except KeyboardInterrupt:
        print(f"Stopped early. {arguments.out} holds the tracks so far.")
        raise
    finally:
        write_tracks(arguments.out, boxes, ids)
    tracked = ids[ids > 0]
    print(
        f"{arguments.out}: {len(np.unique(tracked))} tracks hold {len(tracked)} of {len(ids)} boxes, "
        f"starting at confidence {settings.start_confidence:.2f}"
    )
    return 0
