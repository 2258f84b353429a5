"""Which message goes next. It has no clock and no I/O.

What has entered a socket cannot be overtaken. So only news may leave while another message awaits the broker's
answer, and pictures go in parts: the link sets the pace by itself, whatever its speed.
"""

from collections import deque
from dataclasses import dataclass

from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.messages import ALERT_TOPIC, PICTURE_TOPIC, SEARCHED_TOPIC, PicturePart
from skerry.telemetry.outbox import Outbox

MAX_ALERTS_PER_S = 5
MAX_UPDATES_PER_S = 3  # which leaves room for news at any moment
NEWS_WINDOW = 2
PART_BYTES = 512
TURN_S = 4.0  # an update, and searched water, each go ahead of the pictures this often
NEWS = (Rank.LONE_CASUALTY, Rank.POSSIBLE_CASUALTY, Rank.CROWD, Rank.OTHER_TARGET)
BULK = (Rank.LONE_PICTURE, Rank.POSSIBLE_PICTURE, Rank.KEYFRAME, Rank.SEARCHED, Rank.OTHER_PICTURE)


@dataclass(frozen=True, slots=True)
class Parcel:
    topic: str
    payload: bytes
    completes: Letter | None


class Pacer:
    def __init__(self, outbox: Outbox, uav_id: str, update_bytes_per_s: float) -> None:
        self._outbox, self._uav_id, self._update_bytes_per_s = outbox, uav_id, update_bytes_per_s
        self._alerts_s: deque[float] = deque()
        self._budget_due_s = self._update_turn_s = self._searched_turn_s = 0.0

    def next(self, now_s: float, unanswered: int) -> Parcel | None:
        while self._alerts_s and now_s - self._alerts_s[0] >= 1:
            self._alerts_s.popleft()
        letter = self._choose(now_s, unanswered)
        if letter is None:
            return None
        if letter.kind == "alert":
            self._alerts_s.append(now_s)
            topic, payload = ALERT_TOPIC, letter.payload
            if letter.is_update:
                self._budget_due_s = now_s + len(payload) / self._update_bytes_per_s
                self._update_turn_s = now_s + TURN_S
        elif letter.kind == "searched":
            topic, payload, self._searched_turn_s = SEARCHED_TOPIC, letter.payload, now_s + 2 * TURN_S
        else:
            at, size = letter.sent_bytes, len(letter.payload)
            head = PicturePart(
                uav_id=self._uav_id, target=letter.name, kind=letter.kind, seq=letter.seq, at=at, size=size
            )
            letter.sent_bytes += PART_BYTES
            topic, payload = PICTURE_TOPIC, head.encode() + b"\n" + letter.payload[at : letter.sent_bytes]
            if letter.sent_bytes < size:
                return Parcel(topic, payload, None)
        self._outbox.mark_sent(letter)
        return Parcel(topic, payload, letter)

    def _choose(self, now_s: float, unanswered: int) -> Letter | None:
        may_alert = unanswered < NEWS_WINDOW and len(self._alerts_s) < MAX_ALERTS_PER_S
        if may_alert and (news := self._outbox.first(*NEWS)):
            return news
        if unanswered:
            return None
        may_update = now_s >= self._budget_due_s and len(self._alerts_s) < MAX_UPDATES_PER_S
        updates = (Rank.UPDATE,) if may_update else ()
        ahead = (updates if now_s >= self._update_turn_s else ()) + (
            (Rank.SEARCHED,) if now_s >= self._searched_turn_s else ()
        )
        return self._outbox.first(*ahead, *BULK, *updates)
