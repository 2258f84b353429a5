"""Alerts for an operator with no ground station: a line in the log and a picture on disk for each target."""

from collections import deque
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path

from skerry.pipeline import Result
from skerry.runtime.consumers import Status
from skerry.runtime.operator_log import log
from skerry.telemetry.alerts import is_worth_telling
from skerry.telemetry.pictures import close_up
from skerry.tracking.observations import Fix
from skerry.tracking.targets import MEMORY_S, Target, Targets
from skerry.values import Ints

MAX_PICTURES = 10_000  # of about 2 kB; the recording has them too


class LocalAlerts:
    def __init__(
        self, folder: Path, target_classes: Ints, on_picture: Callable[[bytes], None] | None
    ) -> None:
        self._folder, self._target_classes, self._on_picture = folder, target_classes, on_picture
        self._targets = Targets()
        self._told: set[Target] = set()
        self._paths = deque(sorted(folder.glob("alert-????????T??????Z-*.jpg")))

    def take(self, result: Result, status: Status) -> None:
        seen = result.observations(self._target_classes)
        for target in filter(is_worth_telling, self._targets.update(result.frame.capture_time_us, seen)):
            if target not in self._told:
                self._told.add(target)
                self._tell(target, result, status)

    def tick(self, status: Status) -> None:
        self._told = {each for each in self._told if status.time_us - each.last_seen_us < MEMORY_S * 1e6}

    def close(self) -> None:
        """Each picture is on disk already."""

    def _tell(self, target: Target, result: Result, status: Status) -> None:
        jpeg, name = close_up(result.frame.image_bgr, target.latest.xyxy), target.target_class.name.lower()
        if self._on_picture is not None:
            self._on_picture(jpeg)
        seen = datetime.fromtimestamp((target.last_seen_us + status.utc_offset_us) / 1e6, timezone.utc)
        path = self._folder / f"alert-{seen:%Y%m%dT%H%M%SZ}-{name}-{target.id}.jpg"
        try:
            self._keep(path, jpeg)
            picture = f"see {path}"
        except OSError as error:
            picture = f"its picture cannot be saved in {self._folder} ({error.strerror})"
        place = target.place
        where = f" at {place.latitude_deg:.6f}, {place.longitude_deg:.6f}" if isinstance(place, Fix) else ""
        doubt = "possible " if target.is_possible else ""
        log.info("alert: %s%s%s, confidence %.2f; %s", doubt, name, where, target.confidence, picture)

    def _keep(self, path: Path, jpeg: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg)
        self._paths.append(path)
        while len(self._paths) > MAX_PICTURES:
            self._paths.popleft().unlink(missing_ok=True)
