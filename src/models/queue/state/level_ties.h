/* The queue within a level of a policy that has ALLOCSIM_KEYS_ARE_LEVELS, as the tie of a Rank.
 * Those that run come first, in the order in which they got there, and count up from 0. Then come
 * those that were stopped, the latest first, which count down from TIE_STOPPED; and then the rest,
 * as they joined. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIE_STOPPED (UINT64_C(1) << 62)
enum { TIE_SEQUENCE_BITS = 26 }; /* Enough to tell apart the jobs that join in one pass. */

static inline bool tie_is_running(uint64_t tie) {
    return tie < TIE_STOPPED / 2;
}

/* For all that the pass after so many has stopped, by their places in the order. */
static inline uint64_t tie_of_stopped(uint64_t passes, uint32_t place) {
    return TIE_STOPPED - ((passes + 1) << TIE_SEQUENCE_BITS) + place;
}

/* For a job that joins after so many passes. */
static inline uint64_t tie_at_back(uint64_t passes, uint64_t sequence) {
    return 2 * TIE_STOPPED | passes << TIE_SEQUENCE_BITS |
           (sequence & ((UINT64_C(1) << TIE_SEQUENCE_BITS) - 1));
}
