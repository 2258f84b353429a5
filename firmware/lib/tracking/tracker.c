#include "tracking/tracker.h"

#include "tracking/stages_private.h"

enum { IDLE, PREDICT, ALIGN, GATE, ASSIGN, CORRECT };

#define MAX_ELAPSED_US 1000000000u
#define FIRST_COMMON_NOISE 0.8f
#define MAX_ANCHOR_GAP_US 2000000u
#define AIRCRAFT_SPEED_MPS 10.0f /* One deviation. */

/* Log odds against a track, in the contest for a measurement. */
#define TENTATIVE_COST 2.0f
#define MISSED_COST 1.0f
#define MISSED_SCALE_S 0.5f

#define WORK_PER_FRAME 2000u
#define WORK_PER_PREDICTION 2800u
#define WORK_PER_RECKONING 900u
#define WORK_PER_ASSIGNMENT_STEP 14u

void sk_tracker_init(sk_tracker *tracker, const sk_tracker_settings *settings, sk_track *tracks, uint16_t capacity,
                     bool ids_from_birth) {
    *tracker = (sk_tracker){.settings = settings,
                            .tracks = tracks,
                            .capacity = capacity,
                            .ids_from_birth = ids_from_birth,
                            .common_noise = FIRST_COMMON_NOISE};
}

void sk_tracker_copy(sk_tracker *to, const sk_tracker *from) {
    sk_track *tracks = to->tracks;
    for (uint16_t index = 0; index < from->count; index++) {
        tracks[index] = from->tracks[index];
    }
    *to = *from;
    to->tracks = tracks;
}

/* Bounds what later stages divide by or square. A camera that is nowhere has no pose. */
static void tame(sk_frame *frame) {
    sk_pose_error *error = &frame->pose_error;
    frame->glare = sk_clamp(frame->glare, 0.0f, 1.0f);
    frame->camera_height_above_sea_m = sk_clamp(frame->camera_height_above_sea_m, 1.0f, 1e5f);
    *error = (sk_pose_error){sk_clamp(error->position_m, 0.0f, 1e3f), sk_clamp(error->height_m, 0.0f, 1e3f),
                             sk_clamp(error->heading_rad, 0.0f, 1.0f), sk_clamp(error->tilt_rad, 0.0f, 1.0f)};
    if (!(sk_vec2_length(frame->camera_m) <= SK_MAX_RANGE_M) || (frame->health & SK_HEALTH_POSE_FRESH) == 0) {
        frame->camera_m = (sk_vec2){0.0f, 0.0f};
        frame->health = 0;
    }
}

static void follow_anchor(sk_tracker *tracker, const sk_frame *frame) {
    if (frame->anchor_epoch != tracker->anchor_epoch) {
        const uint64_t gap_us = tracker->time_us - tracker->camera_time_us;
        if (gap_us > MAX_ANCHOR_GAP_US) {
            tracker->count = 0;
        }
        const float flown_m2 = sk_square(AIRCRAFT_SPEED_MPS * (float)(uint32_t)gap_us / SK_US_PER_S);
        for (uint16_t index = 0; index < tracker->count; index++) {
            sk_imm_displace(&tracker->tracks[index].motion, sk_vec2_sub(frame->camera_m, tracker->camera_m),
                            (sk_cov2){flown_m2, 0.0f, flown_m2});
        }
    }
    tracker->anchor_epoch = frame->anchor_epoch;
    tracker->camera_m = frame->camera_m;
    tracker->camera_time_us = tracker->time_us;
}

/* Returns the time that has passed. */
static uint32_t follow_clock(sk_tracker *tracker, const sk_frame *frame) {
    const bool is_later = frame->capture_time_us > tracker->time_us;
    const uint64_t elapsed_us = is_later && tracker->started ? frame->capture_time_us - tracker->time_us : 0u;
    if (is_later || frame->boot_id != tracker->boot_id) {
        tracker->time_us = frame->capture_time_us;
    }
    if (frame->boot_id != tracker->boot_id) {
        for (uint16_t index = 0; index < tracker->count; index++) {
            tracker->tracks[index].id_hint = 0;
        }
    }
    tracker->boot_id = frame->boot_id;
    tracker->started = true;
    return elapsed_us < MAX_ELAPSED_US ? (uint32_t)elapsed_us : MAX_ELAPSED_US;
}

static bool is_in_view(const sk_frame *frame, sk_vec2 point_m) {
    int clockwise = 0;
    int anticlockwise = 0;
    for (int corner = 0; corner < 4; corner++) {
        const sk_vec2 from_m = frame->footprint_m[corner];
        const float side =
            sk_vec2_cross(sk_vec2_sub(frame->footprint_m[(corner + 1) % 4], from_m), sk_vec2_sub(point_m, from_m));
        clockwise += side > 0.0f ? 1 : 0;
        anticlockwise += side < 0.0f ? 1 : 0;
    }
    /* A repeated corner votes for neither side, and a footprint of no area holds nothing. */
    return (frame->health & SK_HEALTH_SEA_IN_VIEW) != 0 && (clockwise == 0) != (anticlockwise == 0);
}

static void expect(sk_tracker_work *work, const sk_track *track, sk_track_work *expected) {
    sk_gaussian combined;
    sk_imm_combine(&track->motion, &combined);
    *expected = (sk_track_work){
        .position_m = combined.position_m,
        .spread_m2 = combined.pp,
        .odds =
            -MISSED_COST * sk_log(1.0f + track->missed_s / MISSED_SCALE_S) - (track->confirmed ? 0.0f : TENTATIVE_COST),
        .in_view = is_in_view(&work->frame, combined.position_m),
    };
}

/* The mean over all that an unseen vessel may do slows down, since it may stop or turn either way. But the likeliest
 * by far is that it holds on, and an aircraft that kept clear of the mean would wait on its course. */
static void reckon(sk_imm *motion, const sk_dynamics *dynamics, float elapsed_s) {
    sk_gaussian state;
    sk_imm_combine(motion, &state);
    const sk_vec2 velocity_mps = state.velocity_mps;
    const sk_vec2 position_m = sk_vec2_add_scaled(state.position_m, velocity_mps, elapsed_s);
    sk_imm_predict(motion, dynamics, 1.0f, elapsed_s);
    sk_imm_combine(motion, &state);
    sk_imm_displace(motion, sk_vec2_sub(position_m, state.position_m), (sk_cov2){0.0f, 0.0f, 0.0f});
    sk_imm_push(motion, sk_vec2_sub(velocity_mps, state.velocity_mps));
}

static void predict(sk_tracker_work *work) {
    sk_tracker *tracker = work->tracker;
    const uint32_t elapsed_us = follow_clock(tracker, &work->frame);
    work->elapsed_s = (float)elapsed_us / SK_US_PER_S;
    if ((work->frame.health & SK_HEALTH_POSE_FRESH) != 0) {
        follow_anchor(tracker, &work->frame);
    }
    uint16_t kept = 0;
    for (uint16_t index = 0; index < tracker->count; index++) {
        sk_track *track = &tracker->tracks[index];
        const uint32_t age_ms = track->age_ms + (elapsed_us + 500u) / 1000u;
        track->age_ms = age_ms < UINT16_MAX ? (uint16_t)age_ms : UINT16_MAX;
        track->unseen_us += elapsed_us;
        track->unaligned_s += work->elapsed_s;
        if (sk_track_has_ended(tracker, track, 0.0f)) {
            continue;
        }
        const sk_class_settings *kind = sk_settings_of(tracker, track);
        if (kind->is_vessel && track->unseen_us > SK_COASTING_US) {
            reckon(&track->motion, &kind->dynamics, work->elapsed_s);
            work->work += WORK_PER_RECKONING;
        } else {
            sk_imm_predict(&track->motion, &kind->dynamics, sk_scale_of(track->extent), work->elapsed_s);
        }
        sk_imm_displace(&track->motion, sk_vec2_scale(track->carried_mps, work->elapsed_s),
                        (sk_cov2){0.0f, 0.0f, 0.0f});
        expect(work, track, &work->tracks[kept]);
        if (kept != index) {
            tracker->tracks[kept] = *track;
        }
        kept++;
    }
    work->work += WORK_PER_FRAME + WORK_PER_PREDICTION * tracker->count;
    tracker->count = kept;
}

void sk_tracker_begin(sk_tracker *tracker, sk_tracker_work *work, const sk_frame *frame, const sk_vec2 *extents) {
    work->tracker = tracker;
    work->frame = *frame;
    work->extents = extents;
    work->stage = PREDICT;
    if (frame->measurement_count > work->measurement_capacity) {
        work->frame.measurement_count = work->measurement_capacity;
    }
    tame(&work->frame);
}

bool sk_tracker_is_busy(const sk_tracker_work *work) { return work->stage != IDLE; }

uint32_t sk_tracker_continue(sk_tracker_work *work) {
    work->work = 0;
    switch (work->stage) {
    case PREDICT:
        predict(work);
        sk_prepare_measurements(work);
        sk_alignment_begin(work);
        work->stage = ALIGN;
        break;
    case ALIGN:
        if (!sk_alignment_try(work)) {
            sk_alignment_apply(work);
            work->stage = GATE;
        }
        break;
    case GATE:
        sk_offer_pairs(work);
        work->stage = ASSIGN;
        break;
    case ASSIGN:
        work->work = WORK_PER_ASSIGNMENT_STEP * sk_assignment_solve(work->rows, work->frame.measurement_count,
                                                                    work->columns, work->tracker->count);
        sk_withhold_doubtful_pairs(work);
        work->stage = CORRECT;
        break;
    case CORRECT:
        sk_correct_tracks(work);
        sk_start_tracks(work);
        work->stage = IDLE;
        break;
    default:
        break;
    }
    return work->work;
}

void sk_tracker_update(sk_tracker *tracker, sk_tracker_work *work, const sk_frame *frame, const sk_vec2 *extents) {
    sk_tracker_begin(tracker, work, frame, extents);
    while (sk_tracker_is_busy(work)) {
        (void)sk_tracker_continue(work);
    }
}
