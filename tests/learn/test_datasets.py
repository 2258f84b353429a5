import json

import cv2
import numpy as np
import pytest

from skerry import SkerryError
from skerry.learn.datasets import read_dataset
from skerry.learn.derived import far_set, shrunk
from tests.learn.data import scattered

BOX = [[20, 10, 60, 30]]


def write(path, text=None):
    """A 200x100 photo, or the text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        cv2.imwrite(path, np.zeros((100, 200, 3), np.uint8))
    else:
        path.write_bytes(text.encode())
    return path


def sea_drones_see(root, edit=lambda coco: None):
    coco = {
        "categories": [{"id": 2, "name": "boat"}, {"id": 0, "name": "ignored"}, {"id": 1, "name": "swimmer"}],
        "images": [{"id": 7, "file_name": "7.jpg", "width": 200, "height": 100}],
        "annotations": [
            {"image_id": 7, "category_id": 2, "bbox": [20, 10, 40, 20]},
            {"image_id": 7, "category_id": 0, "bbox": [100, 0, 50, 50]},
            {"image_id": 7, "category_id": 1, "bbox": [5, 5, 0, 9]},
        ],
    }
    edit(coco)
    write(root / "images/val/7.jpg")
    return write(root / "annotations/instances_val.json", json.dumps(coco))


def ultralytics(root, label, description="val: images/val\nnames: [swimmer, boat]"):
    write(root / "images/val/a.jpg")
    write(root / "images/val/empty.jpg")
    write(root / "labels/val/a.txt", label)
    return read_dataset(write(root / "data.yaml", description), split="val")


def test_sea_drones_see_as_published(tmp_path):
    dataset = read_dataset(sea_drones_see(tmp_path))
    (image,) = dataset.images
    assert dataset.class_names == ("swimmer", "boat")
    assert (image.xyxy.tolist(), image.class_id.tolist()) == (BOX, [1])
    assert image.ignored_xyxy.tolist() == [[100, 0, 150, 50]]


def test_the_real_labels_have_their_stated_counts(shared):
    dataset = read_dataset(shared / "data/seadronessee/train.json")
    counts = np.bincount(np.concatenate([image.class_id for image in dataset.images]))
    assert (len(dataset.images), *counts[:2], counts[2:].sum()) == (109, 531, 53, 19)


@pytest.mark.parametrize("flag", ["iscrowd", "ignore"])
def test_a_flagged_box_is_an_ignore_region(tmp_path, flag):
    (image,) = read_dataset(sea_drones_see(tmp_path, lambda c: c["annotations"][0].update({flag: 1}))).images
    assert (len(image.xyxy), len(image.ignored_xyxy)) == (0, 2)


@pytest.mark.parametrize("image_id", ["7", 7.0])
def test_an_id_may_be_spelled_another_way(tmp_path, image_id):
    labels = sea_drones_see(tmp_path, lambda coco: coco["images"][0].update(id=image_id))
    assert read_dataset(labels).images[0].xyxy.tolist() == BOX


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            lambda coco: coco["images"][0].update(width=400, height=200),
            "is 200x100, and was labelled at 400x200",
        ),
        (lambda coco: coco["images"][0].update(file_name="8.jpg"), "--images"),
        (lambda coco: coco["images"].append(coco["images"][0]), "same id"),
        (lambda coco: coco["images"].clear(), "lists no images"),
        (lambda coco: coco["annotations"][0].update(category_id=9), "category 9"),
        (lambda coco: coco["annotations"][0].update(bbox=[1, 2, 3]), "not four numbers"),
        (lambda coco: coco["annotations"][0].update(bbox=[1, 2, 3, None]), "not four numbers"),
        (lambda coco: coco["annotations"][0].update(bbox=[0.1, 0.1, 0.2, 0.2]), "shares of the image"),
        (lambda coco: coco["annotations"][0].update(bbox=[120, 50, 160, 70]), "far outside"),
        (lambda coco: coco["images"][0].update(id="7.jpg"), "Check image_id"),
        (lambda coco: coco.pop("annotations"), "lacks the entry 'annotations'"),
    ],
)
def test_a_faulty_coco_file_names_its_fault(tmp_path, edit, words):
    with pytest.raises(SkerryError, match=words):
        read_dataset(sea_drones_see(tmp_path, edit))


@pytest.mark.parametrize(
    "label",
    [
        "1 0.2 0.2 0.2 0.2",
        "\ufeff# class x y w h\r\n\r\n1\t0.2  0.2 0.2 0.2 \r\n",
        "1, 0.2, 0.2, 0.2, 0.2",
        "1;0,2;0,2;0,2;0,2",
        "1 0.1 0.1 0.3 0.1 0.2 0.3",
    ],
)
def test_ultralytics_labels_however_they_are_written(tmp_path, label):
    labelled, empty = ultralytics(tmp_path, label).images
    assert labelled.xyxy == pytest.approx(np.array(BOX))
    assert (labelled.class_id.tolist(), len(empty.xyxy)) == ([1], 0)


@pytest.mark.parametrize(
    "description",
    [
        "path: /content/elsewhere\nval: images\\val\nnames: {1: boat, 0: swimmer}",
        "val: [../images/val]\nnames: {'0': swimmer, '1': boat}",
        "val: list.txt\nnames: [swimmer, boat]",
    ],
)
def test_ultralytics_descriptions_as_tools_write_them(tmp_path, description):
    write(tmp_path / "list.txt", "./images/val/a.jpg\n")
    dataset = ultralytics(tmp_path, "1 0.2 0.2 0.2 0.2", description)
    assert dataset.class_names[dataset.images[0].class_id[0]] == "boat"


def test_a_converted_ignored_class_stays_ignored(tmp_path):
    dataset = ultralytics(tmp_path, "0 0.2 0.2 0.2 0.2", "val: images/val\nnames: [ignored, swimmer]")
    assert (dataset.class_names, len(dataset.images[0].ignored_xyxy)) == (("swimmer",), 1)


@pytest.mark.parametrize(
    "label",
    [
        "2 .2 .2 .2 .2",
        "0.5 .2 .2 .2 .2",
        "0 40 20 40 20",
        "0 .2 .2 .2 .2 .9",
        "0 nan 0 0 0",
        "#N/A .2 .2 .2 .2",
    ],
)
def test_a_faulty_ultralytics_label_names_its_file(tmp_path, label):
    with pytest.raises(SkerryError, match=r"a\.txt"):
        ultralytics(tmp_path, label)


def test_images_with_no_label_files_at_all_are_refused(tmp_path):
    write(tmp_path / "images/val/a.jpg")
    with pytest.raises(SkerryError, match="has no labels"):
        read_dataset(write(tmp_path / "data.yaml", "train: images/val\nnames: [swimmer]"))


def test_visdrone_keeps_ten_classes_and_ignores_the_rest(tmp_path):
    write(tmp_path / "images/a.jpg")
    write(tmp_path / "annotations/a.txt", "20,10,40,20,1,4,0,1,\n0,0,9,9,0,0,0,0\n1,1,9,9,0,11,0,0\n")
    dataset = read_dataset(tmp_path)
    (image,) = dataset.images
    assert (image.xyxy.tolist(), dataset.class_names[image.class_id[0]]) == (BOX, "car")
    assert len(image.ignored_xyxy) == 2


def test_derived_labels_sit_on_the_drawn_pixels():
    dataset = scattered(1)
    for image in (shrunk(dataset.images[0], 0.5), *far_set(dataset).images):
        stats = cv2.connectedComponentsWithStats((image.read()[..., 0] < 45).astype(np.uint8))[2][1:]
        seen = np.column_stack((stats[:, :2], stats[:, :2] + stats[:, 2:4]))
        assert len(seen) == len(image.xyxy)
        assert np.abs(seen[:, None] - image.xyxy).max(axis=2).min(axis=0).max() <= 0.5


def test_labels_past_the_limit_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("skerry.learn.datasets.MAX_FILE_MB", 1)
    (tmp_path / "labels.json").write_bytes(bytes(1_000_001))
    with pytest.raises(SkerryError, match="over the limit of 1 MB"):
        read_dataset(tmp_path / "labels.json")
