/* Gives the planner its goal from the orders, the mission and the state of vision, and says what comes of it. */
#ifndef SK_NAVIGATOR_H
#define SK_NAVIGATOR_H

#include "flight/lookout.h"
#include "flight/mission.h"
#include "planning/planner.h"

/* Pointers are borrowed for the length of a call. */
typedef struct {
    const sk_anchor *anchor;
    const sk_kinematics *aircraft; /* NULL unless it is airborne with a valid pose. */
    float home_amsl_m;
    bool pose_unsettled;
    bool commanding;
    bool vision_led;
    float steady_delay_s;
    float height_error_m; /* One deviation, of the aircraft's height above the sea. */
    const sk_track_estimate *tracks;
    uint16_t track_count;
    uint64_t tracks_time_us;
} sk_situation;

/* All zeros is ready for orders. */
typedef struct {
    sk_planner planner;
    sk_planner_config config;
    sk_fence fence;
    sk_mission mission;
    sk_lookout lookout;
    sk_goal goal; /* As last given to the planner. */
    uint32_t follow_id;
    sk_vec2 to_followed_m; /* From the aircraft. */
    float follow_height_m; /* The aircraft's when it began to follow; 0 before. */
    float speed_limit_mps;
    float delay_margin_m;
    float extra_margin_m; /* For the worst tracking of this flight. */
    float extra_headroom_m;
    float acceleration_mps2; /* What a weak aircraft has shown that it can do; 0 if it keeps up. */
    sk_vec2 start_mps;       /* The aircraft's velocity when its setpoint was last at rest, */
    uint64_t start_us;       /* and when that was; 0 once that start has been judged. */
    uint64_t jump_settled_us;
    uint64_t stepped_us;
    uint64_t next_advice_us;
    uint64_t next_lookout_us;
    uint32_t plans;
    uint32_t waypoints_skipped;
    uint8_t activity; /* An sk_activity. While it is idle there is no setpoint. */
    bool fenced;      /* There is a keep-in zone. */
    bool in_control;  /* The trajectory is the one that the aircraft is flying. */
} sk_navigator;

/* Changes nothing unless the verdict is SK_VERDICT_APPLIED. The path is kept unless limits or anchor have changed. */
sk_verdict sk_navigator_obey(sk_navigator *navigator, const sk_orders *orders, bool anchor_moved);

/* Call at every step, once there are orders. */
void sk_navigator_step(sk_navigator *navigator, const sk_situation *situation, uint64_t now_us);

/* Call while disarmed: a finished mission starts again, and the last flight's tracking is forgotten. */
void sk_navigator_end_flight(sk_navigator *navigator);

/* The point of the verified path at a time, now or later. */
sk_kinematics sk_navigator_setpoint(const sk_navigator *navigator, uint64_t time_us);

#endif
