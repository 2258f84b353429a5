import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation

from skerry.capture.gimbal_watch import GimbalWatch
from skerry.capture.mavlink_client import MavlinkClient
from skerry.capture.mavlink_pose import MavlinkPose
from skerry.capture.mount import Mount
from skerry.capture.poses import NoPose
from skerry.capture.recorded.tlog import read_tlog
from skerry.capture.rotation import from_euler, to_euler
from skerry.capture.takeoff import Takeoff
from skerry.geo import Camera, Lens, LocalFrame, View
from skerry.values import Anchor
from skerry_hil.autopilot import ARDUCOPTER, PX4, SensorErrors, SimulatedAutopilot
from skerry_hil.autopilot.telemetry import UNIX_TIME_AT_START_US

ANCHOR = Anchor(53.7, 7.2)
OUR_CLOCK_AHEAD_US = 987_654_321
STEP_US = 10_000
both = pytest.mark.parametrize("flavour", [ARDUCOPTER, PX4], ids=lambda flavour: flavour.name)


class Rig:
    def __init__(self, flavour=ARDUCOPTER, source=None, anchor=ANCHOR, height_above_sea_m=100, **start):
        self.autopilot = SimulatedAutopilot(flavour, anchor, height_above_sea_m=height_above_sea_m, **start)
        self.source = source or MavlinkPose(takeoff_above_sea_m=0)
        self.frame = LocalFrame(anchor)
        self.truth = []
        self._to_autopilot = self._on_the_wire = b""

    @property
    def now_us(self):
        return self.autopilot.now_us + OUR_CLOCK_AHEAD_US

    def run(self, seconds, every_steps=1):
        for step in range(round(seconds * 1e6 / STEP_US)):
            self._on_the_wire += self.autopilot.step(self.autopilot.now_us + STEP_US, self._to_autopilot)
            self._to_autopilot = b""
            self.truth.append(self.autopilot.true_camera_pose())
            if step % every_steps == 0:
                self._to_autopilot, self._on_the_wire = self.source.step(self.now_us, self._on_the_wire), b""
        return self

    def state(self):
        return self.source.at(self.now_us)

    def centre_m(self):
        view = View(Camera(Lens(1.4), 1920, 1080), self.state().pose, self.frame)
        return view.to_sea(np.array([[960.0, 540.0]]))[0]


@both
@pytest.mark.parametrize(("nose_deg", "locked"), [(0, False), (0, True), (-130, False), (-130, True)])
def test_a_camera_that_points_east_sees_east_wherever_the_nose_points(flavour, nose_deg, locked):
    rig = Rig(flavour, heading_rad=math.radians(nose_deg))
    rig.autopilot.gimbal.yaw_locked = locked
    rig.autopilot.gimbal.yaw_rad = math.radians(90 if locked else 90 - nose_deg)
    assert rig.run(1).centre_m() == pytest.approx((0, 100), abs=0.02)


@pytest.mark.parametrize("datum", [{"takeoff_above_sea_m": 40}, {"sea_level_amsl_m": 395}])
def test_launched_from_a_cliff_above_a_lake(datum):
    rig = Rig(source=MavlinkPose(**datum), anchor=Anchor(47.7, 9.3, 395), takeoff_above_sea_m=40).run(1)
    assert rig.centre_m() == pytest.approx((100, 0), abs=0.02)
    assert rig.state().sea_level_amsl_m == pytest.approx(395)


def test_launched_from_a_boat_that_sails_on_and_takes_home_with_it():
    rig = Rig(source=MavlinkPose(takeoff_above_sea_m=3), takeoff_above_sea_m=3).run(2)
    estimator = rig.autopilot.estimator
    estimator.home = estimator.home._replace(latitude_deg=53.71, altitude_amsl_m=11)
    assert rig.run(2).centre_m() == pytest.approx((100, 0), abs=0.02)


def test_mount_offsets_turn_and_move_the_camera():
    mount = Mount(yaw_rad=math.pi / 2, pitch_down_rad=math.radians(15), offset_frd_m=(0.5, 0, 1))
    rig = Rig(source=MavlinkPose(mount, takeoff_above_sea_m=0), heading_rad=math.pi / 2).run(1)
    assert rig.centre_m() == pytest.approx((-99 / math.tan(math.radians(60)), 0.5), abs=0.02)


def test_a_fixed_camera_leans_with_the_airframe():
    mount = Mount(gimbal=False, yaw_rad=0.3, pitch_down_rad=0.7)
    rig = Rig(source=MavlinkPose(mount, takeoff_above_sea_m=0))
    rig.autopilot.move_sticks((10, 6, 0))
    pose, airframe = rig.run(8).state().pose, rig.autopilot.airframe
    body = Rotation.from_euler("ZYX", [airframe.heading_rad, airframe.pitch_up_rad, airframe.roll_rad])
    expected = (body * Rotation.from_euler("ZYX", [0.3, -0.7, 0])).as_euler("ZYX")
    assert airframe.roll_rad > 0.05
    assert (pose.heading_rad, -pose.pitch_down_rad, pose.roll_rad) == pytest.approx(expected, abs=1e-4)


@given(st.floats(-3, 3), st.sampled_from([-math.pi / 2, -1.5707, -1.0, 0.2]), st.floats(-3, 3))
def test_angles_survive_straight_down(roll_rad, pitch_rad, yaw_rad):
    sent = np.float32(from_euler(roll_rad, pitch_rad, yaw_rad)).tolist()
    back = Rotation.from_euler("xyz", to_euler(sent))
    assert (back.inv() * Rotation.from_euler("xyz", [roll_rad, pitch_rad, yaw_rad])).magnitude() < 3e-4


@both
def test_pose_is_that_of_capture_time_through_south_with_bursts_and_drift(flavour):
    rig = Rig(flavour, heading_rad=math.radians(150), errors=SensorErrors(clock_drift_ppm=100))
    rig.autopilot.move_sticks((12, 0, -1))
    rig.run(3)
    for _ in range(15):
        for _ in range(7):
            rig.autopilot.airframe.heading_rad += 0.01
            rig.autopilot.gimbal.pitch_down_rad += 0.002
            rig.run(0.01, every_steps=1)
    rig.run(0.3, every_steps=7)
    for true in rig.truth[305:400]:
        pose = rig.source.at(true.time_us + OUR_CLOCK_AHEAD_US).pose
        places_m = [rig.frame.to_ne_m(each.latitude_deg, each.longitude_deg) for each in (pose, true)]
        assert math.dist(*places_m) < 0.05
        assert pose.height_above_sea_m == pytest.approx(true.height_above_sea_m, abs=0.02)
        assert abs(math.remainder(pose.heading_rad - true.heading_rad, math.tau)) < 0.002
        assert pose.pitch_down_rad == pytest.approx(true.pitch_down_rad, abs=0.001)


@both
def test_no_pose_before_a_fix_or_after_it_is_lost(flavour):
    rig = Rig(flavour, has_position=False)
    assert rig.state() == NoPose("no heartbeat from the autopilot")
    assert rig.run(2).state() == NoPose("the autopilot has no position fix")
    rig.autopilot.estimator.valid = True
    assert rig.run(0.5).state().pose.latitude_deg == pytest.approx(53.7)
    rig.autopilot.estimator.valid = False
    assert rig.run(0.6).state() == NoPose("the autopilot has no position fix")


@both
def test_resumes_after_a_reboot_with_the_same_sea_level(flavour):
    rig = Rig(flavour).run(5)
    rig.autopilot.reboot()
    assert isinstance(rig.run(1).state(), NoPose)
    assert rig.run(1 + 2).centre_m() == pytest.approx((100, 0), abs=0.02)
    assert set(rig.autopilot.commands) == {mavlink.MAV_CMD_SET_MESSAGE_INTERVAL}


@both
def test_utc_comes_from_the_gps_and_only_after_a_fix(flavour):
    rig = Rig(flavour, has_position=False).run(3)
    assert rig.source.utc_offset_us is None
    rig.autopilot.estimator.valid = True
    rig.run(2, every_steps=7)
    assert rig.source.utc_offset_us + OUR_CLOCK_AHEAD_US == pytest.approx(UNIX_TIME_AT_START_US, abs=2000)


def turn(rig, by_deg=40):
    for _ in range(20):
        rig.autopilot.airframe.heading_rad += math.radians(by_deg / 20)
        rig.run(0.1)
    return rig


def test_a_dead_gimbal_that_repeats_its_last_attitude_gives_no_pose_until_it_moves_again():
    rig = Rig(heading_rad=math.radians(170))
    rig.autopilot.gimbal.yaw_locked = True
    rig.run(1).autopilot.gimbal.dead = True
    assert "repeats one attitude" in turn(rig).state().reason
    assert isinstance(turn(rig, -40).state(), NoPose)
    rig.autopilot.gimbal.dead, rig.autopilot.gimbal.yaw_rad = False, math.pi / 2
    assert rig.run(0.2).centre_m() == pytest.approx((0, 100), abs=0.02)


@both
@pytest.mark.parametrize("locked", [False, True])
def test_a_live_gimbal_is_not_taken_for_dead_however_steady(flavour, locked):
    rig = Rig(flavour)
    rig.autopilot.gimbal.yaw_locked = locked
    rig.run(1).autopilot.gimbal.pitch_down_rad = math.pi / 2
    assert not isinstance(turn(rig.run(2)).state(), NoPose)


def test_a_gimbal_that_follows_the_nose_is_known_dead_once_it_has_wobbled():
    watch, steady = GimbalWatch(), from_euler(0, -0.8, 0)
    watch.observe(0, from_euler(math.radians(0.1), -0.8, 0), False, 0)
    for second, heading_rad in enumerate([0, 0, 0.1, 0.2, 0.5], 1):
        assert not watch.is_frozen
        watch.observe(second * 1_000_000, steady, False, heading_rad)
    assert watch.is_frozen


def test_zoom_is_followed_or_else_stops_positions():
    rigs = [Rig(source=MavlinkPose(takeoff_above_sea_m=0, max_zoom=most)) for most in (6, 1)]
    for rig in rigs:
        rig.run(1).autopilot.gimbal.zoom_percent = 40
    assert rigs[0].run(0.5).state().zoom == pytest.approx(3)
    assert "max_zoom" in rigs[1].run(0.5).state().reason


def test_another_aircraft_and_garbage_are_ignored():
    rig = Rig().run(1)
    stranger = mavlink.MAVLink(None, 2, 1)
    place = stranger.global_position_int_encode(1001, 100, 100, 0, 0, 0, 0, 0, 0)
    rig.source.step(rig.now_us, b"\x00garbage" + place.pack(stranger))
    assert rig.source.at(rig.now_us + 5000).pose.latitude_deg == pytest.approx(53.7)


def test_a_real_damaged_log_gives_poses_only_while_it_has_a_fix(shared):
    log = mavutil.mavlink_connection(str(shared / "data/telemetry/tlog/flight.tlog"))
    source = MavlinkPose(Mount(gimbal=False), takeoff_above_sea_m=0)
    fixes, placed = [], {True: [], False: []}
    while message := log.recv_msg():
        now_us = round(message._timestamp * 1e6)
        source.step(now_us, bytes(message.get_msgbuf()))
        if message.get_type() == "EKF_STATUS_REPORT":
            fixes.append(bool(message.flags & mavlink.EKF_POS_HORIZ_ABS))
        elif message.get_type() == "GLOBAL_POSITION_INT" and len(set(fixes[-20:])) == 1:
            state = source.at(now_us - 2_000_000)  # the log came over a slow radio
            placed[fixes[-1]].append(not isinstance(state, NoPose))
            if not isinstance(state, NoPose):
                assert state.pose.latitude_deg == pytest.approx(message.lat / 1e7, abs=2e-4)
    log.close()
    assert np.mean(placed[True]) > 0.8
    assert placed[False]
    assert not any(placed[False])


@both
def test_a_home_that_moves_with_the_launching_boat_moves_neither_sea_nor_targets(flavour):
    rig = Rig(flavour, MavlinkPose(takeoff_above_sea_m=3), takeoff_above_sea_m=3).run(2)
    estimator = rig.autopilot.estimator
    estimator.home = estimator.place
    assert rig.run(2).centre_m() == pytest.approx((100, 0), abs=0.02)
    assert rig.state().sea_level_amsl_m == pytest.approx(0, abs=0.01)


def test_messages_that_already_come_slowly_are_asked_for_at_their_rate():
    client, autopilot = MavlinkClient({mavlink.MAVLINK_MSG_ID_ATTITUDE: 50}), mavlink.MAVLink(None, 1, 1)
    heartbeat = autopilot.heartbeat_encode(2, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 0).pack(autopilot)
    attitude = autopilot.attitude_encode(0, 0, 0, 0, 0, 0, 0).pack(autopilot)

    def requests(start_s, rate_hz):
        sent = b""
        for now_us in range(start_s * 10**6, (start_s + 3) * 10**6, 10**6 // rate_hz):
            client.receive(heartbeat + attitude, now_us)
            sent += client.transmit(now_us)
        return [each.param2 for each in autopilot.parse_buffer(sent) if each.get_type() == "COMMAND_LONG"]

    assert 20_000 in requests(100, 4)
    requests(103, 50)
    assert requests(106, 50) == []
    assert 20_000 in requests(109, 4)  # after a reboot, or a ground station's own request


def gimbal_packet(component, device_id, stamp_us, yaw_rad):
    sender, attitude = mavlink.MAVLink(None, 1, component), from_euler(0, -math.pi / 4, yaw_rad)
    fields = 0, 0, stamp_us // 1000, mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME, attitude, 0, 0, 0, 0
    return sender.gimbal_device_attitude_status_encode(*fields, gimbal_device_id=device_id).pack(sender)


@pytest.mark.parametrize(
    ("component", "device_id", "yaw_rad"),
    [(154, 0, 0), (1, 2, 2)],
    ids=["the gimbal speaks as well as the autopilot", "a second gimbal looks elsewhere"],
)
def test_one_gimbal_is_followed_where_two_report(component, device_id, yaw_rad):
    rig = Rig().run(1)
    for _ in range(40):
        rig.run(0.01)
        rig.source.step(rig.now_us, gimbal_packet(component, device_id, rig.autopilot.now_us, yaw_rad))
    for delay_us in range(100_000, 200_000, 7_000):
        assert rig.source.at(rig.now_us - delay_us).pose.heading_rad == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize(
    ("gimbal_id", "heading_rad", "doubt"),
    [(None, 0, "gimbals 1, 2, 171 report, and 1 is followed"), (2, 2, "None"), (171, -1, "None")],
)
def test_the_gimbal_can_be_chosen_and_a_wrong_choice_gives_no_pose(gimbal_id, heading_rad, doubt):
    rig, wrong = (Rig(source=MavlinkPose(Mount(gimbal_id=n), takeoff_above_sea_m=0)) for n in (gimbal_id, 3))
    for each in (rig.run(1), wrong.run(1)) * 20:
        stamp_us = each.run(0.01).autopilot.now_us
        each.source.step(each.now_us, gimbal_packet(1, 2, stamp_us, 2) + gimbal_packet(171, 0, stamp_us, -1))
    assert rig.state().pose.heading_rad == pytest.approx(heading_rad, abs=0.001)
    assert doubt in str(rig.source.gimbal_doubt)
    assert wrong.state().reason == "gimbal 3 does not report, only 1, 2, 171; check gimbal_id in [mount]"


def test_the_zoom_of_another_camera_is_ignored():
    rig = Rig(source=MavlinkPose(takeoff_above_sea_m=0, max_zoom=3, camera_id=100))
    rig.autopilot.gimbal.zoom_percent, camera = 100, mavlink.MAVLink(None, 1, 100)
    rig.run(1).source.step(rig.now_us, camera.camera_settings_encode(0, 1, 50, 0).pack(camera))
    assert rig.run(0.5).state().zoom == 2


@both
@pytest.mark.parametrize(("booted_earlier_s", "sea_level_amsl_m"), [(0, 0), (600, 97)])
def test_an_earlier_takeoff_counts_only_for_the_same_boot(flavour, booted_earlier_s, sea_level_amsl_m):
    rig = Rig(flavour, MavlinkPose(takeoff_above_sea_m=3), takeoff_above_sea_m=3).run(2)
    kept = rig.source.takeoff.in_flight
    kept = Takeoff(kept.amsl_m, kept.autopilot_boot_unix_s - booted_earlier_s)
    rig.autopilot.estimator.home = rig.autopilot.estimator.place
    rig.source = MavlinkPose(takeoff_above_sea_m=3, earlier_takeoff=kept)
    states = [state for _ in range(200) if not isinstance(state := rig.run(0.01).state(), NoPose)]
    assert {round(state.sea_level_amsl_m, 2) for state in states} == {sea_level_amsl_m}
    assert rig.source.takeoff.is_guessed == bool(booted_earlier_s)
    assert rig.source.battery_volts == pytest.approx(25.2, abs=0.02)


def test_a_log_follows_the_first_of_two_gimbals(tmp_path):
    autopilot, data = SimulatedAutopilot(ARDUCOPTER, ANCHOR, height_above_sea_m=100), b""
    source, parser, asked = MavlinkPose(takeoff_above_sea_m=0), mavlink.MAVLink(None), b""
    for now_us in range(STEP_US, 2_000_000, STEP_US):
        said = autopilot.step(now_us, asked)
        asked = source.step(now_us, said)
        for message in parser.parse_buffer(gimbal_packet(1, 2, now_us, 2) + said):
            data += (UNIX_TIME_AT_START_US + now_us).to_bytes(8, "big") + message.get_msgbuf()
    (tmp_path / "flight.tlog").write_bytes(data)
    headings_rad = [to_euler(each)[2] for each in read_tlog(tmp_path / "flight.tlog").gimbals.samples]
    assert len(headings_rad) > 20
    assert headings_rad == pytest.approx([0] * len(headings_rad), abs=0.001)


def test_a_zoom_that_is_reported_only_when_it_changes_still_stops_positions():
    rig = Rig().run(1)
    rig.autopilot.gimbal.zoom_percent = 40
    rig.run(0.5)
    parser = mavlink.MAVLink(None)
    for _ in range(300):
        messages = parser.parse_buffer(rig.autopilot.step(rig.autopilot.now_us + STEP_US, b"")) or []
        others = (each.get_msgbuf() for each in messages if each.get_type() != "CAMERA_SETTINGS")
        rig.source.step(rig.now_us, b"".join(others))
    assert "max_zoom" in rig.state().reason
