"""Keeps the place in the mission on disk, for when island and companion lose power together."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from skerry.files import write_whole
from skerry.link import Authority, Link, Progress
from skerry.pipeline import Result
from skerry.runtime.consumers import Status
from skerry.runtime.operator_log import log

# Enough to change a battery. After longer, a casualty may have drifted into the water that was searched.
RESUME_WITHIN_S = 30 * 60
REFRESH_S = 60


class _Place(BaseModel):
    version: Literal[1] = 1
    mission_id: int
    mission_saved_ns: int
    waypoint: int
    unix_time_s: float


class PlaceKeeper:
    """In any doubt the mission starts again, since that leaves no water unsearched."""

    def __init__(self, link: Link, mission: Path, path: Path | None = None) -> None:
        self._link = link
        self._path = path or mission.with_name(f"{mission.name}.progress")
        self._mission_saved_ns = mission.stat().st_mtime_ns
        self._kept: Progress | None = None
        self._kept_s = 0.0
        self._has_warned = False

    def take(self, result: Result, status: Status) -> None:
        """Frames say nothing of the mission."""

    def tick(self, status: Status) -> None:
        if not status.utc_from_gps:
            return  # a computer that was off for a week may believe that it was a minute
        now_s = (status.time_us + status.utc_offset_us) / 1e6
        if self._kept is None:
            self._kept = self._resume(now_s)
        progress = self._link.progress
        flying = status.island is not None and status.island.authority is Authority.COMMANDING
        if progress != self._kept or (flying and now_s - self._kept_s > REFRESH_S):
            self._kept, self._kept_s = progress, now_s
            try:
                self._keep(progress, now_s)
            except OSError as error:
                self._warn_once(error)

    def close(self) -> None:
        """Each tick has kept all there is."""

    def _resume(self, now_s: float) -> Progress:
        try:
            place = _Place.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return Progress()
        progress = Progress(place.mission_id, place.waypoint)
        is_recent = 0 <= now_s - place.unix_time_s <= RESUME_WITHIN_S
        if not (
            is_recent and place.mission_saved_ns == self._mission_saved_ns and self._is_under_way(progress)
        ):
            return Progress()
        self._link.resume_at(progress)
        log.warning(
            "mission: resumes at waypoint %d. To start again, delete %s and switch the aircraft off and on.",
            progress.waypoint + 1,
            self._path,
        )
        return progress

    def _keep(self, progress: Progress, now_s: float) -> None:
        if not self._is_under_way(progress):
            self._path.unlink(missing_ok=True)
            return
        place = _Place(**progress._asdict(), mission_saved_ns=self._mission_saved_ns, unix_time_s=now_s)
        write_whole(self._path, place.model_dump_json().encode())

    def _is_under_way(self, progress: Progress) -> bool:
        orders = self._link.orders
        return progress.mission_id == orders.mission_id and 0 < progress.waypoint < len(
            orders.mission.waypoints
        )

    def _warn_once(self, error: OSError) -> None:
        if not self._has_warned:
            log.warning(
                "mission: %s cannot be written (%s), so after a loss of power the mission starts again. "
                "Set progress in [island] to a file that can.",
                self._path,
                error.strerror,
            )
        self._has_warned = True
