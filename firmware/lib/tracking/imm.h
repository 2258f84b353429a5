/* One target's motion: an interacting multiple model filter over drift, constant velocity and coordinated turn. */
#ifndef SK_IMM_H
#define SK_IMM_H

#include "common/frame.h"

typedef enum { SK_MOTION_DRIFT, SK_MOTION_CRUISE, SK_MOTION_TURN, SK_MOTION_COUNT } sk_motion;

/* How a class of target moves. Every field is above 0. */
typedef struct {
    float birth_speed_mps;        /* One deviation of a new target's velocity, on each axis. */
    float drift_speed_mps;        /* The same, for one that waves and wind push about. */
    float drift_memory_s;         /* How long such a push lasts. */
    float cruise_noise_m2ps3;     /* Spectral density of the acceleration at constant velocity. */
    float turn_noise_m2ps3;       /* The same while it turns, speeds up or slows down. */
    float turn_rate_radps;        /* One deviation of the rate at which a turn begins. */
    float turn_memory_s;          /* How long a rate of turn lasts. */
    float dwell_s;                /* How long a kind of motion lasts. */
    float share[SK_MOTION_COUNT]; /* Of its time; they sum to 1. */
} sk_dynamics;

/* A 2x2 matrix, by row then column. */
typedef struct {
    float nn;
    float ne;
    float en;
    float ee;
} sk_mat2;

/* A Gaussian over position (p), velocity (v) and rate of turn (w, clockwise), its covariance in blocks. */
typedef struct {
    sk_vec2 position_m;
    sk_vec2 velocity_mps;
    float turn_radps;
    sk_cov2 pp;
    sk_mat2 pv;
    sk_cov2 vv;
    sk_vec2 pw;
    sk_vec2 vw;
    float ww;
} sk_gaussian;

typedef struct {
    sk_gaussian modes[SK_MOTION_COUNT];
    float probability[SK_MOTION_COUNT];
} sk_imm;

/* In each call, `scale` is the length that counts as a metre in `dynamics`: 1 at sea, the box's size in an image. */
void sk_imm_start(sk_imm *imm, const sk_dynamics *dynamics, float scale, sk_vec2 position_m, sk_cov2 noise_m2,
                  sk_vec2 velocity_mps);

/* Mixes the modes and moves each on by `elapsed_s`, 0 or more. The turn goes through an unscented transform. */
void sk_imm_predict(sk_imm *imm, const sk_dynamics *dynamics, float scale, float elapsed_s);

/* Moves the target, and widens its position, with no effect on its velocity. */
void sk_imm_displace(sk_imm *imm, sk_vec2 shift_m, sk_cov2 shift_error_m2);

/* Adds to the target's velocity. */
void sk_imm_push(sk_imm *imm, sk_vec2 gain_mps);

/* Fuses a measured position. The noise is positive definite. */
void sk_imm_correct(sk_imm *imm, sk_vec2 position_m, sk_cov2 noise_m2);

/* False once rounding has broken a covariance, which takes noises some eight orders of magnitude apart. */
bool sk_imm_is_sound(const sk_imm *imm);

/* The mean and covariance of all modes together. */
void sk_imm_combine(const sk_imm *imm, sk_gaussian *combined);

#endif
