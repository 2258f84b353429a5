"""The operator's whole flow, in Chromium."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from pyproj import Geod

from tests.ground import rig
from tests.review import footage

expect.set_options(timeout=rig.DEADLINE_S * 1000)
COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...times) { window.tones++; start.apply(this, times); };
"""
WGS84 = Geod(ellps="WGS84")


def width_of(page, selector):
    return page.locator(selector).first.evaluate("image => image.naturalWidth")


def test_from_an_alert_to_a_position_passed_on(ground, page, tmp_path):
    page.add_init_script(COUNT_TONES)
    page.goto(ground.url)
    expect(page.locator("#search-name")).to_contain_text("Search")
    page.keyboard.press("r")
    page.fill("#place-text", "nonsense")
    page.keyboard.press("Enter")
    expect(page.locator("#place-error")).to_contain_text("Write it as")
    page.fill("#place-text", "53°41,5'N 7°11'E")
    page.keyboard.press("Enter")
    expect(page.locator("#sound")).to_have_text("Sound on")

    with rig.Aircraft(tmp_path, ground.broker_port).flying() as aircraft:
        aircraft.spots_px = [(320, 180)]
        expect(page.locator("#alarm")).to_contain_text("New: Swimmer 1")
        assert page.evaluate("tones") > 0
        page.keyboard.press("Space")
        expect(page.locator("#alarm")).to_be_hidden()
        expect(page.locator("#detail .position")).to_have_text("53°42.000'N\n007°12.000'E")
        bearing_deg, _, range_m = WGS84.inv(7 + 11 / 60, 53 + 41.5 / 60, 7.2, 53.7)
        expect(page.locator("#detail .range")).to_have_text(f"{bearing_deg:03.0f}°T {range_m / 1852:.2f} NM")
        expect(page.locator("#aircraft")).to_contain_text("Battery 22.4 V")
        rig.wait_for(lambda: width_of(page, "#list img") == 48)
        page.keyboard.press("f")
        rig.wait_for(lambda: width_of(page, "#frame img") == 640)
        page.keyboard.press("Escape")

        page.click("#dismiss")
        expect(page.locator("#list li")).to_have_count(0)
        page.click("#toast button")
        expect(page.locator("#list li")).to_have_count(1)
        page.keyboard.press("c")
        expect(page.locator("#list li")).to_contain_text("CONFIRMED")
    expect(page.locator(".craft.stale")).to_contain_text("OFFLINE")

    page.reload()
    expect(page.locator("#list li")).to_contain_text("CONFIRMED")
    expect(page.locator("#alarm")).to_be_hidden()
    page.click("#open-export")
    with page.expect_download() as download:
        page.click("text=GPX")
    assert "<name>1 swimmer</name>" in download.value.path().read_text()


def test_an_alarm_outlasts_a_reload_until_it_is_answered(ground, page):
    ground.publish(rig.alert(41), rig.alert(42))
    ground.get(f"/api/targets/{ground.targets(2)[1]['id']}", "PATCH", {"decision": "confirmed"})
    page.add_init_script(COUNT_TONES)
    page.goto(ground.url)
    expect(page.locator("#alarm")).to_have_text("New: Swimmer 1 – tap to see")
    page.reload()
    expect(page.locator("#alarm")).to_have_text("New: Swimmer 1 – tap to see")
    page.keyboard.press("m")
    rig.wait_for(lambda: page.evaluate("tones"))
    page.click("#alarm")

    page.goto("about:blank")
    ground.publish(rig.alert(42, seq=1, again=1))
    page.goto(ground.url)
    expect(page.locator("#alarm")).to_have_text("Seen again: Swimmer 2 – tap to see")
    ground.publish(rig.alert(41, uav_id="Rescue 2"))
    expect(page.locator("#list li").first).to_contain_text("MAY BE 1")
    page.click("#alarm")
    expect(page.locator("#detail .notes")).to_contain_text("May be target 1 or 2, from another flight")
    page.reload()
    expect(page.locator("#list li")).to_have_count(3)
    expect(page.locator("#alarm")).to_be_hidden()


def test_markup_stays_text_and_old_alerts_stay_quiet(ground, page):
    markup = "<img src=x id=made>"
    page.goto(ground.url)
    expect(page.locator("#search-name")).to_contain_text("Search")
    ground.publish(f'{{"uav_id":"{markup}","camera":"{markup}","geo":[53.7,7.2,9]}}', topic="uav/status")
    ground.publish(rig.alert(1, uav_id=markup, **{"class": markup}), rig.alert(2, age_s=86_400))
    expect(page.locator("#list li")).to_contain_text([markup, "OLD FLIGHT"])
    expect(page.locator("#aircraft")).to_contain_text(markup)
    page.keyboard.press("n")
    page.fill("#note-text", markup)
    page.keyboard.press("Enter")
    expect(page.locator(".notes")).to_contain_text(f"“{markup}”")
    expect(page.locator("#made")).to_have_count(0)
    expect(page.locator("#alarm")).to_be_hidden()


def test_found_again_is_split_and_a_new_search_clears_the_list(ground, page):
    ground.publish(rig.alert(31), rig.alert(31, seq=1, again=1, geo=[53.71, 7.2, 0]))
    page.goto(ground.url)
    page.click("#split")
    expect(page.locator("#list li")).to_have_count(2)
    page.on("dialog", lambda question: question.accept())
    page.click("#open-more")
    page.click("#new-search")
    expect(page.locator("#list li")).to_have_count(0)
    page.keyboard.press("a")
    page.click("#pick")
    page.click("#map")
    expect(page.locator("#detail")).to_contain_text("Added by hand")


def test_typed_positions(ground, page):
    page.goto(ground.url)
    place = [53.74, -7.16]
    clear = [
        "53.74, -7.16",
        "53,74 -7,16",
        "53 44.4 N 7 9.6 W",
        "n53°44'24\" w007°09'36\"",
        "007-09.6W 53-44.4N",
    ]
    unclear = [
        "",
        "53.74",
        "53,74",
        "53 61 N 7 9 W",
        "53 44 7",
        "91, 7",
        "53N 7N",
        "-53S 7E",
        "53.5 44 N 7 E",
        "53 44 N 7 9 O",
    ]
    parsed = page.evaluate(
        "async (texts) => texts.map((await import('/page/geo.js')).parsePosition)", clear + unclear
    )
    assert parsed == [pytest.approx(place)] * len(clear) + [None] * len(unclear)


def test_key_chart_and_a_station_that_dies(page, tmp_path):
    with closing(sqlite3.connect(tmp_path / "chart.mbtiles")) as chart, chart:
        chart.executescript(
            "CREATE TABLE metadata (name, value); CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)"
        )
        chart.execute("INSERT INTO metadata VALUES ('attribution', '<img src=x id=made>Survey')")
        # 53.7°N 7.2°E is in column 532 and row 330 of zoom 10, and MBTiles counts rows from the south.
        magenta = cv2.imencode(".png", np.full((256, 256, 3), (255, 0, 255), np.uint8))[1].tobytes()
        chart.execute("INSERT INTO tiles VALUES (10, 532, 693, ?)", [magenta])
    with rig.Ground(
        tmp_path, "--chart", tmp_path / "chart.mbtiles", "--lan", "--address", "127.0.0.1"
    ) as ground:
        ground.get("/api/targets", "POST", {"position": [53.7, 7.2]})
        page.goto(ground.url)
        page.fill("#key", ground.key.upper())
        page.keyboard.press("Enter")
        expect(page.locator("#list li")).to_have_count(1)

        def magenta_share():
            shown = cv2.imdecode(np.frombuffer(page.locator("#map").screenshot(), np.uint8), cv2.IMREAD_COLOR)
            return (shown == (255, 0, 255)).all(axis=2).mean()

        rig.wait_for(lambda: magenta_share() > 0.8)
        expect(page.locator(".leaflet-control-attribution")).to_have_text("Survey")
        ground.kill()
        page.keyboard.press("d")
        expect(page.locator("#toast")).to_contain_text("NOT SAVED")
        expect(page.locator("#problems")).to_contain_text("No connection")
        rig.wait_for(lambda: not rig.is_listening(ground.broker_port))
        ground.start()
        expect(page.locator("#problems")).to_be_empty()


def test_review_from_the_best_find_to_a_missed_one(page, tmp_path, monkeypatch):
    monkeypatch.setattr("skerry.cli.detect.make_detector", lambda _: footage.SpotDetector())
    (card := tmp_path / "card").mkdir()
    footage.write_photo(card / "a.jpg", footage.sea((100, 100), (500, 400)), **footage.gimbal(-90, 0))
    footage.write_photo(card / "b.jpg", footage.sea((300, 200)), has_gps=False, clock="2024:07:02 09:00:00")
    assert footage.detect(tmp_path / "out", card, "--takeoff-above-sea", 0, "--timezone=-03:00") == 0
    with rig.Ground(tmp_path, tmp_path / "out") as ground:
        page.goto(ground.url)
        expect(page.locator("#list li")).to_have_count(3)
        rig.wait_for(lambda: width_of(page, "#list img") == 224)
        for key in "dc":
            page.keyboard.press(key)
        expect(page.locator("#list li")).to_contain_text(["CONFIRMED", "POSSIBLE"])
        page.keyboard.press("f")
        rig.wait_for(lambda: width_of(page, "#frame img") == 640)
        page.select_option("#file", "a.jpg")
        expect(page.locator("#frame .leaflet-tooltip")).to_have_count(2)
        page.click("#mark")
        page.keyboard.press("Enter")
        expect(page.locator("#viewer-note")).to_have_text("Swimmer 4 added.")
        ground.kill()
        ground.start()
        targets = ground.targets()
    assert sorted(target["decision"] for target in targets) == ["confirmed", "confirmed", "dismissed", "open"]
    assert footage.north_east_m(targets[3]["position"][::-1]) == pytest.approx((0, 0), abs=1)
    assert targets[3]["seen_s"] == footage.NOON_UTC
    assert not ground.home.exists()
