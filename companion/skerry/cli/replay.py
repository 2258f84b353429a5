"""`skerry replay`: runs a recorded flight again."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from skerry.errors import SkerryError

if TYPE_CHECKING:
    from skerry.recording.reader import Entry, Recording


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a flight's .mcap, or its parts")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write tracks, log and pictures there")


def run(arguments: Namespace) -> int:
    from skerry.recording.reader import Recording
    from skerry.recording.replay import Replay

    parts = sorted(map(Recording, arguments.files), key=lambda recording: recording.part)
    for before, after in pairwise(parts):
        if after.part != before.part + 1 or after.setup != before.setup:
            raise SkerryError(f"{after.path} does not continue {before.path}. Give one flight at a time.")
    replay = Replay(parts[0].setup, arguments.out)
    try:
        replay.run(_entries_with_progress(parts))
    except KeyboardInterrupt:
        print(
            f"Stopped early. Tracks: the same in {replay.same_frames} of the first {replay.frame_count} frames."
        )
        raise

    if parts[0].part > 1:
        print(
            f"{parts[0].path} is part {parts[0].part} of a flight. Without those before it, tracks will differ."
        )
    for recording in parts:
        if not recording.is_whole:
            print(f"{recording.path} is cut short or damaged. It was read as far as it is sound.")
    print(f"Tracks: the same in {replay.same_frames} of {replay.frame_count} frames.")
    if replay.packets.count:
        print(f"Packets to the island: {replay.packets.same} of {replay.packets.count} the same.")
    if replay.island.count:
        print(f"The island's state and tracks: {replay.island.same} of {replay.island.count} reports agree.")
    if (island := replay.island).setpoint_count:
        print(
            f"The island's setpoints, planned again: {island.same_setpoints} of {island.setpoint_count} within 1 m. "
            f"Times put back on the flown path: {island.partings}."
        )
    if lines := replay.stages.lines():
        print("", *lines, sep="\n")
    return 0 if replay.is_same else 1


def _entries_with_progress(parts: "list[Recording]") -> "Iterator[Entry]":
    from skerry.progress import progress_bar

    with progress_bar(sum(part.path.stat().st_size for part in parts)) as progress:
        for part in parts:
            bytes_before = progress.n
            for entry in part:
                if more_bytes := bytes_before + part.read_bytes - progress.n:
                    progress.update(more_bytes)
                yield entry
