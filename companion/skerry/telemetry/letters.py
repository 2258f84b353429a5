"""A message on its way to the crew, and its place in the queue."""

from dataclasses import dataclass
from enum import IntEnum

from skerry.telemetry.messages import Kind


class Rank(IntEnum):
    """The order of sending."""

    LONE_CASUALTY = 0
    POSSIBLE_CASUALTY = 1
    CROWD = 2
    OTHER_TARGET = 3
    LONE_PICTURE = 4
    POSSIBLE_PICTURE = 5
    KEYFRAME = 6
    SEARCHED = 7
    OTHER_PICTURE = 8
    UPDATE = 9


@dataclass(eq=False, slots=True)
class Letter:
    """A later letter of the same kind and name replaces an earlier one."""

    kind: Kind
    name: str
    seq: int
    payload: bytes
    rank: Rank  # an alert's is its rank as news, which it takes again if it is lost
    born_s: float  # within a rank, the newest goes first
    is_update: bool = False
    sent_bytes: int = 0
    tries: int = 0
    receipt_due_s: float | None = None

    @property
    def key(self) -> tuple[Kind, str]:
        return self.kind, self.name
