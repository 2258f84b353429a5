"""What to train, on what, and for how long. docs/training.md explains each key."""

from dataclasses import field
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import Field
from pydantic.dataclasses import dataclass

from skerry.learn.samples.scenes import TURNED_SHARE
from skerry.toml_file import STRICT_KEYS, NearbyPath, read_toml

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, config=STRICT_KEYS)
class DataSource:
    labels: NearbyPath
    images: NearbyPath | None = None
    share: Annotated[float, Field(gt=0)] = 1.0  # of the tiles, relative to the other sources
    turned: Share = TURNED_SHARE  # of its tiles, which are shown on their side or upside down
    generated: bool = False  # rendered images fit no selector, and do not make a class trusted
    credit: str = ""


@dataclass(frozen=True, config=STRICT_KEYS)
class Backgrounds:
    """Photos with no target in them."""

    folder: NearbyPath
    share: Share = 0.06
    credit: str = ""


@dataclass(frozen=True, config=STRICT_KEYS)
class Recipe:
    data: Annotated[list[DataSource], Field(min_length=1)]
    format_version: Literal[1] = 1
    backgrounds: Backgrounds | None = None
    set_aside: list[str] = field(default_factory=list)  # image names that are scored, and not trained on
    weights: NearbyPath | None = None

    base: Literal["yolo11n", "yolov8n"] = "yolo11n"
    p2: bool = False
    cbam: bool = False
    nwd_share: Share = 0.5  # of the box loss
    input_size_px: Annotated[int, Field(ge=256, le=4096, multiple_of=32)] = 640

    method: Literal["tiles", "papers"] = "tiles"  # the papers train on whole frames, with SGD
    steps: Annotated[int, Field(ge=1)] = 12_000
    batch_size: Annotated[int, Field(ge=1, le=4096)] = 16  # in each process
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.002
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    glare: Share = 0.15
    whitecaps: Share = 0.08  # tiles only
    paste: Annotated[float, Field(ge=0, le=0.6)] = 0.25  # tiles only
    mistakes: Annotated[float, Field(ge=0, le=0.5)] = 0.0  # tiles only, and with starting weights
    mixup: Share = 0.0  # whole frames only


def read_recipe(path: Path) -> Recipe:
    return read_toml(path, Recipe)
