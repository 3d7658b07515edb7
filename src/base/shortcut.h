/* Every speed shortcut. Each lies in a `fast/` folder beside the rule that it stands in for, and
 * changes no result. Whoever makes one asks here, once, whether it is enabled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* engine */
    SHORTCUT_KNOWN_MISFITS,
    /* metrics */
    SHORTCUT_SAMPLE_LOOKAHEAD,
    SHORTCUT_TASK_EXTREMES,
    /* sched */
    SHORTCUT_AGENT_INDEX,
    SHORTCUT_KNOWN_SCORES,
    SHORTCUT_LOWER_BOUNDS,
    SHORTCUT_KEPT_KEYS,
    SHORTCUT_KEPT_VIEWS,
    SHORTCUT_LAZY_KEYS,
    SHORTCUT_SCORE_BOUND,
    /* queue */
    SHORTCUT_POOL,
    SHORTCUT_TIME_SLICING,
    SHORTCUT_SETTLED,
    SHORTCUT_SETTLED_PRIORITIES,
    SHORTCUT_FAILED_ASKS,
    SHORTCUT_REACH,
    SHORTCUT_LIKE_STAGES,
    SHORTCUT_LONE_ARRIVAL,
    SHORTCUT_NEEDLESS_PLAN,
    SHORTCUT_LAZY_PLAN,
    /* offers */
    SHORTCUT_AGENT_SLEEP,
    SHORTCUT_FUTILE_VISITS,
    SHORTCUT_IMMEDIATE_DECLINE,
    SHORTCUT_SORTED_CLIENTS,
    SHORTCUT_BATCH_PASS,
    SHORTCUT_QUOTA_TALLY,
    SHORTCUT_SOLE_BIDDER,
    SHORTCUT_NEEDLESS_FILTERS,
    /* requests */
    SHORTCUT_SLEEPING_NODES,
    SHORTCUT_FILTERED_WALK,
    SHORTCUT_KEPT_QUEUE_ORDER,
    SHORTCUT_SILENT_APPLICATIONS,
    SHORTCUT_QUIET_ROUNDS,
    SHORTCUT_SHARED_SURVEYS,
    /* slurm */
    SHORTCUT_KNOWN_REQUESTS,
    SHORTCUT_LAST_STARTER,
    SHORTCUT_OFFER_TOTAL,
    /* kubernetes */
    SHORTCUT_BACKLOG,
    SHORTCUT_SHORTLIST,
    SHORTCUT_KEPT_VERDICTS,
    SHORTCUT_SCORE_TREE,
    SHORTCUT_DRY_RUNS,
    SHORTCUT_COUNT,
} Shortcut;

typedef uint64_t ShortcutSet;
_Static_assert(SHORTCUT_COUNT <= 64, "a ShortcutSet has a bit for each");
#define SHORTCUT_BIT(shortcut) ((ShortcutSet)1 << (shortcut))
#define ALL_SHORTCUTS UINT64_MAX

/* Of one run. */
typedef struct Shortcuts {
    ShortcutSet disabled;
    ShortcutSet fired; /* Those that have spared some work, so that tests can tell. */
} Shortcuts;

static inline bool shortcut_enabled(const Shortcuts *shortcuts, Shortcut shortcut) {
    return (shortcuts->disabled & SHORTCUT_BIT(shortcut)) == 0;
}

/* Returns true, so that it can end the condition under which work is skipped. */
static inline bool shortcut_fired(Shortcuts *shortcuts, Shortcut shortcut) {
    shortcuts->fired |= SHORTCUT_BIT(shortcut);
    return true;
}
