#include "tracking/imm.h"

#include "common/vec2_private.h"

/* The five-state unscented transform with kappa = 0: ten points of this weight, sqrt(5) deviations out. */
#define SIGMA_WEIGHT 0.1f
#define SIGMA_REACH 2.23606798f

/* Its square still fits a float. */
#define MAX_VARIANCE 1e15f

/* Keeps a mode able to come back. */
#define MIN_LIKELIHOOD_RATIO 1e-12f

/* The difference between two states. */
typedef struct {
    sk_vec2 p;
    sk_vec2 v;
    float w;
} deviation;

/* Stretches and turns a vector, as a complex number does. */
typedef struct {
    float along;
    float across;
} rotor;

/* position += travel * velocity; velocity = carry * velocity */
typedef struct {
    rotor travel_s;
    rotor carry;
} transition;

static inline sk_vec2 rotate(rotor by, sk_vec2 a) {
    return (sk_vec2){by.along * a.north - by.across * a.east, by.across * a.north + by.along * a.east};
}

static inline sk_mat2 rotor_matrix(rotor a) { return (sk_mat2){a.along, -a.across, a.across, a.along}; }
static inline sk_mat2 full(sk_cov2 a) { return (sk_mat2){a.nn, a.ne, a.ne, a.ee}; }
static inline sk_cov2 symmetric(sk_mat2 a) { return (sk_cov2){a.nn, 0.5f * (a.ne + a.en), a.ee}; }
static inline sk_mat2 transposed(sk_mat2 a) { return (sk_mat2){a.nn, a.en, a.ne, a.ee}; }
static inline sk_mat2 sum(sk_mat2 a, sk_mat2 b) {
    return (sk_mat2){a.nn + b.nn, a.ne + b.ne, a.en + b.en, a.ee + b.ee};
}
static inline sk_mat2 scaled(sk_mat2 a, float by) { return (sk_mat2){a.nn * by, a.ne * by, a.en * by, a.ee * by}; }

static inline sk_mat2 outer(sk_vec2 a, sk_vec2 b) {
    return (sk_mat2){a.north * b.north, a.north * b.east, a.east * b.north, a.east * b.east};
}

static inline sk_mat2 product(sk_mat2 a, sk_mat2 b) {
    return (sk_mat2){a.nn * b.nn + a.ne * b.en, a.nn * b.ne + a.ne * b.ee, a.en * b.nn + a.ee * b.en,
                     a.en * b.ne + a.ee * b.ee};
}

static inline sk_vec2 times(sk_mat2 a, sk_vec2 b) {
    return (sk_vec2){a.nn * b.north + a.ne * b.east, a.en * b.north + a.ee * b.east};
}

static inline void add_to_mean(sk_gaussian *g, deviation d, float weight) {
    g->position_m = sk_vec2_add_scaled(g->position_m, d.p, weight);
    g->velocity_mps = sk_vec2_add_scaled(g->velocity_mps, d.v, weight);
    g->turn_radps += d.w * weight;
}

static inline void add_to_covariance(sk_gaussian *g, deviation d, float weight) {
    const sk_vec2 p = sk_vec2_scale(d.p, weight);
    const sk_vec2 v = sk_vec2_scale(d.v, weight);
    g->pp = sk_cov2_add(g->pp, (sk_cov2){p.north * d.p.north, p.north * d.p.east, p.east * d.p.east});
    g->pv = sum(g->pv, outer(p, d.v));
    g->vv = sk_cov2_add(g->vv, (sk_cov2){v.north * d.v.north, v.north * d.v.east, v.east * d.v.east});
    g->pw = sk_vec2_add_scaled(g->pw, p, d.w);
    g->vw = sk_vec2_add_scaled(g->vw, v, d.w);
    g->ww += weight * d.w * d.w;
}

/* Makes `g` the Gaussian that matches a mixture of itself and `other`. */
static void blend(sk_gaussian *g, const sk_gaussian *other, float own_weight, float other_weight) {
    const float per_total = 1.0f / (own_weight + other_weight);
    const float own = own_weight * per_total;
    const float share = other_weight * per_total;
    const deviation apart = {sk_vec2_sub(other->position_m, g->position_m),
                             sk_vec2_sub(other->velocity_mps, g->velocity_mps), other->turn_radps - g->turn_radps};
    sk_gaussian mixed = {
        .position_m = g->position_m,
        .velocity_mps = g->velocity_mps,
        .turn_radps = g->turn_radps,
        .pp = sk_cov2_add(sk_cov2_scale(g->pp, own), sk_cov2_scale(other->pp, share)),
        .pv = sum(scaled(g->pv, own), scaled(other->pv, share)),
        .vv = sk_cov2_add(sk_cov2_scale(g->vv, own), sk_cov2_scale(other->vv, share)),
        .pw = sk_vec2_add_scaled(sk_vec2_scale(g->pw, own), other->pw, share),
        .vw = sk_vec2_add_scaled(sk_vec2_scale(g->vw, own), other->vw, share),
        .ww = g->ww * own + other->ww * share,
    };
    add_to_mean(&mixed, apart, share);
    add_to_covariance(&mixed, apart, own * share);
    *g = mixed;
}

void sk_imm_combine(const sk_imm *imm, sk_gaussian *combined) {
    float weight = imm->probability[0];
    *combined = imm->modes[0];
    for (int mode = 1; mode < SK_MOTION_COUNT; mode++) {
        blend(combined, &imm->modes[mode], weight, imm->probability[mode]);
        weight += imm->probability[mode];
    }
}

/* A target keeps its mode, or draws one afresh by the shares. So each mode mixes with the combined state alone. */
static void mix(sk_imm *imm, const sk_dynamics *dynamics, float elapsed_s) {
    const float keeps = sk_exp(-elapsed_s / dynamics->dwell_s);
    sk_gaussian combined;
    sk_imm_combine(imm, &combined);
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        const float kept = keeps * imm->probability[mode];
        const float drawn = (1.0f - keeps) * dynamics->share[mode];
        blend(&imm->modes[mode], &combined, kept, drawn);
        imm->probability[mode] = kept + drawn;
    }
}

static void add_noise(sk_gaussian *g, float pp, float pv, float vv) {
    g->pp = sk_cov2_add(g->pp, (sk_cov2){pp, 0.0f, pp});
    g->pv = sum(g->pv, (sk_mat2){pv, 0.0f, 0.0f, pv});
    g->vv = sk_cov2_add(g->vv, (sk_cov2){vv, 0.0f, vv});
}

static void add_acceleration_noise(sk_gaussian *g, float density_m2ps3, float elapsed_s) {
    const float vv = density_m2ps3 * elapsed_s;
    add_noise(g, vv * elapsed_s * elapsed_s * (1.0f / 3.0f), vv * elapsed_s * 0.5f, vv);
}

static void set_turn_rate(sk_gaussian *g, float rate_radps, float variance) {
    g->turn_radps = rate_radps;
    g->pw = (sk_vec2){0.0f, 0.0f};
    g->vw = (sk_vec2){0.0f, 0.0f};
    g->ww = variance;
}

/* A mode that does not turn holds the rate at which a turn would begin. */
static void go_straight(sk_gaussian *g, const sk_dynamics *dynamics, float travel_s, float carry) {
    const sk_mat2 moved_pv = sum(g->pv, scaled(full(g->vv), travel_s));
    g->position_m = sk_vec2_add_scaled(g->position_m, g->velocity_mps, travel_s);
    g->velocity_mps = sk_vec2_scale(g->velocity_mps, carry);
    g->pp = sk_cov2_add(g->pp, sk_cov2_scale(symmetric(sum(g->pv, moved_pv)), travel_s));
    g->pv = scaled(moved_pv, carry);
    g->vv = sk_cov2_scale(g->vv, carry * carry);
    set_turn_rate(g, 0.0f, sk_square(dynamics->turn_rate_radps));
}

/* The velocity is an Ornstein-Uhlenbeck process, integrated exactly. */
static void drift(sk_gaussian *g, const sk_dynamics *dynamics, float scale, float elapsed_s) {
    const float memory_s = dynamics->drift_memory_s;
    const float variance = sk_square(dynamics->drift_speed_mps * scale);
    const float carry = sk_exp(-elapsed_s / memory_s);
    const float lost = 1.0f - carry;
    /* The closed form cancels over a short time, where its series is exact. */
    const float spread = lost < 0.1f ? lost * lost * lost * (1.0f / 3.0f + lost * (0.25f + lost * (0.2f + lost / 6.0f)))
                                     : elapsed_s / memory_s - lost - 0.5f * lost * lost;
    go_straight(g, dynamics, memory_s * lost, carry);
    add_noise(g, 2.0f * variance * memory_s * memory_s * spread, variance * memory_s * lost * lost,
              variance * lost * (1.0f + carry));
}

static transition turning_at(float rate_radps, float elapsed_s) {
    const float half_rad = 0.5f * rate_radps * elapsed_s;
    float sine;
    float cosine;
    sk_sincos(half_rad, &sine, &cosine);
    const float chord_s = fabsf(half_rad) > 1e-6f ? elapsed_s * sine / half_rad : elapsed_s;
    return (transition){{chord_s * cosine, chord_s * sine}, {1.0f - 2.0f * sine * sine, 2.0f * sine * cosine}};
}

/* Where a sigma point ends up, from where the mean does. Positions stay relative, which keeps their precision. */
static deviation sigma_point(sk_vec2 mean_velocity_mps, const transition *mean, float mean_rate_radps, deviation column,
                             float reach, float elapsed_s) {
    const transition own = turning_at(mean_rate_radps + reach * column.w, elapsed_s);
    const sk_vec2 velocity_mps = sk_vec2_add_scaled(mean_velocity_mps, column.v, reach);
    const sk_vec2 gained_m = sk_vec2_sub(rotate(own.travel_s, velocity_mps), rotate(mean->travel_s, mean_velocity_mps));
    return (deviation){sk_vec2_add_scaled(gained_m, column.p, reach),
                       sk_vec2_sub(rotate(own.carry, velocity_mps), rotate(mean->carry, mean_velocity_mps)),
                       reach * column.w};
}

static void go_round(sk_gaussian *g, const transition *step) {
    const sk_mat2 travel = rotor_matrix(step->travel_s);
    const sk_mat2 carry = rotor_matrix(step->carry);
    const sk_mat2 moved_pv = sum(g->pv, product(travel, full(g->vv)));
    g->position_m = sk_vec2_add(g->position_m, rotate(step->travel_s, g->velocity_mps));
    g->velocity_mps = rotate(step->carry, g->velocity_mps);
    g->pp = sk_cov2_add(g->pp, symmetric(product(sum(g->pv, moved_pv), transposed(travel))));
    g->pv = product(moved_pv, transposed(carry));
    g->vv = symmetric(product(product(carry, full(g->vv)), transposed(carry)));
}

/* With the rate first in the Cholesky factor, only one pair of sigma points turns at another rate than the mean.
 * The other eight move linearly, so their covariance does too, and the rest of the factor is never needed. */
static void turn(sk_gaussian *g, const sk_dynamics *dynamics, float scale, float elapsed_s) {
    const float rate_radps = g->turn_radps;
    const float per_deviation = 1.0f / sqrtf(g->ww);
    const deviation column = {sk_vec2_scale(g->pw, per_deviation), sk_vec2_scale(g->vw, per_deviation),
                              g->ww * per_deviation};
    const transition mean = turning_at(rate_radps, elapsed_s);
    const deviation faster = sigma_point(g->velocity_mps, &mean, rate_radps, column, SIGMA_REACH, elapsed_s);
    const deviation slower = sigma_point(g->velocity_mps, &mean, rate_radps, column, -SIGMA_REACH, elapsed_s);
    const deviation both = {sk_vec2_add(faster.p, slower.p), sk_vec2_add(faster.v, slower.v), 0.0f};

    add_to_covariance(g, column, -1.0f);
    set_turn_rate(g, rate_radps, 0.0f);
    go_round(g, &mean);
    add_to_mean(g, both, SIGMA_WEIGHT);
    add_to_covariance(g, faster, SIGMA_WEIGHT);
    add_to_covariance(g, slower, SIGMA_WEIGHT);
    add_to_covariance(g, both, -SIGMA_WEIGHT * SIGMA_WEIGHT);

    const float fades = sk_exp(-elapsed_s / dynamics->turn_memory_s);
    g->turn_radps *= fades;
    g->pw = sk_vec2_scale(g->pw, fades);
    g->vw = sk_vec2_scale(g->vw, fades);
    g->ww = fades * fades * g->ww + (1.0f - fades * fades) * sk_square(dynamics->turn_rate_radps);
    add_acceleration_noise(g, dynamics->turn_noise_m2ps3 * scale * scale, elapsed_s);
}

void sk_imm_start(sk_imm *imm, const sk_dynamics *dynamics, float scale, sk_vec2 position_m, sk_cov2 noise_m2,
                  sk_vec2 velocity_mps) {
    const float variance = sk_square(dynamics->birth_speed_mps * scale);
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        imm->modes[mode] = (sk_gaussian){.position_m = position_m,
                                         .velocity_mps = velocity_mps,
                                         .pp = noise_m2,
                                         .vv = {variance, 0.0f, variance},
                                         .ww = sk_square(dynamics->turn_rate_radps)};
        imm->probability[mode] = dynamics->share[mode];
    }
}

void sk_imm_predict(sk_imm *imm, const sk_dynamics *dynamics, float scale, float elapsed_s) {
    mix(imm, dynamics, elapsed_s);
    drift(&imm->modes[SK_MOTION_DRIFT], dynamics, scale, elapsed_s);
    go_straight(&imm->modes[SK_MOTION_CRUISE], dynamics, elapsed_s, 1.0f);
    add_acceleration_noise(&imm->modes[SK_MOTION_CRUISE], dynamics->cruise_noise_m2ps3 * scale * scale, elapsed_s);
    turn(&imm->modes[SK_MOTION_TURN], dynamics, scale, elapsed_s);
}

void sk_imm_displace(sk_imm *imm, sk_vec2 shift_m, sk_cov2 shift_error_m2) {
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        imm->modes[mode].position_m = sk_vec2_add(imm->modes[mode].position_m, shift_m);
        imm->modes[mode].pp = sk_cov2_add(imm->modes[mode].pp, shift_error_m2);
    }
}

void sk_imm_push(sk_imm *imm, sk_vec2 gain_mps) {
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        imm->modes[mode].velocity_mps = sk_vec2_add(imm->modes[mode].velocity_mps, gain_mps);
    }
}

/* The position's blocks are scaled by R / S and not subtracted from, which would cancel after a long gap. */
static void fuse(sk_gaussian *g, sk_vec2 innovation_m, sk_cov2 noise_m2, sk_cov2 precision) {
    const sk_vec2 pull = sk_cov2_times(precision, innovation_m);
    const sk_mat2 remains = product(full(noise_m2), full(precision));
    const sk_mat2 velocity_gain = product(transposed(g->pv), full(precision));
    add_to_mean(g, (deviation){sk_cov2_times(g->pp, pull), times(transposed(g->pv), pull), sk_vec2_dot(g->pw, pull)},
                1.0f);
    g->ww -= sk_cov2_form(precision, g->pw);
    g->vw = sk_vec2_sub(g->vw, times(velocity_gain, g->pw));
    g->vv = sk_cov2_add(g->vv, sk_cov2_scale(symmetric(product(velocity_gain, g->pv)), -1.0f));
    g->pp = symmetric(product(remains, full(g->pp)));
    g->pv = product(remains, g->pv);
    g->pw = times(remains, g->pw);
}

void sk_imm_correct(sk_imm *imm, sk_vec2 position_m, sk_cov2 noise_m2) {
    float distance2[SK_MOTION_COUNT];
    float area_m2[SK_MOTION_COUNT];
    int nearest = 0;
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        sk_gaussian *g = &imm->modes[mode];
        const sk_vec2 innovation_m = sk_vec2_sub(position_m, g->position_m);
        const sk_cov2 spread_m2 = sk_cov2_add(g->pp, noise_m2);
        const sk_cov2 precision = sk_cov2_inverse(spread_m2);
        distance2[mode] = sk_cov2_form(precision, innovation_m);
        area_m2[mode] = sqrtf(sk_cov2_determinant(spread_m2));
        nearest = distance2[mode] < distance2[nearest] ? mode : nearest;
        fuse(g, innovation_m, noise_m2, precision);
    }
    float total = 0.0f;
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        const float ratio = sk_exp(0.5f * (distance2[nearest] - distance2[mode])) * area_m2[nearest] / area_m2[mode];
        imm->probability[mode] = sk_max(imm->probability[mode] * ratio, MIN_LIKELIHOOD_RATIO);
        total += imm->probability[mode];
    }
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        imm->probability[mode] /= total;
    }
}

static bool is_definite(sk_cov2 a) {
    return a.nn > 0.0f && sk_cov2_determinant(a) > 0.0f && a.nn + a.ee < MAX_VARIANCE;
}

bool sk_imm_is_sound(const sk_imm *imm) {
    bool is_sound = true;
    for (int mode = 0; mode < SK_MOTION_COUNT; mode++) {
        const sk_gaussian *g = &imm->modes[mode];
        is_sound = is_sound && is_definite(g->pp) && is_definite(g->vv) && g->ww > 0.0f &&
                   sk_vec2_dot(g->velocity_mps, g->velocity_mps) < MAX_VARIANCE;
    }
    return is_sound;
}
