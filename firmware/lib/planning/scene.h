/* What a path must respect: the aircraft's limits, the fence, and a moving cylinder around each track. */
#ifndef SK_SCENE_H
#define SK_SCENE_H

#include "planning/fence.h"

#define SK_SCENE_MAX_CYLINDERS 32

typedef struct {
    float speed_mps; /* Over the sea, as is the acceleration. */
    float acceleration_mps2;
    float climb_mps;
    float descent_mps;
    float vertical_acceleration_mps2;
    float floor_m; /* Above the sea. */
} sk_limits;

/* Stands on the sea, and keeps its velocity. */
typedef struct {
    sk_vec2 centre_m;
    sk_vec2 velocity_mps;
    float radius_m;
    float top_m;
    float error_m; /* The part of the radius that is there only because the target's place is in doubt. */
} sk_cylinder;

typedef struct {
    sk_limits limits;
    const sk_fence *fence;
    float fence_margin_m;
    float look_ahead_s; /* A stop is safe if no cylinder reaches it this soon. */
    uint32_t cylinder_count;
    sk_cylinder cylinders[SK_SCENE_MAX_CYLINDERS];
} sk_scene;

#endif
