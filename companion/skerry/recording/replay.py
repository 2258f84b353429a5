"""One replay of a flight, which may lie in several files: what it gives, and how that compares."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TextIO

from skerry.files import set_aside
from skerry.geo import View
from skerry.recording import records
from skerry.recording.island_replay import IslandReplay, Pair
from skerry.recording.pipeline_replay import PacketCheck, RecordedPipeline
from skerry.recording.reader import Entry
from skerry.runtime.timing import StageTable, Timings
from skerry.values import Track

OUTPUTS = TRACKS, ISLAND, LOG = "tracks.jsonl", "island.jsonl", "log.txt"
PIXEL_NAMES = {
    "position_ne_m": "centre_px",
    "velocity_ne_mps": "velocity_px_per_s",
    "error_radius_m": "error_radius_px",
}


class Replay:
    """With a `folder`, it writes the replayed tracks, the island's reports, the log and the alerts' pictures."""

    def __init__(self, setup: records.Setup, folder: Path | None = None) -> None:
        self.frame_count = self.same_frames = self.picture_count = 0
        self.packets, self.island, self.stages = PacketCheck(), IslandReplay(self._write_report), StageTable()
        self._pipeline, self._folder = RecordedPipeline(setup), folder
        self._files: dict[str, TextIO] = {}
        self._status = records.StatusRecord(0, False, None, None, None)

    @property
    def is_same(self) -> bool:
        return self.same_frames == self.frame_count and self.packets.same == self.packets.count

    def run(self, entries: Iterable[Entry]) -> None:
        with ExitStack() as opened:
            if self._folder is not None:
                self._folder.mkdir(parents=True, exist_ok=True)
                set_aside(
                    [*(self._folder / name for name in OUTPUTS), *self._folder.glob("alert-[0-9]*.jpg")]
                )
                for name in OUTPUTS:
                    self._files[name] = opened.enter_context(
                        (self._folder / name).open("w", encoding="utf-8")
                    )
            for entry in entries:
                self._play(*entry)

    def _play(self, topic: str, time_us: int, value: Any) -> None:
        if topic == records.TO_ISLAND:
            self.packets.hear(value)
            self.island.hear_sent(time_us, value)
        elif topic == records.FROM_ISLAND:
            self.island.hear_received(time_us, value)
        elif topic == records.FROM_AUTOPILOT:
            self.island.aircraft.overhear(time_us, value)
        elif topic == records.FRAME:
            self._play_frame(time_us, value)
        elif topic == records.STATUS:
            self._status = value
        elif topic == records.LOG and self._files:
            print(self._utc(time_us), value.message, file=self._files[LOG])
        elif topic == records.PICTURE:
            self.picture_count += 1
            if self._folder is not None:
                (self._folder / f"alert-{self.picture_count:05d}.jpg").write_bytes(value)

    def _play_frame(self, time_us: int, record: records.FrameRecord) -> None:
        result = self._pipeline.replay(record)
        self.frame_count += 1
        self.same_frames += result.tracks == record.tracks and result.track_ids.tolist() == record.track_ids
        self.packets.check(result.island_frame)
        timings = Timings(*(record.timings_us.get(stage, 0) for stage in Timings._fields))
        self.stages.add(time_us, timings, self._status.power_w)
        if self._files:
            tracks = [_described(track) for track in result.tracks]
            for track in tracks:
                if isinstance(result.view, View):
                    place_deg = result.view.frame.to_geodetic_deg(*track["position_ne_m"])
                    track["latitude_deg"], track["longitude_deg"] = place_deg
                else:
                    for name, in_pixels in PIXEL_NAMES.items():
                        track[in_pixels] = track.pop(name)
            self._write(TRACKS, record.capture_time_us, frame=record.index, tracks=tracks)

    def _write_report(self, pair: Pair) -> None:
        if self._files:
            status, tracks, path = pair.replayed
            self._write(
                ISLAND,
                status.received_us,
                supervisor=status.supervisor.name,
                activity=status.activity.name,
                tracks=list(map(_described, tracks)),
                setpoint=status.setpoint and asdict(status.setpoint),
                flown_setpoint=pair.real.setpoint and asdict(pair.real.setpoint),
                put_back=pair.was_put_back,
                path=[(*point.position_ne_m, point.height_above_sea_m) for point in path],
            )

    def _write(self, name: str, time_us: int, **fields: object) -> None:
        when = {"time_us": time_us, "utc": self._utc(time_us), "utc_from_gps": self._status.utc_from_gps}
        print(json.dumps(when | fields), file=self._files[name])

    def _utc(self, time_us: int) -> str:
        moment = datetime.fromtimestamp((time_us + self._status.utc_offset_us) / 1e6, timezone.utc)
        return moment.isoformat(timespec="milliseconds")


def _described(track: Track) -> dict[str, Any]:
    return asdict(track) | {"target_class": track.target_class.name.lower()}
