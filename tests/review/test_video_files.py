import shutil
import subprocess

import av
import numpy as np
import pytest

from skerry.capture.video import read_video
from skerry.errors import SkerryError
from tests.review.footage import sea, write_video

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
IMAGE = sea((20, 12), size_px=(96, 64))


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", [IMAGE] * 40)


def converted(clip, name, options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, *options.split(), clip.with_name(name)], check=True)
    return clip.with_name(name)


def times_s(path):
    return [frame.capture_time_us / 1e6 for frame in read_video(path)]


def test_ten_bits_and_a_turned_camera_give_the_same_picture(clip):
    sideways = converted(clip, "sideways.mp4", "-vf transpose=cclock")
    for path in (
        converted(clip, "deep.mov", "-pix_fmt yuv420p10le"),
        converted(sideways, "turned.mp4", "-c copy -metadata:s:v rotate=270"),
    ):
        image = next(read_video(path)).image_bgr
        assert image.shape == IMAGE.shape
        assert np.abs(image[12, 20].astype(int) - IMAGE[12, 20]).max() < 30


def test_a_variable_rate_keeps_its_true_times(clip):
    uneven = converted(clip, "uneven.mp4", r"-vf select=lt(n\,3)+not(mod(n\,13)) -vsync vfr")
    assert times_s(uneven) == pytest.approx([0, 0.1, 0.2, 1.3, 2.6, 3.9])


def test_joined_clips_run_on_in_time(clip):
    joined = converted(clip, "joined.ts", "-c copy")
    joined.write_bytes(joined.read_bytes() * 2)
    assert times_s(joined) == pytest.approx(np.arange(80) / 10)


def test_frames_after_a_damaged_stretch_are_read_and_the_damage_is_named(clip):
    path = converted(clip, "keyed.mp4", "-vf noise=alls=40:allf=t -g 1")
    data = bytearray(path.read_bytes())
    third, tenth = len(data) // 3, len(data) // 10
    data[third : third + tenth] = bytes(tenth)
    path.write_bytes(data)
    seen = []
    with pytest.raises(SkerryError, match=r"damaged near 1\.\d s"):
        seen.extend(frame.capture_time_us for frame in read_video(path))
    assert seen[-1] == 3_900_000


def test_pixels_that_are_not_square_are_made_so(clip):
    image = next(read_video(converted(clip, "squeezed.mp4", "-vf scale=48:64,setsar=2"))).image_bgr
    assert image.shape == IMAGE.shape
    assert np.abs(image[12, 20].astype(int) - IMAGE[12, 20]).max() < 30


def test_a_bare_stream_that_changes_size_is_read_to_its_end(clip):
    path = converted(clip, "bare.h264", "-c copy")
    path.write_bytes(path.read_bytes() + converted(clip, "half.h264", "-vf scale=48:32").read_bytes())
    assert [frame.image_bgr.shape[1] for frame in read_video(path)] == [96] * 40 + [48] * 40


@pytest.mark.parametrize(
    ("name", "codec"), [("a.ts", "libx264"), ("a.mp4", "libx265 -x265-params log-level=0")]
)
def test_damage_that_the_decoder_paints_over_marks_frames_until_a_keyframe(clip, name, codec):
    path = converted(clip, name, f"-vf scale=320:240,noise=alls=60 -g 10 -preset ultrafast -c:v {codec}")
    assert not any(frame.damaged for frame in read_video(path))
    with av.open(str(path)) as container:
        start, size = [(each.pos, each.size) for each in container.demux(video=0) if each.is_keyframe][1]
    data = bytearray(path.read_bytes())
    data[start + size // 3 : start + size // 2] = bytes(size // 2 - size // 3)
    path.write_bytes(data)
    frames = []
    with pytest.raises(SkerryError, match="is damaged near"):
        frames.extend(read_video(path))
    assert all(frame.damaged for frame in frames if 1e6 <= frame.capture_time_us < 1.9e6)
    assert (frames[0].damaged, frames[-1].damaged, frames[-1].capture_time_us) == (False, False, 3_900_000)


def test_a_stretch_with_no_frames_is_named(clip):
    with pytest.raises(SkerryError, match=r"damaged near 0\.4 s"):
        times_s(converted(clip, "gap.mkv", r"-vf select=not(between(n\,5\,30)) -vsync vfr"))
