/* What one camera frame tells the tracker: the value that the companion makes, the link carries and replay files. */
#ifndef SK_FRAME_H
#define SK_FRAME_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SK_CLASS_SWIMMER,
    SK_CLASS_BOAT,
    SK_CLASS_JETSKI,
    SK_CLASS_LIFE_SAVING_APPLIANCES,
    SK_CLASS_BUOY,
    SK_CLASS_OTHER,
    SK_CLASS_COUNT
} sk_class;

/* Bits. A frame is valid with all three: "no targets" and "cannot see" are different facts. */
typedef enum { SK_HEALTH_CAMERA_LIVE = 1, SK_HEALTH_POSE_FRESH = 2, SK_HEALTH_SEA_IN_VIEW = 4 } sk_health;

/* On the sea, from the anchor. */
typedef struct {
    float north;
    float east;
} sk_vec2;

/* A symmetric 2x2 matrix over north and east. */
typedef struct {
    float nn;
    float ne;
    float ee;
} sk_cov2;

/* One standard deviation of the error that all targets of a frame share, and that filtering cannot remove. */
typedef struct {
    float position_m;
    float height_m;
    float heading_rad;
    float tilt_rad;
} sk_pose_error;

typedef struct {
    uint32_t id_hint; /* The companion's track id; 0 for none. */
    sk_vec2 position_m;
    sk_cov2 noise_m2;     /* The independent part only. */
    sk_vec2 velocity_mps; /* Starts a track; never fused. */
    float confidence;     /* 0, with a hint, for a track of the companion's that this frame does not show. */
    uint8_t target_class; /* An sk_class. Enums differ in size between the board and the host. */
} sk_measurement;

typedef struct {
    uint64_t capture_time_us; /* On the clock of the companion's boot. */
    uint32_t boot_id;
    uint32_t sequence;
    uint8_t anchor_epoch;
    uint8_t health; /* sk_health bits. */
    uint16_t measurement_count;
    float glare; /* 0 to 1. */
    sk_vec2 camera_m;
    float camera_height_above_sea_m;
    sk_pose_error pose_error;
    sk_vec2 footprint_m[4];             /* The searched water: convex, corners in order. */
    const sk_measurement *measurements; /* Borrowed for the length of a call. */
} sk_frame;

/* A track as everything after the tracker sees it. */
typedef struct {
    uint64_t last_seen_us;
    uint32_t id;
    uint32_t id_hint;
    sk_vec2 position_m;
    sk_vec2 velocity_mps;
    float error_radius_m;     /* 95%, shared pose error included. */
    float pose_error_m;       /* The shared part of that radius, as of the last sighting. */
    float velocity_error_mps; /* How fast that radius grows when the track is extrapolated. */
    float confidence;
    uint8_t target_class;
    bool confirmed;
    bool is_fading; /* Unseen for over half of the time that it may coast. */
} sk_track_estimate;

#endif
