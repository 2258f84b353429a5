"""Reads labelled images: COCO (SeaDronesSee as published), Ultralytics and VisDrone."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from skerry.capture.files import PHOTO_SUFFIXES
from skerry.capture.photos import photo_size_px, read_photo
from skerry.errors import SkerryError
from skerry.values import Floats, Image, Ints

IGNORED = -1
MAX_FILE_MB = 1_000  # twice the labels of all COCO
# Read as a size, the far corner of a box in the right or lower part of an image reaches this far out of it.
MAX_REACH, MAX_STRAY_SHARE = 1.2, 0.25
IGNORED_NAMES = {"ignored", "ignore", "ignored regions", "ignored-regions"}
VISDRONE_CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
DATASET_REMEDY = (
    "Give a COCO .json, an Ultralytics .yaml, or a VisDrone folder with images/ and annotations/."
)


@dataclass(frozen=True, slots=True)
class LabelledImage:
    name: str
    read: Callable[[], Image]
    size_px: tuple[int, int]
    xyxy: Floats
    class_id: Ints
    # Places where a find is neither right nor wrong.
    ignored_xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4), np.float32))


@dataclass(frozen=True, slots=True)
class Dataset:
    class_names: tuple[str, ...]
    images: Sequence[LabelledImage]


def read_dataset(labels: Path, images: Path | None = None, split: str = "train") -> Dataset:
    """`images` is a COCO file's image folder; `split` chooses among an Ultralytics dataset's parts."""
    if not labels.exists():
        raise SkerryError(f"{labels} does not exist. {DATASET_REMEDY}")
    if labels.stat().st_size > MAX_FILE_MB * 10**6:
        raise SkerryError(f"{labels} is over the limit of {MAX_FILE_MB} MB. Split it into several datasets.")
    try:
        if labels.is_dir():
            dataset = _read_visdrone(labels)
        elif labels.suffix.lower() in {".yaml", ".yml"}:
            dataset = _read_ultralytics(labels, split)
        else:
            dataset = _read_coco(labels, images)
    except KeyError as error:
        raise SkerryError(f"{labels} lacks the entry {error}. {DATASET_REMEDY}") from error
    except (TypeError, AttributeError) as error:
        raise SkerryError(
            f"{labels} has an entry that is empty or of the wrong kind. {DATASET_REMEDY}"
        ) from error
    except (ValueError, OverflowError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise SkerryError(f"{labels} is not a dataset ({cause}). {DATASET_REMEDY}") from error
    if not dataset.images:
        raise SkerryError(f"{labels} lists no images. {DATASET_REMEDY}")
    if not dataset.class_names:
        raise SkerryError(f"{labels} names no classes. {DATASET_REMEDY}")
    return dataset


def labelled_photo(
    path: Path, rows: Sequence[Sequence[float]] = (), name: str | None = None
) -> LabelledImage:
    """`rows` are class id, left, top, width and height, in pixels."""
    table = np.array([row for row in rows if len(row) == 5], np.float32).reshape(-1, 5)
    if len(table) < len(rows) or not np.isfinite(table).all():
        raise ValueError(f"a box of {path.name} is not four numbers")
    table = table[(table[:, 3:] > 0).all(axis=1)]
    xyxy = np.concatenate((table[:, 1:3], table[:, 1:3] + table[:, 3:]), axis=1)
    counts = table[:, 0] != IGNORED
    class_id = table[counts, 0].astype(np.int64)
    return LabelledImage(
        name or path.name,
        partial(read_photo, path),
        photo_size_px(path),
        xyxy[counts],
        class_id,
        xyxy[~counts],
    )


def photos_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise SkerryError(f"The image folder {folder} does not exist. Check the path.")
    return sorted(
        p for p in folder.rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES and not p.name.startswith(".")
    )


def _read_coco(labels: Path, images: Path | None) -> Dataset:
    coco = json.loads(labels.read_bytes())
    name_of = {int(category["id"]): category["name"].strip() for category in coco["categories"]}
    class_names, class_of = _classes(name_of)
    rows: dict[str, list[Any]] = {_id(entry["id"]): [] for entry in coco["images"]}
    if len(rows) < len(coco["images"]):
        raise SkerryError(f"{labels} gives two images the same id. Number them again.")
    for box in coco["annotations"]:
        if int(box["category_id"]) not in class_of:
            raise SkerryError(
                f"{labels} has a box of category {box['category_id']}. List it under categories."
            )
        is_ignored = int(box.get("iscrowd") or box.get("ignore") or 0)
        # People make a subset by cutting the list of images alone.
        of_image = rows.get(_id(box["image_id"]), [])
        of_image.append((IGNORED if is_ignored else class_of[int(box["category_id"])], *box["bbox"]))
    if rows and coco["annotations"] and not any(_id(box["image_id"]) in rows for box in coco["annotations"]):
        raise SkerryError(f"No box in {labels} belongs to an image that it lists. Check image_id against id.")
    photos = []
    for entry in coco["images"]:
        file_name = _path(entry["file_name"])
        images = images or _image_folder(labels, file_name)
        photo = labelled_photo(images / file_name, rows[_id(entry["id"])], entry["file_name"])
        labelled_px = int(entry.get("width") or 0), int(entry.get("height") or 0)
        if all(labelled_px) and labelled_px != photo.size_px:
            raise SkerryError(
                "{} is {}x{}, and was labelled at {}x{}. Give the images that were labelled.".format(
                    images / file_name, *photo.size_px, *labelled_px
                )
            )
        photos.append(photo)
    _check_box_units(labels, photos)
    return Dataset(class_names, photos)


def _check_box_units(labels: Path, photos: Sequence[LabelledImage]) -> None:
    """Boxes in another convention would train and score without complaint, and wrongly."""
    xyxy = np.concatenate([np.zeros((0, 4)), *(photo.xyxy for photo in photos)])
    sizes_px = np.reshape([photo.size_px for photo in photos for _ in photo.xyxy], (-1, 2))
    remedy = "Write bbox as left, top, width and height, in pixels."
    if len(xyxy) and xyxy.max() <= 2:
        raise SkerryError(f"{labels} gives its boxes as shares of the image. {remedy}")
    if len(xyxy) and (xyxy[:, 2:] > sizes_px * MAX_REACH).any(axis=1).mean() > MAX_STRAY_SHARE:
        raise SkerryError(f"Many boxes in {labels} reach far outside their images. {remedy}")


def _id(value: object) -> str:
    return str(value).removesuffix(".0")


def _classes(name_of: dict[int, str]) -> tuple[tuple[str, ...], dict[int, int]]:
    """The class names in the order of the file's ids, and the class of each id. Like names are one class."""
    spelling: dict[str, str] = {}
    for _, name in sorted(name_of.items()):
        if name.lower() not in IGNORED_NAMES:
            spelling.setdefault(name.lower(), name)
    index_of = {name: index for index, name in enumerate(spelling)}
    return tuple(spelling.values()), {
        key: index_of.get(name.lower(), IGNORED) for key, name in name_of.items()
    }


def _image_folder(labels: Path, file_name: str) -> Path:
    """Beside the labels, or where SeaDronesSee and COCO keep the images of annotations/instances_PART.json."""
    part, root = labels.stem.rpartition("_")[2], labels.absolute().parent.parent
    for folder in (labels.parent / "images", labels.parent, root / "images" / part, root / part):
        if (folder / file_name).is_file():
            return folder
    raise SkerryError(f"{file_name} is nowhere near {labels}. Name its folder with --images.")


def _read_ultralytics(description: Path, split: str) -> Dataset:
    settings = yaml.safe_load(description.read_bytes())
    names = settings["names"]
    if not isinstance(names, dict | list):
        raise ValueError("names is not a list")
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    class_names, class_of = _classes({int(key): str(name).strip() for key, name in numbered})
    root = description.parent / _path(settings.get("path") or "")
    # A file that came from another computer names a folder there.
    root = root if root.is_dir() else description.parent
    paths: list[Path] = []
    for part in map(_path, settings[split] if isinstance(settings[split], list) else [settings[split]]):
        # Roboflow writes ../train/images for a folder that lies beside the file.
        place = root / part if (root / part).exists() else root / part.removeprefix("../")
        paths += (
            [place.parent / _path(line) for line in _lines(place)] if place.is_file() else photos_in(place)
        )
    if paths and not any(_label_path(path).exists() for path in paths):
        raise SkerryError(f"{description} has no labels. Put them in files such as {_label_path(paths[0])}.")
    return Dataset(class_names, [_ultralytics_photo(path, class_of) for path in paths])


def _path(text: str) -> str:
    return text.replace("\\", "/")


def _label_path(photo: Path) -> Path:
    before, found, after = photo.absolute().as_posix().rpartition("/images/")
    return Path(f"{before}/labels/{after}" if found else after).with_suffix(".txt")


def _ultralytics_photo(path: Path, class_of: dict[int, int]) -> LabelledImage:
    label_path = _label_path(path)
    size_px = np.array(photo_size_px(path) * 2)
    rows = []
    for class_id, *shares in _number_rows(label_path, 5, outlines=True) if label_path.exists() else ():
        if class_id not in class_of or not all(-0.01 <= share <= 1.01 for share in shares):
            raise SkerryError(
                f"{label_path} has a class or box out of range. Boxes are shares of the image, 0 to 1."
            )
        points = np.reshape(shares, (-1, 2))
        is_box = len(points) == 2
        box = (points[0] - points[1] / 2, points[1]) if is_box else (points.min(0), np.ptp(points, 0))
        rows.append((class_of[int(class_id)], *np.concatenate(box) * size_px))
    return labelled_photo(path, rows)


def _read_visdrone(folder: Path) -> Dataset:
    photos = []
    for path in photos_in(folder / "images"):
        rows = [
            (category - 1 if counted and 1 <= category <= len(VISDRONE_CLASSES) else IGNORED, *xywh)
            for *xywh, counted, category, _, _ in _number_rows(folder / "annotations" / f"{path.stem}.txt", 8)
        ]
        photos.append(labelled_photo(path, rows))
    return Dataset(VISDRONE_CLASSES, photos)


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SkerryError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return [line for raw in text.splitlines() if (line := raw.strip(" \t,;")) and not line.startswith("# ")]


def _number_rows(path: Path, columns: int, outlines: bool = False) -> list[list[float]]:
    """With `outlines`, a row may go on in pairs. A comma is a decimal mark only if something else separates."""
    rows = []
    for line in _lines(path):
        words = re.split(r"\s*[,;]?\s+|;", line) if re.search(r"[\s;]", line) else line.split(",")
        try:
            row = [float(word.strip('"').replace(",", ".")) for word in words]
        except ValueError:
            row = []
        if len(row) != columns and not (outlines and len(row) > columns and len(row) % 2):
            raise SkerryError(
                f"{path} has the line {line[:60]!r}. Each line must be {columns} numbers, as 0.25."
            )
        rows.append(row)
    return rows
