"""`skerry detect`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skerry.capture.files import find_footage, is_video
from skerry.cli.options import add_detector_arguments, make_detector
from skerry.cli.pose_flags import add_pose_arguments, read_pose_arguments
from skerry.review.folder import REPORT_FILE, check_folder, is_own_picture

if TYPE_CHECKING:
    from skerry.review.footage import Searched, Unreadable
    from skerry.review.results import Results
    from skerry.vision.detector import Detector


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="PATH", help="photos, videos or folders of them"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the report goes")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result in that folder")
    add_pose_arguments(parser)
    add_detector_arguments(parser)


def run(arguments: Namespace) -> int:
    paths = find_footage(arguments.paths, is_skipped=is_own_picture)
    check_folder(arguments.out, arguments.overwrite)
    detector = make_detector(arguments)
    import numpy as np

    # The network for photos is compiled while the rest is imported, and the log and the first photo are read.
    with ThreadPoolExecutor(1) as compiler:
        compiling = (
            None if is_video(paths[0]) else compiler.submit(detector.search, np.zeros((1, 64, 3), np.uint8))
        )
        return _search(arguments, paths, detector, compiling)


def _search(
    arguments: Namespace, paths: list[Path], detector: "Detector", compiling: "Future[Any] | None"
) -> int:
    import cv2

    from skerry.review.footage import Searched, search_footage
    from skerry.review.results import open_results

    # Its decoders' complaints name no file, and each damaged one is named below.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    given = read_pose_arguments(arguments, paths)
    outcomes = search_footage(paths, detector, given, compiling)
    # Nothing is written, and no earlier result replaced, until something can be searched.
    unreadable = []
    for first in outcomes:
        if isinstance(first, Searched):
            break
        unreadable.append(first)
        print(f"skerry detect: {first.problem}", file=sys.stderr)
    else:
        return 1

    report = arguments.out / REPORT_FILE
    with open_results(arguments.out, paths, detector, given) as results:
        for failure in unreadable:
            results.add(failure)
        try:
            _add_with_progress(results, chain([first], outcomes))
        except KeyboardInterrupt:
            print(f"Stopped early. {_summary(results)} Open {report}")
            raise
    print(f"{_summary(results)} Open {report}")
    return int(any(record.problem for record in results.files.values()))


def _add_with_progress(results: "Results", outcomes: "Iterable[Searched | Unreadable]") -> None:
    from skerry.progress import progress_bar
    from skerry.review.footage import Searched

    # Work goes roughly by bytes, in photos and videos alike.
    sizes = {path: record.size_bytes for path, record in results.files.items()}
    bytes_before = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    said: set[str] = set()
    with progress_bar(sum(sizes.values())) as progress:
        for outcome in outcomes:
            results.add(outcome)
            path = outcome.path
            if isinstance(outcome, Searched):
                lines = [f"{path.name}: {note}" for note in outcome.notes if note not in said]
                said.update(outcome.notes)
                progress.set_postfix_str(path.name, refresh=False)
                progress.update(bytes_before[path] + int(sizes[path] * outcome.share_of_file) - progress.n)
            else:
                lines = [outcome.problem]
            for line in lines:
                progress.clear()  # not write(), which draws the bar before its time and leaves it there
                print(f"skerry detect: {line}", file=sys.stderr)


def _summary(results: "Results") -> str:
    """Water that was not searched must never pass for water with nothing in it."""
    counts = ", ".join(f"{name} {count}" for name, count in results.class_counts().most_common())
    records = results.files.values()
    missed = sum(not record.is_searched_in_full for record in records)
    finds = f"Finds: {counts or 'none'}."
    return f"{finds} Not searched in full: {missed} of {len(records)} files." if missed else finds
