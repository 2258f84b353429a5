#include <stddef.h>

#include "common/position_error.h"
#include "tracking/stages_private.h"

#define VALID_FRAME (SK_HEALTH_CAMERA_LIVE | SK_HEALTH_POSE_FRESH | SK_HEALTH_SEA_IN_VIEW)

/* One frame shows no more than this much absence, however long ago the last one was. */
#define MAX_MISS_S 0.5f
#define TENTATIVE_COAST_S 10.0f
#define MAX_COAST_S 900.0f

#define CONFIDENCE_GAIN 0.3f
#define EXTENT_GAIN 0.3f
#define MAX_CLASS_LEAD 15u
#define MAX_BIRTH_SPEED_MPS 100.0f
#define RECALLED_SPEED_SHARE 0.25f
#define RECALLED_CONFIDENCE 0.5f
#define OUTDATED_M 5.0f
#define OUTDATED_MPS 1.5f
#define THREAT_HORIZON_S 15.0f

/* A hinted measurement beyond this restarts its track's filter, which would take the jump for speed. */
#define RESTART_DISTANCE2 100.0f

/* Ids from a birth frame have the top bit set, which hints that count from 1 do not. */
#define BIRTH_ID_FLAG 0x80000000u
#define BIRTH_ID_ROW_BITS 8

#define WORK_PER_CORRECTION 1500u
#define WORK_PER_BIRTH 1000u
#define WORK_PER_CLEARANCE 150u

static float clearance_m(sk_vec2 from_camera_m, sk_vec2 velocity_mps, bool is_trusted) {
    const float nearest_s =
        -sk_vec2_dot(from_camera_m, velocity_mps) / (sk_vec2_dot(velocity_mps, velocity_mps) + 1e-6f);
    const sk_vec2 nearest_m =
        sk_vec2_add_scaled(from_camera_m, velocity_mps, sk_clamp(nearest_s, 0.0f, THREAT_HORIZON_S));
    return sk_vec2_length(nearest_m) * (is_trusted ? 1.0f : 2.0f);
}

static float track_clearance_m(const sk_tracker *tracker, const sk_track *track) {
    const sk_gaussian *cruise = &track->motion.modes[SK_MOTION_CRUISE];
    return clearance_m(sk_vec2_sub(cruise->position_m, tracker->camera_m), cruise->velocity_mps,
                       track->confirmed || track->id_hint != 0u);
}

static sk_vec2 birth_velocity_mps(const sk_measurement *measurement) {
    const sk_vec2 velocity_mps = measurement->velocity_mps;
    return sk_vec2_length(velocity_mps) <= MAX_BIRTH_SPEED_MPS ? velocity_mps : (sk_vec2){0.0f, 0.0f};
}

static void start_filter(const sk_tracker_work *work, sk_track *track, uint16_t row) {
    const sk_measurement *measurement = &work->frame.measurements[row];
    track->carried_mps = (sk_vec2){0.0f, 0.0f};
    sk_imm_start(&track->motion, &sk_settings_of(work->tracker, track)->dynamics, sk_scale_of(track->extent),
                 measurement->position_m, work->measurements[row].noise_m2, birth_velocity_mps(measurement));
}

/* Boyer and Moore's majority vote, with a capped lead so that it can change its mind. */
static void vote(sk_track *track, uint8_t seen_as) {
    if (seen_as == track->target_class) {
        track->class_lead = (uint8_t)(track->class_lead + (track->class_lead < MAX_CLASS_LEAD ? 1 : 0));
    } else if (track->class_lead > 0u) {
        track->class_lead--;
    } else {
        track->target_class = seen_as;
    }
}

static void record_sighting(sk_tracker_work *work, sk_track *track, uint16_t row) {
    const sk_frame *frame = &work->frame;
    const sk_measurement *measurement = &frame->measurements[row];
    const sk_tracker_settings *settings = work->tracker->settings;
    const float confidence = sk_min(measurement->confidence, 1.0f);
    track->shared_error_m2 = sk_pose_error_covariance_m2(&frame->pose_error, frame->camera_m,
                                                         frame->camera_height_above_sea_m, measurement->position_m);
    track->extent = sk_vec2_add_scaled(track->extent, sk_vec2_sub(sk_extent_of(work, row), track->extent), EXTENT_GAIN);
    track->id_hint = measurement->id_hint != 0u ? measurement->id_hint : track->id_hint;
    track->unseen_us = 0;
    track->missed_s = 0.0f;
    track->unaligned_s = 0.0f;
    track->confidence += CONFIDENCE_GAIN * (confidence - track->confidence);
    vote(track, sk_class_of(measurement));
    if (!track->confirmed) {
        track->evidence += confidence;
        track->confirmed =
            track->evidence > settings->confirm_evidence && (float)track->age_ms >= 1000.0f * settings->confirm_after_s;
    }
    work->measurements[row].track_id = track->id;
    work->measurements[row].confirmed = track->confirmed;
}

static void correct(sk_tracker_work *work, uint16_t index, uint16_t row) {
    sk_track *track = &work->tracker->tracks[index];
    const sk_track_work *expected = &work->tracks[index];
    const sk_vec2 position_m = work->frame.measurements[row].position_m;
    const sk_vec2 innovation_m = sk_vec2_sub(position_m, expected->position_m);
    const sk_cov2 total_m2 = sk_conditioned(sk_cov2_add(expected->spread_m2, work->measurements[row].noise_m2));
    const bool is_near = sk_cov2_form(sk_cov2_inverse(total_m2), innovation_m) < RESTART_DISTANCE2;
    if (is_near) {
        sk_imm_displace(&track->motion, (sk_vec2){0.0f, 0.0f}, expected->pose_drift_m2);
        sk_imm_correct(&track->motion, position_m, work->measurements[row].noise_m2);
    }
    if (!is_near || !sk_imm_is_sound(&track->motion)) {
        start_filter(work, track, row);
    }
    record_sighting(work, track, row);
    work->work += WORK_PER_CORRECTION;
}

bool sk_track_has_ended(const sk_tracker *tracker, const sk_track *track, float ahead_s) {
    const sk_class_settings *kind = sk_settings_of(tracker, track);
    const float life_s = track->confirmed ? kind->lost_after_s : tracker->settings->tentative_life_s;
    const float coast_s = track->confirmed ? kind->coast_s : sk_min(kind->coast_s, sk_max(TENTATIVE_COAST_S, life_s));
    return track->missed_s > life_s || (float)track->unseen_us / SK_US_PER_S + ahead_s > sk_min(coast_s, MAX_COAST_S);
}

void sk_correct_tracks(sk_tracker_work *work) {
    sk_tracker *tracker = work->tracker;
    const float miss_s = (work->frame.health & VALID_FRAME) == VALID_FRAME
                             ? sk_min(work->elapsed_s, MAX_MISS_S) * (1.0f - work->frame.glare)
                             : 0.0f;
    for (uint16_t index = 0; index < tracker->count; index++) {
        if (work->columns[index].row != SK_UNASSIGNED) {
            correct(work, index, work->columns[index].row);
        } else if (work->tracks[index].in_view) {
            tracker->tracks[index].missed_s += miss_s;
        }
    }
}

static bool is_taken(const sk_tracker *tracker, uint32_t id) {
    bool taken = id == 0u;
    for (uint16_t index = 0; index < tracker->count; index++) {
        taken = taken || tracker->tracks[index].id == id;
    }
    return taken;
}

static uint32_t new_id(sk_tracker_work *work, uint16_t row) {
    sk_tracker *tracker = work->tracker;
    if (!tracker->ids_from_birth) {
        tracker->last_id = tracker->last_id % (BIRTH_ID_FLAG - 1u) + 1u;
        return tracker->last_id;
    }
    uint32_t id = work->frame.measurements[row].id_hint;
    if (is_taken(tracker, id)) {
        id = BIRTH_ID_FLAG | (tracker->boot_id + (work->frame.sequence << BIRTH_ID_ROW_BITS) + row);
    }
    /* Ends within as many passes as there are tracks. */
    while (is_taken(tracker, id)) {
        id = BIRTH_ID_FLAG | (id + 1u);
        work->work += WORK_PER_CLEARANCE;
    }
    return id;
}

/* A free place, or that of the least threatening track if the newcomer threatens more; else SK_UNASSIGNED. */
static uint16_t place_for(sk_tracker_work *work, const sk_measurement *measurement) {
    const sk_tracker *tracker = work->tracker;
    if (tracker->count < tracker->capacity) {
        return tracker->count;
    }
    uint16_t place = SK_UNASSIGNED;
    float most_m = clearance_m(sk_vec2_sub(measurement->position_m, tracker->camera_m), birth_velocity_mps(measurement),
                               measurement->id_hint != 0u);
    for (uint16_t index = 0; index < tracker->count; index++) {
        if (work->tracks[index].clearance_m > most_m) {
            most_m = work->tracks[index].clearance_m;
            place = index;
        }
    }
    return place;
}

static sk_track *track_with_hint(sk_tracker_work *work, uint32_t id_hint) {
    sk_tracker *tracker = work->tracker;
    work->work += WORK_PER_CLEARANCE;
    for (uint16_t index = 0; index < tracker->count; index++) {
        if (tracker->tracks[index].id_hint == id_hint) {
            return &tracker->tracks[index];
        }
    }
    return NULL;
}

static bool starts_track(const sk_tracker_work *work, uint16_t row) {
    const sk_measurement *measurement = &work->frame.measurements[row];
    return work->measurements[row].usable && work->measurements[row].track_id == 0u &&
           (measurement->id_hint != 0u || measurement->confidence >= work->tracker->settings->start_confidence);
}

/* The reminder's noise is the track's whole error, and its velocity has been filtered. */
static void take_motion(const sk_tracker *tracker, sk_track *track, const sk_measurement *reminder) {
    sk_dynamics dynamics = sk_settings_of(tracker, track)->dynamics;
    dynamics.birth_speed_mps *= RECALLED_SPEED_SHARE;
    const sk_cov2 error_m2 = sk_cov2_add(sk_cov2_repaired(reminder->noise_m2), (sk_cov2){1.0f, 0.0f, 1.0f});
    sk_imm_start(&track->motion, &dynamics, 1.0f, reminder->position_m, sk_conditioned(error_m2),
                 birth_velocity_mps(reminder));
    track->shared_error_m2 = (sk_cov2){0.0f, 0.0f, 0.0f};
}

/* The companion has had every frame, so where the two differ, it has seen something in those that were lost. */
static void bring_up_to_date(sk_tracker_work *work, sk_track *track, const sk_measurement *reminder) {
    sk_gaussian state;
    sk_track_state(track, &state);
    work->work += WORK_PER_BIRTH;
    if (track->unseen_us > SK_COASTING_US &&
        (sk_vec2_distance(state.position_m, reminder->position_m) > OUTDATED_M ||
         sk_vec2_distance(state.velocity_mps, birth_velocity_mps(reminder)) > OUTDATED_MPS)) {
        take_motion(work->tracker, track, reminder);
    }
}

static void recall(const sk_tracker *tracker, sk_track *track, const sk_measurement *reminder) {
    take_motion(tracker, track, reminder);
    track->id_hint = reminder->id_hint;
    track->unseen_us = SK_COASTING_US;
    track->confidence = RECALLED_CONFIDENCE;
    track->confirmed = true;
}

void sk_start_tracks(sk_tracker_work *work) {
    sk_tracker *tracker = work->tracker;
    for (uint16_t index = 0; index < tracker->count; index++) {
        work->tracks[index].clearance_m = track_clearance_m(tracker, &tracker->tracks[index]);
    }
    work->work += WORK_PER_CLEARANCE * tracker->count;
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        const sk_measurement *measurement = &work->frame.measurements[row];
        if (work->measurements[row].is_reminder) {
            sk_track *known = track_with_hint(work, measurement->id_hint);
            if (known != NULL) {
                bring_up_to_date(work, known, measurement);
                continue;
            }
        } else if (!starts_track(work, row)) {
            continue;
        }
        work->work += WORK_PER_BIRTH;
        const uint16_t place = place_for(work, measurement);
        if (place == SK_UNASSIGNED) {
            continue;
        }
        const uint32_t id = new_id(work, row);
        sk_track *track = &tracker->tracks[place];
        *track = (sk_track){.id = id,
                            .extent = sk_extent_of(work, row),
                            .confidence = sk_min(measurement->confidence, 1.0f),
                            .target_class = sk_class_of(measurement)};
        if (work->measurements[row].is_reminder) {
            recall(tracker, track, measurement);
        } else {
            start_filter(work, track, row);
            record_sighting(work, track, row);
        }
        work->tracks[place].clearance_m = track_clearance_m(tracker, track);
        work->columns[place].row = row;
        tracker->count = place == tracker->count ? (uint16_t)(place + 1u) : tracker->count;
    }
}
