"""A network camera on the loopback address. It serves Motion JPEG, which a browser can show too."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import cv2

from skerry.values import Image

PART_HEADER = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"


@contextmanager
def network_camera(
    take_picture: Callable[[], Image | None], period_s: float, delay_s: float, port: int = 0
) -> Iterator[str]:
    """Yields its address. Each picture leaves `delay_s` after it was taken; None is a picture lost."""
    stop = Event()

    class Handler(BaseHTTPRequestHandler):
        timeout = 5  # a viewer that stops reading is dropped

        def do_GET(self) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(ConnectionError, TimeoutError):
                while not stop.wait(period_s - time.monotonic() % period_s):
                    due_s = time.monotonic() + delay_s
                    if (image := take_picture()) is not None:
                        jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                        stop.wait(due_s - time.monotonic())
                        self.wfile.write(PART_HEADER % len(jpeg) + jpeg + b"\r\n")

        def log_message(self, format: str, *args: object) -> None:
            """Requests are of no interest."""

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.daemon_threads = False  # one that is still inside OpenCV at the exit would abort the process
        Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            stop.set()
            server.shutdown()
