/* The whole island as one pure function: time and received bytes in, bytes to send out.
 * The host build, the ELF in QEMU and the board all run it, and give the same bytes for the same calls. */
#ifndef SK_ISLAND_H
#define SK_ISLAND_H

#include "flight/announcer.h"
#include "flight/authority.h"
#include "flight/clock.h"
#include "flight/navigator.h"
#include "flight/pose.h"
#include "flight/supervisor.h"
#include "tracking/replay.h"

/* What the island knows of the companion's present boot. */
typedef struct {
    uint32_t boot_id; /* 0 before the first hello. */
    uint32_t orders_revision;
    uint8_t verdict; /* An sk_verdict. */
    bool has_given_orders;
    sk_clock clock;
} sk_companion;

/* All private. It points into itself, so it must stay where it was initialised. */
typedef struct {
    sk_island_hello hello;
    sk_decoder decoder;
    sk_companion companion;
    sk_timing timing;

    bool has_orders;
    sk_settings settings;
    sk_anchor anchor;
    uint8_t anchor_number; /* The epoch that the tracker sees: a new companion may reuse the last one's. */
    /* From the present anchor: to the tracker's in that epoch, and to the one that it had before. */
    sk_vec2 tracker_anchor_m;
    sk_vec2 old_anchor_m;

    sk_replay replay;
    sk_track_estimate tracks[SK_REPLAY_TRACKS];
    uint16_t track_count;
    uint64_t tracks_time_us;
    sk_vec2 footprint_m[4];
    float height_error_m; /* As the newest frame with a pose declared it. */

    sk_supervisor supervisor;
    sk_autopilot autopilot;
    sk_pose pose;
    sk_authority authority;
    sk_navigator navigator;
    sk_announcer announcer;
    sk_status status;

    uint64_t next_tracks_us;
    uint64_t next_setpoint_us;
    uint64_t next_proximity_us;
    uint64_t next_ping_us;
    uint64_t next_report_us;
    uint64_t tracks_are_news_until_us;
    bool frame_is_waiting; /* For the tracker. */
    bool tracks_were_sent; /* In this period of the reports. */
    bool status_is_news;
} sk_island;

/* `boot_id` is not 0, and should differ from the last boot's. */
void sk_island_init(sk_island *island, uint32_t boot_id, sk_reset_cause reset_cause);

/* Takes all the bytes that have come on each line since the last call, and appends what is to be sent.
 *
 * `now_us` counts from boot, is read after those bytes were, and never runs backward. Each call does one bounded slice
 * of tracking and one of planning, plus work linear in the bytes. So call it every millisecond, as the board does:
 * 32 targets at 30 frames a second need a step every 5 ms, or 2.5 ms while frames come late, and time sync is only as
 * fine as the step. A simulation with a third of that load or less may step every 10 ms.
 *
 * A step sends at most 1,600 bytes to the companion and 400 to the autopilot; with less room, whole packets are left
 * out, a setpoint last. */
void sk_island_step(sk_island *island, uint64_t now_us, const uint8_t *from_companion, size_t from_companion_size,
                    const uint8_t *from_autopilot, size_t from_autopilot_size, sk_outbox *to_companion,
                    sk_outbox *to_autopilot);

#endif
