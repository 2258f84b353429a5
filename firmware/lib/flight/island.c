#include <string.h>

#include "common/vec2_private.h"
#include "flight/island_private.h"
#include "flight/proximity.h"
#include "flight/time_private.h"

#define TRACKS_PERIOD_US 50000u
#define NEWS_FOR_US 30000u
#define SETPOINT_PERIOD_US 20000u
#define PROXIMITY_PERIOD_US 100000u
#define RAD_PER_CDEG (SK_PI / 18000.0f)
#define FULL_TURN_CDEG 36000u
#define TURNS_NOSE_ABOVE_MPS 1.0f
#define MAX_HEADING_LEAD_RAD 0.25f /* PX4 does not smooth, and this turns it at about 40 degrees a second. */

void sk_island_init(sk_island *island, uint32_t boot_id, sk_reset_cause reset_cause) {
    memset(island, 0, sizeof *island);
    island->hello = (sk_island_hello){
        {SK_PROTOCOL_VERSION, {SK_RELEASE_MAJOR, SK_RELEASE_MINOR, SK_RELEASE_PATCH}, boot_id}, (uint8_t)reset_cause};
    sk_replay_init(&island->replay, NULL);
    sk_supervisor_init(&island->supervisor);
}

static float steady_delay_s(const sk_island *island) {
    return island->timing.frame_period_s + island->timing.camera_delay_s;
}

static void track(sk_island *island, uint64_t now_us) {
    if (!sk_replay_advance(&island->replay, now_us) && island->frame_is_waiting) {
        island->frame_is_waiting = false;
        island->tracks_are_news_until_us = now_us + NEWS_FOR_US;
        island->next_tracks_us = now_us;
    }
    if (!sk_due(&island->next_tracks_us, now_us, TRACKS_PERIOD_US)) {
        return;
    }
    island->track_count = sk_replay_estimates(&island->replay, now_us, island->tracks);
    island->tracks_time_us = now_us;
    const bool is_current = sk_replay_tracker(&island->replay)->anchor_epoch == island->anchor_number;
    const sk_vec2 anchor_m = is_current ? island->tracker_anchor_m : island->old_anchor_m;
    for (size_t i = 0; i < island->track_count; i++) {
        island->tracks[i].position_m = sk_vec2_add(island->tracks[i].position_m, anchor_m);
    }
}

static void decide_authority(sk_island *island, uint64_t now_us) {
    const sk_conditions conditions = {.settings = island->has_orders ? &island->settings : NULL,
                                      .fenced = island->navigator.fenced,
                                      .pose_valid = island->pose.valid,
                                      .steady_delay_s = steady_delay_s(island)};
    island->status.counters[SK_COUNTER_TAKE_OVERS] +=
        sk_authority_update(&island->authority, &island->autopilot, &conditions, now_us);
}

static void navigate(sk_island *island, uint64_t now_us) {
    const sk_autopilot *autopilot = &island->autopilot;
    const bool flying = island->pose.valid && autopilot->armed && autopilot->in_air;
    const sk_situation situation = {.anchor = &island->anchor,
                                    .aircraft = flying ? &island->pose.aircraft : NULL,
                                    .home_amsl_m = autopilot->home_amsl_m,
                                    .pose_unsettled = now_us < island->pose.unsettled_until_us,
                                    .commanding = island->authority.state == SK_AUTHORITY_COMMANDING,
                                    .vision_led = island->supervisor.state == SK_SUPERVISOR_VISION_LED,
                                    .steady_delay_s = steady_delay_s(island),
                                    .height_error_m = island->height_error_m,
                                    .tracks = island->tracks,
                                    .track_count = island->track_count,
                                    .tracks_time_us = island->tracks_time_us};
    sk_navigator_step(&island->navigator, &situation, now_us);
    if (now_us < autopilot->heartbeat_until_us && !autopilot->armed) {
        sk_navigator_end_flight(&island->navigator);
    }
}

static void note(sk_island *island, uint8_t *reported, uint8_t state) {
    island->status_is_news |= *reported != state;
    *reported = state;
}

static void note_states(sk_island *island) {
    sk_status *status = &island->status;
    note(island, &status->supervisor, island->supervisor.state);
    note(island, &status->degraded_reason, island->supervisor.reason);
    note(island, &status->authority, island->authority.state);
    note(island, &status->blocker, island->authority.blocker);
    note(island, &status->activity, island->navigator.activity);
    island->status_is_news |= status->waypoint != island->navigator.mission.waypoint;
    status->waypoint = island->navigator.mission.waypoint;
    status->counters[SK_COUNTER_PLANS] = island->navigator.plans;
    status->counters[SK_COUNTER_WAYPOINTS_SKIPPED] = island->navigator.waypoints_skipped;
}

/* Turns the nose, and so the camera, to a vessel, to what it follows, or else to where it flies. ArduCopter would do
 * the last by itself, but some of its versions stop once they have been given a heading. False to leave it be. */
static bool choose_heading(const sk_island *island, sk_vec2 velocity_mps, float *heading_rad) {
    const uint8_t activity = island->navigator.activity;
    const sk_lookout *lookout = &island->navigator.lookout;
    const bool follows = activity == SK_ACTIVITY_FOLLOWING;
    const bool leads = follows || ((activity == SK_ACTIVITY_TO_WAYPOINT || activity == SK_ACTIVITY_GIVING_WAY) &&
                                   sk_vec2_length(velocity_mps) >= TURNS_NOSE_ABOVE_MPS);
    if (island->autopilot.heading_cdeg >= FULL_TURN_CDEG || !(leads || lookout->is_looking)) {
        return false;
    }
    const sk_vec2 ahead = follows ? island->navigator.to_followed_m : velocity_mps;
    const sk_vec2 toward = lookout->is_looking ? lookout->toward_m : ahead;
    const float now_rad = (float)island->autopilot.heading_cdeg * RAD_PER_CDEG;
    const sk_vec2 nose = {sk_cos(now_rad), sk_sin(now_rad)};
    const float turn_rad = sk_atan2(sk_vec2_cross(nose, toward), sk_vec2_dot(nose, toward));
    const float wanted_rad = now_rad + sk_clamp(turn_rad, -MAX_HEADING_LEAD_RAD, MAX_HEADING_LEAD_RAD);
    *heading_rad = wanted_rad > SK_PI ? wanted_rad - 2.0f * SK_PI : wanted_rad;
    return true;
}

static void send_setpoint(sk_island *island, sk_outbox *outbox, uint64_t now_us) {
    const bool commanding = island->authority.state == SK_AUTHORITY_COMMANDING;
    if ((!commanding && island->authority.state != SK_AUTHORITY_STAY_HERE) ||
        !sk_due(&island->next_setpoint_us, now_us, SETPOINT_PERIOD_US)) {
        return;
    }
    /* "Stay here" is no velocity and no position: it moves nothing, wherever the pilot has flown by now. */
    const bool has_path = commanding && island->navigator.activity != SK_ACTIVITY_IDLE;
    const sk_kinematics setpoint = has_path ? sk_navigator_setpoint(&island->navigator, now_us) : (sk_kinematics){0};
    const sk_ned position_m = sk_pose_to_local_m(&island->pose, &setpoint);
    const bool with_position = has_path && now_us >= island->pose.unsettled_until_us;
    float heading_rad = 0.0f;
    const bool with_heading = has_path && choose_heading(island, setpoint.velocity_mps, &heading_rad);
    island->status.counters[SK_COUNTER_SETPOINTS] += sk_send_setpoint(
        &island->autopilot, outbox, with_position ? &position_m : NULL,
        (sk_ned){setpoint.velocity_mps, 0.0f - setpoint.climb_mps}, with_heading ? &heading_rad : NULL, now_us);
}

/* Sent also when nothing is known: silence would block arming on ArduCopter, and the sticks on PX4. */
static void send_proximity(sk_island *island, sk_outbox *outbox, uint64_t now_us) {
    const bool placed = island->pose.valid && island->autopilot.heading_cdeg < FULL_TURN_CDEG;
    const bool seeing = placed && island->supervisor.state == SK_SUPERVISOR_VISION_LED;
    sk_track_report tracks;
    sk_island_list_tracks(island, &tracks, now_us);
    tracks.count = placed ? tracks.count : 0;
    uint16_t distances_cm[SK_SECTORS];
    sk_proximity(&island->pose.aircraft, (float)island->autopilot.heading_cdeg * RAD_PER_CDEG, &tracks,
                 seeing ? island->footprint_m : NULL, distances_cm);
    sk_send_obstacle_distances(&island->autopilot, outbox, distances_cm, now_us);
}

static void speak_to_autopilot(sk_island *island, sk_outbox *outbox, uint64_t now_us) {
    send_setpoint(island, outbox, now_us);
    /* Not in the same step as the reports, which keeps the longest step short. */
    if (island->settings.send_obstacle_distance && now_us < island->next_report_us &&
        !sk_island_has_news(island, now_us) && sk_due(&island->next_proximity_us, now_us, PROXIMITY_PERIOD_US)) {
        send_proximity(island, outbox, now_us);
    }
    const bool widened = island->navigator.extra_margin_m + island->navigator.extra_headroom_m > 0.0f;
    sk_announce(&island->announcer, &island->status, widened, &island->autopilot, outbox, now_us);
    sk_send_housekeeping(&island->autopilot, outbox, now_us);
}

void sk_island_step(sk_island *island, uint64_t now_us, const uint8_t *from_companion, size_t from_companion_size,
                    const uint8_t *from_autopilot, size_t from_autopilot_size, sk_outbox *to_companion,
                    sk_outbox *to_autopilot) {
    sk_island_hear_companion(island, from_companion, from_companion_size, now_us);
    sk_autopilot_receive(&island->autopilot, from_autopilot, from_autopilot_size, now_us, island->status.counters);
    if (island->has_orders) {
        island->status.counters[SK_COUNTER_ESTIMATOR_JUMPS] +=
            sk_pose_update(&island->pose, &island->autopilot, &island->anchor, now_us);
        sk_supervisor_advance(&island->supervisor, &island->timing, now_us);
        track(island, now_us);
    }
    decide_authority(island, now_us);
    if (island->has_orders) {
        navigate(island, now_us);
    }
    note_states(island);
    if (island->autopilot.system_id != 0) {
        speak_to_autopilot(island, to_autopilot, now_us);
    }
    sk_island_report(island, to_companion, now_us);
}
