/* A change in the pose error moves every measurement of a frame together, often by more than the gap between two
 * swimmers. The slow targets in view serve as landmarks: each one matched narrows the search for the next. */
#include "common/position_error.h"
#include "tracking/stages_private.h"

#define MIN_LANDMARKS 2u
#define MIN_JOLT_SUPPORT 3u

/* Attempts come in pairs, for a calm camera and for a jolted one. The first pair takes each landmark's nearest
 * measurement, and is enough where there are hints. Since a wrong first match misleads all that follow, the others
 * are seeded: each of the first landmarks with each of its nearest measurements. */
#define SEED_MEASUREMENTS 4u
#define NO_SEED SK_LANDMARKS
#define ATTEMPTS (2u + 2u * SK_SEED_LANDMARKS * SEED_MEASUREMENTS)
#define HINTED_ATTEMPTS 2u
#define FRUGAL_WORK 15000u

#define GATE_DISTANCE2 20.0f
#define JOLT_COST 4.0f /* Log odds. */
#define RIVAL_APART_M 0.6f
#define CROWD 4u
#define CROWD_DOUBT_ODDS 5.0f
#define MAX_SHAKE_GAP_S 1.0f
#define SHAKE_MEMORY_S 2.0f
#define NOISE_MEMORY_S 0.5f
#define MAX_NOISE_STEP 0.5f
#define MIN_OWN_NOISE 0.1f
#define OWN_WARP_ERROR 0.3f
#define MISFIT_SHARE 0.05f /* Of a shift, since the warp is only right to first order. */
#define MAX_LEVER 4.0f     /* In camera heights, for the tilt of what is out of view. */

#define MIN_CURRENT_PRIOR_S 2.0f
#define CURRENT_MEMORY_S 15.0f
#define SHAKE_LEVER2 4.0f    /* How far a shake moves a usual point, in camera heights, squared. */
#define SHAKEN_WITHIN_S 1.5f /* A camera is shaken if it strays by its tilt error in this time. */

#define WORK_PER_LANDMARK 900u
#define WORK_PER_GLANCE 25u
#define WORK_PER_TRACK 700u

typedef struct {
    uint16_t row;
    float gain;
} match;

static float trace(sk_cov2 a) { return a.nn + a.ee; }

/* The variance of the change in the pose error over a time, as a share of the error's own. */
static float pose_change(const sk_tracker_work *work, float gap_s) {
    return 2.0f * (1.0f - sk_exp(-gap_s / work->tracker->settings->pose_memory_s));
}

static void expect_warp(const sk_tracker_work *work, float shake_rad2ps, sk_warp *warp) {
    const float gap_s = work->alignment.gap_s;
    sk_warp_expect(warp, &work->frame, pose_change(work, gap_s), shake_rad2ps * sk_min(gap_s, MAX_SHAKE_GAP_S),
                   work->alignment.jitter_m2);
}

static bool is_landmark(const sk_tracker_work *work, uint16_t index) {
    return work->tracks[index].in_view && !sk_settings_of(work->tracker, &work->tracker->tracks[index])->is_vessel;
}

/* Keeps the landmarks likeliest to be seen again, best first. */
static void enlist(sk_tracker_work *work, uint16_t index) {
    sk_alignment *alignment = &work->alignment;
    const float odds = work->tracks[index].odds;
    uint16_t slot = alignment->landmark_count;
    if (slot < SK_LANDMARKS) {
        alignment->landmark_count++;
    } else if (odds > work->tracks[alignment->landmarks[slot - 1]].odds) {
        slot--;
    } else {
        return;
    }
    for (; slot > 0 && odds > work->tracks[alignment->landmarks[slot - 1]].odds; slot--) {
        alignment->landmarks[slot] = alignment->landmarks[slot - 1];
    }
    alignment->landmarks[slot] = index;
}

/* The stated noise holds the pose's jitter too, which the warp can take out. This moves that share into the warp. */
static void choose_candidates(sk_tracker_work *work) {
    const sk_tracker_settings *settings = work->tracker->settings;
    const float common = work->tracker->common_noise;
    sk_alignment *alignment = &work->alignment;
    sk_cov2 least_m2 = {0.0f, 0.0f, 0.0f};
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        const sk_measurement *measurement = &work->frame.measurements[row];
        sk_measurement_work *prepared = &work->measurements[row];
        prepared->is_candidate =
            prepared->usable && !settings->classes[sk_class_of(measurement)].is_vessel &&
            (measurement->id_hint != 0u || measurement->confidence >= 0.5f * settings->start_confidence);
        if (prepared->is_candidate) {
            const sk_cov2 stated_m2 = sk_cov2_repaired(measurement->noise_m2);
            least_m2 = alignment->attempts == 0u || trace(stated_m2) < trace(least_m2) ? stated_m2 : least_m2;
            prepared->noise_m2 = sk_cov2_add(prepared->noise_m2, sk_cov2_scale(stated_m2, -common));
            if (alignment->attempts != ATTEMPTS) {
                alignment->attempts = measurement->id_hint != 0u ? HINTED_ATTEMPTS : ATTEMPTS;
            }
        }
    }
    /* The tracks have followed the last frame's jitter, so this frame's differs from it by twice the variance. */
    alignment->jitter_m2 = sk_cov2_scale(least_m2, 2.0f * common);
}

void sk_alignment_begin(sk_tracker_work *work) {
    sk_alignment *alignment = &work->alignment;
    *alignment = (sk_alignment){.gap_s = 0.0f};
    for (uint16_t index = 0; index < work->tracker->count; index++) {
        if (is_landmark(work, index)) {
            const float unaligned_s = work->tracker->tracks[index].unaligned_s;
            alignment->gap_s = alignment->landmark_count == 0 ? unaligned_s : sk_min(alignment->gap_s, unaligned_s);
            enlist(work, index);
        }
    }
    if (alignment->landmark_count >= MIN_LANDMARKS) {
        choose_candidates(work);
    }
}

static void free_candidates(sk_tracker_work *work) {
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        work->measurements[row].is_free = work->measurements[row].is_candidate;
    }
    work->work += WORK_PER_GLANCE * work->frame.measurement_count;
}

static match better(match best, uint16_t row, float gain) { return gain > best.gain ? (match){row, gain} : best; }

/* The free measurement that fits a landmark best. */
static match best_match(sk_tracker_work *work, uint16_t index, const sk_warped_point *warped) {
    const uint32_t id_hint = work->tracker->tracks[index].id_hint;
    const sk_vec2 position_m = sk_vec2_add(work->tracks[index].position_m, warped->shift_m);
    const sk_cov2 spread_m2 = sk_cov2_add(work->tracks[index].spread_m2, warped->error_m2);
    match best = {SK_UNASSIGNED, 0.0f};
    sk_assignment_row nearest;
    nearest.option_count = 0;
    for (uint16_t row = 0; row < work->frame.measurement_count; row++) {
        const sk_measurement *measurement = &work->frame.measurements[row];
        if (work->measurements[row].is_free && !sk_hints_differ(id_hint, measurement->id_hint) &&
            sk_may_reach(measurement->position_m, work->measurements[row].noise_m2, position_m, spread_m2,
                         GATE_DISTANCE2)) {
            if (work->is_frugal) {
                sk_shortlist(&nearest, row, measurement->position_m, position_m);
                work->work += WORK_PER_GLANCE;
            } else {
                best = better(best, row, sk_pair_gain(work, index, row, position_m, spread_m2));
            }
        }
    }
    for (uint16_t slot = 0; slot < nearest.option_count; slot++) {
        const uint16_t row = nearest.option[slot];
        best = better(best, row, sk_pair_gain(work, index, row, position_m, spread_m2));
    }
    work->work += WORK_PER_GLANCE * work->frame.measurement_count;
    return best;
}

static void accept_match(sk_tracker_work *work, sk_hypothesis *guess, uint16_t slot, const sk_warped_point *warped,
                         match found) {
    const sk_track_work *expected = &work->tracks[work->alignment.landmarks[slot]];
    const sk_cov2 noise_m2 = work->measurements[found.row].noise_m2;
    const sk_vec2 innovation_m =
        sk_vec2_sub(work->frame.measurements[found.row].position_m, sk_vec2_add(expected->position_m, warped->shift_m));
    const sk_cov2 precision =
        sk_cov2_inverse(sk_conditioned(sk_cov2_add(sk_cov2_add(expected->spread_m2, warped->error_m2), noise_m2)));
    /* The first match says nothing of how well the landmarks keep their places among each other. */
    if (guess->support > 0) {
        const sk_vec2 pull = sk_cov2_times(precision, innovation_m);
        const float trust = (SK_TAIL_DEGREES + 2.0f) / (SK_TAIL_DEGREES + sk_vec2_dot(pull, innovation_m));
        guess->noise_slope +=
            trust * sk_cov2_form(noise_m2, pull) -
            (precision.nn * noise_m2.nn + 2.0f * precision.ne * noise_m2.ne + precision.ee * noise_m2.ee);
    }
    sk_warp_fuse(&guess->warp, warped, innovation_m, precision);
    work->measurements[found.row].is_free = false;
    guess->score += found.gain;
    guess->support++;
    if (slot < SK_SEED_LANDMARKS) {
        guess->seed_rows[slot] = found.row;
    }
}

/* A landmark's best match after `passed_over` better ones. */
static match find_match(sk_tracker_work *work, const sk_hypothesis *guess, uint16_t slot, uint16_t passed_over,
                        sk_warped_point *warped) {
    const uint16_t index = work->alignment.landmarks[slot];
    sk_warp_point(&guess->warp, work->tracks[index].position_m, warped);
    match found = best_match(work, index, warped);
    for (uint16_t passed = 0; passed < passed_over && found.row != SK_UNASSIGNED; passed++) {
        work->measurements[found.row].is_free = false;
        found = best_match(work, index, warped);
    }
    work->work += WORK_PER_LANDMARK;
    return found;
}

/* Whether a landmark that is still to be matched lies nearer. Without this, a hidden swimmer takes its neighbour. */
static bool has_better_claim(sk_tracker_work *work, uint16_t slot, uint16_t seed, const sk_warped_point *warped,
                             uint16_t row) {
    const sk_alignment *alignment = &work->alignment;
    const sk_measurement *measurement = &work->frame.measurements[row];
    const sk_track_work *own = &work->tracks[alignment->landmarks[slot]];
    const sk_vec2 unwarped_m = sk_vec2_sub(measurement->position_m, warped->shift_m);
    const sk_cov2 precision = sk_cov2_inverse(
        sk_conditioned(sk_cov2_add(sk_cov2_add(own->spread_m2, warped->error_m2), work->measurements[row].noise_m2)));
    const float distance2 = sk_cov2_form(precision, sk_vec2_sub(unwarped_m, own->position_m));
    for (uint16_t later = (uint16_t)(slot + 1u); later < alignment->landmark_count; later++) {
        const uint16_t index = alignment->landmarks[later];
        work->work += WORK_PER_GLANCE;
        if (later != seed && !sk_hints_differ(work->tracker->tracks[index].id_hint, measurement->id_hint) &&
            sk_cov2_form(precision, sk_vec2_sub(unwarped_m, work->tracks[index].position_m)) < distance2) {
            return true;
        }
    }
    return false;
}

/* False if there is no such match, or the best guess so far has it already. */
static bool plant_seed(sk_tracker_work *work, sk_hypothesis *guess, uint16_t seed, uint16_t passed_over) {
    const sk_hypothesis *best = &work->alignment.best;
    if (seed >= work->alignment.landmark_count) {
        return false;
    }
    sk_warped_point warped;
    const match found = find_match(work, guess, seed, passed_over, &warped);
    if (found.row == SK_UNASSIGNED ||
        (best->support > 0 && best->is_jolt == guess->is_jolt && best->seed_rows[seed] == found.row)) {
        return false;
    }
    free_candidates(work);
    accept_match(work, guess, seed, &warped, found);
    return true;
}

/* Two landmarks are enough for a jolt if both were sure, and in sight until this frame. */
static bool holds_pair(const sk_tracker_work *work, const sk_hypothesis *guess) {
    bool holds = true;
    for (uint16_t slot = 0; slot < MIN_LANDMARKS; slot++) {
        const sk_track *track = &work->tracker->tracks[work->alignment.landmarks[slot]];
        holds = holds && guess->seed_rows[slot] != SK_UNASSIGNED && track->confirmed && track->missed_s == 0.0f;
    }
    return holds;
}

static void rank(sk_tracker_work *work, sk_hypothesis *guess) {
    sk_alignment *alignment = &work->alignment;
    const uint16_t first = alignment->landmarks[0];
    sk_warped_point warped;
    sk_warp_point(&guess->warp, work->tracks[first].position_m, &warped);
    guess->shift_m = warped.shift_m;
    const float apart_m = RIVAL_APART_M * sk_scale_of(work->tracker->tracks[first].extent);
    if (sk_vec2_distance(guess->shift_m, alignment->best.shift_m) > apart_m) {
        alignment->rival_score = sk_max(alignment->rival_score, sk_min(guess->score, alignment->best.score));
    }
    if (guess->score > alignment->best.score) {
        alignment->best = *guess;
    }
    work->work += WORK_PER_LANDMARK / 2u;
}

static void try_hypothesis(sk_tracker_work *work, bool is_jolt, uint16_t seed, uint16_t passed_over) {
    sk_alignment *alignment = &work->alignment;
    sk_hypothesis guess = {.score = is_jolt ? -JOLT_COST : 0.0f,
                           .seed_rows = {SK_UNASSIGNED, SK_UNASSIGNED, SK_UNASSIGNED},
                           .is_jolt = is_jolt};
    expect_warp(work, is_jolt ? work->tracker->settings->jolt_rad2ps : work->tracker->shake_rad2ps, &guess.warp);
    free_candidates(work);
    if (seed != NO_SEED && !plant_seed(work, &guess, seed, passed_over)) {
        return;
    }
    uint16_t misses = 0;
    for (uint16_t slot = 0; slot < alignment->landmark_count; slot++) {
        if (slot == seed) {
            continue;
        }
        sk_warped_point warped;
        const match found = find_match(work, &guess, slot, 0, &warped);
        if (found.row != SK_UNASSIGNED && !has_better_claim(work, slot, seed, &warped, found.row)) {
            accept_match(work, &guess, slot, &warped, found);
        } else if (++misses > alignment->landmark_count - alignment->best.support + 1) {
            return;
        }
    }
    if (guess.support > 0 && (!is_jolt || guess.support >= MIN_JOLT_SUPPORT || holds_pair(work, &guess))) {
        rank(work, &guess);
    }
}

bool sk_alignment_try(sk_tracker_work *work) {
    sk_alignment *alignment = &work->alignment;
    if (alignment->attempt == alignment->attempts) {
        return false;
    }
    const uint32_t work_before = work->work;
    const bool is_jolt = alignment->attempt % 2u != 0u;
    const uint16_t pair = alignment->attempt / 2u;
    if (pair == 0u) {
        try_hypothesis(work, is_jolt, NO_SEED, 0);
    } else {
        try_hypothesis(work, is_jolt, (uint16_t)((pair - 1u) % SK_SEED_LANDMARKS),
                       (uint16_t)((pair - 1u) / SK_SEED_LANDMARKS));
    }
    alignment->attempt++;
    alignment->work += work->work - work_before;
    const bool is_whole = alignment->best.support == alignment->landmark_count;
    const bool is_spent = work->is_frugal && alignment->work > FRUGAL_WORK;
    if (is_whole ? is_spent || alignment->attempts == HINTED_ATTEMPTS
                 : is_spent && alignment->attempt >= HINTED_ATTEMPTS) {
        alignment->attempt = alignment->attempts;
    }
    return true;
}

/* How much more the first landmark moved than the pose error and the noise allow. */
static float excess_shake_rad2ps(const sk_tracker_work *work) {
    const sk_alignment *alignment = &work->alignment;
    if (alignment->best.support < MIN_JOLT_SUPPORT) {
        return 0.0f;
    }
    const sk_vec2 point_m = work->tracks[alignment->landmarks[0]].position_m;
    sk_warp warp;
    sk_warped_point warped;
    sk_warp_point(&alignment->best.warp, point_m, &warped);
    const float moved_m2 = sk_vec2_dot(warped.shift_m, warped.shift_m);
    expect_warp(work, 0.0f, &warp);
    sk_warp_point(&warp, point_m, &warped);
    const float allowed_m2 = trace(warped.error_m2);
    sk_warp_expect(&warp, &work->frame, 0.0f, sk_clamp(alignment->gap_s, 1e-3f, MAX_SHAKE_GAP_S),
                   (sk_cov2){0.0f, 0.0f, 0.0f});
    sk_warp_point(&warp, point_m, &warped);
    return (moved_m2 - allowed_m2) / trace(warped.error_m2);
}

static void learn(sk_tracker_work *work) {
    sk_tracker *tracker = work->tracker;
    const float kept = sk_exp(-work->elapsed_s / SHAKE_MEMORY_S);
    tracker->shake_rad2ps = sk_clamp(kept * tracker->shake_rad2ps + (1.0f - kept) * excess_shake_rad2ps(work), 0.0f,
                                     tracker->settings->jolt_rad2ps);
    const float step = sk_min(work->elapsed_s / NOISE_MEMORY_S, 1.0f) * work->alignment.best.noise_slope;
    const float own_noise = (1.0f - tracker->common_noise) * sk_exp(sk_clamp(step, -MAX_NOISE_STEP, MAX_NOISE_STEP));
    tracker->common_noise = 1.0f - sk_clamp(own_noise, MIN_OWN_NOISE, 1.0f);
}

static sk_vec2 within_lever(const sk_frame *frame, sk_vec2 point_m) {
    const sk_vec2 out_m = sk_vec2_sub(point_m, frame->camera_m);
    const float most_m = MAX_LEVER * frame->camera_height_above_sea_m;
    return sk_vec2_add_scaled(frame->camera_m, out_m, most_m / sk_max(sk_vec2_length(out_m), most_m));
}

/* Pose error comes and goes, so a shift that persists is a current. This is the mean shift over a track's life, with
 * the weight of a prior at rest that is greater the more the pose wanders. */
static void learn_current(const sk_tracker_work *work, sk_track *track, sk_vec2 shift_m) {
    const sk_tracker *tracker = work->tracker;
    const float wander_m2ps = trace(track->shared_error_m2) / tracker->settings->pose_memory_s +
                              SHAKE_LEVER2 * tracker->shake_rad2ps * sk_square(work->frame.camera_height_above_sea_m);
    const float speed_mps = sk_settings_of(tracker, track)->dynamics.birth_speed_mps * sk_scale_of(track->extent);
    const float prior_s = MIN_CURRENT_PRIOR_S + wander_m2ps / sk_square(speed_mps);
    const float watched_s =
        sk_clamp((float)track->age_ms / 1000.0f, work->alignment.gap_s, CURRENT_MEMORY_S + work->alignment.gap_s);
    track->carried_mps = sk_vec2_add_scaled(track->carried_mps, shift_m, 1.0f / (prior_s + watched_s));
}

static void follow_warp(sk_tracker_work *work, uint16_t index) {
    const sk_hypothesis *best = &work->alignment.best;
    sk_track *track = &work->tracker->tracks[index];
    sk_track_work *expected = &work->tracks[index];
    sk_warped_point warped;
    sk_warp_point(&best->warp,
                  expected->in_view ? expected->position_m : within_lever(&work->frame, expected->position_m), &warped);
    /* The warp's error is common to the landmarks, and blurs their places among each other only in part. */
    const float own = is_landmark(work, index) ? OWN_WARP_ERROR / (float)best->support : 1.0f;
    const float misfit_m2 = sk_square(MISFIT_SHARE) * sk_vec2_dot(warped.shift_m, warped.shift_m);
    const sk_cov2 added_m2 =
        sk_conditioned(sk_cov2_add(sk_cov2_scale(warped.error_m2, own), (sk_cov2){misfit_m2, 0.0f, misfit_m2}));
    sk_imm_displace(&track->motion, warped.shift_m, added_m2);
    if (is_landmark(work, index) && !best->is_jolt) {
        learn_current(work, track, warped.shift_m);
    }
    expected->position_m = sk_vec2_add(expected->position_m, warped.shift_m);
    expected->spread_m2 = sk_cov2_add(expected->spread_m2, added_m2);
    track->unaligned_s = sk_max(track->unaligned_s - work->alignment.gap_s, 0.0f);
    work->work += WORK_PER_TRACK;
}

/* A crowd that was in sight until now loses nothing by waiting a frame, and a slip by one place swaps all its ids. */
static float doubt_odds(const sk_tracker_work *work) {
    const sk_alignment *alignment = &work->alignment;
    const bool is_crowd =
        alignment->landmark_count >= CROWD && work->tracker->tracks[alignment->landmarks[CROWD - 1u]].missed_s == 0.0f;
    return is_crowd ? CROWD_DOUBT_ODDS : SK_DOUBT_ODDS;
}

void sk_alignment_apply(sk_tracker_work *work) {
    const sk_tracker *tracker = work->tracker;
    const sk_frame *frame = &work->frame;
    sk_alignment *alignment = &work->alignment;
    /* With half of a close group hidden, the rest may fit two places alike. The next frame will tell. */
    alignment->is_doubtful = alignment->attempts == ATTEMPTS && alignment->rival_score > 0.0f &&
                             alignment->best.score - alignment->rival_score < doubt_odds(work) &&
                             sk_may_wait(work, alignment->gap_s);
    if (alignment->is_doubtful) {
        alignment->best = (sk_hypothesis){.score = 0.0f};
    }
    learn(work);
    /* Pose error in one part of the sea says little of another, but a camera that has moved has moved for all. */
    const bool is_shaken = tracker->shake_rad2ps * SHAKEN_WITHIN_S > sk_square(frame->pose_error.tilt_rad);
    for (uint16_t index = 0; index < tracker->count; index++) {
        sk_track_work *expected = &work->tracks[index];
        if (work->alignment.best.support > 0 && (expected->in_view || is_shaken)) {
            follow_warp(work, index);
        }
        expected->pose_drift_m2 = (sk_cov2){0.0f, 0.0f, 0.0f};
        if (tracker->tracks[index].unaligned_s > 0.0f) {
            const sk_cov2 shared_m2 = sk_pose_error_covariance_m2(
                &frame->pose_error, frame->camera_m, frame->camera_height_above_sea_m, expected->position_m);
            expected->pose_drift_m2 =
                sk_conditioned(sk_cov2_scale(shared_m2, pose_change(work, tracker->tracks[index].unaligned_s)));
            expected->spread_m2 = sk_cov2_add(expected->spread_m2, expected->pose_drift_m2);
            work->work += WORK_PER_TRACK / 2u;
        }
    }
}
