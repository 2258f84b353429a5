import json

import pytest
from pymavlink import mavwp

from skerry.errors import SkerryError
from skerry.link import Circle, Datum, Polygon, Waypoint
from skerry.link.mission_files import read_mission_and_fence, read_mission_file

A, B, C, D = (54.1, 7.1), (54.102, 7.1), (54.102, 7.103), (54.1, 7.103)
WAYPOINT, LOITER_FOR_EVER, LOITER_TURNS, LOITER_TIME, RETURN, LAND, TAKE_OFF = 16, 17, 18, 19, 20, 21, 22
SPLINE, DELAY, JUMP, SPEED, CAMERA = 82, 93, 177, 178, 206


def item(command, *first, at=(0, 0), height_m=0, frame=3):
    return command, frame, [*first, *[0] * (4 - len(first)), *at, height_m]


def go(at, height_m=30, *first, **more):
    return item(WAYPOINT, *first, at=at, height_m=height_m, **more)


def as_text(items):
    rows = [go(A, 5.5, frame=0), *items]
    lines = [
        "\t".join(map(str, [number, 0, frame, command, *parameters, 1]))
        for number, (command, frame, parameters) in enumerate(rows)
    ]
    return "\n".join(["QGC WPL 110", *lines, ""])


def simple_items(items):
    return [
        {"type": "SimpleItem", "command": command, "frame": frame, "params": parameters, "doJumpId": number}
        for number, (command, frame, parameters) in enumerate(items, 1)
    ]


def as_plan(items, entries=(), **parts):
    mission = {"version": 2, "items": [*simple_items(items), *entries], "plannedHomePosition": [*A, 5.5]}
    return json.dumps({"fileType": "Plan", "version": 1, "mission": mission, **parts})


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        path = tmp_path / "Suche Süd.txt"
        path.write_bytes(text.encode())
        return read_mission_file(path)

    return read_text


@pytest.fixture(params=[as_text, as_plan])
def read_items(request, read):
    return lambda *items: read(request.param(items))


def places(found):
    return [(waypoint.latitude_deg, waypoint.longitude_deg) for waypoint in found.mission.waypoints]


def test_the_pilots_items_are_listed_and_the_rest_loads(read_items):
    found = read_items(
        item(TAKE_OFF, height_m=20), go(B, 30, 5, 4), item(CAMERA, 25), go(C, 40, frame=0), item(RETURN)
    )
    assert found.mission.waypoints == (
        Waypoint(*B, 30, Datum.HOME, wait_s=5, accept_radius_m=4),
        Waypoint(*C, 40, Datum.MEAN_SEA_LEVEL),
    )
    assert found.mission.left_to_pilot == (
        "Item 1 (NAV_TAKEOFF)",
        "Item 3 (DO_SET_CAM_TRIGG_DIST)",
        "Item 5 (NAV_RETURN_TO_LAUNCH)",
    )
    assert found.notes == ()


def test_a_speed_holds_until_the_next(read_items):
    found = read_items(
        go(A),
        item(SPEED, 1, 4),
        go(B),
        item(SPEED, 1, -1),
        item(SPEED, 2, 1),
        go(C),
        item(SPEED, 0, -2),
        go(D),
    )
    assert [waypoint.speed_mps for waypoint in found.mission.waypoints] == [0, 4, 4, 0]
    assert found.mission.left_to_pilot == ("Item 5 (DO_CHANGE_SPEED)",)


def test_delays_and_loiters_wait(read_items):
    found = read_items(
        item(DELAY, 9), go(B, 30, 2), item(DELAY, 3), item(LOITER_TIME, 7), item(LOITER_FOR_EVER, at=C), go(D)
    )
    assert places(found) == [B, B, C]
    assert [(one.height_m, one.wait_s) for one in found.mission.waypoints] == [(30, 5), (30, 7), (30, 0)]
    assert found.mission.left_to_pilot == (
        "Item 1 (NAV_DELAY)",
        "Item 6 (NAV_WAYPOINT), after the loiter without end",
    )


def test_jumps_are_unrolled(read_items):
    assert places(read_items(go(A), go(B), go(C), item(JUMP, 2, 2), go(D))) == [A, B, C, B, C, B, C, D]
    assert places(read_items(go(A), item(JUMP, 4, -1), go(B), go(C))) == [A, C]


@pytest.mark.parametrize(
    ("items", "note"),
    [
        ([item(TAKE_OFF, height_m=20), go(B, 0)], "Item 2 (NAV_WAYPOINT) has a height of 0"),
        ([item(LAND), go(B, 20)], "Waypoints follow Item 1 (NAV_LAND)"),
        ([item(SPLINE, at=B, height_m=20)], "straight lines"),
        ([go(B, 20, frame=0), go(C, 2, frame=0)], "3.5 m under the file's home"),
    ],
)
def test_what_may_surprise_is_noted(read_items, items, note):
    found = read_items(*items)
    assert found.mission.waypoints[0].height_m == 20
    assert [note in line for line in found.notes] == [True]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (item(LOITER_TURNS, 2, at=B), r"Item 2 \(NAV_LOITER_TURNS\) is not something"),
        (item(DELAY, -1, 12, 30), r"Item 2 \(NAV_DELAY\) is not something"),
        (item(54321), "command 54321"),
        (go(B, frame=10), "Item 2 .* follows the terrain"),
        (go(B, frame=1), "Item 2 .* frame 1"),
        (item(JUMP, 1, -1), "repeats for ever"),
        (item(JUMP, 9, 1), "jumps to item 9"),
        (item(JUMP, 2, 10**9), "over 200,000 items"),
        (go((95, 7)), "latitude of 95"),
        (go(B, float("inf")), "not a finite number"),
    ],
)
def test_what_the_island_cannot_hold_is_refused_by_name(read_items, bad, message):
    with pytest.raises(SkerryError, match=f"Süd.txt: .*{message}"):
        read_items(go(A), bad)


def test_a_first_waypoint_needs_a_position(read_items):
    with pytest.raises(SkerryError, match="has no position"):
        read_items(go((0, 0)))


def test_both_kinds_of_file_give_the_same_fence(read):
    zones = (
        Polygon((A, B, C, D)),
        Polygon((A, B, C), False),
        Polygon((B, C, D), False),
        Circle(*B, 20, False),
    )
    items = [item(5001, 4, at=at) for at in (A, B, C, D)] + [
        item(5002, 3, at=at) for at in (A, B, C, B, C, D)
    ]
    assert read(as_text([*items, item(5004, 20, at=B)])).fence.zones == zones
    fence = {
        "version": 2,
        "polygons": [
            {"inclusion": one.keep_in, "polygon": [*one.vertices_deg, one.vertices_deg[0]]}
            for one in zones[:3]
        ],
        "circles": [{"inclusion": False, "circle": {"center": B, "radius": 20}}],
    }
    assert read(as_plan([], geoFence=fence)).fence.zones == zones
    assert read(as_plan([], geoFence={"version": 1, "polygon": [A, B, C, D]})).fence.zones == zones[:1]


@pytest.mark.parametrize("points", [[A, B, C, A], [D, A, B, C, A]])
@pytest.mark.parametrize("separator", [" ", "\t", ",", ", ", ";"])
def test_a_list_of_corners_is_a_fence_with_or_without_a_return_point(read, points, separator):
    text = "#saved by APM Planner\n" + "".join(f"{north}{separator}{east}\n" for north, east in points)
    assert read(text).fence.zones == (Polygon((A, B, C)),)


def test_patterns_rally_points_and_old_items(read):
    scan = {"Items": simple_items([go(B), item(CAMERA), go(C)])}
    entries = [
        {"complexItemType": "CorridorScan", "version": 3, "TransectStyleComplexItem": scan},
        {"command": WAYPOINT, "frame": 3, "params": [0, 0, 0, None], "coordinate": [*D, 30]},
        {"complexItemType": "vtolLandingPattern", "version": 1},
    ]
    found = read(as_plan([], entries, rallyPoints={"points": [[*A, 20]]}))
    assert places(found) == [B, C, D]
    assert [line.partition(" (")[0] for line in found.mission.left_to_pilot] == [
        "Item 1.2",
        "Item 3",
        "Rally point 1",
    ]


CLEAN = as_text([go(B, 30.5), go(C)])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", "  ").lower(),
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace("\n", "\t\t\n\n"),
        "2024 search, sector 4\n" + CLEAN.replace("\n2", "\n# the far corner\n2"),
        CLEAN.replace("QGC WPL 110", "seq\tcurrent\tframe"),
    ],
)
def test_a_text_file_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == read(CLEAN)
    assert places(read(text)) == [B, C]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no waypoints or corners"),
        ("QGC WPL 110\n", "no waypoints or corners"),
        (as_text([]), "no mission and no fence"),
        (CLEAN.replace("110", "100", 1), "version 100"),
        (CLEAN[:-8], "Line 4 has 10 columns"),
        (CLEAN.replace("30.5", "3O.5"), "Line 3 is not a row of numbers"),
        (CLEAN.replace("\n1\t", "\n1.5\t"), "not whole"),
        (CLEAN.replace("\n2\t", "\n3\t"), "Line 4 is item 3, which is out of order"),
        (
            as_text([item(5001, 4, at=at) for at in (A, B, C)] + [item(5004, 9, at=A)]),
            "4 corners, but it has 3",
        ),
        (as_text([item(5001, 4, at=at) for at in (A, C, B, D)]), "crosses itself"),
        ("54.1 7.1\n54.2 7.1\n54.2 7.2\n54.1 7.2\n", "Repeat the first corner"),
        (as_plan([go(A)])[:-9], "not a whole plan"),
        ('{"a":' * 5000, "not a whole plan"),
        ('{"type": "FeatureCollection"}', "fileType"),
        (as_plan([], [{"command": 16}]), "Item 1 lacks"),
        (as_plan([], geoFence={"version": 3}), "fence is of version 3"),
        (as_plan([], geoFence={"polygons": [{"polygon": [A, B, C]}]}), "geoFence.polygons.0.inclusion"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_gets_one_line(read, text, message):
    with pytest.raises(SkerryError, match=message) as refusal:
        read(text)
    assert "\n" not in str(refusal.value)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(SkerryError, match="is not a file"):
        read_mission_file(tmp_path)
    with (tmp_path / "flight.mp4").open("wb") as video:
        video.truncate(2**26)
    with pytest.raises(SkerryError, match="over 32 MB"):
        read_mission_file(tmp_path / "flight.mp4")


def test_a_fence_file_replaces_the_missions_fence(tmp_path):
    mission, fence, bare = tmp_path / "a.plan", tmp_path / "b.txt", tmp_path / "c.txt"
    mission.write_text(as_plan([go(A)], geoFence={"polygon": [A, B, C]}))
    fence.write_text(as_text([item(5003, 500, at=A)]))
    bare.write_text(CLEAN)
    assert read_mission_and_fence(mission, None).fence.zones == (Polygon((A, B, C)),)
    both = read_mission_and_fence(mission, fence)
    assert (places(both), both.fence.zones) == ([A], (Circle(*A, 500),))
    assert places(read_mission_and_fence(None, fence)) == []
    with pytest.raises(SkerryError, match="holds no fence"):
        read_mission_and_fence(mission, bare)


@pytest.mark.parametrize(
    ("name", "waypoints", "zones", "left_to_pilot"),
    [
        ("lake/mission.plan", 44, 1, 1),
        ("lake/trail.plan", 0, 1, 2),
        ("mavsdk/qgroundcontrol_sample.plan", 3, 0, 3),
        ("mavsdk/qgroundcontrol_sample_with_survey.plan", 8, 0, 5),
        ("mavsdk/qgroundcontrol_sample_with_digicam_control.plan", 0, 0, 1),
        ("pymavlink/fence-110.txt", 0, 3, 0),
    ],
)
def test_real_files_load(shared, name, waypoints, zones, left_to_pilot):
    found = read_mission_file(shared / "data/missions" / name)
    counts = map(len, (found.mission.waypoints, found.fence.zones, found.mission.left_to_pilot))
    assert tuple(counts) == (waypoints, zones, left_to_pilot)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("with_structured_scan", r"Item 2 \(StructureScan\)"),
        ("with_survey_missing_items", r"Item 2 \(survey\) holds no waypoints"),
        ("with_survey_wrong_version", r"Item 2 \(survey\) is of version 9"),
        ("without_mission", "no mission and no fence"),
        ("wrong_mission_version", "mission is of version 7"),
        ("wrong_overall_version", "plan is of version 42"),
    ],
)
def test_real_plans_that_are_invalid_are_refused(shared, name, message):
    with pytest.raises(SkerryError, match=message):
        read_mission_file(shared / f"data/missions/mavsdk/qgroundcontrol_sample_{name}.plan")


def test_real_text_files_read_as_in_pymavlink(shared):
    route, fence = mavwp.MAVWPLoader(), mavwp.MAVFenceLoader()
    route.load(str(path := shared / "data/missions/dronekit/mpmission.txt"))
    assert places(read_mission_file(path)) == [
        (one.x, one.y) for one in route.wpoints[1:] if one.command == WAYPOINT
    ]
    fence.load(str(path := shared / "data/missions/pymavlink/fence.txt"))
    assert read_mission_file(path).fence.zones == (Polygon(tuple(fence.polygon()[:-1])),)


def test_a_damaged_first_row_is_not_taken_for_a_title(tmp_path):
    path = tmp_path / "fence.waypoints"
    rows = ["O 0 0 5004 20 0 0 0 53.700100 7.200100 0 1", "1 0 0 5003 500 0 0 0 53.700000 7.200000 0 1"]
    path.write_text("\n".join(["QGC WPL 110", *rows]))
    with pytest.raises(SkerryError, match="Line 2 is not a row of numbers"):
        read_mission_file(path)


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_is_no_comment_that_drops_a_corner(tmp_path, error):
    path = tmp_path / "fence.txt"
    path.write_text(f"53.1 7.1\n53.2 7.1\n{error} 7.2\n53.1 7.2\n53.1 7.1\n")
    with pytest.raises(SkerryError, match="Line 3 is not a row of numbers"):
        read_mission_file(path)


def test_a_typeset_minus_is_a_minus(tmp_path):
    path = tmp_path / "fence.txt"
    path.write_text("53.1 -7.1\n53.2 \u22127.1\n53.1 -7.2\n53.1 -7.1\n", encoding="utf-8")
    assert read_mission_file(path).fence.zones[0].vertices_deg[1] == (53.2, -7.1)
