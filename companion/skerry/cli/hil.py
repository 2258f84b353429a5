"""`skerry hil`: the bench."""

import argparse
from pathlib import Path

from skerry.cli.options import add_detector_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help="a TOML file, a folder or a built-in name (default: all those)",
    )
    add("--target", default="host", help="host, qemu or serial:LINK,AUTOPILOT (default: %(default)s)")
    add(
        "--out",
        type=Path,
        default=Path("out/hil"),
        metavar="DIR",
        help="for the results (default: %(default)s)",
    )
    add("--seed", type=int, help="in place of each scenario's own; with --random, the first")
    add("--jobs", type=int, metavar="N", help="flights at once (default: one for each core, up to 8)")
    add(
        "--without",
        choices=("replay", "checker", "hysteresis", "tracker"),
        help="defeat a safeguard, to see the bench fail",
    )
    add("--simulator", metavar="ADDRESS", help="your own autopilot simulator, such as tcp:127.0.0.1:5762")
    add("--image", type=Path, metavar="ELF", help="the bench image for qemu (default: that of make firmware)")
    add = parser.add_argument_group("other jobs").add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="list the built-in scenarios")
    add("--random", type=int, metavar="N", help="fly N seeded flights with random targets and faults")
    add("--loopback", metavar="PORT", help="measure a cable whose TX is tied to its RX")
    add("--pico", action="store_true", help="write a Pico's fault injector, with a scenario's link faults")
    add("--compare", type=int, metavar="SEEDS", help="score tracking beside ByteTrack, OC-SORT and BoT-SORT")
    add("--seadronessee", type=Path, metavar="JSON", help="the same, on SeaDronesSee-MOT's annotations")
    parser.add_argument(
        "--images", type=Path, metavar="DIR", help="with --seadronessee: its frames, to detect in"
    )
    add_detector_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from skerry_hil import command

    return command.run(arguments)
