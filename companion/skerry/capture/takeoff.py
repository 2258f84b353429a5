"""The take-off point's altitude. Home may be moved in flight, and the sea does not move with it."""

from dataclasses import dataclass

SAME_BOOT_S = 5.0
LEAST_TURNAROUND_US = 15_000_000  # to land, restart and take off again
GPS_TIME_WAIT_US = 5_000_000


@dataclass(frozen=True, slots=True)
class Takeoff:
    amsl_m: float
    autopilot_boot_unix_s: float  # altitudes from another boot are of another day, or of other water
    is_guessed: bool = False


class TakeoffWatch:
    """Follows home until the aircraft is armed. A service that starts in flight goes by `earlier`."""

    def __init__(self, earlier: Takeoff | None = None) -> None:
        self.amsl_m: float | None = None
        self.in_flight = earlier  # what a later start will need; None once the aircraft has landed
        self.is_guessed = False  # taken from home in flight
        self._boot_unix_s: float | None = None  # of the flight that `amsl_m` belongs to
        self._first_us: int | None = None
        self._last_us = 0  # of the last word on the boot that `amsl_m` belongs to

    @property
    def is_waiting(self) -> bool:
        return self.amsl_m is None and self._first_us is not None

    def observe(self, now_us: int, home_amsl_m: float, is_armed: bool, boot_unix_s: float | None) -> None:
        if not is_armed:
            self.amsl_m, self.in_flight, self.is_guessed = home_amsl_m, None, False
            self._boot_unix_s, self._last_us = boot_unix_s, now_us
            return
        known = self.in_flight
        if boot_unix_s is None:
            self._first_us = self._first_us or now_us
            if self.amsl_m is None and (known is None or now_us - self._first_us >= GPS_TIME_WAIT_US):
                self.amsl_m, self.is_guessed = home_amsl_m, True
            return
        if known is not None and _is_same_boot(known.autopilot_boot_unix_s, boot_unix_s):
            self.amsl_m, self.is_guessed = known.amsl_m, known.is_guessed
        else:
            # The autopilot may have restarted and taken off again while its cable was out.
            has_restarted = not _is_same_boot(self._boot_unix_s or boot_unix_s, boot_unix_s)
            if self.amsl_m is None or (has_restarted and now_us - self._last_us >= LEAST_TURNAROUND_US):
                self.amsl_m, self.is_guessed = home_amsl_m, True
            self.in_flight = Takeoff(self.amsl_m, boot_unix_s, self.is_guessed)
        self._boot_unix_s, self._last_us = boot_unix_s, now_us


def _is_same_boot(one_unix_s: float, other_unix_s: float) -> bool:
    return abs(one_unix_s - other_unix_s) < SAME_BOOT_S
