"""Keeps the take-off point's altitude on disk, for a restart in flight."""

from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from skerry.capture.takeoff import Takeoff, TakeoffWatch
from skerry.files import write_whole
from skerry.pipeline import Result
from skerry.runtime.consumers import Status
from skerry.runtime.operator_log import log

_FILE: TypeAdapter[Takeoff | None] = TypeAdapter(Takeoff | None, config=ConfigDict(allow_inf_nan=False))


def read_takeoff(path: Path) -> Takeoff | None:
    try:
        return _FILE.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None


class TakeoffKeeper:
    """A consumer."""

    def __init__(self, watch: TakeoffWatch, path: Path) -> None:
        self._watch, self._path = watch, path
        self._kept = watch.in_flight
        self._was_guessed = False

    def take(self, result: Result, status: Status) -> None:
        """Frames say nothing of the take-off."""

    def tick(self, status: Status) -> None:
        if (is_guessed := self._watch.is_guessed) and not self._was_guessed:
            log.warning(
                "sea level: taken from the present home, since the service did not see the take-off. "
                "If home has been moved up or down since, every range is wrong."
            )
        self._was_guessed = is_guessed
        if (takeoff := self._watch.in_flight) != self._kept:
            self._kept = takeoff
            try:
                if takeoff is None:  # the next flight may leave from elsewhere, with no restart between
                    self._path.unlink(missing_ok=True)
                else:
                    write_whole(self._path, _FILE.dump_json(takeoff))
            except OSError as error:
                log.warning(
                    "sea level: %s cannot be written (%s), so a restart in flight may get it wrong.",
                    self._path,
                    error.strerror,
                )

    def close(self) -> None:
        """Each tick has kept all there is."""
