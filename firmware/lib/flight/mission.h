/* The island's place in the mission. */
#ifndef SK_MISSION_H
#define SK_MISSION_H

#include "codec.h"

/* All zeros has no mission. */
typedef struct {
    sk_mission_window window;
    sk_vec2 places_m[SK_ORDERS_MAX_WAYPOINTS]; /* Its waypoints from the anchor: too dear to work out at every step. */
    uint16_t waypoint; /* The first unfinished one. */
    bool is_turning;   /* The path already leads on through this waypoint to the next. */
    bool has_arrived;
    float waited_s;
    float nearest_m; /* The aircraft's best approach so far; 0 before the first. */
    float stuck_s;
} sk_mission;

/* A waypoint, from the anchor. */
typedef struct {
    sk_vec2 position_m;
    float height_above_sea_m; /* Never below the floor. */
    float speed_mps;          /* 0 for the limit. */
    float accept_radius_m;
    float wait_s;
} sk_leg;

bool sk_mission_window_is_sound(const sk_mission_window *window, const sk_anchor *anchor);

/* The window must be sound. Another mission starts at the window's first waypoint. The same one moves on to it,
 * but never back. */
void sk_mission_load(sk_mission *mission, const sk_mission_window *window, const sk_anchor *anchor);

bool sk_mission_is_done(const sk_mission *mission);

/* Goes back to the first waypoint. */
void sk_mission_restart(sk_mission *mission);

/* The unfinished waypoint, or the one so many `ahead` of it. False if the window does not hold it. */
bool sk_mission_leg(const sk_mission *mission, int ahead, const sk_anchor *anchor, float home_amsl_m, float floor_m,
                    sk_leg *leg);

/* Moves on when the aircraft has reached or rounded `leg`, or `has_arrived` was set, and has waited.
 * While `trying` it also gives up, and returns true, after 20 s at rest without getting nearer: a waypoint under a
 * moored boat must not end the search. `blocked` counts as at rest. */
bool sk_mission_advance(sk_mission *mission, const sk_leg *leg, const sk_kinematics *aircraft, bool trying,
                        bool blocked, float elapsed_s);

#endif
