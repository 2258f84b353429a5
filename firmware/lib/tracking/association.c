#include "tracking/stages_private.h"

#define MAX_NOISE_M2 1e8f
#define MIN_EXTENT 1e-3f
#define NEGLIGIBLE_SHARE 0.15f /* Of the confidence that starts a track. */

#define GATE_DISTANCE2 60.0f

/* A far target's noise covers more water, so the area that holds one stray detection grows with it. */
#define NEW_TARGET_NOISE_AREAS 60.0f

/* For boxes in an image. */
#define EXTENT_MEMORY_S 0.5f
#define CONFIDENCE_ERROR 0.25f
#define FAINT_SHARE 0.8f
#define FAINT_GAP_S 0.05f

/* Log odds. */
#define OTHER_CLASS_COST 3.0f
#define HINT_GAIN 1000.0f
#define NO_GAIN (-1.0f)

#define WORK_PER_MEASUREMENT 300u
#define WORK_PER_GLANCE 45u
#define WORK_PER_PAIR 150u

static bool is_within(sk_vec2 a, float low, float high) {
    return a.north >= low && a.north <= high && a.east >= low && a.east <= high;
}

static bool is_usable(const sk_measurement *measurement, sk_vec2 extent) {
    const sk_cov2 noise_m2 = measurement->noise_m2;
    return is_within(measurement->position_m, -SK_MAX_RANGE_M, SK_MAX_RANGE_M) &&
           is_within(extent, MIN_EXTENT, SK_MAX_RANGE_M) &&
           is_within((sk_vec2){noise_m2.nn, noise_m2.ee}, 0.0f, MAX_NOISE_M2) && sk_is_finite(noise_m2.ne);
}

void sk_prepare_measurements(sk_tracker_work *work) {
    const sk_tracker_settings *settings = work->tracker->settings;
    const bool is_placed = (work->frame.health & SK_HEALTH_POSE_FRESH) != 0;
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        const sk_measurement *measurement = &work->frame.measurements[row];
        const sk_vec2 extent = sk_extent_of(work, row);
        sk_measurement_work *prepared = &work->measurements[row];
        const bool is_sound = is_placed && is_usable(measurement, extent);
        *prepared = (sk_measurement_work){
            .usable = is_sound && measurement->confidence >= NEGLIGIBLE_SHARE * settings->start_confidence,
            .is_reminder = is_sound && sk_is_reminder(measurement)};
        if (!prepared->usable) {
            continue;
        }
        /* Rounding on the link can leave a thin ellipse a little short of positive definite. */
        const sk_cov2 stated_m2 = sk_cov2_repaired(measurement->noise_m2);
        const sk_vec2 centre_m = sk_vec2_scale(extent, settings->classes[sk_class_of(measurement)].centre_error_m);
        prepared->noise_m2 = sk_conditioned(
            sk_cov2_add(stated_m2, (sk_cov2){sk_square(centre_m.north), 0.0f, sk_square(centre_m.east)}));
        const float area_m2 = settings->new_target_area_m2 * extent.north * extent.east +
                              NEW_TARGET_NOISE_AREAS * sqrtf(sk_cov2_determinant(prepared->noise_m2));
        prepared->prior =
            sk_log(area_m2 / (2.0f * SK_PI)) +
            settings->confidence_weight * sk_log(sk_min(measurement->confidence, 1.0f) / settings->start_confidence);
    }
    work->work += WORK_PER_MEASUREMENT * work->frame.measurement_count;
}

/* How unlike a box is to the track's recent ones, in squared deviations. */
static float likeness_distance2(const sk_tracker_settings *settings, const sk_track *track, sk_vec2 extent,
                                float confidence) {
    const sk_vec2 was = track->extent;
    const sk_vec2 change = {(extent.north - was.north) / (extent.north + was.north),
                            (extent.east - was.east) / (extent.east + was.east)};
    const float loosened = 1.0f + (float)track->unseen_us / (SK_US_PER_S * EXTENT_MEMORY_S);
    return sk_vec2_dot(change, change) * sk_square(2.0f / settings->extent_error) / loosened +
           sk_square((sk_min(confidence, 1.0f) - track->confidence) / CONFIDENCE_ERROR);
}

float sk_pair_gain(sk_tracker_work *work, uint16_t track_index, uint16_t row, sk_vec2 position_m, sk_cov2 spread_m2) {
    const sk_track *track = &work->tracker->tracks[track_index];
    const sk_measurement *measurement = &work->frame.measurements[row];
    const sk_measurement_work *prepared = &work->measurements[row];
    const sk_tracker_settings *settings = work->tracker->settings;
    work->work += WORK_PER_PAIR;

    const sk_vec2 innovation_m = sk_vec2_sub(measurement->position_m, position_m);
    const sk_cov2 total_m2 = sk_conditioned(sk_cov2_add(spread_m2, prepared->noise_m2));
    float distance2 = sk_cov2_form(sk_cov2_inverse(total_m2), innovation_m);
    const uint8_t seen_as = sk_class_of(measurement);
    if (!(distance2 < GATE_DISTANCE2) ||
        settings->classes[seen_as].is_vessel != settings->classes[track->target_class].is_vessel) {
        return NO_GAIN;
    }
    if (work->extents != NULL) {
        /* In a crowd, a lost track would always find some faint box to follow. */
        if (track->missed_s > FAINT_GAP_S && measurement->confidence < FAINT_SHARE * settings->start_confidence) {
            return NO_GAIN;
        }
        distance2 += likeness_distance2(settings, track, work->extents[row], measurement->confidence);
    }
    /* The density's power of (degrees + 2) / 2 is 5, and is taken inside the one logarithm. */
    const float tail = 1.0f + distance2 / SK_TAIL_DEGREES;
    const float cost = sk_log(sqrtf(sk_cov2_determinant(total_m2)) * sk_square(sk_square(tail)) * tail);
    return prepared->prior + work->tracks[track_index].odds - cost -
           (seen_as != track->target_class ? OTHER_CLASS_COST : 0.0f);
}

static void offer_pair(sk_tracker_work *work, uint16_t index, uint16_t row) {
    const sk_track_work *expected = &work->tracks[index];
    sk_assignment_offer(&work->rows[row], index,
                        sk_pair_gain(work, index, row, expected->position_m, expected->spread_m2));
}

void sk_offer_pairs(sk_tracker_work *work) {
    const sk_tracker *tracker = work->tracker;
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        const sk_measurement *measurement = &work->frame.measurements[row];
        const sk_cov2 noise_m2 = work->measurements[row].noise_m2;
        work->rows[row].option_count = 0;
        if (!work->measurements[row].usable) {
            continue;
        }
        sk_assignment_row nearest;
        nearest.option_count = 0;
        for (uint16_t index = 0; index < tracker->count; index++) {
            const sk_track_work *expected = &work->tracks[index];
            const uint32_t id_hint = tracker->tracks[index].id_hint;
            if (sk_hints_differ(id_hint, measurement->id_hint)) {
                continue;
            }
            if (id_hint != 0u && measurement->id_hint != 0u) {
                sk_assignment_offer(&work->rows[row], index, HINT_GAIN);
            } else if (sk_may_reach(measurement->position_m, noise_m2, expected->position_m, expected->spread_m2,
                                    GATE_DISTANCE2)) {
                if (work->is_frugal) {
                    sk_shortlist(&nearest, index, measurement->position_m, expected->position_m);
                    work->work += WORK_PER_GLANCE;
                } else {
                    offer_pair(work, index, row);
                }
            }
        }
        for (uint16_t slot = 0; slot < nearest.option_count; slot++) {
            offer_pair(work, nearest.option[slot], row);
        }
        work->work += WORK_PER_GLANCE * tracker->count / 2u;
    }
}

/* Whether a confirmed track that has taken nothing fits this row almost as well as the one that took it. */
static bool has_rival(const sk_tracker_work *work, const sk_assignment_row *row) {
    float own = 0.0f;
    float rival = -SK_DOUBT_ODDS;
    for (uint16_t option = 0; option < row->option_count; option++) {
        const uint16_t index = row->option[option];
        if (index == row->column) {
            own = row->gain[option];
        } else if (work->columns[index].row == SK_UNASSIGNED && work->tracker->tracks[index].confirmed) {
            rival = sk_max(rival, row->gain[option]);
        }
    }
    return own - rival < SK_DOUBT_ODDS;
}

/* A doubtful measurement gets no id and moves no track: a wrong guess costs more than one frame does. */
void sk_withhold_doubtful_pairs(sk_tracker_work *work) {
    const sk_tracker *tracker = work->tracker;
    for (uint16_t index = 0; index < tracker->count; index++) {
        const sk_track *track = &tracker->tracks[index];
        const uint16_t row = work->columns[index].row;
        if (row != SK_UNASSIGNED && work->frame.measurements[row].id_hint == 0u &&
            ((work->alignment.is_doubtful && work->measurements[row].is_candidate) ||
             (sk_may_wait(work, (float)track->unseen_us / SK_US_PER_S) && has_rival(work, &work->rows[row])))) {
            work->measurements[row].usable = false;
        }
    }
    /* Only now, or each track that lets go would be a rival to the next. */
    for (uint16_t index = 0; index < tracker->count; index++) {
        const uint16_t row = work->columns[index].row;
        if (row != SK_UNASSIGNED && !work->measurements[row].usable) {
            work->columns[index].row = SK_UNASSIGNED;
        }
    }
    work->work += WORK_PER_GLANCE * tracker->count;
}
