"""Times whole `skerry` commands, each in a new process, on an input and on ten times as much. Linux only.

    python -m tests.bench.bench_commands [--full] [CASE...]

Pictures are the real SeaDronesSee frames, enlarged or panned where a case needs it; the rest is generated.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import cv2
import numpy as np

from skerry import Detector
from skerry.capture.video import read_video
from skerry.values import TargetClass
from skerry_hil.world import Camera, Renderer, Straight, Target
from tests.conftest import SHARED
from tests.review.footage import cue, write_srt
from tests.review.inputs import write_boxes, write_mission, write_recording

IMAGES = SHARED / "data/seadronessee/images"
FRAME_1080P, FRAME_4K = IMAGES / "13997.jpg", IMAGES / "15971.jpg"
RATE = 30
MEGABITS_PER_S = 60
# A child's rusage starts from its parent's peak, so it reports its own.
LAUNCH = (
    "import atexit, sys; from skerry.cli import main;"
    "atexit.register(lambda: print(open('/proc/self/status').read())); sys.exit(main())"
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(*words):
    # An installed package has its bytecode.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    start_s, start_cpu_s = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-c", LAUNCH, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    wall_s = time.perf_counter() - start_s
    assert done.returncode == 0, done.stdout + done.stderr
    peak_kb = int(done.stdout.partition("VmHWM:")[2].split()[0])
    return Cost(wall_s, sum(os.times()[2:4]) - start_cpu_s, peak_kb / 1000)


def detect(path, *flags):
    return run("detect", path, "--out", f"{path}-out", "--overwrite", *flags)


def show(subject, cost, remark=""):
    print(f"{subject:38}{cost.wall_s:9.2f}{cost.cpu_s:9.2f}{cost.peak_mb:9.0f}  {remark}", flush=True)


def show_median(subject, measure, runs):
    show(subject, Cost(*map(statistics.median, zip(*(measure() for _ in range(runs)), strict=True))))


def show_tenfold(subject, size, measure):
    """Returns the wall and CPU seconds of one more unit of input, which leaves out the start."""
    show(subject.format(size), small := measure(size))
    large = measure(10 * size)
    show(subject.format(10 * size), large, f"{large.wall_s / small.wall_s:.1f} times as long")
    return (np.array(large[:2]) - small[:2]) / (9 * size)


def seconds_each(call, items):
    """Wall and CPU, of the calls alone."""
    spent_s = []
    for item in items:
        start_s = time.perf_counter(), time.process_time()
        call(item)
        spent_s.append(np.subtract((time.perf_counter(), time.process_time()), start_s))
    return np.mean(spent_s, axis=0)


def show_each(unit, **parts_s):
    said = (f"{name} {1000 * wall:.0f} ms ({1000 * cpu:.0f} of CPU)" for name, (wall, cpu) in parts_s.items())
    print(f"  each {unit}: {', '.join(said)}", flush=True)


def cold(folder, is_full):
    runs = 5 if is_full else 1
    show_median("--help", lambda: run("--help"), 5)
    image = cv2.imread(str(FRAME_4K))
    cv2.imwrite(str(folder / "20.jpg"), cv2.resize(np.vstack([image, image[:400]]), (5472, 3648)))
    shutil.copyfile(FRAME_1080P, folder / "2.jpg")
    shutil.copyfile(SHARED / "data/telemetry/photo/DJI_0024.JPG", folder / "dji.jpg")
    detect(folder / "2.jpg")  # brings the libraries in from the disk
    show_median("detect, one 1080p photo", lambda: detect(folder / "2.jpg"), runs)
    show_median("detect, one 9-megapixel DJI photo", lambda: detect(folder / "dji.jpg"), runs)
    show_median("detect, one 20-megapixel still", lambda: detect(folder / "20.jpg"), runs)


def photos(folder, is_full):
    """A fixed draw of the real frames, of about 1, 2 and 8 megapixels, over and over."""
    drawn = np.random.default_rng(0).permutation(sorted(IMAGES.iterdir()))[: 50 if is_full else 4]

    def measure(count):
        (card := folder / str(count)).mkdir()
        for number, path in enumerate(islice(cycle(drawn), count)):
            shutil.copyfile(path, card / f"{number:04d}.jpg")
        return detect(card)

    whole_s = show_tenfold("detect, {:,} photos", 200 if is_full else 4, measure)
    detector, images = Detector(), [cv2.imread(str(path)) for path in drawn]
    seconds_each(detector.search, images * (3 if is_full else 1))
    show_each("photo", command=whole_s, detector=seconds_each(detector.search, images))


def sizes(folder, is_full):
    image, count = cv2.imread(str(FRAME_1080P)), 200 if is_full else 10
    (card := folder / "card").mkdir()
    for number, size_px in enumerate(np.random.default_rng(0).integers(400, 2000, (count, 2)).tolist()):
        cv2.imwrite(str(card / f"{number}.jpg"), cv2.resize(image, size_px))
    show(f"detect, {count} photos of as many sizes", detect(card))


def crowd(folder, is_full):
    def measure(count):
        places_m = np.random.default_rng(0).uniform((-14, -27), (14, 27), (count, 2))
        swimmers = [Target(TargetClass.SWIMMER, Straight(at, (0, 0)), n) for n, at in enumerate(places_m)]
        camera = Camera(0, 0, 45, 0, np.pi / 2, 0, 1.2, (3840, 2160) if is_full else (1920, 1080))
        cv2.imwrite(str(folder / "a.jpg"), Renderer(swimmers, 0).render(0, camera, 0).image_bgr)
        return detect(folder / "a.jpg")

    show_tenfold("detect, a still of {} swimmers", 30, measure)


def write_pan(path, size_px):
    """One second, out and back, with a sensor's noise."""
    image = cv2.resize(cv2.imread(str(FRAME_4K)), (size_px[0] + 2 * RATE, size_px[1]))
    noise = np.random.default_rng(0).integers(0, 4, (size_px[1] + RATE, size_px[0], 3), np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "superfast", "bf": "0"})
        stream.codec_context.width, stream.codec_context.height = size_px
        stream.codec_context.bit_rate = round(MEGABITS_PER_S * 1e6 * size_px[1] / 2160)
        for index in range(RATE):
            left = 4 * min(index, RATE - index)
            frame = cv2.add(image[:, left : left + size_px[0]], noise[index : index + size_px[1]])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())
    return path


def write_looped(path, second, length_s):
    with av.open(str(path), "w") as container, av.open(str(second)) as template:
        stream = container.add_stream_from_template(template.streams.video[0])
        for start_s in range(length_s):
            with av.open(str(second)) as source:
                for packet in (each for each in source.demux(video=0) if each.size):
                    packet.pts = packet.dts = packet.dts + round(start_s / packet.time_base)
                    packet.stream = stream
                    container.mux(packet)
    write_srt(path.with_suffix(".srt"), [cue(height=40)] * (length_s + 1))
    return path


def video(folder, is_full):
    name, size_px = ("4K", (3840, 2160)) if is_full else ("720p", (1280, 720))
    second = write_pan(folder / "second.mp4", size_px)

    def measure(length_s):
        return detect(write_looped(folder / "a.mp4", second, length_s), "--fov", 70, "--takeoff-above-sea", 0)

    whole_s = show_tenfold(f"detect, {{}} s of {name} video", 60 if is_full else 1, measure) / RATE
    decoding_s = seconds_each(lambda path: sum(1 for _ in read_video(path)), [second]) / RATE
    detector, images = Detector(), [frame.image_bgr for frame in read_video(second)]
    seconds_each(detector, images)
    unit = f"frame, at {second.stat().st_size * 8 / 1e6:.0f} Mbit/s"
    show_each(unit, command=whole_s, detector=seconds_each(detector, images), decoding=decoding_s)


def track(folder, is_full):
    def measure(target_count, frame_count):
        boxes = write_boxes(folder / "det.txt", target_count, frame_count)
        return run("track", boxes, "--fps", RATE, "--out", folder / "tracks.txt")

    frame_count = 1000 if is_full else 30
    show_tenfold("track, 300 targets, {:,} frames", frame_count, lambda count: measure(300, count))
    show_tenfold(
        f"track, {{}} targets, {frame_count:,} frames", 30, lambda count: measure(count, frame_count)
    )


def mission(folder, is_full):
    def measure(count):
        return run("mission", write_mission(folder / "a.waypoints", count), "--out", folder)

    show_tenfold("mission, {:,} waypoints", 6500 if is_full else 300, measure)


def replay(folder, is_full):
    def measure(duration_s):
        return run("replay", *write_recording(folder / str(duration_s), duration_s), "--out", folder / "out")

    show_tenfold("replay, {:,} s of flight", 360 if is_full else 3, measure)


CASES = {case.__name__: case for case in (cold, photos, sizes, crowd, video, track, mission, replay)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument(
        "--full", action="store_true", help="2,000 photos, 10 minutes of 4K, an hour's flight"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    if not IMAGES.is_dir():
        parser.error(f"no real frames in {IMAGES}; set SKERRY_SHARED")
    print(f"{'skerry':38}{'wall, s':>9}{'CPU, s':>9}{'peak, MB':>9}")
    for name in arguments.cases or CASES:
        with TemporaryDirectory() as folder:
            CASES[name](Path(folder), arguments.full)


if __name__ == "__main__":
    main()
