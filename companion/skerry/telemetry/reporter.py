"""The flight service's consumer that tells the crew: results in; alerts, pictures, water and status out."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from skerry.geo import View
from skerry.pipeline import Result
from skerry.runtime.consumers import Status
from skerry.telemetry.alerts import Alerts, is_worth_telling, news_rank
from skerry.telemetry.broker import Broker
from skerry.telemetry.letters import Letter, Rank
from skerry.telemetry.messages import Searched, utc
from skerry.telemetry.outbox import Outbox
from skerry.telemetry.pictures import Keyframes, close_up
from skerry.telemetry.searched import SearchedWater
from skerry.telemetry.sender import Sender
from skerry.telemetry.settings import TelemetrySection
from skerry.telemetry.status import aircraft_status
from skerry.tracking.targets import MEMORY_S, Target, Targets
from skerry.values import Ints

STATUS_PERIOD_US = 1_000_000
RETAKE_US = 3_000_000
RETAKE_GAIN = 1.6  # in the box's size times its confidence
FIRST_PICTURE_RANKS = {Rank.LONE_CASUALTY: Rank.LONE_PICTURE, Rank.POSSIBLE_CASUALTY: Rank.POSSIBLE_PICTURE}


@dataclass(frozen=True, slots=True)
class _Picture:
    time_us: int
    worth: float
    times_found_again: int


class Reporter:
    """`target_classes` is the detector's."""

    def __init__(
        self,
        settings: TelemetrySection,
        target_classes: Ints,
        on_picture: Callable[[bytes], None] | None = None,
    ) -> None:
        self._on_picture = on_picture
        broker, outbox = Broker.at(settings.broker, settings.ca_file), Outbox(settings.outbox_path)
        self._uav_id = settings.uav_id or outbox.spare_id
        self._run = secrets.token_hex(4)
        self._sender = Sender(broker, outbox, self._uav_id, settings.update_bytes_per_s)
        self._target_classes = target_classes
        self._targets, self._alerts = Targets(), Alerts(self._uav_id, self._run)
        self._water, self._keyframes = SearchedWater(), Keyframes()
        self._pictures: dict[Target, _Picture] = {}
        self._serial = count()
        self._latest: Result | None = None
        self._status: Status | None = None
        self._start_us = self._status_due_us = 0
        self._sea_level_amsl_m = 0.0

    def take(self, result: Result, status: Status) -> None:
        self._latest = result
        if self._status is None:
            self.tick(status)
        if isinstance(result.view, View):
            self._sea_level_amsl_m = result.view.frame.anchor.sea_level_amsl_m
        seen = result.observations(self._target_classes)
        targets = self._targets.update(result.frame.capture_time_us, seen)
        self._alerts.note(targets)
        self._post_alerts(status)
        self._post_pictures(result, targets, status)
        self._water.add(result)

    def tick(self, status: Status) -> None:
        is_first, self._status = self._status is None, status
        if is_first:
            self._start_us = status.time_us
        if status.time_us >= self._status_due_us:
            self._status_due_us = max(
                self._status_due_us + STATUS_PERIOD_US, status.time_us + STATUS_PERIOD_US * 9 // 10
            )
            told = aircraft_status(self._uav_id, status, self._latest)
            told.run, told.up_s = self._run, (status.time_us - self._start_us) // 1_000_000
            self._sender.report(told)
            self._forget(status.time_us)
        if is_first:
            self._sender.start()
        self._post_alerts(status)
        self._post_water(status)
        while not self._sender.keyframe_requests.empty():
            name = self._sender.keyframe_requests.get()
            jpeg = self._keyframes.marked(name)
            self._sender.post(
                Letter("keyframe", name, next(self._serial), jpeg, Rank.KEYFRAME, _unix_s(status))
            )

    def close(self) -> None:
        if self._status is not None:
            self._post_alerts(self._status, is_last=True)
            self._post_water(self._status, is_last=True)
        self._sender.close()
        self._keyframes.close()

    def _post_alerts(self, status: Status, is_last: bool = False) -> None:
        for letter in self._alerts.due(status.time_us, status.utc_offset_us, self._sea_level_amsl_m, is_last):
            self._sender.post(letter)

    def _post_pictures(self, result: Result, targets: list[Target], status: Status) -> None:
        boxes = {}
        for target in filter(is_worth_telling, targets):
            x1, y1, x2, y2 = target.latest.xyxy
            new = _Picture(
                status.time_us, max(x2 - x1, y2 - y1) * target.latest.confidence, target.times_found_again
            )
            old = self._pictures.get(target)
            is_news = old is None or new.times_found_again > old.times_found_again
            if (
                old is None
                or is_news
                or (new.time_us - old.time_us >= RETAKE_US and new.worth >= RETAKE_GAIN * old.worth)
            ):
                self._pictures[target], name = new, self._alerts.name(target)
                boxes[name] = target.latest.xyxy
                rank = (FIRST_PICTURE_RANKS.get(news_rank(target)) if is_news else None) or Rank.OTHER_PICTURE
                jpeg = close_up(result.frame.image_bgr, target.latest.xyxy)
                if self._on_picture is not None:
                    self._on_picture(jpeg)
                self._sender.post(Letter("picture", name, next(self._serial), jpeg, rank, _unix_s(status)))
        if boxes:
            self._keyframes.keep(result.frame.image_bgr, boxes)

    def _post_water(self, status: Status, is_last: bool = False) -> None:
        if polygons := self._water.due(status.time_us, is_last):
            name, now_s = f"{self._run}-{next(self._serial)}", _unix_s(status)
            water = Searched(uav_id=self._uav_id, timestamp=utc(now_s), id=name, polygons=polygons)
            self._sender.post(Letter("searched", name, 0, water.encode(), Rank.SEARCHED, now_s))

    def _forget(self, now_us: int) -> None:
        self._alerts.forget(now_us)
        self._pictures = {t: p for t, p in self._pictures.items() if now_us - t.last_seen_us < MEMORY_S * 1e6}


def _unix_s(status: Status) -> float:
    return max(status.time_us + status.utc_offset_us, 0) / 1e6
