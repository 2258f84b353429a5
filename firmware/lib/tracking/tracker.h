/* Turns frames of measurements into tracks. The caller owns all memory, and so sets the capacity.
 * Frames must come in order of capture; replay.h lifts that. No input makes a track that is not finite. */
#ifndef SK_TRACKER_H
#define SK_TRACKER_H

#include "tracking/assignment.h"
#include "tracking/settings.h"
#include "tracking/warp.h"

#define SK_LANDMARKS 12
#define SK_SEED_LANDMARKS 3

typedef struct {
    sk_imm motion;
    sk_cov2 shared_error_m2; /* The pose error when it was last seen. */
    sk_vec2 extent;          /* The sides of its box in an image; 1 and 1 at sea. */
    sk_vec2 carried_mps;     /* The current that moves all landmarks alike, which `motion` cannot see. */
    uint32_t id;
    uint32_t id_hint;
    uint32_t unseen_us;
    float missed_s;    /* The part of that time for which it was in view. */
    float unaligned_s; /* Since it last followed a change in the pose error. */
    float confidence;
    float evidence;  /* Summed confidence, until it is confirmed. */
    uint16_t age_ms; /* Saturates. */
    uint8_t target_class;
    uint8_t class_lead; /* Votes for that class, less those against. */
    bool confirmed;
} sk_track;

/* Read these; change them only through the functions below. */
typedef struct {
    const sk_tracker_settings *settings;
    sk_track *tracks;
    uint16_t capacity;
    uint16_t count;
    /* If set, a track's id is its hint, or else comes from the frame and row of its birth, and so does not depend on
     * what else was born. If not, ids count from 1. */
    bool ids_from_birth;
    bool started;
    uint8_t anchor_epoch;
    uint32_t boot_id;
    uint32_t last_id;
    uint64_t time_us;
    uint64_t camera_time_us;
    sk_vec2 camera_m;
    float shake_rad2ps; /* Camera motion that the pose does not report, as learnt from the landmarks. */
    float common_noise; /* The share of the stated noise that moves all landmarks together, as learnt from them. */
} sk_tracker;

/* The memory that one update works in. */
typedef struct {
    sk_vec2 position_m;
    sk_cov2 spread_m2;
    sk_cov2 pose_drift_m2;
    float odds;        /* Log odds for it, in the contest for a measurement. */
    float clearance_m; /* After the update. The least threatening track has the most. */
    bool in_view;
    bool is_selected;
} sk_track_work;

typedef struct {
    sk_cov2 noise_m2;
    float prior;
    uint32_t track_id; /* The result: the track that took this measurement or was born of it, or 0. */
    bool confirmed;    /* Whether that track is. */
    bool usable;
    bool is_reminder; /* And sound. */
    bool is_candidate; /* For a landmark. */
    bool is_free;
} sk_measurement_work;

/* One guess at which measurement is which landmark. */
typedef struct {
    sk_warp warp;
    sk_vec2 shift_m;   /* Of the first landmark. */
    float score;       /* Log odds. */
    float noise_slope; /* Of the score, against the log of the measurements' own noise. */
    uint16_t support;
    uint16_t seed_rows[SK_SEED_LANDMARKS];
    bool is_jolt;
} sk_hypothesis;

typedef struct {
    sk_hypothesis best;
    float rival_score; /* Of the best guess that puts the landmarks elsewhere. */
    bool is_doubtful;
    sk_cov2 jitter_m2;
    float gap_s; /* Since the view was last aligned. */
    uint32_t work;
    uint16_t landmarks[SK_LANDMARKS];
    uint16_t landmark_count;
    uint16_t attempt;
    uint16_t attempts;
} sk_alignment;

/* Set the four arrays. The first two hold as many items as the tracker does, the others `measurement_capacity`. */
typedef struct {
    sk_track_work *tracks;
    sk_assignment_column *columns;
    sk_measurement_work *measurements;
    sk_assignment_row *rows;
    uint16_t measurement_capacity;
    /* Bounds the cost of a frame without hints: only the nearest few pairs are scored, and alignment stops early. */
    bool is_frugal;

    uint8_t stage;
    uint32_t work;
    float elapsed_s;
    sk_tracker *tracker;
    sk_frame frame;
    const sk_vec2 *extents;
    sk_alignment alignment;
} sk_tracker_work;

/* Borrows the settings and the tracks for the tracker's life. `capacity` is below SK_UNASSIGNED. */
void sk_tracker_init(sk_tracker *tracker, const sk_tracker_settings *settings, sk_track *tracks, uint16_t capacity,
                     bool ids_from_birth);

/* Both have the same capacity. */
void sk_tracker_copy(sk_tracker *to, const sk_tracker *from);

/* Takes in one frame, and leaves each measurement's track id in `work->measurements`.
 * - `extents` is NULL at sea. In an image it holds each box's sides, and every length is in pixels.
 * - A frame without SK_HEALTH_POSE_FRESH only passes time. Misses count with all three health bits, in the footprint.
 * - A measurement that is not finite, or over 1,000 km out, is ignored, as are those beyond the capacity and those
 *   under 15% of `start_confidence`.
 * - One with a hint and a confidence of 0 is a reminder. It starts a confirmed track if none has that hint,
 *   and replaces the motion of a coasting one that disagrees with it.
 * - A frame older than the last counts as simultaneous with it.
 * - A new boot id keeps the tracks and forgets their hints.
 * - A new anchor epoch moves the tracks as the camera moved. If the camera was not placed for 2 s, they are dropped. */
void sk_tracker_update(sk_tracker *tracker, sk_tracker_work *work, const sk_frame *frame, const sk_vec2 *extents);

/* The same in stages, between which the tracker can be read. Measurements and extents are borrowed until the last. */
void sk_tracker_begin(sk_tracker *tracker, sk_tracker_work *work, const sk_frame *frame, const sk_vec2 *extents);
bool sk_tracker_is_busy(const sk_tracker_work *work);

/* Runs one stage. Returns its counted work, which is near its Cortex-M4 instructions. */
uint32_t sk_tracker_continue(sk_tracker_work *work);

/* Writes each track as it would be at `time_us`, on the frames' clock, less those that would have ended unseen by
 * then. `estimates` holds the tracker's capacity. Returns how many it wrote. */
uint16_t sk_tracker_estimates(const sk_tracker *tracker, uint64_t time_us, sk_track_estimate *estimates);

/* Right after an update, writes the at most `limit` measurements whose tracks come nearest to the camera, each with
 * that track's id as its hint, and its velocity. In the room that is left, it writes reminders of the confirmed tracks
 * that coast out of view, which restore them to an island that has lost them. Returns how many it wrote. */
uint16_t sk_tracker_select(sk_tracker_work *work, sk_measurement *selected, uint16_t limit);

#endif
