/* Decides when the nose, and so the camera, turns to a vessel. Out of view, a vessel's stand-off grows by several
 * metres a second until it drives the aircraft off, and a change of its course goes unseen. One look mends both. */
#ifndef SK_LOOKOUT_H
#define SK_LOOKOUT_H

#include "planning/planner.h"

/* All zeros looks at nothing. */
typedef struct {
    bool is_looking;
    uint32_t track_id;
    sk_vec2 toward_m; /* From the aircraft to that track. */
    uint64_t since_us;
    uint64_t next_glance_us;
} sk_lookout;

/* While the aircraft `is_held_up` by a stand-off, it watches the vessel whose stand-off is nearest. Under way it only
 * glances at one that has grown close, and then looks ahead again. */
void sk_lookout_update(sk_lookout *lookout, const sk_planner_config *config, const sk_planner_input *input,
                       bool is_held_up, uint64_t now_us);

#endif
