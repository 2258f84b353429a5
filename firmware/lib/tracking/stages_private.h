/* The stages of an update, and what they share. Each adds its cost to `work->work`. */
#ifndef SK_STAGES_PRIVATE_H
#define SK_STAGES_PRIVATE_H

#include <stddef.h>

#include "common/vec2_private.h"
#include "tracking/tracker.h"

#define SK_US_PER_S 1e6f
#define SK_MAX_RANGE_M 1e6f
#define SK_COASTING_US 1000000u /* A track unseen for longer is out of sight, and not just missed. */

/* Innovations are scored as Student's t, since waves and box edges have heavier tails than a Gaussian. */
#define SK_TAIL_DEGREES 8.0f

/* A match is doubtful if another is within these log odds of it. */
#define SK_DOUBT_ODDS 2.0f
#define SK_MAX_WAIT_S 0.25f

/* alignment.c: finds and removes the motion that all landmarks share. */
void sk_alignment_begin(sk_tracker_work *work);
bool sk_alignment_try(sk_tracker_work *work); /* One hypothesis. False after the last. */
void sk_alignment_apply(sk_tracker_work *work);

/* association.c: decides which measurement belongs to which track. */
void sk_prepare_measurements(sk_tracker_work *work);
void sk_offer_pairs(sk_tracker_work *work);
void sk_withhold_doubtful_pairs(sk_tracker_work *work);

/* The log of the odds that a measurement belongs to a track expected at `position_m`, against its being new. */
float sk_pair_gain(sk_tracker_work *work, uint16_t track, uint16_t row, sk_vec2 position_m, sk_cov2 spread_m2);

/* life_cycle.c: what the assignment means for each track. */
void sk_correct_tracks(sk_tracker_work *work);
void sk_start_tracks(sk_tracker_work *work);
bool sk_track_has_ended(const sk_tracker *tracker, const sk_track *track, float ahead_s);

static inline uint8_t sk_class_of(const sk_measurement *measurement) {
    return measurement->target_class < SK_CLASS_COUNT ? measurement->target_class : (uint8_t)SK_CLASS_OTHER;
}

static inline const sk_class_settings *sk_settings_of(const sk_tracker *tracker, const sk_track *track) {
    return &tracker->settings->classes[track->target_class];
}

static inline sk_vec2 sk_extent_of(const sk_tracker_work *work, uint16_t row) {
    return work->extents != NULL ? work->extents[row] : (sk_vec2){1.0f, 1.0f};
}

static inline float sk_scale_of(sk_vec2 extent) { return sqrtf(extent.north * extent.east); }

static inline void sk_track_state(const sk_track *track, sk_gaussian *state) {
    sk_imm_combine(&track->motion, state);
    state->velocity_mps = sk_vec2_add(state->velocity_mps, track->carried_mps);
}

static inline bool sk_is_reminder(const sk_measurement *measurement) {
    return measurement->id_hint != 0u && measurement->confidence == 0.0f;
}

/* Whether a track at sea, unseen for this long, can pass over a doubtful frame. So doubt never starves a track. */
static inline bool sk_may_wait(const sk_tracker_work *work, float unseen_s) {
    return work->extents == NULL && unseen_s < SK_MAX_WAIT_S;
}

/* The companion saw more than the island, so its word stands. */
static inline bool sk_hints_differ(uint32_t a, uint32_t b) { return a != b && a != 0u && b != 0u; }

/* A quick test, which passes every pair within that squared distance in deviations. */
static inline bool sk_may_reach(sk_vec2 a_m, sk_cov2 a_m2, sk_vec2 b_m, sk_cov2 b_m2, float distance2) {
    return sk_square(a_m.north - b_m.north) < distance2 * (a_m2.nn + b_m2.nn) &&
           sk_square(a_m.east - b_m.east) < distance2 * (a_m2.ee + b_m2.ee);
}

/* Keeps the nearest SK_ASSIGNMENT_OPTIONS of those offered, as the list's options. */
static inline void sk_shortlist(sk_assignment_row *list, uint16_t option, sk_vec2 a_m, sk_vec2 b_m) {
    const sk_vec2 apart_m = sk_vec2_sub(a_m, b_m);
    const float nearness = 1.0f / (1.0f + sk_vec2_dot(apart_m, apart_m));
    if (list->option_count < SK_ASSIGNMENT_OPTIONS || nearness > list->gain[SK_ASSIGNMENT_OPTIONS - 1]) {
        sk_assignment_offer(list, option, nearness);
    }
}

/* Keeps the axes within 300 to 1, so that the inverse is accurate in floats. */
static inline sk_cov2 sk_conditioned(sk_cov2 a) {
    const float least = 1e-5f * (a.nn + a.ee);
    return (sk_cov2){a.nn + least, a.ne, a.ee + least};
}

#endif
