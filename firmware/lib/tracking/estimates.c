/* What the tracker tells the stages after it. */
#include "common/position_error.h"
#include "tracking/stages_private.h"

#define MAX_AHEAD_US 1000000000u
#define LAST_REMINDER_S 10.0f

static float seconds_between(uint64_t from_us, uint64_t to_us) {
    const bool is_ahead = to_us - from_us <= (uint64_t)INT64_MAX;
    const uint64_t apart_us = is_ahead ? to_us - from_us : from_us - to_us;
    const float apart_s = (float)(apart_us < MAX_AHEAD_US ? (uint32_t)apart_us : MAX_AHEAD_US) / SK_US_PER_S;
    return is_ahead ? apart_s : -apart_s;
}

/* The mean spectral density of a track's acceleration. */
static float noise_m2ps3(const sk_track *track, const sk_dynamics *dynamics) {
    const float *probability = track->motion.probability;
    const float drift_m2ps3 = 2.0f * sk_square(dynamics->drift_speed_mps) / dynamics->drift_memory_s;
    return track->extent.north * track->extent.east *
           (probability[SK_MOTION_DRIFT] * drift_m2ps3 + probability[SK_MOTION_CRUISE] * dynamics->cruise_noise_m2ps3 +
            probability[SK_MOTION_TURN] * dynamics->turn_noise_m2ps3);
}

static sk_track_estimate estimate(const sk_tracker *tracker, const sk_track *track, float ahead_s) {
    sk_gaussian now;
    sk_track_state(track, &now);
    const float gained = noise_m2ps3(track, &sk_settings_of(tracker, track)->dynamics) * fabsf(ahead_s);
    const sk_cov2 cross = {2.0f * now.pv.nn, now.pv.ne + now.pv.en, 2.0f * now.pv.ee};
    const sk_cov2 mean_vv = sk_cov2_add(now.vv, (sk_cov2){gained / 3.0f, 0.0f, gained / 3.0f});
    const sk_cov2 growth_m2 = sk_cov2_scale(sk_cov2_add(cross, sk_cov2_scale(mean_vv, ahead_s)), ahead_s);
    return (sk_track_estimate){
        .last_seen_us = tracker->time_us - track->unseen_us,
        .id = track->id,
        .id_hint = track->id_hint,
        .position_m = sk_vec2_add_scaled(now.position_m, now.velocity_mps, ahead_s),
        .velocity_mps = now.velocity_mps,
        .error_radius_m = sk_error_radius_m(sk_cov2_add(sk_cov2_add(now.pp, growth_m2), track->shared_error_m2)),
        .pose_error_m = sk_error_radius_m(track->shared_error_m2),
        .velocity_error_mps = sk_error_radius_m(sk_cov2_add(now.vv, (sk_cov2){gained, 0.0f, gained})),
        .confidence = track->confidence,
        .target_class = track->target_class,
        .confirmed = track->confirmed,
        .is_fading = (float)track->unseen_us / SK_US_PER_S + ahead_s > 0.5f * sk_settings_of(tracker, track)->coast_s,
    };
}

uint16_t sk_tracker_estimates(const sk_tracker *tracker, uint64_t time_us, sk_track_estimate *estimates) {
    const float ahead_s = seconds_between(tracker->time_us, time_us);
    uint16_t count = 0;
    for (uint16_t index = 0; index < tracker->count; index++) {
        if (!sk_track_has_ended(tracker, &tracker->tracks[index], ahead_s)) {
            estimates[count++] = estimate(tracker, &tracker->tracks[index], ahead_s);
        }
    }
    return count;
}

/* Not one that is about to end, which the island may have ended already. */
static bool is_worth_recalling(const sk_tracker_work *work, uint16_t index) {
    const sk_track *track = &work->tracker->tracks[index];
    return track->confirmed && track->unseen_us > SK_COASTING_US && !work->tracks[index].in_view &&
           !sk_track_has_ended(work->tracker, track, LAST_REMINDER_S);
}

/* Of the tracks that are not yet selected, and were seen in this frame or else were not. */
static uint16_t nearest_track(const sk_tracker_work *work, bool was_seen) {
    uint16_t nearest = SK_UNASSIGNED;
    for (uint16_t index = 0; index < work->tracker->count; index++) {
        if ((was_seen ? work->columns[index].row != SK_UNASSIGNED : is_worth_recalling(work, index)) &&
            !work->tracks[index].is_selected &&
            (nearest == SK_UNASSIGNED || work->tracks[index].clearance_m < work->tracks[nearest].clearance_m)) {
            nearest = index;
        }
    }
    return nearest;
}

uint16_t sk_tracker_select(sk_tracker_work *work, sk_measurement *selected, uint16_t limit) {
    const sk_tracker *tracker = work->tracker;
    for (uint16_t index = 0; index < tracker->count; index++) {
        work->tracks[index].is_selected = false;
    }
    bool was_seen = true;
    uint16_t count = 0;
    while (count < limit) {
        const uint16_t nearest = nearest_track(work, was_seen);
        if (nearest == SK_UNASSIGNED) {
            if (!was_seen) {
                break;
            }
            was_seen = false;
            continue;
        }
        const sk_track *track = &tracker->tracks[nearest];
        sk_gaussian combined;
        sk_track_state(track, &combined);
        work->tracks[nearest].is_selected = true;
        selected[count] = was_seen ? work->frame.measurements[work->columns[nearest].row]
                                   : (sk_measurement){.position_m = combined.position_m,
                                                      .noise_m2 = sk_cov2_add(combined.pp, track->shared_error_m2),
                                                      .target_class = track->target_class};
        selected[count].id_hint = track->id;
        selected[count++].velocity_mps = combined.velocity_mps;
    }
    return count;
}
