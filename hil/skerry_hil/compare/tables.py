"""The comparison's tables: on the bench's flights, or on SeaDronesSee-MOT."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from tqdm import tqdm
from trackers.utils.cmc import CMC

from skerry.errors import SkerryError
from skerry.files import set_aside
from skerry.markdown import markdown_text
from skerry.tracking import Tracker
from skerry.values import Detections, Ints
from skerry.vision.boxes import ious
from skerry.vision.detector import Detector
from skerry_hil.bench import Bench
from skerry_hil.compare.peers import PEERS, STILL, Seen, best_scores, true_motions
from skerry_hil.compare.scoring import Scored, instant_sequence, labelled_sequence, scores, sequence_of
from skerry_hil.compare.seadronessee import FPS, LabelledFrame, read_videos
from skerry_hil.judge.identity import island_instants
from skerry_hil.loop.record import Flight
from skerry_hil.scenario import Scenario

USUAL_SCENARIOS = (
    "turning-camera",
    "close-group",
    "crossing-boats",
    "hidden-head",
    "out-and-back",
    "lag-50",
    "jitter-20",
    "jitter-300",
)
BY_BOX = "On the same boxes"
NOW = "On the island, where the targets are now"
FIGURES = ("MOTA", "IDF1", "HOTA")
MAX_SEEDS = 1_000


class Row(NamedTuple):
    table: str
    sequence: str
    tracker: str
    scores: dict[str, float]


def on_scenarios(bench: Bench, scenarios: Sequence[Scenario], seed_count: int) -> list[Row]:
    """Those with faults on the link go in the second table, since the peers sit before it."""
    if not 0 < seed_count <= MAX_SEEDS:
        raise SkerryError(f"--compare is {seed_count}. Give how many seeds to fly, from 1 to {MAX_SEEDS}.")
    rows: list[Row] = []
    for scenario in tqdm(scenarios, disable=None, leave=False):
        seeded = [scenario.with_seed(scenario.written.seed + number) for number in range(seed_count)]
        if scenario.spans("link", "blackout"):
            rows += _with_and_without_replay(bench, seeded)
        else:
            rows += _beside_peers([bench.fly(each) for each in seeded])
    return rows


def _with_and_without_replay(bench: Bench, seeded: Sequence[Scenario]) -> Iterator[Row]:
    for name, flights in (
        ("Skerry, with no fault", (bench.fly(each.without_faults()) for each in seeded)),
        ("Skerry", map(bench.fly, seeded)),
        ("Skerry without replay", map(replace(bench, without="replay").fly, seeded)),
    ):
        yield Row(
            NOW, seeded[0].name, name, scores([instant_sequence(island_instants(each)) for each in flights])
        )


def _beside_peers(flights: Sequence[Flight]) -> Iterator[Row]:
    scenario = flights[0].scenario

    def labelled(number: int, ids: list[Ints]) -> Scored:
        return labelled_sequence([shot.target_index + 1 for shot in flights[number].shots], ids)

    own = [
        labelled(number, [shot.track_ids for shot in flight.shots]) for number, flight in enumerate(flights)
    ]
    yield Row(BY_BOX, scenario.name, "Skerry", scores(own))
    clips = [
        list(
            map(
                Seen,
                (shot.detections for shot in flight.shots),
                true_motions(shot.camera for shot in flight.shots),
            )
        )
        for flight in flights
    ]
    for peer in PEERS:
        yield Row(
            BY_BOX, scenario.name, peer, best_scores(peer, clips, scenario.written.camera.fps, labelled)
        )


def on_seadronessee(labels: Path, images: Path | None, detector_arguments: dict[str, Any]) -> list[Row]:
    """In the image, with classes pooled. Without images, the labels serve as detections."""
    videos = read_videos(labels)
    detector = None if images is None else Detector(**detector_arguments)
    clips = [
        list(_detected(video, images, detector))
        if images and detector
        else [_as_seen(frame) for frame in video]
        for video in tqdm(videos, disable=None, leave=False)
    ]

    def overlapping(number: int, ids: list[Ints]) -> Scored:
        frames = zip(videos[number], clips[number], ids, strict=True)
        return sequence_of(
            [frame.track_ids for frame in videos[number]],
            [row_ids[row_ids > 0] for row_ids in ids],
            [ious(frame.xyxy, seen.detections.xyxy[row_ids > 0]) for frame, seen, row_ids in frames],
        )

    own = [overlapping(number, _followed(video, clips[number])) for number, video in enumerate(videos)]
    found = {"Skerry": scores(own)} | {peer: best_scores(peer, clips, FPS, overlapping) for peer in PEERS}
    return [Row(BY_BOX, labels.stem, name, figures) for name, figures in found.items()]


def _as_seen(frame: LabelledFrame) -> Seen:
    zeros = np.zeros(len(frame.xyxy), np.int64)
    return Seen(Detections(frame.xyxy, zeros + 0.9, zeros, zeros), STILL)


def _detected(video: Sequence[LabelledFrame], folder: Path, detector: Detector) -> Iterator[Seen]:
    detector.reset()
    optical_flow = CMC()
    for frame in video:
        # The labels name PNG files, and the smaller download holds JPEGs.
        named = folder / Path(frame.file_name).name
        path = next((path for path in (named, named.with_suffix(".jpg")) if path.is_file()), None)
        if path is None or (image := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)) is None:
            raise SkerryError(
                f"{named} is missing or is no image. Give --images the folder that holds this split."
            )
        found = detector(np.asarray(image, np.uint8))
        yield Seen(replace(found, class_id=0 * found.class_id), optical_flow.estimate(image, found.xyxy))


def _followed(video: Sequence[LabelledFrame], clip: Sequence[Seen]) -> list[Ints]:
    tracker = Tracker()
    return [
        tracker.update(seen.detections, round(frame.index_in_video * 1e6 / FPS)) * tracker.confirmed
        for frame, seen in zip(video, clip, strict=True)
    ]


def write(rows: Sequence[Row], folder: Path) -> str:
    """Writes tracking.json and tracking.md, and returns the second's text."""
    lines = []
    for table in dict.fromkeys(row.table for row in rows):
        lines += [
            f"## {table}",
            "",
            f"| {'':20} | {'':21} |  MOTA |  IDF1 |  HOTA | Id switches |",
            "|---|---|--:|--:|--:|--:|",
        ]
        lines += [
            f"| {markdown_text(row.sequence):20} | {row.tracker:21} | "
            + "".join(f"{row.scores[figure]:5.1f} | " for figure in FIGURES)
            + f"{row.scores['switches']:11} |"
            for row in rows
            if row.table == table
        ]
        lines.append("")
    folder.mkdir(parents=True, exist_ok=True)
    figures = {"version": 1, "rows": [row._asdict() for row in rows]}
    set_aside([folder / "tracking.json", folder / "tracking.md"])
    (folder / "tracking.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    (folder / "tracking.md").write_text(text := "\n".join(lines), encoding="utf-8")
    return text
