#include "common/vec2_private.h"
#include "planning/planner.h"

/* A fainter track is avoided only once it is confirmed, or each false box would turn the aircraft. */
#define PLAIN_CONFIDENCE 0.5f
/* Out of view, a swimmer's error grows far faster than a swimmer moves. Any pose error counts in full. */
#define MAX_ADRIFT_GROWTH_M 40.0f
/* So does a vessel's error, until its track fades: then it could be anywhere, and only the place that its course
 * leads to is avoided. */
#define MAX_FADED_GROWTH_M 60.0f

sk_planner_config sk_planner_default_config(void) {
    return (sk_planner_config){
        .limits = {.speed_mps = 10.0f,
                   .acceleration_mps2 = 2.5f,
                   .climb_mps = 2.5f,
                   .descent_mps = 1.5f,
                   .vertical_acceleration_mps2 = 1.0f,
                   .floor_m = 10.0f},
        .standoffs = {[SK_CLASS_SWIMMER] = {15.0f, 20.0f},
                      [SK_CLASS_BOAT] = {30.0f, 60.0f},
                      [SK_CLASS_JETSKI] = {30.0f, 30.0f},
                      [SK_CLASS_LIFE_SAVING_APPLIANCES] = {15.0f, 20.0f},
                      [SK_CLASS_BUOY] = {10.0f, 15.0f},
                      [SK_CLASS_OTHER] = {30.0f, 60.0f}},
        .margin_m = 3.0f,
        .max_stray_m = 10.0f,
        .reaction_s = 2.0f,
        .look_ahead_s = 20.0f,
        .arrival_radius_m = 8.0f,
    };
}

static bool within(float value, float least, float most) { return value >= least && value <= most; }

bool sk_planner_config_is_valid(const sk_planner_config *config) {
    const sk_limits *limits = &config->limits;
    bool valid = within(limits->speed_mps, 0.5f, 40.0f);
    valid &= within(limits->acceleration_mps2, 0.2f, 15.0f);
    valid &= within(limits->climb_mps, 0.1f, 15.0f);
    valid &= within(limits->descent_mps, 0.1f, 15.0f);
    valid &= within(limits->vertical_acceleration_mps2, 0.1f, 10.0f);
    valid &= within(limits->floor_m, 1.0f, 1000.0f);
    for (uint32_t i = 0; i < SK_CLASS_COUNT; i++) {
        valid &= within(config->standoffs[i].radius_m, 0.0f, 2000.0f);
        valid &= within(config->standoffs[i].height_m, 0.0f, 10000.0f);
    }
    valid &= within(config->margin_m, 0.1f, 100.0f);
    valid &= within(config->max_stray_m, 1.0f, 1000.0f);
    valid &= within(config->reaction_s, 0.0f, 60.0f);
    valid &= within(config->look_ahead_s, 2.0f, 120.0f);
    valid &= within(config->arrival_radius_m, 0.5f, 1000.0f);
    /* It must see a conflict while it can still stop short of it. */
    return valid && config->look_ahead_s >= limits->speed_mps / limits->acceleration_mps2;
}

bool sk_is_adrift(uint8_t target_class) {
    return target_class == SK_CLASS_SWIMMER || target_class == SK_CLASS_BUOY ||
           target_class == SK_CLASS_LIFE_SAVING_APPLIANCES;
}

sk_cylinder sk_planner_standoff(const sk_planner_config *config, const sk_track_estimate *track, float ahead_s,
                                float extra_standoff_m) {
    const sk_standoff *standoff =
        &config->standoffs[track->target_class < SK_CLASS_COUNT ? track->target_class : SK_CLASS_OTHER];
    const sk_vec2 centre_m = sk_vec2_add_scaled(track->position_m, track->velocity_mps, ahead_s);
    if (!track->confirmed && track->confidence < PLAIN_CONFIDENCE) {
        return (sk_cylinder){centre_m, track->velocity_mps, 0.0f, 0.0f, 0.0f};
    }
    const float error_m = track->error_radius_m + track->velocity_error_mps * (config->reaction_s + fabsf(ahead_s));
    const bool is_adrift = sk_is_adrift(track->target_class);
    /* The checker stops for an error that is not finite. */
    const float most_m = track->pose_error_m + (is_adrift ? MAX_ADRIFT_GROWTH_M : MAX_FADED_GROWTH_M);
    const float growth_m = (is_adrift || track->is_fading) && sk_is_finite(error_m) ? sk_min(error_m, most_m) : error_m;
    return (sk_cylinder){centre_m, track->velocity_mps, standoff->radius_m + growth_m + extra_standoff_m,
                         standoff->height_m, growth_m};
}
