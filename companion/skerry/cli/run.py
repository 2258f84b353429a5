"""`skerry run`: the flight service."""

import faulthandler
import gc
import logging
import signal
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from threading import Event

from skerry.cli.options import DETECTOR_FLAGS, add_detector_arguments, make_detector

SWITCH_INTERVAL_S = (
    0.0005  # by default, a busy consumer could keep vision or the link waiting for 5 ms at a time
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, required=True, metavar="FILE", help="the TOML configuration")
    parser.add_argument(
        "--wait-for-ports", action="store_true", help="search on while a serial port is missing at the start"
    )
    add_detector_arguments(parser)


def run(arguments: Namespace) -> int:
    from skerry.config import load_config
    from skerry.runtime.systemd import systemd_notifiers
    from skerry.runtime.timing import TimedEngine
    from skerry.service import Service

    logging.basicConfig(stream=sys.stdout, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    if notifiers := systemd_notifiers():
        faulthandler.enable()  # the watchdog ends it with SIGABRT, and the journal then shows where it hung
    config = load_config(arguments.config)
    detector = make_detector(arguments, **{flag: getattr(config.detector, flag) for flag in DETECTOR_FLAGS})
    engine = TimedEngine(detector.model.engine)
    detector.model = replace(detector.model, engine=engine)
    detector.reset()
    service = Service(config, detector, notifiers, engine=engine)
    logging.getLogger("skerry").setLevel(logging.INFO)
    stop = Event()

    def stop_cleanly(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once
        stop.set()

    signal.signal(signal.SIGINT, stop_cleanly)
    signal.signal(signal.SIGTERM, stop_cleanly)
    gc.freeze()  # a full collection over all that was imported would stop every thread for tens of ms
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    service.run(stop, arguments.wait_for_ports)
    return 0
