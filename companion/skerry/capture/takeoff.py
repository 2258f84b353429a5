"""The take-off point's altitude. Home may be moved in flight, and the sea does not move with it."""

from dataclasses import dataclass

SAME_BOOT_S = 5.0
GPS_TIME_WAIT_US = 5_000_000


@dataclass(frozen=True, slots=True)
class Takeoff:
    amsl_m: float
    autopilot_boot_unix_s: float  # altitudes from another boot are of another day, or of other water


class TakeoffWatch:
    """Follows home until the aircraft is armed. A service that starts in flight goes by `earlier`."""

    def __init__(self, earlier: Takeoff | None = None) -> None:
        self.amsl_m: float | None = None
        self.in_flight: Takeoff | None = None  # what a later start will need
        self.is_guessed = False  # taken from home in flight
        self._earlier = earlier
        self._first_us: int | None = None

    @property
    def is_waiting(self) -> bool:
        return self.amsl_m is None and self._first_us is not None

    def observe(self, now_us: int, home_amsl_m: float, is_armed: bool, boot_unix_s: float | None) -> None:
        if not is_armed:
            self.amsl_m, self.in_flight, self.is_guessed = home_amsl_m, None, False
            return
        if self.amsl_m is None:
            self._first_us = self._first_us or now_us
            if self._earlier and boot_unix_s is None and now_us - self._first_us < GPS_TIME_WAIT_US:
                return
            takeoff = self._earlier if _is_of_boot(self._earlier, boot_unix_s) else None
            self.amsl_m, self.is_guessed = (home_amsl_m, True) if takeoff is None else (takeoff.amsl_m, False)
        if boot_unix_s is not None and not _is_of_boot(self.in_flight, boot_unix_s):
            self.in_flight = Takeoff(self.amsl_m, boot_unix_s)


def _is_of_boot(takeoff: Takeoff | None, boot_unix_s: float | None) -> bool:
    if takeoff is None or boot_unix_s is None:
        return False
    return abs(takeoff.autopilot_boot_unix_s - boot_unix_s) < SAME_BOOT_S
