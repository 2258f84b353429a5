"""Composes batches that look like what each pass of the detector will see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skerry.learn.samples import weather
from skerry.learn.samples.scenes import Scene, ScenePool, SceneSource, weighted_index
from skerry.learn.samples.tiles import Tile, coarser_level, cut, log_uniform, paste
from skerry.values import Floats, Image
from skerry.vision.looks.mosaic import WINDOW_PX

SAMPLE_PX = 256
# Some batches hold a quarter as many samples of twice the side, for large boats and a whole frame's context.
LARGE_BATCH_SHARE = 0.25
MIN_ZOOM, MAX_ZOOM = 0.1, 2.5
MIN_TARGET_PX = 3.5
DECK_VIEW_SHARE = 0.2  # windows on a part of a boat, which teach that its crew are not swimmers
WINDOW_TARGET_PX = 24.0  # the middle of the sizes that a window shows
MIN_SENSOR_PX = 8.0  # the smallest target that a window is asked to recognise
DISTANT_SHARE = 0.25  # of windows: their target is smaller than the network would like, as none is enlarged
LAND_MISTAKE_SHARE = 0.35  # of the mistakes shown, which come from the backgrounds


@dataclass(frozen=True, slots=True)
class Augmentation:
    """The share of tiles that get each."""

    glare: float = 0.15
    whitecaps: float = 0.08
    paste: float = 0.25
    mistakes: float = 0.0


class Batches:
    """Batch `n` depends only on the seed and `n`, so a resumed run sees the same data."""

    def __init__(
        self,
        sources: Sequence[SceneSource],
        backgrounds: SceneSource | None,
        batch_size: int,
        augmentation: Augmentation,
        seed: int,
    ) -> None:
        self._sources = sources
        self._backgrounds = backgrounds
        self._batch_size = batch_size
        self._augmentation = augmentation
        self._seed = seed

    def __getitem__(self, number: int) -> tuple[Image, Floats]:
        """BGR images, and a row for each target: image index, class, then its box as shares of the image."""
        rng = np.random.default_rng((self._seed, number))
        is_large = rng.random() < LARGE_BATCH_SHARE and self._batch_size >= 8
        side_px, count = (2 * SAMPLE_PX, self._batch_size // 4) if is_large else (SAMPLE_PX, self._batch_size)
        composer = _Composer(self._sources, self._backgrounds, self._augmentation, rng)
        images = np.empty((count, side_px, side_px, 3), np.uint8)
        rows = []
        for index in range(count):
            sample = composer.sample(side_px)
            images[index] = sample.pixels
            rows.append(
                np.column_stack((np.full(len(sample.xyxy), index), sample.class_id, sample.xyxy / side_px))
            )
        return images, np.concatenate(rows, dtype=np.float32)


class _Composer:
    def __init__(
        self,
        sources: Sequence[SceneSource],
        backgrounds: SceneSource | None,
        augmentation: Augmentation,
        rng: np.random.Generator,
    ) -> None:
        self._rng = rng
        self._augmentation = augmentation
        self._pools = [source.pool(rng) for source in sources]
        self._cumulative_shares = np.cumsum([source.share for source in sources])
        self._backgrounds = backgrounds.pool(rng) if backgrounds else None
        self._background_share = backgrounds.share if backgrounds else 0.0

    def sample(self, side_px: int) -> Tile:
        rng = self._rng
        layout = rng.random()
        are_windows = side_px == SAMPLE_PX and layout < 0.35
        if are_windows:
            columns = rows = list(range(0, side_px + 1, WINDOW_PX))
        elif layout < 0.8:
            columns, rows = ([0, int(side_px * rng.uniform(0.3, 0.7)), side_px] for _ in range(2))
        else:
            columns = rows = [0, side_px]
        pixels = np.empty((side_px, side_px, 3), np.uint8)
        boxes, classes = [], []
        for top, bottom in pairwise(rows):
            for left, right in pairwise(columns):
                tile = self._tile((right - left, bottom - top), are_windows)
                pixels[top:bottom, left:right] = tile.pixels
                boxes.append(tile.xyxy + np.array((left, top, left, top)))
                classes.append(tile.class_id)
        return Tile(weather.degrade(pixels, rng), np.concatenate(boxes), np.concatenate(classes))

    def _tile(self, size_px: tuple[int, int], is_window: bool) -> Tile:
        rng = self._rng
        pool = self._any_pool()
        kind = rng.random()
        blamed = self._backgrounds if self._backgrounds and rng.random() < LAND_MISTAKE_SHARE else pool
        if blamed.has_mistakes and rng.random() < self._augmentation.mistakes:
            tile = self._around_mistake(*blamed.any_mistake(rng), size_px, is_window)
        elif self._backgrounds and rng.random() < self._background_share:
            tile = self._anywhere(self._backgrounds, size_px)
        elif kind < self._augmentation.paste:
            tile = self._pasted(pool, size_px, is_window)
        elif kind > (0.65 if is_window else 0.8) or not pool.has_targets:
            tile = self._anywhere(pool, size_px)
        else:
            scene, row = pool.any_target(rng)
            tile = self._around(scene, row, size_px, is_window)
        tile.pixels = weather.recolour(tile.pixels, rng, strength=1.0 if rng.random() < 0.7 else 0.3)
        if rng.random() < self._augmentation.whitecaps:
            weather.add_whitecaps(tile, rng)
        if rng.random() < self._augmentation.glare:
            weather.add_glare(tile, rng)
        return tile

    def _any_pool(self) -> ScenePool:
        return self._pools[weighted_index(self._cumulative_shares, self._rng)]

    def _anywhere(self, pool: ScenePool, size_px: tuple[int, int]) -> Tile:
        rng = self._rng
        scene = pool.any_scene(rng)
        height_px, width_px = scene.pyramid[0].shape[:2]
        spot = scene.clutter_px[rng.integers(len(scene.clutter_px))]
        x, y = spot if rng.random() < 0.6 else rng.random(2) * (width_px, height_px)
        zoom = log_uniform(rng, min(max(MIN_ZOOM, max(size_px) / min(width_px, height_px)), 1.0), 2.0)
        return cut(scene, (x, y), zoom, size_px, rng, coarser_level(zoom, rng))

    def _around(self, scene: Scene, row: int, size_px: tuple[int, int], is_window: bool) -> Tile:
        rng = self._rng
        left, top, right, bottom = scene.xyxy[row].tolist()
        native_px = math.sqrt((right - left) * (bottom - top))
        if is_window and native_px > WINDOW_PX and rng.random() < DECK_VIEW_SHARE:
            x, y = rng.uniform((left, top), (right, bottom))
            return cut(scene, (x, y), log_uniform(rng, 0.6, 2.0), size_px, rng)
        zoom = min(self._target_size_px(native_px, size_px, is_window) / native_px, MAX_ZOOM)
        level = coarser_level(zoom, rng)
        if is_window and rng.random() < 0.15:
            # A soft lens or a digital zoom shows less detail than the target's size promises.
            level = min(2, max(0, math.floor(math.log2(native_px / MIN_SENSOR_PX))))
        return self._framed(scene, scene.xyxy[row], zoom, level, size_px, is_window)

    def _around_mistake(self, scene: Scene, xyxy: Floats, size_px: tuple[int, int], is_window: bool) -> Tile:
        """Framed just as a target is, so that only its looks tell it from one."""
        native_px = math.sqrt(np.prod(xyxy[2:] - xyxy[:2]))
        largest_px = WINDOW_TARGET_PX if is_window else 0.8 * min(size_px)
        zoom = min(largest_px / native_px, 1.0) * log_uniform(self._rng, 0.7 if is_window else 0.25, 1.3)
        return self._framed(scene, xyxy, zoom, coarser_level(zoom, self._rng), size_px, is_window)

    def _framed(
        self, scene: Scene, xyxy: Floats, zoom: float, level: int, size_px: tuple[int, int], is_window: bool
    ) -> Tile:
        rng = self._rng
        scatter_px = rng.normal(0, 0.08, 2) if is_window else rng.uniform(-0.42, 0.42, 2)
        x, y = scatter_px * min(size_px) / zoom + (xyxy[:2] + xyxy[2:]) / 2
        return cut(scene, (x, y), zoom, size_px, rng, level, stays_inside=rng.random() < 0.93)

    def _pasted(self, pool: ScenePool, size_px: tuple[int, int], is_window: bool) -> Tile:
        rng = self._rng
        tile = self._anywhere(pool, size_px)
        if rng.random() < 0.5:
            tile.pixels = weather.recolour(tile.pixels, rng, strength=1.5)
        if self._backgrounds and rng.random() < 0.45:
            tile.pixels = weather.show_seabed(
                tile.pixels, self._anywhere(self._backgrounds, size_px).pixels, rng
            )
        for _ in range(int(rng.random() < 0.7) if is_window else rng.integers(6)):
            donor = self._any_pool()
            if not donor.has_targets:
                continue
            scene, row = donor.any_target(rng)
            native_px = math.sqrt(np.prod(scene.xyxy[row, 2:] - scene.xyxy[row, :2]))
            x, y = (rng.normal(0.5, 0.08, 2) if is_window else rng.random(2)) * size_px
            paste(tile, scene, row, self._target_size_px(native_px, size_px, is_window), (x, y), rng)
        return tile

    def _target_size_px(self, native_px: float, size_px: tuple[int, int], is_window: bool) -> float:
        if is_window and self._rng.random() < DISTANT_SHARE:
            return log_uniform(self._rng, MIN_SENSOR_PX, WINDOW_TARGET_PX)
        if is_window:
            return WINDOW_TARGET_PX * math.exp(self._rng.normal(-0.05, 0.25))
        largest_px = min(1.5 * native_px, 0.8 * min(size_px))
        return log_uniform(self._rng, min(max(MIN_TARGET_PX, native_px / 20), largest_px), largest_px)
