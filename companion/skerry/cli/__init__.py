"""The `skerry` command. Each command's module is imported only when it is asked for."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from skerry.errors import SkerryError

# Each names a module here with `add_arguments(parser)` and `run(arguments) -> exit status`.
COMMANDS = {
    "detect": "find swimmers and boats in photos, folders and videos",
    "track": "follow MOTChallenge detections from frame to frame",
    "run": "fly: camera in, island and autopilot out",
    "replay": "run a recorded flight again",
    "delay": "measure the camera's delay",
    "ground": "show the crew a live search, or a detect result, on a map",
    "doctor": "check every part before a flight",
    "mission": "check and draw a mission or a fence",
    "hil": "fly scenarios in closed loop, on the host, in QEMU or on a board",
    "train": "train a model on a labelled dataset",
    "eval": "score a model and a look on a labelled dataset",
    "export": "write a model as ONNX, in FP32 or in FP16 for TensorRT",
}
INTERRUPTED_STATUS = 130


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="skerry", description="Search the sea from a drone.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in words else "")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"skerry.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    atexit.register(gc.freeze)  # or leaving would walk every object that was imported, several times
    try:
        return int(arguments.run(arguments))
    except (SkerryError, OSError) as error:
        print(f"skerry {arguments.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED_STATUS


def _version() -> str:
    from importlib.metadata import version  # which takes as long as all the rest of --help

    return f"skerry {version('skerry')}"
