"""The flight service: the pipeline between a camera and two serial ports, each on a thread of its own."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Event

from skerry.capture.freeze import marked_if_frozen
from skerry.capture.live import NewestFrame, monotonic_us, played
from skerry.capture.mavlink_pose import MavlinkPose
from skerry.capture.poses import NoPose
from skerry.capture.video import read_video
from skerry.config import Config, PortSection
from skerry.link import IslandStatus, SerialStream
from skerry.pipeline import Result
from skerry.recording import records
from skerry.recording.recorder import Recorder
from skerry.runtime.board import read_board
from skerry.runtime.consumers import Consumer, Mailbox, Status
from skerry.runtime.frame_rate import FrameRate
from skerry.runtime.island_feed import IslandFeed
from skerry.runtime.operator_log import OperatorLog, describe_island, describe_orders, log
from skerry.runtime.place_keeper import PlaceKeeper
from skerry.runtime.searcher import Searcher
from skerry.runtime.serial_line import SerialLine, Step
from skerry.runtime.takeoff_keeper import TakeoffKeeper
from skerry.runtime.timing import TimedEngine
from skerry.telemetry.local_alerts import LocalAlerts
from skerry.telemetry.reporter import Reporter
from skerry.values import Frame
from skerry.vision.detector import Detector

NEWS_PERIOD_S = 0.1
BOARD_PERIOD_US = 1_000_000
STATUS_PERIOD_US = 5_000_000
MAX_THREADS = 32  # each job has its own


class Service:
    """A fault at the start is raised. After that, a camera or port that drops out is waited for."""

    def __init__(
        self,
        config: Config,
        detector: Detector,
        consumers: Sequence[Consumer] = (),
        engine: TimedEngine | None = None,
    ) -> None:
        self._config = config
        self._poses = config.pose_source()
        geolocation = config.geolocation(self._poses)
        self._searcher = Searcher(detector, geolocation, config.detector.min_budget, engine)
        self._camera = config.camera.stream()
        self._recorder: Recorder | None = None
        if config.recorder.enabled:
            setup = records.Setup.of(detector.target_classes, geolocation)
            self._recorder = Recorder(config.recorder.folder, round(config.recorder.max_gb * 1e9), setup)
        self._feed: IslandFeed | None = None
        if config.island is not None:
            self._feed = IslandFeed(config.island.orders(), self._camera.delay_us if self._camera else 0)
            if mission := config.island.mission:
                consumers = [*consumers, PlaceKeeper(self._feed.link, mission, config.island.progress)]
        if isinstance(self._poses, MavlinkPose):
            consumers = [*consumers, TakeoffKeeper(self._poses.takeoff, config.takeoff_file)]
        classes, on_picture = detector.target_classes, self._recorder.add_picture if self._recorder else None
        if config.telemetry is None:
            consumers = [*consumers, LocalAlerts(config.recorder.folder / "alerts", classes, on_picture)]
        else:
            consumers = [*consumers, Reporter(config.telemetry, classes, on_picture)]
        self._lines: dict[str, SerialLine] = {}
        self._newest = NewestFrame()
        self._operator = OperatorLog()
        self._rate = FrameRate()
        self._island_status: IslandStatus | None = None
        self._is_frozen = False
        self._mailboxes = [Mailbox(consumer, self.status) for consumer in consumers]

    def run(self, stop: Event, wait_for_ports: bool = False) -> None:
        """Until `stop` is set or a video file ends."""
        config = self._config
        with ExitStack() as cleanup:
            if self._recorder is not None:
                cleanup.enter_context(self._recording(self._recorder))
            if config.assumed_pose and config.island and config.island.command:
                log.warning(
                    "warning: the island commands on an assumed pose. That is for the bench: do not fly."
                )
            if config.island is not None and self._feed is not None:
                log.info("orders: %s", describe_orders(self._feed.link.orders))
                island = self._open("island", config.island, self._feed.step, wait_for_ports)
                cleanup.callback(island.close)
                cleanup.callback(island.send, self._feed.send_blind)
            if config.autopilot is not None and isinstance(self._poses, MavlinkPose):
                cleanup.callback(
                    self._open("autopilot", config.autopilot, self._poses.step, wait_for_ports).close
                )
            threads = cleanup.enter_context(ThreadPoolExecutor(MAX_THREADS, "skerry"))
            cleanup.callback(stop.set)
            deliveries = [threads.submit(mailbox.deliver) for mailbox in self._mailboxes]
            jobs = [threads.submit(line.run, stop) for line in self._lines.values()]
            capture = threads.submit(lambda: self._newest.fill(marked_if_frozen(self._frames(stop))))
            jobs.append(threads.submit(self._see))
            self._watch(jobs)
        self._operator.write_news()
        for job in (*jobs, capture, *deliveries):
            job.result()
        for line in self._searcher.stages.lines():
            log.info("%s", line)
        seen, found = self._operator.frame_count, self._operator.target_count
        log.info("stopped: %d frames searched, %d skipped, %d tracks", seen, self._newest.skipped, found)

    def status(self) -> Status:
        """From any thread."""
        now_us = monotonic_us()
        autopilot = self._poses if isinstance(self._poses, MavlinkPose) else None
        board = self._searcher.board
        gps_offset_us = None if autopilot is None else autopilot.utc_offset_us
        return Status(
            now_us,
            time.time_ns() // 1000 - now_us if gps_offset_us is None else gps_offset_us,
            gps_offset_us is not None,
            NoPose("no source of poses is set") if self._poses is None else self._poses.at(now_us),
            self._camera_problem(),
            *self._rate.at(now_us),
            island=self._island_status,
            battery_volts=None if autopilot is None else autopilot.battery_volts,
            temperature_c=board.temperature_c,
            power_w=board.power_w,
            hung=self._hung(now_us),
        )

    @contextmanager
    def _recording(self, recorder: Recorder) -> Iterator[None]:
        """It outlasts every other thread, so that their last words are in the file."""
        mailbox = Mailbox(recorder, self.status)
        log.addFilter(recorder.add_log)
        with ThreadPoolExecutor(1, "skerry-recorder") as thread:
            thread.submit(mailbox.deliver)
            try:
                yield
            finally:
                log.removeFilter(recorder.add_log)
                mailbox.close()

    def _hung(self, now_us: int) -> str | None:
        decoder = None if self._camera is None else self._camera.deadline.overdue(now_us)
        return self._searcher.deadline.overdue(now_us) or decoder

    def _camera_problem(self) -> str | None:
        frozen = "its picture is frozen. Check the camera, and the cable to a capture stick."
        return (self._camera and self._camera.problem) or (frozen if self._is_frozen else None)

    def _open(self, name: str, section: PortSection, step: Step, wait: bool) -> SerialLine:
        sent = received = None
        if self._recorder is not None:
            sent, received = (partial(self._recorder.add_bytes, topic) for topic in records.LINE_TOPICS[name])
        open_port = partial(SerialStream, section.port, section.baud)
        self._lines[name] = SerialLine(open_port, step, sent, received, must_open=not wait)
        return self._lines[name]

    def _frames(self, stop: Event) -> Iterator[Frame]:
        if self._camera is not None:
            yield from self._camera.frames(stop)
            return
        recording = read_video(Path(self._config.camera.source))
        first = next(recording)
        self._searcher.warm_up(first.image_bgr)  # before it plays, so that it does not lose its opening
        yield from played(chain([first], recording), stop)

    def _see(self) -> None:
        try:
            for frame in self._newest:
                if not self._searcher.is_warm:
                    self._searcher.warm_up(frame.image_bgr)
                    continue  # it is old by now
                result, timings = self._searcher.step(frame, self._tell_island)
                now_us, self._is_frozen = monotonic_us(), frame.frozen
                if self._recorder is not None:
                    self._recorder.add_frame(now_us, result, timings, self._searcher.budget)
                self._rate.note(frame.capture_time_us, now_us)
                self._operator.note(result, now_us)
                for mailbox in self._mailboxes:
                    mailbox.put(result)
        finally:
            for mailbox in self._mailboxes:
                mailbox.close()

    def _tell_island(self, result: Result) -> None:
        if self._feed is not None:
            self._lines["island"].send(partial(self._feed.send, result=result))

    def _watch(self, jobs: list[Future[None]]) -> None:
        board_due_us, status_due_us = 0, monotonic_us() + STATUS_PERIOD_US
        while not wait(jobs, NEWS_PERIOD_S, FIRST_COMPLETED).done:
            if (now_us := monotonic_us()) >= board_due_us:
                board_due_us, self._searcher.board = now_us + BOARD_PERIOD_US, read_board()
                self._operator.write_board(self._searcher.board)
            self._write_states()
            self._operator.write_news()
            if now_us >= status_due_us:
                status_due_us = now_us + STATUS_PERIOD_US
                self._operator.write_status(self.status())

    def _write_states(self) -> None:
        write, searcher = self._operator.write_state, self._searcher
        playing = "playing the file" if self._camera is None else f"live, {self._camera.description}"
        write("camera", self._camera_problem() or playing, usual="playing the file")
        for name, line in self._lines.items():
            write(f"{name} port", "open" if line.problem is None else line.problem, usual="")
        if self._feed is not None:
            with self._lines["island"].lock:
                state, self._island_status = describe_island(self._feed.link), self._feed.link.status
            write("island", state)
        if self._recorder is not None:
            write("recorder", self._recorder.state, usual="")
        write("look", searcher.describe_budget(), usual="full")
        hung = self._hung(monotonic_us())
        remedy = "systemd will restart the service; without systemd, restart it yourself"
        write("watchdog", f"{hung} has hung. {remedy}." if hung else "all runs", usual="all runs")
        if isinstance(poses := self._poses, MavlinkPose):
            write("gimbal", poses.gimbal_doubt or "found", usual="found")
            write("zoom", poses.camera_doubt or "found", usual="found")
