"""Lets one thread see that another is stuck inside a driver or a library, where only a restart can reach it."""

from collections.abc import Iterator
from contextlib import contextmanager

from skerry.capture.live import monotonic_us


class Deadline:
    def __init__(self) -> None:
        self._work: tuple[str, int] | None = None

    @contextmanager
    def watching(self, work: str, limit_us: int) -> Iterator[None]:
        self.renew(work, limit_us)
        try:
            yield
        finally:
            self._work = None

    def renew(self, work: str, limit_us: int) -> None:
        self._work = work, monotonic_us() + limit_us

    def overdue(self, now_us: int) -> str | None:
        """From any thread: the work that has run past its limit."""
        work = self._work
        return work[0] if work is not None and now_us > work[1] else None
