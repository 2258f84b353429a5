/* The parts of the step that face the companion. */
#ifndef SK_ISLAND_PRIVATE_H
#define SK_ISLAND_PRIVATE_H

#include "flight/island.h"

void sk_island_hear_companion(sk_island *island, const uint8_t *bytes, size_t size, uint64_t now_us);

/* Sends whatever is due. */
void sk_island_report(sk_island *island, sk_outbox *outbox, uint64_t now_us);

/* The tracks at `now_us`, with their stand-offs. */
void sk_island_list_tracks(const sk_island *island, sk_track_report *report, uint64_t now_us);

/* Each period has one report of the tracks. It follows a frame if one comes, so that it adds no delay of its own. */
static inline bool sk_island_has_news(const sk_island *island, uint64_t now_us) {
    return !island->tracks_were_sent && now_us < island->tracks_are_news_until_us;
}

#endif
