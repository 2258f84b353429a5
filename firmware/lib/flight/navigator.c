#include "flight/navigator.h"

#include <string.h>

#include "common/vec2_private.h"
#include "flight/geodesy.h"
#include "flight/time_private.h"

#define UNSEEN_MANOEUVRE_MPS \
    2.0f /* How fast a target may leave its predicted course while the picture is on its way. */
#define ADVICE_PERIOD_US 1000000u
#define LOOKOUT_PERIOD_US 200000u
#define MARGIN_PER_ERROR 2.0f /* Going from speeding up to braking can double the error of either. */
#define ERROR_AHEAD_S 1.0f    /* On a short leg, the error of position alone shows too late. */
#define MARGIN_STEP_M 1.0f
#define LEAST_SPEED_SHARE 0.3f
#define DEVIATIONS_IN_95_PERCENT 2.0f
#define JUMP_SETTLING_US 2000000u
#define AT_REST_MPS 0.2f
#define UNDER_WAY_MPS 1.0f
#define START_S 2.0f /* Long enough that an autopilot's usual lag is a small part of it. */
#define WEAK_SHARE 0.5f
#define STRENGTH_USED 0.8f
#define LEAST_ACCELERATION_MPS2 0.2f

static sk_planner_config config_of(const sk_settings *settings) {
    sk_planner_config config = sk_planner_default_config();
    config.limits.speed_mps = settings->max_speed_mps;
    config.limits.acceleration_mps2 = settings->max_acceleration_mps2;
    config.limits.climb_mps = settings->max_climb_mps;
    config.limits.descent_mps = sk_min(config.limits.descent_mps, settings->max_climb_mps);
    config.limits.floor_m = settings->min_height_above_sea_m;
    const float braking_s = settings->max_speed_mps / sk_max(settings->max_acceleration_mps2, 0.01f);
    config.look_ahead_s = sk_max(config.look_ahead_s, braking_s);
    for (size_t i = 0; i < SK_CLASS_COUNT; i++) {
        config.standoffs[i] = (sk_standoff){settings->standoffs[i].radius_m, settings->standoffs[i].height_m};
    }
    return config;
}

static bool build_fence(sk_fence *fence, const sk_orders *orders) {
    sk_vec2 vertices_m[SK_ORDERS_MAX_VERTICES] = {{0.0f, 0.0f}};
    for (size_t i = 0; i < orders->vertex_count; i++) {
        if (!sk_from_anchor(orders->anchor.position, orders->vertices[i], &vertices_m[i])) {
            return false;
        }
    }
    size_t used = 0;
    for (size_t i = 0; i < orders->zone_count; i++) {
        const sk_ordered_zone *zone = &orders->zones[i];
        if (used + zone->vertex_count > orders->vertex_count) {
            return false;
        }
        if (!(zone->vertex_count == 1
                  ? sk_fence_add_circle(fence, vertices_m[used], zone->radius_m, zone->keep_in)
                  : sk_fence_add_polygon(fence, vertices_m + used, zone->vertex_count, zone->keep_in))) {
            return false;
        }
        used += zone->vertex_count;
    }
    return used == orders->vertex_count;
}

sk_verdict sk_navigator_obey(sk_navigator *navigator, const sk_orders *orders, bool anchor_moved) {
    const sk_planner_config config = config_of(&orders->settings);
    sk_fence fence = {0};
    if (!sk_planner_config_is_valid(&config)) {
        return SK_VERDICT_BAD_SETTINGS;
    }
    if (!sk_mission_window_is_sound(&orders->mission, &orders->anchor)) {
        return SK_VERDICT_BAD_MISSION;
    }
    if (!build_fence(&fence, orders)) {
        return SK_VERDICT_BAD_FENCE;
    }

    if (anchor_moved || memcmp(&config, &navigator->config, sizeof config) != 0) {
        navigator->config = config;
        navigator->in_control = false;
        sk_planner_init(&navigator->planner, &config);
    }
    navigator->fence = fence;
    navigator->fenced = false;
    for (size_t i = 0; i < orders->zone_count; i++) {
        navigator->fenced |= orders->zones[i].keep_in;
    }
    sk_mission_load(&navigator->mission, &orders->mission, &orders->anchor);
    navigator->follow_id = orders->follow_id;
    return SK_VERDICT_APPLIED;
}

/* The speed from which it stops, after flying on for the delay, in the distance that it needs at full speed with none.
 */
static void allow_for_delay(sk_navigator *navigator, float delay_s) {
    const sk_limits *limits = &navigator->config.limits;
    const float lost_mps = limits->acceleration_mps2 * delay_s;
    navigator->speed_limit_mps = sk_max(sqrtf(sk_square(limits->speed_mps) + sk_square(lost_mps)) - lost_mps, 0.1f);
    navigator->delay_margin_m = UNSEEN_MANOEUVRE_MPS * delay_s;
}

/* In steps, so that a growing error does not make it plan at every step. */
static void widen(float *extra_m, const sk_planner_config *config, float error_m) {
    const float needed_m = MARGIN_PER_ERROR * sk_min(error_m, config->max_stray_m) - config->margin_m;
    if (needed_m > *extra_m) {
        *extra_m = needed_m + MARGIN_STEP_M;
    }
}

/* Only a start from rest is judged. At speed, an autopilot's own speed limit looks the same, and a longer way to stop
 * might no longer fit inside the fence. */
static void judge_start(sk_navigator *navigator, const sk_path_point *setpoint, const sk_kinematics *aircraft,
                        uint64_t now_us) {
    const float asked_mps = sk_vec2_length(setpoint->velocity_mps);
    if (asked_mps < AT_REST_MPS) {
        navigator->start_mps = aircraft->velocity_mps;
        navigator->start_us = sk_vec2_length(aircraft->velocity_mps) < UNDER_WAY_MPS ? now_us : 0u;
    } else if (navigator->start_us != 0u && sk_elapsed_s(navigator->start_us, now_us) >= START_S) {
        const float gained_mps = sk_vec2_distance(aircraft->velocity_mps, navigator->start_mps);
        navigator->start_us = 0;
        /* One that does not move at all is not being obeyed, which says nothing of its strength. */
        if (asked_mps > UNDER_WAY_MPS && gained_mps > AT_REST_MPS && gained_mps < WEAK_SHARE * asked_mps) {
            navigator->acceleration_mps2 = sk_max(STRENGTH_USED * gained_mps / START_S, LEAST_ACCELERATION_MPS2);
        }
    }
}

/* No margin holds an aircraft that needs several times the planned distance to stop, so it is planned for as it is. */
static void allow_for_weakness(sk_navigator *navigator) {
    float most_mps2 = navigator->config.limits.acceleration_mps2;
    if (navigator->acceleration_mps2 > 0.0f) {
        most_mps2 = sk_min(most_mps2, navigator->acceleration_mps2);
        navigator->speed_limit_mps =
            sk_min(navigator->speed_limit_mps, 0.5f * navigator->config.look_ahead_s * most_mps2);
    }
    if (most_mps2 != navigator->planner.config.limits.acceleration_mps2) {
        sk_planner_config config = navigator->config;
        config.limits.acceleration_mps2 = most_mps2;
        sk_planner_init(&navigator->planner, &config);
        navigator->in_control = false;
    }
}

/* Planning afresh would not keep a straying aircraft in: it moves the setpoint after the aircraft. So the margins
 * grow instead. They never shrink in flight, since weak brakes do not show on a long straight leg. */
static void allow_for_tracking(sk_navigator *navigator, const sk_situation *situation, uint64_t now_us) {
    const sk_planner_config *config = &navigator->config;
    if (situation->pose_unsettled) {
        navigator->jump_settled_us = now_us + JUMP_SETTLING_US;
    }
    if (situation->commanding && navigator->in_control && now_us >= navigator->jump_settled_us) {
        const sk_path_point setpoint = sk_planner_setpoint(&navigator->planner, now_us);
        const sk_kinematics *aircraft = situation->aircraft;
        const sk_vec2 off_m = sk_vec2_sub(aircraft->position_m, setpoint.position_m);
        const sk_vec2 soon_m =
            sk_vec2_add_scaled(off_m, sk_vec2_sub(aircraft->velocity_mps, setpoint.velocity_mps), ERROR_AHEAD_S);
        widen(&navigator->extra_margin_m, config, sk_max(sk_vec2_length(off_m), sk_vec2_length(soon_m)));
        widen(&navigator->extra_headroom_m, config, fabsf(setpoint.height_m - aircraft->height_above_sea_m));
        judge_start(navigator, &setpoint, aircraft, now_us);
    } else {
        navigator->start_us = 0;
    }
    /* It also slows, or catching up with its setpoint would carry the aircraft past it. */
    const float share = (config->margin_m + MARGIN_STEP_M) / (config->margin_m + navigator->extra_margin_m);
    navigator->speed_limit_mps *= sk_clamp(share, LEAST_SPEED_SHARE, 1.0f);
}

/* A path that the aircraft is not flying is only advice, and must start where the aircraft is. */
static void keep_path_with_aircraft(sk_navigator *navigator, const sk_situation *situation,
                                    const sk_path_point *aircraft, uint64_t now_us) {
    bool restart =
        situation->commanding ? !navigator->in_control : sk_due(&navigator->next_advice_us, now_us, ADVICE_PERIOD_US);
    if (situation->pose_unsettled) {
        const sk_path_point setpoint = sk_planner_setpoint(&navigator->planner, now_us);
        const float off_m =
            sk_vec2_distance(setpoint.position_m, aircraft->position_m) + fabsf(setpoint.height_m - aircraft->height_m);
        restart |= off_m > navigator->config.margin_m;
    }
    if (restart) {
        sk_planner_restart(&navigator->planner, now_us, aircraft);
    }
    navigator->in_control = situation->commanding;
}

static sk_goal follow_goal(sk_navigator *navigator, const sk_situation *situation) {
    if (navigator->follow_height_m == 0.0f || !situation->commanding) {
        navigator->follow_height_m = situation->aircraft->height_above_sea_m;
    }
    for (size_t i = 0; i < situation->track_count; i++) {
        /* Until it is confirmed, a track may have no stand-off to keep its station away. */
        if (situation->tracks[i].id_hint == navigator->follow_id && situation->tracks[i].confirmed) {
            navigator->to_followed_m = sk_vec2_sub(situation->tracks[i].position_m, situation->aircraft->position_m);
            return (sk_goal){
                .kind = SK_GOAL_FOLLOW, .track_id = situation->tracks[i].id, .height_m = navigator->follow_height_m};
        }
    }
    return (sk_goal){.kind = SK_GOAL_HOLD};
}

/* Returns what the island is doing if nothing is in its way. `leg` is set for the two waypoint activities. */
static sk_activity choose_goal(sk_navigator *navigator, const sk_situation *situation, sk_goal *goal, sk_leg *leg) {
    sk_mission *mission = &navigator->mission;
    mission->is_turning &= situation->commanding && situation->vision_led && navigator->follow_id == 0;
    if (!situation->vision_led) {
        return SK_ACTIVITY_HOLD_DEGRADED;
    }
    if (navigator->follow_id != 0) {
        *goal = follow_goal(navigator, situation);
        return goal->kind == SK_GOAL_FOLLOW ? SK_ACTIVITY_FOLLOWING : SK_ACTIVITY_HOLD_TARGET_LOST;
    }
    navigator->follow_height_m = 0.0f;
    const float floor_m = navigator->config.limits.floor_m;
    if (!sk_mission_leg(mission, 0, situation->anchor, situation->home_amsl_m, floor_m, leg)) {
        /* The last waypoint counts from a little way off, and the path to it is flown to its end. */
        const sk_plan_state plan = navigator->planner.state;
        if (sk_mission_is_done(mission) && (plan == SK_PLAN_FLYING || plan == SK_PLAN_ARRIVING) &&
            navigator->goal.kind == SK_GOAL_POINT && navigator->in_control) {
            *goal = navigator->goal;
        }
        return sk_mission_is_done(mission) ? SK_ACTIVITY_HOLD_MISSION_DONE : SK_ACTIVITY_HOLD_NO_GOAL;
    }
    sk_leg aim = *leg;
    mission->is_turning =
        mission->is_turning && sk_mission_leg(mission, 1, situation->anchor, situation->home_amsl_m, floor_m, &aim);
    *goal = (sk_goal){.kind = SK_GOAL_POINT,
                      .position_m = aim.position_m,
                      .height_m = aim.height_above_sea_m,
                      .speed_mps = aim.speed_mps};
    return mission->has_arrived ? SK_ACTIVITY_WAITING_AT_WAYPOINT : SK_ACTIVITY_TO_WAYPOINT;
}

static void advance_mission(sk_navigator *navigator, const sk_situation *situation, const sk_leg *leg,
                            sk_plan_state plan, float elapsed_s) {
    sk_mission *mission = &navigator->mission;
    const bool trying = situation->commanding && plan != SK_PLAN_OUTSIDE_FENCE;
    const sk_path_point setpoint = sk_planner_setpoint(&navigator->planner, navigator->stepped_us);
    const float margin_m = navigator->config.margin_m + navigator->extra_margin_m;
    if (trying && sk_vec2_distance(setpoint.position_m, situation->aircraft->position_m) < margin_m) {
        /* The next goal, given in the last braking, makes the aircraft turn at this one instead of stopping. */
        mission->is_turning |=
            plan == SK_PLAN_ARRIVING && leg->wait_s == 0.0f && mission->waypoint + 1 < mission->window.length;
        mission->has_arrived |= plan == SK_PLAN_ARRIVED;
    }
    /* An aircraft that sways about its setpoint is never at rest, and must still give up a waypoint. */
    const bool blocked = plan == SK_PLAN_NO_PATH && sk_vec2_length(setpoint.velocity_mps) == 0.0f;
    navigator->waypoints_skipped += sk_mission_advance(mission, leg, situation->aircraft, trying, blocked, elapsed_s);
}

static sk_activity activity_of(sk_plan_state plan, sk_activity intended) {
    switch (plan) {
    case SK_PLAN_IDLE: return SK_ACTIVITY_IDLE;
    case SK_PLAN_NO_PATH: return SK_ACTIVITY_HOLD_NO_PATH;
    case SK_PLAN_GIVING_WAY:
    case SK_PLAN_START_BLOCKED: return SK_ACTIVITY_GIVING_WAY;
    case SK_PLAN_OUTSIDE_FENCE: return SK_ACTIVITY_HOLD_OUTSIDE_FENCE;
    default: return intended;
    }
}

void sk_navigator_step(sk_navigator *navigator, const sk_situation *situation, uint64_t now_us) {
    const float elapsed_s = sk_elapsed_s(navigator->stepped_us, now_us);
    navigator->stepped_us = now_us;
    allow_for_delay(navigator, situation->steady_delay_s);
    const sk_kinematics *aircraft = situation->aircraft;
    if (aircraft == NULL) {
        navigator->activity = SK_ACTIVITY_IDLE;
        navigator->in_control = false;
        return;
    }
    allow_for_tracking(navigator, situation, now_us);
    allow_for_weakness(navigator);
    sk_planner_input input = {
        .goal = {.kind = SK_GOAL_HOLD},
        .aircraft = {aircraft->position_m, aircraft->velocity_mps, aircraft->height_above_sea_m, aircraft->climb_mps},
        .fence = &navigator->fence,
        .tracks = situation->tracks,
        .track_count = situation->track_count,
        .tracks_time_us = situation->tracks_time_us,
        .extra_standoff_m = navigator->delay_margin_m,
        .speed_limit_mps = navigator->speed_limit_mps,
        .extra_margin_m = navigator->extra_margin_m,
        .extra_headroom_m = navigator->extra_headroom_m + DEVIATIONS_IN_95_PERCENT * situation->height_error_m};
    keep_path_with_aircraft(navigator, situation, &input.aircraft, now_us);
    sk_leg leg = {0};
    const sk_activity intended = choose_goal(navigator, situation, &input.goal, &leg);

    const uint32_t paths = navigator->planner.counters.paths;
    const sk_plan_state plan = sk_planner_advance(&navigator->planner, now_us, &input);
    navigator->plans += navigator->planner.counters.paths - paths;
    navigator->activity = (uint8_t)activity_of(plan, intended);
    navigator->goal = input.goal;
    if (sk_due(&navigator->next_lookout_us, now_us, LOOKOUT_PERIOD_US)) {
        const bool is_held_up =
            navigator->activity == SK_ACTIVITY_GIVING_WAY || navigator->activity == SK_ACTIVITY_HOLD_NO_PATH;
        sk_lookout_update(&navigator->lookout, &navigator->config, &input, is_held_up, now_us);
    }
    if (intended == SK_ACTIVITY_TO_WAYPOINT || intended == SK_ACTIVITY_WAITING_AT_WAYPOINT) {
        advance_mission(navigator, situation, &leg, plan, elapsed_s);
    }
}

void sk_navigator_end_flight(sk_navigator *navigator) {
    navigator->extra_margin_m = 0.0f;
    navigator->extra_headroom_m = 0.0f;
    navigator->acceleration_mps2 = 0.0f;
    if (sk_mission_is_done(&navigator->mission)) {
        sk_mission_restart(&navigator->mission);
    }
}

sk_kinematics sk_navigator_setpoint(const sk_navigator *navigator, uint64_t time_us) {
    const sk_path_point motion = sk_planner_setpoint(&navigator->planner, time_us);
    return (sk_kinematics){motion.position_m, motion.height_m, motion.velocity_mps, motion.climb_mps};
}
