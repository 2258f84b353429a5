"""Where a frame's time goes, in the stages of Resi-YOLO's Table 7."""

from collections import Counter
from math import log
from typing import NamedTuple

from skerry.capture.live import monotonic_us
from skerry.values import Floats, Image
from skerry.vision.engine import Engine

BIN_RATIO = 1.02


class Timings(NamedTuple):
    """Microseconds."""

    decode: int  # from the packet's arrival to a BGR picture
    preprocess: int  # the check for a frozen picture, and all up to the network's first input
    inference: int  # all of the network's passes
    postprocess: int  # the rest: later inputs, fusion, geolocation and tracking
    publish: int  # encoding and writing the island's packet
    age: int  # from the frame's capture to that packet; it includes the camera's delay and any wait

    @property
    def own(self) -> int:
        return self.preprocess + self.postprocess + self.publish

    @property
    def edge(self) -> int:
        """The paper's latency on board."""
        return self.decode + self.inference + self.own


ROWS = (*Timings._fields[:-1], "own", "edge", "age")


class TimedEngine:
    def __init__(self, engine: Engine) -> None:
        self.class_names, self.input_size_px = engine.class_names, engine.input_size_px
        self._engine = engine
        self._first_us: int | None = None
        self._total_us = 0

    def __call__(self, images_bgr: Image) -> Floats:
        start_us = monotonic_us()
        raw = self._engine(images_bgr)
        self._first_us = self._first_us or start_us
        self._total_us += monotonic_us() - start_us
        return raw

    def lap(self) -> tuple[int | None, int]:
        """Since the last lap: when the network first began, and how long it ran in all."""
        lap, self._first_us, self._total_us = (self._first_us, self._total_us), None, 0
        return lap


class StageTable:
    """Means, and percentiles to within 1%, in memory that does not grow with the flight."""

    def __init__(self) -> None:
        self.frame_count = 0
        self._bins: list[Counter[int]] = [Counter() for _ in ROWS]
        self._totals_us = [0] * len(ROWS)
        self._power_sum_w, self._power_count = 0.0, 0
        self._first_us = self._last_us = 0

    def add(self, now_us: int, timings: Timings, power_w: float | None) -> None:
        self.frame_count += 1
        self._first_us, self._last_us = self._first_us or now_us, now_us
        for stage, name in enumerate(ROWS):
            time_us = getattr(timings, name)
            self._bins[stage][round(log(max(time_us, 1), BIN_RATIO))] += 1
            self._totals_us[stage] += time_us
        if power_w is not None:
            self._power_sum_w += power_w
            self._power_count += 1

    def percentile_us(self, stage: str, share: float) -> float:
        seen = 0
        for index, count in sorted(self._bins[ROWS.index(stage)].items()):
            seen += count
            if seen >= share * self.frame_count:
                return BIN_RATIO**index
        return 0.0

    def lines(self) -> list[str]:
        if self.frame_count < 2:
            return []
        lines = [f"{'ms':<12}{'mean':>8}{'p95':>8}{'p99':>8}"]
        for stage, total_us in zip(ROWS, self._totals_us, strict=True):
            times_us = (
                total_us / self.frame_count,
                *(self.percentile_us(stage, share) for share in (0.95, 0.99)),
            )
            lines.append(f"{stage:<12}" + "".join(f"{time_us / 1000:8.2f}" for time_us in times_us))
        if self._power_count:
            power_w = self._power_sum_w / self._power_count
            period_s = (self._last_us - self._first_us) / 1e6 / (self.frame_count - 1)
            lines.append(f"{power_w * period_s:.2f} J a frame, at {power_w:.1f} W")
        return lines
