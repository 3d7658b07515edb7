/* Hints to the machine about memory. None of them changes what the program does. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64 };

/* Starts to fetch the line of `address`, which may be NULL. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile(""); /* Otherwise GCC drops the calls of a function that only prefetches. */
}

static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE) prefetch((const char *)start + at);
    if (size > 0) prefetch((const char *)start + size - 1);
}

/* Has the next 256 MB of small blocks from malloc lie in huge pages, where the system can.
 * That spares a run most of its page faults and TLB misses. It is for the start of `main`. */
void prefer_huge_pages(void);
