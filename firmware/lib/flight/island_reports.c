#include "common/vec2_private.h"
#include "flight/island_private.h"
#include "flight/time_private.h"

#define PING_PERIOD_US 50000u
#define REPORT_PERIOD_US 100000u
#define MAX_PATH_S 2000.0f

_Static_assert(SK_REPLAY_TRACKS <= SK_LINK_MAX_TARGETS, "a report must hold every track");

void sk_island_list_tracks(const sk_island *island, sk_track_report *report, uint64_t now_us) {
    const sk_navigator *navigator = &island->navigator;
    const float ahead_s = sk_elapsed_s(island->tracks_time_us, now_us);
    report->uptime_us = now_us;
    report->anchor_epoch = island->anchor.epoch;
    report->count = (uint8_t)island->track_count;
    for (size_t i = 0; i < island->track_count; i++) {
        const sk_track_estimate *track = &island->tracks[i];
        const sk_cylinder standoff = sk_planner_standoff(&navigator->config, track, ahead_s, navigator->delay_margin_m);
        report->tracks[i] = (sk_reported_track){.id = track->id,
                                                .id_hint = track->id_hint,
                                                .position_m = standoff.centre_m,
                                                .velocity_mps = track->velocity_mps,
                                                .error_radius_m = track->error_radius_m,
                                                .unseen_s = sk_elapsed_s(track->last_seen_us, now_us),
                                                .confidence = track->confidence,
                                                .target_class = track->target_class,
                                                .confirmed = track->confirmed,
                                                .standoff_radius_m = standoff.radius_m,
                                                .standoff_height_m = standoff.top_m};
    }
}

/* Samples crowd toward the present, where the path matters and bends most. */
static void list_path(const sk_island *island, sk_path_report *report, uint64_t now_us) {
    const sk_navigator *navigator = &island->navigator;
    const sk_planner *planner = &navigator->planner;
    const float flown_s = sk_elapsed_s(planner->trajectory_start_us, now_us);
    const float left_s = sk_clamp(sk_trajectory_duration_s(&planner->trajectory) - flown_s, 0.0f, MAX_PATH_S);
    report->uptime_us = now_us;
    report->anchor_epoch = island->anchor.epoch;
    report->count = navigator->activity == SK_ACTIVITY_IDLE ? 0 : left_s > 0.0f ? SK_LINK_MAX_PATH_POINTS : 1;
    for (size_t i = 0; i < report->count; i++) {
        const float share = (float)i / (float)(SK_LINK_MAX_PATH_POINTS - 1);
        const float ahead_s = left_s * share * (0.3f + 0.7f * share);
        const sk_kinematics point = sk_navigator_setpoint(navigator, now_us + (uint32_t)(ahead_s * 1e6f));
        report->points[i] = (sk_reported_point){ahead_s, point.position_m, point.height_above_sea_m};
    }
}

/* The step keeps the states and counters in island->status; the rest is read only when it is sent. */
static void complete_status(const sk_island *island, sk_status *status, uint64_t now_us) {
    const sk_navigator *navigator = &island->navigator;
    const sk_clock_estimate clock = sk_clock_at(&island->companion.clock, now_us);
    *status = island->status;
    status->uptime_us = now_us;
    status->clock_offset_us = clock.offset_us;
    status->clock_error_us = clock.error_us;
    status->clock_drift_ppm = island->companion.clock.drift_ppm;
    status->companion_boot_id = island->companion.boot_id;
    status->orders_revision = island->companion.orders_revision;
    status->verdict = island->companion.verdict;
    status->recovery_frames = island->supervisor.recovery_frames;
    status->lateness_s = island->supervisor.lateness_s;
    status->autopilot = now_us < island->autopilot.heartbeat_until_us ? island->autopilot.kind : SK_AUTOPILOT_NONE;
    status->mission_id = navigator->mission.window.id;
    status->speed_limit_mps = navigator->speed_limit_mps;
    status->delay_margin_m = navigator->delay_margin_m;
    status->pose_valid = island->pose.valid;
    status->aircraft = island->pose.aircraft;
    if (navigator->activity != SK_ACTIVITY_IDLE) {
        status->setpoint = sk_navigator_setpoint(navigator, now_us);
    }
}

static void send(sk_message *message, sk_message_type type, sk_outbox *outbox) {
    message->type = (uint8_t)type;
    (void)sk_encode(message, outbox->bytes, outbox->capacity, &outbox->size);
}

void sk_island_report(sk_island *island, sk_outbox *outbox, uint64_t now_us) {
    sk_message message;
    /* First, since time spent behind other packets loosens the bound that it gives. */
    if (sk_due(&island->next_ping_us, now_us, PING_PERIOD_US)) {
        message.payload.ping = (sk_ping){island->hello.identity.boot_id, now_us};
        send(&message, SK_MESSAGE_PING, outbox);
    }
    const bool due = sk_due(&island->next_report_us, now_us, REPORT_PERIOD_US);
    if (due) {
        message.payload.island_hello = island->hello;
        send(&message, SK_MESSAGE_ISLAND_HELLO, outbox);
    }
    const bool sends_tracks = due ? !island->tracks_were_sent : sk_island_has_news(island, now_us);
    island->tracks_were_sent = !due && (island->tracks_were_sent || sends_tracks);
    if (due || sends_tracks || island->status_is_news) {
        island->status_is_news = false;
        complete_status(island, &message.payload.status, now_us);
        send(&message, SK_MESSAGE_STATUS, outbox);
    }
    if (sends_tracks && island->companion.has_given_orders) {
        island->tracks_are_news_until_us = 0;
        sk_island_list_tracks(island, &message.payload.tracks, now_us);
        send(&message, SK_MESSAGE_TRACKS, outbox);
        list_path(island, &message.payload.path, now_us);
        send(&message, SK_MESSAGE_PATH, outbox);
    }
}
