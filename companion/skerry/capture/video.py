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
SAME_TIME_S = 0.002
MAX_PIXELS = 8192 * 8192
MAX_PIXEL_ASPECT = 3
MOV_TEXT_HEADER_BYTES = 2
# Before its release 19, which Python 3.10 cannot have, PyAV refuses a video that has a tag in another encoding.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if hasattr(InputContainer, "metadata_errors") else {}
)


@dataclass(frozen=True, slots=True)
class VideoFacts:
    length_s: float = 0.0
    created: datetime | None = None  # meant to be UTC, but many cameras write their local time


def read_video(path: Path) -> Iterator[Frame]:
    """Upright frames, stamped with their time in the video. A damaged file gives what it has, then raises."""
    count, time_s, start_s = 0, 0.0, None
    damaged_s: list[float] = []
    try:
        with _open(path) as container:
            stream = container.streams.video[0]
            if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
                raise SkerryError(f"{path} is over the limit of 8192 × 8192 pixels. Scale it down.")
            stream.codec_context.thread_type = "AUTO"
            period_s, stated_s = 1 / float(stream.guessed_rate or 25), _length_s(container)
            pixel_aspect = _pixel_aspect(stream)
            for packet in container.demux(stream):
                try:
                    pictures = packet.decode()
                except av.InvalidDataError:
                    damaged_s.append(time_s)
                    continue
                for picture in pictures:
                    stamp_s = count * period_s if picture.time is None else picture.time
                    # Joined clips start their stamps again.
                    if start_s is None or stamp_s - start_s <= time_s:
                        start_s = stamp_s - (time_s + period_s if count else 0.0)
                    time_s = stamp_s - start_s
                    yield Frame(_upright(picture, pixel_aspect), round(time_s * 1e6), count)
                    count += 1
    except (av.FFmpegError, IndexError) as error:
        raise _cut_short(path, count, time_s) from error
    if count == 0 or stated_s - time_s > period_s + MAX_MISSING_S:
        raise _cut_short(path, count, time_s)
    if damaged_s:
        raise SkerryError(
            f"{path} is damaged near {damaged_s[0]:.1f} s: {len(damaged_s)} frames were not read. Copy it again."
        )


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
        with suppress(ValueError):
            created = datetime.strptime(container.metadata.get("creation_time", ""), "%Y-%m-%dT%H:%M:%S.%f%z")
            return VideoFacts(_length_s(container), created)
        return VideoFacts(_length_s(container))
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
