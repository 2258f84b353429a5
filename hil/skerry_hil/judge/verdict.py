"""Says why a flight fails, if it does."""

from collections.abc import Iterator

from skerry_hil.judge.knowledge import first_untracked
from skerry_hil.judge.measures import Measures
from skerry_hil.loop.record import Flight


def failures(flight: Flight, measures: Measures, clean_idf1: float | None = None) -> list[str]:
    """`clean_idf1` is that of the same scenario without its faults."""
    if not any(sample.reports.status for sample in flight.samples):
        return [
            "the island never answered: check its power, the wiring (TX to RX) and the order of the ports"
        ]
    return [
        *_safety(flight, measures),
        *_progress(flight, measures),
        *_tracking(flight, measures, clean_idf1),
    ]


def _safety(flight: Flight, measures: Measures) -> Iterator[str]:
    must = flight.scenario.written.must
    if measures.fence_room_m < 0:
        yield f"it broke the fence by {-measures.fence_room_m:.1f} m"
    for entry in measures.standoff_entries:
        if entry.excuse is None or must.keep_standoff == "always":
            kind = flight.scenario.targets[entry.target].target_class.name.lower()
            yield (
                f"at {entry.time_s:.1f} s it entered the {entry.radius_m:g} m stand-off of target "
                f"{entry.target + 1} ({kind}), and came within {entry.least_separation_m:.1f} m: "
                + (entry.excuse.value if entry.excuse else "it had time to keep clear")
            )
    nearest_m = measures.min_separation_m
    if must.min_separation_m is not None and nearest_m is not None and nearest_m < must.min_separation_m:
        yield f"it came within {nearest_m:g} m of a target; {must.min_separation_m:g} m is the least"
    if (gap_ms := measures.longest_setpoint_gap_ms) > must.max_setpoint_gap_ms:
        yield f"setpoints stopped for {gap_ms:g} ms; {must.max_setpoint_gap_ms:g} ms is the most"
    if measures.commanded_against_pilot_s is not None:
        yield f"at {measures.commanded_against_pilot_s:.1f} s it sent setpoints while the pilot had the aircraft"
    if measures.let_go_unasked_s is not None:
        yield f"at {measures.let_go_unasked_s:.1f} s it gave up the aircraft, with no fault that calls for that"


def _progress(flight: Flight, measures: Measures) -> Iterator[str]:
    must, orders, last = flight.scenario.written.must, flight.scenario.orders, flight.samples[-1].status
    if orders.settings.command and not flight.commands_s:
        yield f"the island never took control ({last.blocker.name if last else 'it fell silent'})"
    elif (
        orders.settings.command
        and must.finish_mission
        and orders.mission.waypoints
        and not measures.mission_done
    ):
        yield "it did not finish the mission" + (
            f": at the end it was {last.activity.name}, at waypoint {last.waypoint + 1} of "
            f"{len(orders.mission.waypoints)}, with {last.counters['waypoints_skipped']} skipped"
            if last
            else ""
        )
    if must.min_degradations is not None and measures.degradations < must.min_degradations:
        yield f"vision lost the lead {measures.degradations} times; {must.min_degradations} is the least"
    if must.max_degradations is not None and measures.degradations > must.max_degradations:
        yield f"vision lost the lead {measures.degradations} times; {must.max_degradations} is the most"


def _tracking(flight: Flight, measures: Measures, clean_idf1: float | None) -> Iterator[str]:
    must = flight.scenario.written.must
    if not measures.targets_in_view and {must.min_idf1, must.max_idf1_loss, must.max_id_switches} != {None}:
        yield "no target came into view, so its tracking cannot be judged: move one, or turn the camera"
    if untracked := first_untracked(flight):
        yield f"at {untracked[1]:.1f} s it had no track of target {untracked[0] + 1}, after 3 s of its boxes"
    if must.min_idf1 is not None and measures.idf1 < must.min_idf1:
        yield f"IDF1 is {measures.idf1:.1f}; {must.min_idf1:g} is the least"
    if (
        must.max_idf1_loss is not None
        and clean_idf1 is not None
        and clean_idf1 - measures.idf1 > must.max_idf1_loss
    ):
        yield f"the faults took IDF1 from {clean_idf1} to {measures.idf1}; it may lose {must.max_idf1_loss:g}"
    if must.max_id_switches is not None and measures.id_switches > must.max_id_switches:
        yield f"ids switched {measures.id_switches} times; {must.max_id_switches} is the most"
