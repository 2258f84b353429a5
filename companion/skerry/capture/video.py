"""Reads a video file: its frames, and what it says of itself."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from skerry.errors import SkerryError
from skerry.values import Frame, Image

# A cut file ends early with no error. Healthy ones end within a frame or two of their stated length.
MAX_MISSING_S = 1.0
MAX_GAP_S = 2.0
REORDERED_FRAMES = 4  # a damaged keyframe can come out this long after its error
SAME_TIME_S = 0.002
MAX_PIXELS = 8192 * 8192
MAX_PIXEL_ASPECT = 3
MOV_TEXT_HEADER_BYTES = 2
BLANK_SECTOR = bytes(512)
STRICT = {"err_detect": "explode"}
# Before its release 19, which Python 3.10 cannot have, PyAV refuses a video that has a tag in another encoding.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if hasattr(InputContainer, "metadata_errors") else {}
)


@dataclass(frozen=True, slots=True)
class VideoFacts:
    length_s: float = 0.0
    created: datetime | None = None  # meant to be UTC, but many cameras write their local time
    frames_per_s: float = 0.0


class _Damage:
    """Each frame is built on those before it, so a fault spoils all up to the next keyframe."""

    def __init__(self) -> None:
        self.first_s: float | None = None
        self.last_s = 0.0
        self._at_index: int | None = None

    def add(self, index: int, time_s: float) -> None:
        self.first_s = time_s if self.first_s is None else self.first_s
        self._at_index, self.last_s = index, time_s

    def spoils(self, index: int, time_s: float, is_keyframe: bool) -> bool:
        if self._at_index is not None:
            self.last_s = time_s
            if is_keyframe and index > self._at_index + REORDERED_FRAMES:
                self._at_index = None
        return self._at_index is not None


def read_video(path: Path) -> Iterator[Frame]:
    """Upright frames, stamped with their time in the video. A damaged file gives what it has, then raises."""
    count, time_s, start_s = 0, 0.0, 0.0
    damage, blanked_pts = _Damage(), set()
    try:
        with _open(path) as container:
            stream = container.streams.video[0]
            if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
                raise SkerryError(f"{path} is over the limit of 8192 × 8192 pixels. Scale it down.")
            stream.codec_context.thread_type = "AUTO"
            if stream.codec_context.name == "hevc" and _starts_without_fault(path):
                stream.codec_context.options = dict(STRICT)  # or this decoder hides what it could not read
            period_s, stated_s = 1 / float(stream.guessed_rate or 25), _length_s(container)
            pixel_aspect = _pixel_aspect(stream)
            for packet in container.demux(stream):
                if packet.pts is not None and _has_blank_sector(packet, stream.codec_context.name):
                    blanked_pts.add(packet.pts)
                try:
                    pictures = packet.decode()
                except av.InvalidDataError:
                    damage.add(count, time_s)
                    continue
                for picture in pictures:
                    stamp_s = count * period_s if picture.time is None else picture.time
                    back_s = time_s - (stamp_s - start_s)
                    if count and damage.first_s is not None and 0 <= back_s < MAX_MISSING_S:
                        stamp_s += back_s + SAME_TIME_S  # out of order, which must not shift all that follow
                    elif not count or back_s >= 0:  # Joined clips start their stamps again.
                        start_s = stamp_s - (time_s + period_s if count else 0.0)
                    is_after_gap = stamp_s - start_s - time_s > max(MAX_GAP_S, 2 * period_s)
                    if picture.is_corrupt or picture.pts in blanked_pts or is_after_gap:
                        damage.add(count, time_s)
                    time_s = stamp_s - start_s
                    is_spoilt = damage.spoils(count, time_s, bool(picture.key_frame))
                    yield Frame(
                        _upright(picture, pixel_aspect), round(time_s * 1e6), count, damaged=is_spoilt
                    )
                    count += 1
    except (av.FFmpegError, IndexError) as error:
        raise _cut_short(path, count, time_s) from error
    if count == 0 or stated_s - time_s > period_s + MAX_MISSING_S:
        raise _cut_short(path, count, time_s)
    if damage.first_s is not None:
        raise SkerryError(
            f"{path} is damaged near {damage.first_s:.1f} s: up to {damage.last_s:.1f} s, frames are missing "
            "or spoilt. Copy it again."
        )


def _has_blank_sector(packet: "av.Packet[av.VideoStream]", codec: str) -> bool:
    """As a failing card leaves. These codecs never write a run of zeros, yet may decode one with no error."""
    return codec in ("h264", "hevc") and BLANK_SECTOR in bytes(packet).rstrip(b"\0")


def _starts_without_fault(path: Path) -> bool:
    """Some cameras put a harmless fault in every frame, and a strict decoder would give none of those."""
    with suppress(av.FFmpegError, StopIteration), _open(path) as container:
        container.streams.video[0].codec_context.options = dict(STRICT)
        return next(container.decode(video=0)) is not None
    return False


def read_frame_at(path: Path, time_s: float) -> Image:
    """The frame that `read_video` stamps with this time, or the last one."""
    picture = None
    with suppress(av.FFmpegError, IndexError, StopIteration), _open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_type = "AUTO"
        pixel_aspect = _pixel_aspect(stream)
        wanted_s = (next(container.decode(stream)).time or 0.0) + time_s - SAME_TIME_S
        container.seek(round(max(wanted_s, 0) * av.time_base))
        for picture in container.decode(stream):
            if picture.time is None or picture.time >= wanted_s:
                break
    if picture is None:
        raise SkerryError(f"{path} has no frame to read at {time_s:.1f} s. Try an earlier time.")
    return _upright(picture, pixel_aspect)


def _pixel_aspect(stream: av.VideoStream) -> float:
    """Analogue recorders and some camcorders store pixels that are not square."""
    return min(max(float(stream.sample_aspect_ratio or 1), 1 / MAX_PIXEL_ASPECT), MAX_PIXEL_ASPECT)


def _upright(picture: av.VideoFrame, pixel_aspect: float) -> Image:
    image_bgr = picture.to_ndarray(format="bgr24", width=round(picture.width * pixel_aspect))
    turned = np.rot90(image_bgr, round(picture.rotation / 90))
    return np.ascontiguousarray(turned, np.uint8)


def read_video_facts(path: Path) -> VideoFacts:
    with suppress(av.FFmpegError, IndexError), _open(path) as container:
        created = None
        with suppress(ValueError):
            created = datetime.strptime(container.metadata.get("creation_time", ""), "%Y-%m-%dT%H:%M:%S.%f%z")
        return VideoFacts(_length_s(container), created, float(container.streams.video[0].average_rate or 0))
    return VideoFacts()


def read_subtitles(path: Path) -> Iterator[tuple[float, str]]:
    """The time and text of each subtitle inside the file, as far as they can be read."""
    with suppress(av.FFmpegError), _open(path) as container:
        for subtitles in container.streams.subtitles[:1]:
            for stream in container.streams:
                if stream is not subtitles:
                    stream.discard = av.stream.Discard.all  # or the whole video would be read
            start = MOV_TEXT_HEADER_BYTES if subtitles.name == "mov_text" else 0
            for packet in container.demux(subtitles):
                if packet.pts is not None and packet.time_base is not None:
                    text = bytes(packet)[start:].decode("utf-8", "replace")
                    yield float(packet.pts * packet.time_base), text + "\n"


def _open(path: Path) -> InputContainer:
    if not path.is_file():
        raise SkerryError(f"{path} does not exist. Check the path.")
    # A playlist under a video's name must not make FFmpeg reach the network.
    container: InputContainer = av.open(
        str(path.resolve()), "r", options={"protocol_whitelist": "file"}, **ANY_TAGS
    )
    return container


def _length_s(container: InputContainer) -> float:
    stream = container.streams.video[0]
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    with suppress(KeyError, ValueError):  # Matroska
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return (
            hours * 3600 + minutes * 60 + seconds - float((stream.start_time or 0) * (stream.time_base or 0))
        )
    return 0.0


def _cut_short(path: Path, frames_read: int, time_s: float) -> SkerryError:
    if frames_read == 0:
        return SkerryError(f"{path} is not a video that can be read. Copy it from the card again.")
    return SkerryError(
        f"{path} is damaged or cut short: nothing after {time_s:.1f} s was read. Copy it again."
    )
