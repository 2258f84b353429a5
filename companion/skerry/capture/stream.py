"""A camera on the network or on USB, opened again whenever it drops out."""

import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count
from threading import Event

import av
from av.container import InputContainer
from pydantic import PositiveFloat, PositiveInt

from skerry.capture.deadline import Deadline
from skerry.capture.decoders import Decoder, DecoderName, HardwareDecoder, HardwareError, SoftwareDecoder
from skerry.capture.live import monotonic_us
from skerry.capture.packets import PacketReader
from skerry.capture.video import ANY_TAGS
from skerry.errors import SkerryError
from skerry.values import Frame

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "tcp", "udp", "srt")
USB_PREFIX = "usb:"
LINUX_DEVICE_PREFIXES = ("/dev/video", "/dev/v4l/")
DEVICE_FORMATS = {"win32": ("dshow", "video="), "darwin": ("avfoundation", "")}
STAMPED_FORMATS = ("rtsp", "flv", "live_flv", "mpegts")  # the rest have no clock, or one that FFmpeg makes up
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 5.0, 2.0
REOPEN_S = 0.25
LONGEST_SKIP_US = 100_000
DECODER, LONGEST_DECODE_US = "the camera's decoder", 10_000_000
# RTSP has described its stream before the first packet, so nothing need be spent on probing it.
RTSP_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "timeout": "2000000",
    "probesize": "32",
}
HARDWARE_REMEDY = 'A Jetson needs python3-gi and nvidia-l4t-gstreamer. Or set decoder = "auto" in [camera].'
PROBE_OPTIONS = {"analyzeduration": "200000", "fpsprobesize": "0"}


@dataclass(frozen=True, kw_only=True)
class StreamSettings:
    decoder: DecoderName = "auto"
    use_timestamps: bool = True
    listen: bool = False
    usb_size_px: tuple[PositiveInt, PositiveInt] | None = None
    usb_format: str | None = None
    usb_frames_per_s: PositiveFloat | None = None


def is_device(source: str) -> bool:
    return source.startswith((USB_PREFIX, *LINUX_DEVICE_PREFIXES))


def is_stream(source: str) -> bool:
    return is_device(source) or source.partition("://")[0].lower() in SCHEMES


def without_secrets(source: str) -> str:
    """Passwords travel before the host, and in a path or query too."""
    scheme, separator, rest = source.partition("://")
    host = re.split("[/?#]", rest.rpartition("@")[2])[0]
    if "@" in rest and re.search("[?&=;]", rest.rpartition("@")[0]):
        host = "…"  # the @ may lie inside a password in the query, and then what follows it is no host
    return scheme + separator + host


class CameraStream:
    def __init__(self, source: str, delay_us: int = 0, settings: StreamSettings | None = None) -> None:
        self._source, self.delay_us, self._settings = source, delay_us, settings or StreamSettings()
        self.problem: str | None = f"{without_secrets(source)} is being opened"
        self.description = ""  # of the picture and its decoder
        self.deadline = Deadline()
        self._indices = count()
        self._newest_us = 0
        self._why_software = "" if self._settings.decoder != "software" else "as set"

    def frames(self, stop: Event) -> Iterator[Frame]:
        while not stop.is_set():
            try:
                yield from self._one_connection(stop)
                return
            except av.FFmpegError as error:  # its text would hold the whole address
                cause = "no answer" if isinstance(error, av.error.ExitError) else str(error.strerror)
            except HardwareError as error:
                if self._settings.decoder == "hardware":
                    raise SkerryError(f"The camera cannot be decoded: {error}. {HARDWARE_REMEDY}") from error
                cause = self._why_software = str(error)
            except SkerryError as error:
                cause = str(error)
            name = without_secrets(self._source)
            self.problem = f"{name} gives no picture ({cause}). Check camera and cable."
            stop.wait(REOPEN_S)

    def _one_connection(self, stop: Event) -> Iterator[Frame]:
        container = self._open()  # not watched: a name server may take long, and a restart would not help
        with self.deadline.watching(DECODER, LONGEST_DECODE_US), container, ExitStack() as cleanup:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise SkerryError("no video in the stream")
            stream = container.streams.video[0]
            use_stamps = self._settings.use_timestamps and container.format.name in STAMPED_FORMATS
            reader = cleanup.enter_context(closing(PacketReader(container, use_stamps)))
            decoder = cleanup.enter_context(closing(self._decoder_for(stream)))
            where = "hardware" if isinstance(decoder, HardwareDecoder) else f"software ({self._why_software})"
            for frame in self._decoded(reader, decoder, stop):
                if self.problem is not None:
                    height_px, width_px = frame.image_bgr.shape[:2]
                    self.description = (
                        f"{stream.codec_context.name}, {width_px}×{height_px}, decoded in {where}"
                    )
                    self.problem = None
                yield frame

    def _decoded(self, reader: PacketReader, decoder: Decoder, stop: Event) -> Iterator[Frame]:
        arrivals_us: deque[tuple[int, int]] = deque(maxlen=16)
        shown_us = monotonic_us()
        for arrival in reader:
            if stop.is_set():
                return
            self.deadline.renew(DECODER, LONGEST_DECODE_US)
            if arrival is None:
                continue
            arrivals_us.append((arrival.stamp_us, arrival.arrival_us))
            for picture in decoder.decode(arrival.packet, reader.is_behind):
                if reader.is_behind and monotonic_us() - shown_us < LONGEST_SKIP_US:
                    continue
                arrival_us = dict(arrivals_us).get(picture.stamp_us, arrival.arrival_us)
                capture_us = min(reader.our_time_us(picture.stamp_us), arrival_us) - self.delay_us
                if capture_us > self._newest_us:
                    image_bgr, shown_us = picture.to_bgr(), monotonic_us()
                    self._newest_us = capture_us
                    yield Frame(image_bgr, capture_us, next(self._indices), decode_us=shown_us - arrival_us)

    def _decoder_for(self, stream: av.VideoStream) -> Decoder:
        if not self._why_software:
            try:
                return HardwareDecoder(stream)
            except HardwareError as error:
                if self._settings.decoder == "hardware":
                    raise
                self._why_software = str(error)
        return SoftwareDecoder(stream)

    def _open(self) -> InputContainer:
        source, device_format = self._source, None
        options = RTSP_OPTIONS if source.lower().startswith("rtsp") else PROBE_OPTIONS
        if is_device(source):
            source, device_format, options = device_request(source, self._settings)
        else:
            scheme, separator, rest = source.partition("://")
            source = scheme.lower() + separator + rest
        if self._settings.listen:
            options = options | {"listen": "1"}
        timeouts_s = OPEN_TIMEOUT_S, READ_TIMEOUT_S
        container: InputContainer = av.open(
            source, "r", device_format, options, timeout=timeouts_s, **ANY_TAGS
        )
        return container


def device_request(source: str, settings: StreamSettings) -> tuple[str, str, dict[str, str]]:
    """What FFmpeg calls a USB camera on this system, with its input format and options."""
    device_format, prefix = DEVICE_FORMATS.get(sys.platform, ("v4l2", "/dev/video"))
    options = dict(PROBE_OPTIONS)
    if settings.usb_size_px:
        options["video_size"] = "{}x{}".format(*settings.usb_size_px)
    if settings.usb_frames_per_s or device_format == "avfoundation":  # whose own default few cameras offer
        options["framerate"] = f"{settings.usb_frames_per_s or 30:g}"
    if settings.usb_format:
        is_coded = settings.usb_format in av.codecs_available
        if device_format == "v4l2" or not is_coded:
            options["input_format" if device_format == "v4l2" else "pixel_format"] = settings.usb_format
    name = prefix + source.removeprefix(USB_PREFIX) if source.startswith(USB_PREFIX) else source
    return name, device_format, options
