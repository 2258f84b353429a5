"""What the recorder would have kept of the serial lines in a flight of the bench."""

from unittest.mock import patch

from skerry.capture.mavlink_pose import MavlinkPose
from skerry.recording import records
from skerry.recording.reader import Entry
from skerry.recording.replay import Replay
from skerry.runtime.island_feed import IslandFeed
from skerry_hil.bench import Bench


def entries_of(scenario):
    entries = []
    step, send, hear = IslandFeed.step, IslandFeed.send, MavlinkPose.step

    def kept(topic, now_us, data):
        entries.extend([Entry(topic, now_us, data)] if data else [])
        return data

    def tapped_step(feed, now_us, received):
        return kept(
            records.TO_ISLAND, now_us, step(feed, now_us, kept(records.FROM_ISLAND, now_us, received))
        )

    with (
        patch.object(IslandFeed, "step", tapped_step),
        patch.object(IslandFeed, "send", lambda *a: kept(records.TO_ISLAND, a[1], send(*a))),
        patch.object(MavlinkPose, "step", lambda *a: hear(*a[:2], kept(records.FROM_AUTOPILOT, *a[1:]))),
    ):
        Bench().fly(scenario)
    return entries


def replayed(entries, folder=None):
    replay = Replay(records.Setup([0]), folder)
    replay.run(entries)
    return replay.island
