"""Empty water, tiny swimmers and heavy glare, made from labelled frames that have none of them."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import cv2
import numpy as np

from skerry.learn.derived import CANVAS_4K_PX, FAR_MAX_WIDTH_PX, on_canvas, shrunk

CLEARANCE_PX = 40
NO_BOXES = np.zeros((0, 4), np.float32)
TINY_PX = (10, 15)


def emptiest_region(image):
    """The largest rectangle that is clear of every label and ignore region."""
    width, height = image.size_px
    taken = np.concatenate((image.xyxy, image.ignored_xyxy)) + np.array((-1, -1, 1, 1)) * CLEARANCE_PX
    taken = np.clip(taken, 0, (width, height) * 2).astype(int)
    regions = []
    for left, right in combinations(sorted({0, width, *taken[:, 0], *taken[:, 2]}), 2):
        top = 0
        for _, box_top, _, box_bottom in [
            *sorted(taken[(taken[:, 0] < right) & (taken[:, 2] > left)].tolist(), key=lambda box: box[1]),
            (0, height, 0, height),
        ]:
            regions.append((left, top, right, box_top))
            top = max(top, box_bottom)
    return max(regions, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))


def own_water(image, scale=1.0):
    """A background of the image's own empty water, mirrored to any size."""
    left, top, right, bottom = (round(side * scale) for side in emptiest_region(image))

    def background(pixels, size_px):
        water = pixels[top:bottom, left:right][: size_px[1], : size_px[0]]
        grown = 0, size_px[1] - water.shape[0], 0, size_px[0] - water.shape[1]
        return cv2.copyMakeBorder(water, *grown, cv2.BORDER_REFLECT)

    return background


def far_on_real_water(dataset, seed=0):
    rng = np.random.default_rng(seed)
    narrow = [image for image in dataset.images if image.size_px[0] < FAR_MAX_WIDTH_PX]
    return replace(dataset, images=[on_canvas(i, CANVAS_4K_PX, rng, own_water(i)) for i in narrow])


def emptied(image):
    """A frame of the same size, with its water alone."""
    return replace(
        image,
        read=lambda: own_water(image)(image.read(), image.size_px),
        xyxy=NO_BOXES,
        class_id=image.class_id[:0],
        ignored_xyxy=NO_BOXES,
    )


def flown_over(image, frame_count, step_px):
    """A video of the image's own empty water sliding down the frame. The water is frozen, so that a false find
    lasts as no glint does, and mirrored, so that it comes round again.
    """
    width, height = image.size_px
    strip = own_water(image)(image.read(), (width, height + frame_count * step_px))
    return (strip[top : top + height] for top in range(frame_count * step_px, 0, -step_px))


def with_tiny_swimmers(dataset, canvas_px, seed=0):
    """Shrinks each frame until its middling swimmer is 12.5 px long. Only those of 10 to 15 px stay labelled."""
    rng = np.random.default_rng(seed)
    swimmer = dataset.class_names.index("swimmer")
    images = []
    for image in (image for image in dataset.images if (image.class_id == swimmer).any()):
        lengths_px = (image.xyxy[:, 2:] - image.xyxy[:, :2]).max(axis=1)
        scale = min(1.0, np.mean(TINY_PX) / np.median(lengths_px[image.class_id == swimmer]))
        small = shrunk(image, scale)
        if (np.array(small.size_px) > canvas_px).any():
            continue
        placed = on_canvas(small, canvas_px, rng, own_water(image, scale))
        rows = (
            (image.class_id == swimmer)
            & (lengths_px * scale >= TINY_PX[0])
            & (lengths_px * scale <= TINY_PX[1])
        )
        images.append(replace(placed, xyxy=placed.xyxy[rows], class_id=placed.class_id[rows]))
    return [image for image in images if len(image.class_id)]


def in_glare(dataset):
    images = [replace(image, read=partial(_glared, image, seed)) for seed, image in enumerate(dataset.images)]
    return replace(dataset, images=images)


def _glared(image, seed):
    """The sun on a random sea's facets, with the lens's bloom and veil, added in linear light.

    It shares no code and no method with the glare in training, which thresholds noise.
    """
    rng = np.random.default_rng(seed)
    width, height = 960, 540
    across, down = np.meshgrid(np.fft.rfftfreq(width), np.fft.fftfreq(height))
    wavenumber = np.hypot(across, down / 2) + 1e-3
    spectrum = np.fft.rfft2(rng.standard_normal((height, width))) * np.exp(-((wavenumber / 0.2) ** 2))
    slopes = np.array(np.gradient(np.fft.irfft2(spectrum / wavenumber**1.3, (height, width))))
    slopes /= slopes.std()
    # The sun's image lies on the targets, and facets further from it must tilt more to reflect it.
    middle = (
        (image.xyxy[:, :2] + image.xyxy[:, 2:]).mean(axis=0) / 2 / image.size_px if len(image.xyxy) else 0.5
    )
    sun_x, sun_y = (middle + rng.normal(0, 0.1, 2)) * (width, height)
    rows, columns = np.mgrid[:height, :width]
    tilt = np.array((rows - sun_y, columns - sun_x)) / (0.17 * width)
    glints = 6 * np.exp(-((slopes - tilt) ** 2).sum(axis=0) / 0.06)
    veil = 0.6 * np.exp(-(tilt**2).sum(axis=0) / 8)
    light = (glints + 0.6 * cv2.GaussianBlur(glints, (0, 0), 4) + veil).astype(np.float32)
    light = cv2.resize(light, image.size_px, interpolation=cv2.INTER_CUBIC).clip(0)
    linear = (image.read() / np.float32(255)) ** 2.2 + light[..., None] * np.float32((0.92, 0.98, 1))
    return (255 * linear.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)
