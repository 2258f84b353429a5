"""Empties the outbox into the broker, on a thread of its own."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread

from pydantic import ValidationError

from skerry.telemetry.broker import Broker
from skerry.telemetry.letters import Letter
from skerry.telemetry.messages import MAX_MESSAGE_BYTES, STATUS_TOPIC, AircraftStatus, Reply, reply_topic
from skerry.telemetry.outbox import Outbox
from skerry.telemetry.pacing import Pacer

POLL_S = 0.05
STALLED_S = 3.0
QUALITY_SAMPLES = 20
FAREWELL_S = 3.0

log = logging.getLogger("skerry")


class Sender:
    """Other threads, the MQTT client's included, only queue work for this one."""

    def __init__(self, broker: Broker, outbox: Outbox, uav_id: str, update_bytes_per_s: float) -> None:
        self.keyframe_requests: SimpleQueue[str] = SimpleQueue()
        self._broker, self._outbox, self._uav_id = broker, outbox, uav_id
        self._pacer = Pacer(outbox, uav_id, update_bytes_per_s)
        self._work: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._unanswered: dict[int, tuple[float, Letter | None]] = {}
        self._problem: str | None = "not yet connected"
        self._was_flowing: deque[bool] = deque(maxlen=QUALITY_SAMPLES)
        self._status: AircraftStatus | None = None
        self._leave_by_s: float | None = None
        self._offline = AircraftStatus(uav_id=uav_id, online=False).encode()

        later = self._work.put
        self._client = broker.client(
            f"skerry-{secrets.token_hex(6)}", lambda problem: later(partial(self._hear_state, problem))
        )
        self._client.on_publish = lambda _, __, number, *___: later(partial(self._hear_answer, number))
        self._client.on_message = lambda _, __, message: later(
            partial(self._hear_reply, bytes(message.payload))
        )
        self._client.will_set(STATUS_TOPIC, self._offline)
        self._thread = Thread(target=self._run, name="telemetry", daemon=True)

    def start(self) -> None:
        self._client.loop_start()
        self._thread.start()

    def post(self, letter: Letter) -> None:
        self._work.put(partial(self._outbox.put, letter))

    def report(self, status: AircraftStatus) -> None:
        self._work.put(partial(self._send_status, status))

    def close(self) -> None:
        """Gives what is waiting a few seconds to leave. The rest stays on disk for the next start."""
        if self._thread.is_alive():
            self._work.put(self._leave)
            self._thread.join()
        if waiting := self._outbox.news_count:
            log.warning("broker: %d alerts wait in the outbox for the next start", waiting)
        self._outbox.close()
        if self._problem is None:
            self._client.publish(STATUS_TOPIC, self._offline)
        self._client.disconnect()
        self._client.loop_stop()

    def _run(self) -> None:
        while not self._may_leave():
            try:
                self._step()
            except Exception:  # One fault must not silence every later alert.
                log.exception("telemetry: a step failed, and the rest goes on")

    def _step(self) -> None:
        with suppress(Empty):
            self._work.get(timeout=POLL_S)()
            for _ in range(self._work.qsize()):
                self._work.get()()
        while self._problem is None and (parcel := self._pacer.next(time.monotonic(), len(self._unanswered))):
            number = self._client.publish(parcel.topic, parcel.payload, qos=1).mid
            self._unanswered[number] = time.monotonic(), parcel.completes
        self._outbox.save()

    def _leave(self) -> None:
        self._leave_by_s = time.monotonic() + FAREWELL_S

    def _may_leave(self) -> bool:
        is_done = not (self._unanswered or self._outbox.unsent_count)
        return self._leave_by_s is not None and (is_done or time.monotonic() > self._leave_by_s)

    def _send_status(self, status: AircraftStatus) -> None:
        waited_s = max((time.monotonic() - sent_s for sent_s, _ in self._unanswered.values()), default=0.0)
        is_flowing = self._problem is None and waited_s < STALLED_S
        if is_flowing or self._was_flowing:
            self._was_flowing.append(is_flowing)
        self._status = status
        # In a stalled socket it would only grow stale, in the way of the next alert.
        if is_flowing:
            status.link_quality = round(100 * sum(self._was_flowing) / len(self._was_flowing))
            status.waiting = self._outbox.news_count
            self._client.publish(STATUS_TOPIC, status.encode())

    def _hear_state(self, problem: str | None) -> None:
        if problem != self._problem:
            log.info(
                "broker: %s",
                f"{problem}; alerts wait in the outbox" if problem else f"connected to {self._broker}",
            )
        self._problem = problem
        if problem is None:
            self._client.subscribe(reply_topic(self._uav_id))
            # The ground needs this aircraft's clock before it can tell how old an alert is.
            if self._status is not None:
                self._client.publish(STATUS_TOPIC, self._status.encode())

    def _hear_answer(self, number: int) -> None:
        _, letter = self._unanswered.pop(number, (0.0, None))
        if letter is not None:
            self._outbox.mark_with_broker(letter, time.monotonic())

    def _hear_reply(self, payload: bytes) -> None:
        with suppress(ValidationError):
            reply = Reply.model_validate_json(payload[:MAX_MESSAGE_BYTES])
            self._outbox.hear_ground(reply.stored, time.monotonic())
            if reply.keyframe is not None and not self._outbox.holds("keyframe", reply.keyframe):
                self.keyframe_requests.put(reply.keyframe)
