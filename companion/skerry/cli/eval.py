"""`skerry eval`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skerry.cli.options import add_detector_arguments, make_detector
from skerry.errors import SkerryError
from skerry.files import set_aside
from skerry.learn import needing_train_extra
from skerry.vision.settings import DEFAULT_BUDGET, SCORING_CONFIDENCE

if TYPE_CHECKING:
    from skerry.learn.datasets import Dataset
    from skerry.vision.detector import Detector

STUDIES = ("models", "looks", "input_sizes", "filters", "selectors", "ablations")
TABLE_FLAGS = ("only", "compare", "fit_data", "fit_images", "right_images")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        help="a COCO .json, an Ultralytics .yaml (its val part) or a VisDrone folder",
    )
    parser.add_argument("--images", type=Path, help="the COCO file's images (default: found near it)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here")
    parser.add_argument(
        "--far", action="store_true", help="paste each image under 2,000 px wide on a 4K canvas"
    )
    parser.add_argument(
        "--stills", action="store_true", help="search each image in full, as detect does a photo"
    )
    parser.add_argument("--classes", nargs="+", metavar="NAME", help="score just these (default: all)")
    add_detector_arguments(parser, SCORING_CONFIDENCE)
    tables = parser.add_argument_group("tables", "these take minutes, and need the train extra")
    tables.add_argument("--tables", type=Path, metavar="DIR", help="write the papers' tables and plots here")
    tables.add_argument("--only", nargs="+", choices=STUDIES, help="make just these (default: all)")
    tables.add_argument("--compare", nargs="+", type=Path, metavar="MODEL", help="other models to list")
    tables.add_argument(
        "--fit-data", type=Path, help="training data, as --data, to fit the ablations' selectors on"
    )
    tables.add_argument("--fit-images", type=Path, help="its images, as --images")
    tables.add_argument("--right-images", type=Path, help="each image's stereo partner, under the same name")


def run(arguments: Namespace) -> int:
    from skerry.learn.datasets import read_dataset
    from skerry.learn.derived import far_set, with_classes
    from skerry.learn.evaluate import evaluate

    if arguments.json and arguments.json.resolve() == arguments.data.resolve():
        raise SkerryError(f"--json would overwrite the labels in {arguments.data}. Name another file.")
    if not arguments.tables and (given := [flag for flag in TABLE_FLAGS if getattr(arguments, flag)]):
        raise SkerryError(f"--{given[0].replace('_', '-')} is for the tables. Add --tables DIR.")
    if arguments.far and arguments.right_images:
        raise SkerryError("--far moves each image away from its stereo partner. Leave one of them out.")
    dataset = read_dataset(arguments.data, arguments.images, split="val")
    if arguments.classes:
        dataset = with_classes(dataset, arguments.classes)
    if arguments.far:
        dataset = far_set(dataset)
        if not dataset.images:
            raise SkerryError(f"{arguments.data} has no image under 2,000 px wide. Leave out --far.")
    detector = make_detector(arguments, confidence=SCORING_CONFIDENCE)
    if arguments.tables:
        _write_tables(arguments, dataset, detector)
    figures = evaluate(dataset, detector, arguments.stills)

    print(f"{'':24}{'AP':>7}{'AP50':>7}{'small':>7}")
    rows = {name: row.values() for name, row in figures["classes"].items()}
    for name, row in [*rows.items(), ("mean", [figures[key] for key in ("map", "map50", "ap_small")])]:
        print(f"{name:24}" + "".join(f"{'-':>7}" if value is None else f"{value:7.1f}" for value in row))
    print(f"{figures['images']} images, {figures['ms_per_frame']:.1f} ms a frame")
    found = {name.lower() for name in detector.class_names}
    if unpaired := [
        name for name, row in figures["classes"].items() if row["ap"] == 0 and name.lower() not in found
    ]:
        print(
            f"The mean counts 0 for {', '.join(unpaired)}, since the model has only "
            f"{', '.join(detector.class_names)}. Rename classes in the data, or choose with --classes."
        )
    if arguments.json:
        set_aside([arguments.json])
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    return 0


def _write_tables(arguments: Namespace, dataset: "Dataset", detector: "Detector") -> None:
    with needing_train_extra():
        from skerry.learn.datasets import read_dataset
        from skerry.learn.tables.report import set_aside_report, write_report
        from skerry.learn.tables.studies import Studies
        from skerry.vision.model import BUNDLED_MODEL

    # An Ultralytics file holds both parts.
    is_same = arguments.fit_data and arguments.fit_data.resolve() == arguments.data.resolve()
    if is_same and arguments.data.suffix.lower() not in {".yaml", ".yml"}:
        raise SkerryError("--fit-data is the data being scored. Give the training data.")
    studies = Studies(
        dataset,
        [arguments.model or BUNDLED_MODEL, *(arguments.compare or ())],
        detector.look_name,
        detector.confidence,
        DEFAULT_BUDGET if arguments.budget is None else arguments.budget,
        arguments.stills,
        arguments.fit_data and read_dataset(arguments.fit_data, arguments.fit_images),
        arguments.right_images,
        arguments.engine or "auto",
    )
    subject = (
        f"{arguments.model or 'The bundled model'} with the look {detector.look_name}, on {len(dataset.images)} "
        f"images of {arguments.data}{', far' * arguments.far}{', as stills' * arguments.stills}."
    )
    tables: dict[str, Any] = {}
    set_aside_report(arguments.tables)
    for name in arguments.only or STUDIES:
        tables |= getattr(studies, name)()
        # After each study, so that a long run that is stopped has something to show.
        page = write_report(tables, [subject, *studies.notes], arguments.tables)
    print(*studies.notes, f"The tables are in {page}.\n", sep="\n")
