"""Writes files that must never be found half written, and keeps earlier results."""

import os
import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path

UNFINISHED_SUFFIX = ".part"


def write_whole(path: Path, content: bytes) -> None:
    """Whole or not at all, so that a full disk or a power cut leaves what was there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + UNFINISHED_SUFFIX)
    with unfinished.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def set_aside(paths: Iterable[Path]) -> None:
    """Renames the files to NAME.~N~, as `cp --backup=numbered` does, with one N for them all."""
    # Not a link, which may be /dev/stdout, nor the empty file that a caller made to reserve the name.
    files = [path for path in paths if path.is_file() and not path.is_symlink() and path.stat().st_size]
    endings = (f".~{number}~" for number in count(1))
    ending = next(end for end in endings if not any(Path(f"{path}{end}").exists() for path in files))
    for path in files:
        path.rename(f"{path}{ending}")
    if files:
        others = f", and {len(files) - 1} more files like it" * (len(files) > 1)
        print(f"The earlier result is kept as {files[0]}{ending}{others}.", file=sys.stderr)
