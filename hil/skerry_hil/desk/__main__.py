import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from threading import Event

from skerry.values import Image
from skerry_hil.aircraft import Aircraft
from skerry_hil.autopilot import FLAVOURS
from skerry_hil.demo.scene import CAMERA_DELAY_US, FRAME_PERIOD_US, Scene, true_camera
from skerry_hil.desk.camera import network_camera
from skerry_hil.desk.files import write_config, write_plan
from skerry_hil.islands import HostIsland
from skerry_hil.real_time import in_real_time
from skerry_hil.world import Renderer

NEWS_PERIOD_S = 0.1
UNWATCHED_US = 1_000_000


class Desk:
    """Until the island has flown, the scene starts again for each new viewer, so the boat waits for the service."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._autopilot = scene.autopilot()
        self._autopilot.set_up_for_the_island()
        self._renderer = Renderer(scene.targets, scene.seed)
        self._start_us = 0
        self._watched_us: int | None = None

    def run(self, folder: Path, stop: Event) -> None:
        with (
            in_real_time(Aircraft(HostIsland(), self._autopilot), stop) as ports,
            network_camera(self._take_picture, FRAME_PERIOD_US / 1e6, CAMERA_DELAY_US / 1e6) as address,
        ):
            write_plan(folder / "mission.plan", self._scene.waypoints(), self._scene.fence())
            write_config(folder / "skerry.toml", address, ports, "mission.plan")
            program, option = Path(sys.executable).with_name("skerry"), f"--config {folder / 'skerry.toml'}"
            print(f"In another terminal, run:\n\n  {program} doctor {option}\n  {program} run {option}\n")
            print(f"The camera is at {address}. Ctrl-C stops the desk.", flush=True)
            while not stop.wait(NEWS_PERIOD_S):
                while self._autopilot.status_texts:
                    print(f"The pilot reads: {self._autopilot.status_texts.popleft()[1]}", flush=True)

    def _take_picture(self) -> Image | None:
        now_us = self._autopilot.now_us
        is_new_watcher = self._watched_us is None or now_us - self._watched_us > UNWATCHED_US
        if is_new_watcher and not self._autopilot.setpoints:
            self._start_us = now_us
        self._watched_us, time_s = now_us, (now_us - self._start_us) / 1e6
        if self._scene.stalled(time_s):
            return None
        return self._renderer.render(
            time_s, true_camera(self._autopilot), self._scene.glare(time_s)
        ).image_bgr


def main() -> None:
    parser = ArgumentParser("python -m skerry_hil.desk", description="Simulated hardware for `skerry run`.")
    parser.add_argument("--out", type=Path, default=Path("out/desk"), help="where to write its configuration")
    parser.add_argument("--autopilot", choices=FLAVOURS, default="arducopter")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    Desk(Scene(flavour=FLAVOURS[arguments.autopilot])).run(arguments.out, stop)


if __name__ == "__main__":
    main()
