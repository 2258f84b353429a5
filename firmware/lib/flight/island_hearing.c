#include "common/vec2_private.h"
#include "flight/geodesy.h"
#include "flight/island_private.h"
#include "flight/time_private.h"

#define FUTURE_TOLERANCE_US 50000
/* The tracks are read out after each frame, unless frames come so fast that this would only add load. */
#define LEAST_AWAITED_PERIOD_S 0.04f
#define NEARBY_ANCHOR_M 5000.0f /* Where the two norths differ by about a tenth of a degree. */

static void count(sk_island *island, sk_counter counter) { island->status.counters[counter]++; }

static void hear_hello(sk_island *island, const sk_companion_hello *hello) {
    if (hello->identity.boot_id != island->companion.boot_id) {
        island->companion = (sk_companion){.boot_id = hello->identity.boot_id};
        sk_supervisor_init(&island->supervisor);
        island->status_is_news = true;
    }
    island->timing.frame_period_s = (float)hello->frame_period_us / 1e6f;
    island->timing.camera_delay_s = (float)hello->camera_delay_us / 1e6f;
}

static void hear_keep_alive(sk_island *island, const sk_keep_alive *keep_alive, uint64_t now_us) {
    if (keep_alive->ping.boot_id == island->hello.identity.boot_id &&
        sk_clock_observe(&island->companion.clock, keep_alive, now_us)) {
        count(island, SK_COUNTER_CLOCK_RESTARTS);
    }
}

static bool same_place(const sk_anchor *a, const sk_anchor *b) {
    return a->position.latitude_e7 == b->position.latitude_e7 && a->position.longitude_e7 == b->position.longitude_e7 &&
           a->sea_level_amsl_m == b->sea_level_amsl_m;
}

static void move_anchor(sk_island *island, const sk_anchor *anchor) {
    sk_vec2 shift_m;
    const bool is_in_range = sk_from_anchor(anchor->position, island->anchor.position, &shift_m);
    if (!is_in_range) {
        shift_m = (sk_vec2){0.0f, 0.0f};
        sk_replay_init(&island->replay, NULL);
    }
    const bool tracker_is_current = sk_replay_tracker(&island->replay)->anchor_epoch == island->anchor_number;
    island->tracker_anchor_m = sk_vec2_add(island->tracker_anchor_m, shift_m);
    island->old_anchor_m = tracker_is_current ? island->tracker_anchor_m : sk_vec2_add(island->old_anchor_m, shift_m);
    /* A companion that reboots picks a new anchor nearby. The tracker keeps its own, and so the boats out of view. */
    if (!is_in_range || sk_vec2_length(island->tracker_anchor_m) > NEARBY_ANCHOR_M) {
        island->tracker_anchor_m = (sk_vec2){0.0f, 0.0f};
        island->anchor_number++;
    }
    island->next_tracks_us = 0;
    island->pose.valid = false;
    island->autopilot.position_is_new = true;
    sk_supervisor_init(&island->supervisor);
}

static sk_verdict obey(sk_island *island, const sk_orders *orders) {
    const sk_settings *settings = &orders->settings;
    if (settings->enable_channel < 1 || settings->enable_channel > SK_RC_CHANNELS || settings->max_lateness_s <= 0.0f ||
        settings->max_steady_delay_s <= 0.0f) {
        return SK_VERDICT_BAD_SETTINGS;
    }
    const bool anchor_moved = !same_place(&orders->anchor, &island->anchor);
    const sk_verdict verdict = sk_navigator_obey(&island->navigator, orders, anchor_moved);
    if (verdict != SK_VERDICT_APPLIED) {
        return verdict;
    }
    if (anchor_moved) {
        move_anchor(island, &orders->anchor);
    }
    if (island->has_orders && settings->enable_channel != island->settings.enable_channel) {
        sk_autopilot_forget_switches(&island->autopilot); /* The pilot raised that one for something else. */
    }
    sk_autopilot_choose(&island->autopilot, settings->system_id);
    island->anchor = orders->anchor;
    island->settings = *settings;
    island->timing.max_lateness_s = settings->max_lateness_s;
    island->has_orders = true;
    island->companion.has_given_orders = true;
    return verdict;
}

static void hear_orders(sk_island *island, const sk_orders *orders, bool saturated) {
    sk_companion *companion = &island->companion;
    const bool newer = orders->revision - companion->orders_revision - 1u < INT32_MAX;
    if (companion->verdict == SK_VERDICT_NONE || newer) {
        companion->orders_revision = orders->revision;
        companion->verdict = (uint8_t)(saturated ? SK_VERDICT_OUT_OF_RANGE : obey(island, orders));
    }
    island->status_is_news = true;
}

static void to_trackers_anchor(const sk_island *island, sk_frame *frame, sk_measurement *measurements) {
    frame->anchor_epoch = island->anchor_number;
    frame->camera_m = sk_vec2_sub(frame->camera_m, island->tracker_anchor_m);
    for (size_t i = 0; i < 4; i++) {
        frame->footprint_m[i] = sk_vec2_sub(frame->footprint_m[i], island->tracker_anchor_m);
    }
    for (size_t i = 0; i < frame->measurement_count; i++) {
        measurements[i].position_m = sk_vec2_sub(measurements[i].position_m, island->tracker_anchor_m);
    }
}

static void hear_frame(sk_island *island, sk_frame *frame, sk_measurement *measurements, uint64_t now_us) {
    const sk_companion *companion = &island->companion;
    if (!companion->has_given_orders || !companion->clock.synced || frame->anchor_epoch != island->anchor.epoch) {
        count(island, SK_COUNTER_FRAMES_UNEXPECTED);
        return;
    }
    /* One stamped far ahead would make every honest frame after it too old. */
    const sk_clock_estimate clock = sk_clock_at(&companion->clock, now_us);
    const uint64_t capture_us = frame->capture_time_us - clock.offset_us;
    if (sk_elapsed_us(now_us, capture_us) > FUTURE_TOLERANCE_US + (int64_t)clock.error_us) {
        count(island, SK_COUNTER_FRAMES_FROM_FUTURE);
        return;
    }
    to_trackers_anchor(island, frame, measurements);
    const sk_replay_result result = sk_replay_insert(&island->replay, frame, capture_us);
    if (result == SK_REPLAY_REPEAT || result == SK_REPLAY_TOO_OLD) {
        count(island, result == SK_REPLAY_REPEAT ? SK_COUNTER_FRAMES_REPEATED : SK_COUNTER_FRAMES_TOO_OLD);
        return;
    }
    count(island, SK_COUNTER_FRAMES);
    if (result == SK_REPLAY_LATE) {
        count(island, SK_COUNTER_FRAMES_REPLAYED);
    } else {
        island->frame_is_waiting = island->timing.frame_period_s > LEAST_AWAITED_PERIOD_S;
        for (size_t i = 0; i < 4; i++) {
            island->footprint_m[i] = sk_vec2_add(frame->footprint_m[i], island->tracker_anchor_m);
        }
        if ((frame->health & SK_HEALTH_POSE_FRESH) != 0) {
            island->height_error_m = frame->pose_error.height_m;
        }
    }
    sk_supervisor_observe(&island->supervisor, &island->timing, frame, capture_us, now_us);
}

static bool is_companion(const sk_island *island, uint32_t boot_id) {
    return boot_id != 0 && boot_id == island->companion.boot_id;
}

static void hear(sk_island *island, sk_message *message, uint64_t now_us) {
    const uint8_t type = message->type;
    if (type == SK_MESSAGE_COMPANION_HELLO &&
        message->payload.companion_hello.identity.protocol_version == SK_PROTOCOL_VERSION) {
        hear_hello(island, &message->payload.companion_hello);
    } else if (type == SK_MESSAGE_KEEP_ALIVE && is_companion(island, message->payload.keep_alive.boot_id)) {
        hear_keep_alive(island, &message->payload.keep_alive, now_us);
    } else if (type == SK_MESSAGE_STATE && is_companion(island, message->payload.state.frame.boot_id)) {
        hear_frame(island, &message->payload.state.frame, message->payload.state.measurements, now_us);
    } else if (type == SK_MESSAGE_ORDERS && is_companion(island, message->payload.orders.boot_id)) {
        hear_orders(island, &message->payload.orders, message->saturated);
    } else {
        count(island, SK_COUNTER_PACKETS_STRANGER);
    }
}

void sk_island_hear_companion(sk_island *island, const uint8_t *bytes, size_t size, uint64_t now_us) {
    sk_message message;
    for (size_t at = 0; at < size;) {
        const sk_decode_result result = sk_decode(&island->decoder, bytes, size, &at, &message);
        if (result == SK_DECODE_MESSAGE) {
            count(island, SK_COUNTER_PACKETS);
            island->status.counters[SK_COUNTER_PACKETS_SATURATED] += message.saturated;
            hear(island, &message, now_us);
        } else if (result != SK_DECODE_NEED_MORE) {
            count(island, result == SK_DECODE_DAMAGED ? SK_COUNTER_PACKETS_DAMAGED : SK_COUNTER_PACKETS_NOT_UNDERSTOOD);
        }
    }
}
