#include "flight/lookout.h"

#include <float.h>
#include <stddef.h>

#include "common/vec2_private.h"
#include "flight/time_private.h"

#define LOYALTY_M 15.0f /* How much nearer another stand-off must be to draw the look away. */
#define BENEATH_M 10.0f /* Nearer than this, a vessel has no bearing worth turning to. */
#define CLOSE_M 15.0f   /* To the edge of a stand-off. */
#define GLANCE_AFTER_S 4.0f
#define LONGEST_GLANCE_S 5.0f
#define AHEAD_FOR_US 5000000u

typedef struct {
    const sk_track_estimate *track;
    float gap_m;
} threat;

static threat nearest_vessel(const sk_lookout *lookout, const sk_planner_config *config,
                             const sk_planner_input *input, float least_top_m) {
    threat nearest = {NULL, FLT_MAX};
    for (uint32_t i = 0; i < input->track_count; i++) {
        const sk_track_estimate *track = &input->tracks[i];
        const float range_m = sk_vec2_distance(track->position_m, input->aircraft.position_m);
        const sk_cylinder standoff = sk_planner_standoff(config, track, 0.0f, 0.0f);
        if (track->confirmed && !sk_is_adrift(track->target_class) && range_m > BENEATH_M &&
            standoff.top_m > least_top_m) {
            const float gap_m = range_m - standoff.radius_m -
                                (lookout->is_looking && track->id == lookout->track_id ? LOYALTY_M : 0.0f);
            nearest = gap_m < nearest.gap_m ? (threat){track, gap_m} : nearest;
        }
    }
    return nearest;
}

void sk_lookout_update(sk_lookout *lookout, const sk_planner_config *config, const sk_planner_input *input,
                       bool is_held_up, uint64_t now_us) {
    /* One that it is above can still hold it up, by barring the way down. */
    const float keel_m = input->aircraft.height_m - config->margin_m - input->extra_headroom_m;
    const threat nearest = nearest_vessel(lookout, config, input, is_held_up ? 0.0f : keel_m);
    bool looks = nearest.track != NULL;
    if (looks && !is_held_up) {
        const bool has_time = lookout->is_looking ? sk_elapsed_s(lookout->since_us, now_us) < LONGEST_GLANCE_S
                                                  : now_us >= lookout->next_glance_us;
        looks = has_time && nearest.gap_m < CLOSE_M &&
                sk_elapsed_s(nearest.track->last_seen_us, now_us) > GLANCE_AFTER_S;
    }
    if (looks) {
        lookout->since_us = lookout->is_looking ? lookout->since_us : now_us;
        lookout->next_glance_us = now_us + AHEAD_FOR_US;
        lookout->track_id = nearest.track->id;
        lookout->toward_m = sk_vec2_sub(nearest.track->position_m, input->aircraft.position_m);
    }
    lookout->is_looking = looks;
}
