#include "tracking/settings.h"

static const sk_class_settings AFLOAT = {
    .dynamics = {.birth_speed_mps = 0.7f,
                 .drift_speed_mps = 0.3f,
                 .drift_memory_s = 1.5f,
                 .cruise_noise_m2ps3 = 0.01f,
                 .turn_noise_m2ps3 = 0.3f,
                 .turn_rate_radps = 0.3f,
                 .turn_memory_s = 5.0f,
                 .dwell_s = 30.0f,
                 .share = {0.6f, 0.35f, 0.05f}},
    .centre_error_m = 0.08f,
    .lost_after_s = 10.0f,
    .coast_s = 120.0f,
    .is_vessel = false,
};

static const sk_class_settings VESSEL = {
    .dynamics = {.birth_speed_mps = 7.0f,
                 .drift_speed_mps = 0.5f,
                 .drift_memory_s = 5.0f,
                 .cruise_noise_m2ps3 = 0.05f,
                 .turn_noise_m2ps3 = 2.0f,
                 .turn_rate_radps = 0.2f,
                 .turn_memory_s = 10.0f,
                 .dwell_s = 30.0f,
                 .share = {0.1f, 0.65f, 0.25f}},
    .centre_error_m = 0.4f,
    .lost_after_s = 5.0f,
    .coast_s = 60.0f,
    .is_vessel = true,
};

static const sk_class_settings BOX = {
    .dynamics = {.birth_speed_mps = 1.0f,
                 .drift_speed_mps = 0.3f,
                 .drift_memory_s = 1.5f,
                 .cruise_noise_m2ps3 = 0.02f,
                 .turn_noise_m2ps3 = 0.5f,
                 .turn_rate_radps = 0.3f,
                 .turn_memory_s = 5.0f,
                 .dwell_s = 10.0f,
                 .share = {0.3f, 0.6f, 0.1f}},
    .centre_error_m = 0.07f,
    .lost_after_s = 3.0f,
    .coast_s = 5.0f,
    .is_vessel = false,
};

void sk_tracker_default_settings(sk_tracker_settings *settings) {
    *settings = (sk_tracker_settings){
        .start_confidence = 0.25f,
        .confidence_weight = 2.0f,
        .confirm_evidence = 1.2f,
        .confirm_after_s = 0.1f,
        .tentative_life_s = 2.0f,
        .new_target_area_m2 = 1250.0f,
        .pose_memory_s = 30.0f,
        .jolt_rad2ps = 0.02f,
        .extent_error = 0.1f,
    };
    for (int target_class = 0; target_class < SK_CLASS_COUNT; target_class++) {
        settings->classes[target_class] = AFLOAT;
    }
    settings->classes[SK_CLASS_BOAT] = VESSEL;
    settings->classes[SK_CLASS_JETSKI] = VESSEL;
    settings->classes[SK_CLASS_JETSKI].dynamics.birth_speed_mps = 10.0f;
    settings->classes[SK_CLASS_JETSKI].dynamics.turn_noise_m2ps3 = 8.0f;
    settings->classes[SK_CLASS_JETSKI].dynamics.turn_rate_radps = 0.5f;
    /* What has no name may have an engine. */
    settings->classes[SK_CLASS_OTHER] = VESSEL;
}

void sk_tracker_image_settings(sk_tracker_settings *settings) {
    sk_tracker_default_settings(settings);
    for (int target_class = 0; target_class < SK_CLASS_COUNT; target_class++) {
        settings->classes[target_class] = BOX;
    }
    settings->confidence_weight = 5.0f;
    settings->confirm_after_s = 0.03f;
    settings->tentative_life_s = 0.1f;
    settings->new_target_area_m2 = 150.0f;
}
