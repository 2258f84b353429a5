#include "flight/mission.h"

#include "common/vec2_private.h"
#include "flight/geodesy.h"

#define ACCEPT_RADIUS_M 3.0f
#define MIN_ACCEPT_RADIUS_M 1.0f
#define ACCEPT_HEIGHT_M 2.0f
#define NEARER_M 1.0f
#define AT_REST_MPS 1.0f
#define GIVE_UP_S 20.0f

bool sk_mission_window_is_sound(const sk_mission_window *window, const sk_anchor *anchor) {
    bool sound = window->first + window->count <= window->length;
    for (size_t i = 0; i < window->count; i++) {
        sk_vec2 position_m;
        sound = sound && sk_from_anchor(anchor->position, window->waypoints[i].position, &position_m);
    }
    return sound;
}

static void go_to(sk_mission *mission, uint16_t waypoint) {
    mission->waypoint = waypoint;
    mission->is_turning = false;
    mission->has_arrived = false;
    mission->waited_s = 0.0f;
    mission->nearest_m = 0.0f;
    mission->stuck_s = 0.0f;
}

void sk_mission_load(sk_mission *mission, const sk_mission_window *window, const sk_anchor *anchor) {
    if (window->id != mission->window.id || window->first > mission->waypoint) {
        go_to(mission, window->first);
    }
    mission->window = *window;
    for (size_t i = 0; i < window->count; i++) {
        (void)sk_from_anchor(anchor->position, window->waypoints[i].position, &mission->places_m[i]);
    }
}

bool sk_mission_is_done(const sk_mission *mission) {
    return mission->window.length > 0 && mission->waypoint >= mission->window.length;
}

void sk_mission_restart(sk_mission *mission) { go_to(mission, 0); }

bool sk_mission_leg(const sk_mission *mission, int ahead, const sk_anchor *anchor, float home_amsl_m, float floor_m,
                    sk_leg *leg) {
    const int index = mission->waypoint + ahead - mission->window.first;
    if (index < 0 || index >= mission->window.count) {
        return false;
    }
    const sk_waypoint *waypoint = &mission->window.waypoints[index];
    const float datums_amsl_m[SK_DATUM_COUNT] = {[SK_DATUM_SEA] = anchor->sea_level_amsl_m,
                                                 [SK_DATUM_HOME] = home_amsl_m};
    leg->height_above_sea_m =
        sk_max(waypoint->height_m + (datums_amsl_m[waypoint->datum] - anchor->sea_level_amsl_m), floor_m);
    leg->speed_mps = waypoint->speed_mps;
    leg->accept_radius_m =
        waypoint->accept_radius_m > 0.0f ? sk_max(waypoint->accept_radius_m, MIN_ACCEPT_RADIUS_M) : ACCEPT_RADIUS_M;
    leg->wait_s = waypoint->wait_s;
    leg->position_m = mission->places_m[index];
    return true;
}

bool sk_mission_advance(sk_mission *mission, const sk_leg *leg, const sk_kinematics *aircraft, bool trying,
                        bool blocked, float elapsed_s) {
    const float level_m = sk_vec2_distance(aircraft->position_m, leg->position_m);
    const float vertical_m = fabsf(aircraft->height_above_sea_m - leg->height_above_sea_m);
    const bool receding =
        sk_vec2_dot(aircraft->velocity_mps, sk_vec2_sub(leg->position_m, aircraft->position_m)) <= 0.0f;
    mission->has_arrived &= trying; /* A wait does not run out while the pilot has flown the aircraft elsewhere. */
    mission->has_arrived |= level_m <= leg->accept_radius_m && vertical_m <= ACCEPT_HEIGHT_M;
    mission->has_arrived |= mission->is_turning && receding;
    if (mission->has_arrived) {
        mission->waited_s += elapsed_s;
    } else if (!trying || mission->nearest_m == 0.0f || level_m + vertical_m < mission->nearest_m - NEARER_M) {
        mission->nearest_m = level_m + vertical_m;
        mission->stuck_s = 0.0f;
    } else if (blocked ||
               (sk_vec2_length(aircraft->velocity_mps) < AT_REST_MPS && fabsf(aircraft->climb_mps) < AT_REST_MPS)) {
        mission->stuck_s += elapsed_s;
    }
    const bool gives_up = mission->stuck_s > GIVE_UP_S;
    if (gives_up || (mission->has_arrived && mission->waited_s >= leg->wait_s)) {
        go_to(mission, (uint16_t)(mission->waypoint + 1u));
    }
    return gives_up;
}
