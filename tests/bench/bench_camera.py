"""Skerry's camera beside OpenCV's, both reading one RTSP server at the same time.

python -m tests.bench.bench_camera
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import cv2
import numpy as np

from skerry.capture.live import monotonic_us
from skerry.capture.stream import CameraStream
from tests.chain.rtsp import RtspCamera, number_of

SECONDS = 12


def ours(address, stop):
    return (frame.image_bgr for frame in CameraStream(address).frames(stop))


def opencv(address, stop, *settings):
    capture = cv2.VideoCapture(address, cv2.CAP_FFMPEG, settings)
    while not stop.is_set():
        yield capture.read()[1]
    capture.release()


def opencv_on_one_thread(address, stop):
    return opencv(address, stop, cv2.CAP_PROP_N_THREADS, 1)


def watch(reader, camera, stop):
    seen = [(monotonic_us(), number_of(image)) for image in reader(camera.address, stop)]
    ages_us = [seen_us - camera.taken_us[number] for seen_us, number in seen[len(seen) // 2 :]]
    return np.median(ages_us) / 1000


if __name__ == "__main__":
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"
    for codec in ("h264", "h265"):
        with RtspCamera(codec, rate=25) as camera, ThreadPoolExecutor(3) as threads:
            stop, readers = Event(), (ours, opencv, opencv_on_one_thread)
            results = [threads.submit(watch, reader, camera, stop) for reader in readers]
            time.sleep(SECONDS)
            stop.set()
            for reader, result in zip(readers, results, strict=True):
                age_ms, ratio = result.result(), result.result() / results[0].result()
                print(f"{codec} {reader.__name__:21}frames are {age_ms:.0f} ms old, {ratio:.2f}x Skerry's")
