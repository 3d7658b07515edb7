#include "base/random.h"
#include "models/offers/state/backlog.h"

#include <criterion/criterion.h>

enum {
    WIDTH = 3,
    SHAPES = 150,
    STAGES = 400,
    KINDS = 50
}; /* More kinds of constraints than buckets. */

/* It turns down some shapes, and counts how often it is asked about each. */
typedef struct {
    BacklogJudge judge;
    uint64_t takes_one_in;
    uint32_t unmet; /* It turns down constraints that name a value or an agent up to this. */
    uint32_t asked[SHAPES];
} Chooser;

static bool suits(BacklogJudge *judge, const Constraints *constraints) {
    uint32_t unmet = ((Chooser *)judge)->unmet;
    return constraints == NULL ||
           ((constraints->require.count == 0 || constraints->require.at->value > unmet) &&
            (constraints->agent_count == 0 || *constraints->agents > unmet));
}

static BacklogStage *choose(BacklogJudge *judge, BacklogStage *const *heap, uint32_t count,
                            Time ready) {
    (void)count;
    (void)ready;
    Chooser *chooser = (Chooser *)judge;
    uint64_t shape = heap[0]->rank.tie % SHAPES;
    chooser->asked[shape]++;
    if (!suits(judge, heap[0]->stage->spec->constraints)) return NULL;
    return (shape + 1) % chooser->takes_one_in == 0 ? heap[0] : NULL;
}

static bool is_within(const Bag *demand, const double *amounts) {
    BAG_FOREACH (entry, demand)
        if (entry->booked > amounts[entry->resource]) return false;
    return true;
}

/* The records are in order of rank, and the one at i has shape i % SHAPES. */
static void expect_as_a_scan(const Backlog *backlog, const BacklogStage *records,
                             const double *amounts, uint64_t takes_one_in, uint32_t unmet) {
    Chooser chooser = {{suits, choose}, takes_one_in, unmet, {0}};
    const BacklogStage *found = backlog_search(backlog, amounts, &chooser.judge);
    const BacklogStage *expected = NULL;
    bool asked_once = true;
    for (uint32_t i = 0; i < STAGES && expected == NULL; i++) {
        const StageSpec *spec = records[i].stage->spec;
        if (records[i].shape == NULL || !is_within(spec->demand, amounts) ||
            !suits(&chooser.judge, spec->constraints))
            continue;
        asked_once &= chooser.asked[i % SHAPES] == 1;
        if ((i % SHAPES + 1) % takes_one_in == 0) expected = &records[i];
    }
    cr_assert(asked_once && found == expected);
}

static void expect_first_and_least(const Backlog *backlog, const BacklogStage *records,
                                   const double *amounts) {
    const BacklogStage *first = NULL;
    double least[WIDTH] = {INFINITY, INFINITY, INFINITY};
    for (uint32_t i = STAGES; i-- > 0;) {
        if (records[i].shape == NULL) continue;
        first = &records[i];
        double demand[WIDTH];
        bag_amounts(first->stage->spec->demand, WIDTH, demand);
        for (ResourceId r = 0; r < WIDTH; r++) least[r] = MIN(least[r], demand[r]);
    }
    bool agrees = backlog_first(backlog) == first &&
                  backlog_may_fit(backlog, amounts) == point_within(least, amounts, WIDTH);
    for (ResourceId r = 0; r < WIDTH; r++) agrees &= backlog_least(backlog, r) == least[r];
    cr_assert(agrees);
}

Test(backlog, a_search_finds_what_a_scan_in_order_would) {
    g_autoptr(ResourceSpace) space = space_new(ARITHMETIC_FIXED, 0);
    Random random = random_stream(1, "backlog");
    g_autofree StageSpec *specs = g_new0(StageSpec, SHAPES);
    g_autofree Stage *stages = g_new0(Stage, STAGES);
    g_autofree BacklogStage *records = g_new0(BacklogStage, STAGES);
    for (uint32_t i = 0; i < SHAPES; i++)
        for (ResourceId r = 0; r < WIDTH; r++)
            bag_add_scalar(space, &specs[i].demand, r,
                           amount_from_value(space, (r == 0) + random_below(&random, 12)));
    Attribute values[KINDS];
    AgentId agents[KINDS];
    Constraints kinds[KINDS];
    for (uint32_t i = 0; i < KINDS; i++) {
        values[i] = (Attribute){.value = i};
        agents[i] = KINDS - i;
        kinds[i] = (Constraints){{&values[i], i % 3 != 0}, &agents[i], .agent_count = i % 3 != 1};
        specs[i].constraints = specs[KINDS + i].constraints = &kinds[i];
    }
    for (uint32_t i = 0; i < STAGES; i++) {
        stages[i].spec = &specs[i % SHAPES];
        records[i] = (BacklogStage){.stage = &stages[i], .rank = {.tie = i}};
    }
    BacklogStore *store = backlog_store_new(WIDTH);
    Backlog backlog = backlog_empty(store);
    for (int step = 0; step < 3000; step++) {
        BacklogStage *record = &records[random_below(&random, STAGES)];
        if (record->shape == NULL)
            backlog_add(&backlog, record, random_below(&random, 2) == 0);
        else
            backlog_remove(&backlog, record);
        double amounts[WIDTH];
        for (ResourceId r = 0; r < WIDTH; r++) amounts[r] = random_below(&random, 14);
        expect_as_a_scan(&backlog, records, amounts, 1 + random_below(&random, 200),
                         random_below(&random, KINDS));
        expect_first_and_least(&backlog, records, amounts);
    }
    backlog_store_free(store);
    for (uint32_t i = 0; i < SHAPES; i++) bag_unref(specs[i].demand);
}
