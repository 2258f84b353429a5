"""`skerry run` for a long time, with the real detector, while its camera, cables and broker come and go.

python -m tests.bench.bench_soak [MINUTES [FRAMES_PER_S]]
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from skerry_hil.demo.scene import Scene
from skerry_hil.islands import HostIsland
from skerry_hil.world import Camera, Renderer
from tests.chain.rtsp import PASSWORD, RtspCamera
from tests.chain.wiring import Wiring
from tests.ground.rig import Mosquitto

ROUNDS = 30
OUTAGE_S = 3


def sea_loop(rate):
    """Swimmers come into view and leave it, so that tracks and targets are born all the time."""
    renderer = Renderer(Scene().targets, 0)
    cameras = (
        Camera(2 * step, 0, 25, 0, 0.7, horizontal_fov_rad=1, size_px=(640, 360)) for step in range(50)
    )
    images = [renderer.render(step / rate, camera, 0).image_bgr for step, camera in enumerate(cameras)]
    return lambda index: images[index % len(images)]


def soak(minutes, rate, folder):
    with (
        RtspCamera(rate=rate, picture=sea_loop(rate)) as camera,
        Wiring(folder, HostIsland()) as wiring,
        Mosquitto(folder) as broker,
    ):
        faults = [
            (camera.switch_off, camera.switch_on),
            (lambda: wiring.unplug("island"), lambda: wiring.plug("island")),
            (lambda: wiring.unplug("autopilot"), lambda: wiring.plug("autopilot")),
            (broker.kill, broker.start),
        ]
        command = [
            sys.executable,
            "-m",
            "skerry",
            "run",
            "--config",
            wiring.write_config(camera.address, broker.url),
        ]
        with (
            (folder / "log").open("w") as log,
            psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as run,
        ):
            try:
                start_s = time.monotonic()
                for turn in range(ROUNDS if minutes >= 10 else 3):
                    time.sleep(
                        max(start_s + (turn + 1) * max(minutes * 60 / ROUNDS, 15) - time.monotonic(), 5)
                    )
                    memory = run.memory_info()  # less its libraries' pages, which the kernel drops at will
                    sample = (memory.rss - memory.shared) / 1e6, run.num_threads(), run.num_fds()
                    elapsed_min = (time.monotonic() - start_s) / 60
                    print(
                        "{:5.1f} min: {:.1f} MB, {} threads, {} descriptors,".format(elapsed_min, *sample),
                        f"{sum(run.cpu_times()[:2]):.0f} s of CPU",
                        flush=True,
                    )
                    yield sample
                    vanish, come_back = faults[turn % len(faults)]
                    vanish()
                    time.sleep(OUTAGE_S)
                    come_back()
            finally:
                run.terminate()


def main(minutes=0.75, rate=5):
    with TemporaryDirectory() as name:
        samples = np.array(list(soak(float(minutes), int(rate), Path(name))))
        log = (Path(name) / "log").read_text()
        recorded_mb = sum(path.stat().st_size for path in Path(name).rglob("*.mcap")) / 1e6
    print(*log.splitlines()[-9:], sep="\n")
    print(f"Memory: {np.ptp(samples[:, 0]) / samples[0, 0]:.1%} between its least and its most")
    print("Threads {:+.0f}, descriptors {:+.0f}".format(*(samples[-1] - samples[0])[1:]))
    print(
        f"Recorded {recorded_mb:.1f} MB. Tracebacks: {log.count('Traceback')}. Passwords: {log.count(PASSWORD)}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
