/* The planner, as the step function sees it. It always holds one trajectory, which ends in a stop:
 *
 *     sk_planner_init(&planner, &config);
 *     sk_planner_restart(&planner, now_us, &aircraft);     on taking control, or when the anchor moves
 *     sk_planner_advance(&planner, now_us, &input);        on every step, at 20 Hz or more
 *     setpoint = sk_planner_setpoint(&planner, now_us);    whenever one is due
 *
 * Twenty times a second it checks that trajectory against the newest tracks, and keeps it while it is safe.
 * Positions are from the anchor, heights above the sea, and times on one clock that never runs backward. */
#ifndef SK_PLANNER_H
#define SK_PLANNER_H

#include "planning/checker.h"
#include "planning/refuge.h"
#include "planning/search.h"

/* A cylinder on the sea. Above it, the target may be overflown. */
typedef struct {
    float radius_m;
    float height_m;
} sk_standoff;

typedef struct {
    sk_limits limits;
    sk_standoff standoffs[SK_CLASS_COUNT];
    float margin_m;     /* How far the aircraft may be off its setpoint: kept from the fence and every stand-off. */
    float max_stray_m;  /* Further off its setpoint than this, the aircraft is planned for afresh. */
    float reaction_s;   /* A stand-off grows by the track's error radius, and by its velocity error over this time. */
    float look_ahead_s; /* How early it gives way. */
    float arrival_radius_m; /* A goal that lies on the fence, or by a stand-off, is reached from this far. */
} sk_planner_config;

typedef enum {
    SK_GOAL_HOLD,  /* Brake along the path and stay, but give way to vessels. */
    SK_GOAL_POINT, /* Stop at `position_m`. */
    SK_GOAL_FOLLOW /* Keep just outside the stand-off of `track_id`: astern of it if it is under way. */
} sk_goal_kind;

typedef struct {
    uint8_t kind; /* An sk_goal_kind. */
    uint32_t track_id;
    sk_vec2 position_m;
    float height_m;  /* Raised to the floor. */
    float speed_mps; /* 0 for the limit. */
} sk_goal;

/* Pointers are borrowed for the length of a call. */
typedef struct {
    sk_goal goal;
    sk_path_point aircraft;
    const sk_fence *fence;           /* Never NULL. May change between calls. */
    const sk_track_estimate *tracks; /* The first SK_SCENE_MAX_CYLINDERS are avoided. */
    uint32_t track_count;
    uint64_t tracks_time_us; /* The time that their positions are for. */
    float extra_standoff_m;  /* For delay: added to every radius. */
    float speed_limit_mps;   /* Lowers the configured limit, also when giving way. 0 for none. */
    float extra_margin_m;    /* For poor tracking: kept from the fence and every stand-off, beyond the margin. */
    float extra_headroom_m;  /* The same above every stand-off, also for the error of its height. */
} sk_planner_input;

typedef enum {
    SK_PLAN_IDLE,          /* Never started: there is no setpoint. */
    SK_PLAN_HOLDING,       /* Braking or still, as asked. */
    SK_PLAN_SEARCHING,     /* The goal has no path yet: it is new, or the fence's margin is left first. */
    SK_PLAN_FLYING,        /* Toward the goal. */
    SK_PLAN_ARRIVING,      /* In the last braking. A goal given now is turned to at this one, without a stop. */
    SK_PLAN_ARRIVED,       /* At rest, within the arrival radius and at the goal's height. */
    SK_PLAN_NO_PATH,       /* Stopped as near as it can get. It tries again every second. */
    SK_PLAN_TARGET_LOST,   /* Holding, since the track to follow is gone. */
    SK_PLAN_GIVING_WAY,    /* Moving out of a vessel's way, or looking for where to. */
    SK_PLAN_START_BLOCKED, /* Inside a stand-off, and leaving by the way that intrudes least. */
    SK_PLAN_OUTSIDE_FENCE  /* Holding, or climbing over a vessel: the pilot must bring it back. */
} sk_plan_state;

typedef struct {
    uint32_t paths;    /* Trajectories adopted. */
    uint32_t searches; /* Trees begun. */
    uint32_t rejected; /* Routes that the checker refused. */
    uint32_t strays;   /* Restarts because the aircraft was off its setpoint. */
    uint32_t work;     /* In about Cortex-M4 instructions. Wraps. */
} sk_planner_counters;

/* Read `state`, `counters` and `scene`; the rest is private. Needs no release, and may be copied. */
typedef struct {
    sk_plan_state state;
    sk_planner_counters counters;
    sk_scene scene; /* As of the last check. */

    sk_planner_config config;
    sk_goal goal;
    uint64_t now_us;
    uint64_t trajectory_start_us;
    uint64_t next_check_us;
    uint64_t next_search_us;
    uint64_t next_refuge_us;
    uint64_t next_retreat_us;
    uint64_t doubted_since_us;
    int32_t credit;
    float speed_limit_mps;
    sk_check_result check;
    uint8_t purpose;
    uint8_t search_phase;
    uint8_t refuge_phase;
    uint8_t refuge_round;
    uint8_t attempt;
    bool goal_is_new;
    bool route_is_whole;
    bool must_brake;
    sk_trajectory trajectory;
    sk_trajectory candidate;
    sk_search search;
    sk_refuge refuge;
} sk_planner;

sk_planner_config sk_planner_default_config(void);

/* True if every value is finite, and positive or within its range. */
bool sk_planner_config_is_valid(const sk_planner_config *config);

/* The configuration must be valid. */
void sk_planner_init(sk_planner *planner, const sk_planner_config *config);

/* Forgets the trajectory, and brakes from the aircraft's motion. A motion that is not finite is ignored.
 * sk_planner_advance() does this itself when it is idle or the aircraft has strayed, as it will in advisory mode. */
void sk_planner_restart(sk_planner *planner, uint64_t now_us, const sk_path_point *aircraft);

/* Does the work that is due: at most 150,000 instructions a call, and 6 million a second however often it is called.
 * The state that it returns is about the goal that it was just given. */
sk_plan_state sk_planner_advance(sk_planner *planner, uint64_t now_us, const sk_planner_input *input);

/* Continuous in position and velocity from one restart to the next. Also gives the path ahead, for a later time. */
sk_path_point sk_planner_setpoint(const sk_planner *planner, uint64_t time_us);

/* Whether a class has no engine. */
bool sk_is_adrift(uint8_t target_class);

/* The cylinder that the planner keeps out of, less its margin, `ahead_s` after the track's time. It has no size for a
 * faint track that is not confirmed. */
sk_cylinder sk_planner_standoff(const sk_planner_config *config, const sk_track_estimate *track, float ahead_s,
                                float extra_standoff_m);

#endif
