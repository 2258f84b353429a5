"""Runs the pipeline on live frames: it times each stage, and keeps the look's budget within the camera's period."""

from collections import deque
from collections.abc import Callable
from statistics import median

from skerry.capture.deadline import Deadline
from skerry.capture.live import monotonic_us
from skerry.pipeline import Geolocation, Pipeline, Result
from skerry.runtime.board import BoardState
from skerry.runtime.governor import Governor, budget_steps
from skerry.runtime.timing import StageTable, TimedEngine, Timings
from skerry.values import Frame, Image
from skerry.vision.detector import Detector

LONGEST_FRAME_US = 10_000_000
LONGEST_WARM_UP_US = 60_000_000  # for each budget. A TensorRT engine has been built by then.


class Searcher:
    """Without `engine`, the detector's own, all of the step counts as postprocessing."""

    def __init__(
        self,
        detector: Detector,
        geolocation: Geolocation | None,
        min_budget: float,
        engine: TimedEngine | None,
    ) -> None:
        self.board = BoardState()  # set from another thread
        self.stages = StageTable()
        self.deadline = Deadline()
        self.is_warm = self._is_warming = False
        self._detector, self._engine = detector, engine
        self._pipeline = Pipeline(detector, geolocation)
        self._budgets = budget_steps(detector.budget, min_budget if detector.has_budget else detector.budget)
        self._governor = Governor(self._budgets)
        self._periods_us: deque[float] = deque(maxlen=15)
        self._last: tuple[int, int] | None = None

    @property
    def budget(self) -> float:
        return self._detector.budget

    def describe_budget(self) -> str:
        if self._is_warming:
            return "the network is being compiled for this picture size"
        budget = self._governor.budget
        return "full" if budget == self._budgets[0] else f"budget lowered to {budget:g}, for load or heat"

    def warm_up(self, image_bgr: Image) -> None:
        """An engine prepares each input shape at its first use, which in flight would be a stall."""
        self._is_warming = True
        for budget in reversed(self._budgets):
            self._detector.budget = budget
            with self.deadline.watching("the detector's warm-up", LONGEST_WARM_UP_US):
                self._detector.warm_up(image_bgr)
        if self._engine is not None:
            self._engine.lap()
        self.is_warm, self._is_warming = True, False

    def step(self, frame: Frame, publish: Callable[[Result], None]) -> tuple[Result, Timings]:
        with self.deadline.watching("the detector", LONGEST_FRAME_US):
            if self._detector.budget != self._governor.budget:
                self._detector.budget = self._governor.budget
            start_us = monotonic_us()
            result = self._pipeline.step(frame)
            done_us = monotonic_us()
            publish(result)
            sent_us = monotonic_us()

        network_start_us, network_us = (None, 0) if self._engine is None else self._engine.lap()
        before_us = (network_start_us or start_us) - start_us
        after_us = done_us - start_us - before_us - network_us
        age_us = sent_us - frame.capture_time_us
        timings = Timings(
            frame.decode_us, frame.check_us + before_us, network_us, after_us, sent_us - done_us, age_us
        )
        self.stages.add(sent_us, timings, self.board.power_w)
        self._governor.note(sent_us, sent_us - start_us, self._camera_period_us(frame), self.board)
        return result, timings

    def _camera_period_us(self, frame: Frame) -> float:
        if self._last is not None and frame.index > self._last[0]:
            self._periods_us.append((frame.capture_time_us - self._last[1]) / (frame.index - self._last[0]))
        self._last = frame.index, frame.capture_time_us
        return median(self._periods_us) if self._periods_us else 0.0
