#include "planning/refuge.h"

#include <stddef.h>

#include "planning/checker.h"
#include "planning/trajectory_private.h"
#include "planning/work_private.h"

#define HEADINGS 16u
#define RINGS 5u
#define INSTANTS 48u
#define HORIZON_RATIO 1.25f /* Past the look-ahead, so that a refuge is not given up as soon as it is chosen. */
#define LANE_S 90.0f       /* A stop on a vessel's course costs even this far ahead, or it would herd the aircraft. */
#define TIMING_SLACK_S 0.5f
#define CHECK_WORK 70000u

/* Costs are in metre-seconds inside the slack. */
#define INTRUSION_WEIGHT 20.0f
#define DETOUR_COST_PER_M 0.02f
#define SWITCH_RATIO 0.95f /* How much better a dash must be to replace the one being flown. */

typedef struct {
    float cost;
    float climb_to_m; /* Over the highest cylinder that it enters, goes deeper into or never leaves; 0 for none. */
} hazard;

typedef struct {
    sk_vec2 position_m;
    float height_m;
} instant;

static float depth_m(const sk_cylinder *cylinder, const instant *aircraft, float time_s) {
    return sk_min(cylinder->radius_m - sk_vec2_distance(aircraft->position_m, sk_cylinder_centre(cylinder, time_s)),
                  cylinder->top_m - aircraft->height_m);
}

static hazard assess(sk_refuge *refuge, const sk_trajectory *trajectory, float from_s, const sk_scene *scene) {
    const float step_s = HORIZON_RATIO * scene->look_ahead_s / (float)INSTANTS;
    instant path[INSTANTS];
    for (uint32_t i = 0; i < INSTANTS; i++) {
        const sk_path_point motion = sk_trajectory_at(trajectory, from_s + step_s * (float)i);
        path[i] = (instant){motion.position_m, motion.height_m};
    }
    refuge->work += INSTANTS * (SK_WORK_PIECE + trajectory->count * SK_WORK_SCAN / 2u);
    const float stop_in_s = sk_max(sk_trajectory_duration_s(trajectory) - from_s, 0.0f);
    const sk_path_point stop = sk_trajectory_at(trajectory, SK_FAR);
    const float lowest_m = sk_min(path[0].height_m, stop.height_m) - refuge->request.slack_m;

    hazard total = {0.0f, 0.0f};
    for (uint32_t k = 0; k < scene->cylinder_count; k++) {
        const sk_cylinder *cylinder = &scene->cylinders[k];
        if (cylinder->top_m <= lowest_m) {
            continue;
        }
        const float speed_mps = sk_vec2_length(cylinder->velocity_mps);
        const float slack_m = refuge->request.slack_m + TIMING_SLACK_S * speed_mps;
        const float first_m = sk_max(depth_m(cylinder, &path[0], 0.0f), 0.0f);
        /* Where it must intrude, the wide stand-off of a target that could be anywhere is the lesser risk. */
        const float chance = sk_square(1.0f - cylinder->error_m / sk_max(cylinder->radius_m, 1.0f));
        bool caught = false;
        uint32_t i = 0;
        while (i < INSTANTS) {
            const float inside_m = depth_m(cylinder, &path[i], step_s * (float)i);
            if (path[i].height_m < cylinder->top_m) {
                const float intrusion_m = chance * sk_max(inside_m, 0.0f) + sk_max(inside_m - cylinder->error_m, 0.0f);
                total.cost += step_s * (chance * sk_max(inside_m + slack_m, 0.0f) + INTRUSION_WEIGHT * intrusion_m);
            }
            caught |= inside_m > (i + 1 < INSTANTS ? first_m + refuge->request.slack_m : 0.0f) ||
                      (first_m == 0.0f && inside_m > 0.0f);
            /* Skips the instants in which the gap cannot close. */
            const float idle_s = (-inside_m - slack_m) / (scene->limits.speed_mps + speed_mps);
            i += 1u + (uint32_t)sk_clamp(idle_s / step_s, 0.0f, (float)INSTANTS);
            refuge->work += SK_WORK_POINT;
        }
        if (stop.height_m < cylinder->top_m) {
            const float lane_m = sk_distance_to_segment(stop.position_m, sk_cylinder_centre(cylinder, stop_in_s),
                                                        sk_cylinder_centre(cylinder, stop_in_s + LANE_S));
            total.cost += chance * sk_max(cylinder->radius_m + slack_m - lane_m, 0.0f);
        }
        total.climb_to_m = sk_max(total.climb_to_m, caught ? cylinder->top_m + refuge->request.slack_m : 0.0f);
        refuge->work += SK_WORK_SEGMENT;
    }
    return total;
}

bool sk_refuge_begin(sk_refuge *refuge, const sk_refuge_request *request, const sk_trajectory *flown, float from_s,
                     const sk_scene *scene) {
    *refuge = (sk_refuge){.request = *request};
    const hazard present = flown != NULL ? assess(refuge, flown, from_s, scene) : (hazard){SK_FAR, 0.0f};
    refuge->best_cost = SWITCH_RATIO * present.cost;
    if (request->round < RINGS) {
        return present.cost > 0.0f;
    }
    refuge->least_height_m = present.climb_to_m;
    return request->round < 2u * RINGS && present.climb_to_m > 0.0f;
}

/* The last dash of a round is a plain stop. */
static sk_route dash_route(const sk_refuge *refuge, const sk_path_point *stop) {
    static const float lengths_m[RINGS] = {10.0f, 25.0f, 55.0f, 110.0f, 220.0f};
    sk_vec2 heading;
    sk_sincos(2.0f * SK_PI * (float)refuge->dash / (float)HEADINGS, &heading.east, &heading.north);
    return (sk_route){
        .count = refuge->dash < HEADINGS ? 1u : 0u,
        .points_m = {sk_vec2_add_scaled(stop->position_m, heading, lengths_m[refuge->request.round % RINGS])},
        .speed_mps = refuge->request.speed_mps,
        .corner_cut_m = SK_FAR,
        .height_m = sk_max(stop->height_m, refuge->least_height_m),
        .turn_at_once = true};
}

sk_refuge_status sk_refuge_step(sk_refuge *refuge, const sk_path_point *start, const sk_scene *scene,
                                sk_trajectory *scratch) {
    const sk_path_point stop = sk_stopping_point(start, &scene->limits);
    const sk_route route = dash_route(refuge, &stop);
    (void)sk_trajectory_follow(scratch, start, &route, &scene->limits);
    refuge->work += 5u * SK_WORK_LEG;
    if (refuge->dash_needs_check) {
        const sk_check_result check =
            sk_check(scratch, 0.0f, sk_trajectory_duration_s(scratch) + 1.0f, scene, CHECK_WORK);
        refuge->work += check.work;
        refuge->dash_needs_check = false;
        if (check.verdict == SK_CHECK_SAFE || check.verdict == SK_CHECK_STANDOFF) {
            refuge->route = route;
            refuge->best_cost = refuge->dash_cost;
            refuge->found = true;
        }
    } else {
        /* Never negative, so that a detour cannot pay for an intrusion. */
        const sk_vec2 end_m = scratch->pieces[scratch->count - 1].position_m;
        const float detour_m = sk_vec2_distance(stop.position_m, end_m) +
                               sk_vec2_distance(end_m, refuge->request.preferred_m) -
                               sk_vec2_distance(stop.position_m, refuge->request.preferred_m);
        refuge->dash_cost = assess(refuge, scratch, 0.0f, scene).cost + DETOUR_COST_PER_M * detour_m;
        refuge->dash_needs_check = refuge->dash_cost < refuge->best_cost;
    }
    if (refuge->dash_needs_check || refuge->dash++ < HEADINGS) {
        return SK_REFUGE_RUNNING;
    }
    return refuge->found ? SK_REFUGE_FOUND : SK_REFUGE_NONE_BETTER;
}
