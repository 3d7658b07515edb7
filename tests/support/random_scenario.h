/* Small seeded scenarios that use every feature a model accepts, for property tests. */
#pragma once

#include <stdint.h>

/* The YAML text. The same seed gives the same text, and the caller frees it. To try more values of
 * a model's settings, add them to `samples` in random_scenario.c. */
char *random_scenario(const char *model, uint64_t seed);

/* How many seeds a property test tries: `usual`, unless RANDOM_SCENARIOS asks for another number.
 */
unsigned seeds_to_try(unsigned usual);
