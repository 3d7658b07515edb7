/* Plug-ins for test_plugins.c. mk/plugins.mk builds one for each VARIANT. */
#include <allocsim_policy.h>

#include <math.h>

__attribute__((unused)) static double key(AllocsimState *state, const AllocsimCluster *cluster,
                                          const AllocsimTenant *tenant) {
    (void)state;
    (void)cluster;
    return tenant->held[0] > 0 ? NAN : -INFINITY;
}

#if defined(VARIANT_unnamed_symbol)
const AllocsimPolicy another_name = {ALLOCSIM_POLICY_HEADER, .name = "x", .tenant_key = key};
#elif defined(VARIANT_future)
const AllocsimPolicy allocsim_policy = {.version = ALLOCSIM_POLICY_VERSION + 1, .tenant_key = key};
#elif defined(VARIANT_idle)
const AllocsimPolicy allocsim_policy = {ALLOCSIM_POLICY_HEADER, .name = "idle"};
#elif defined(VARIANT_bad_default)
static const AllocsimOption options[] = {{"age", ALLOCSIM_OPTION_TIME, "soon", "", 0, 0}, {0}};
const AllocsimPolicy allocsim_policy = {ALLOCSIM_POLICY_HEADER, .name = "x", .options = options,
                                        .tenant_key = key};
#elif defined(VARIANT_watchful)
static double job_key(AllocsimState *state, const AllocsimCluster *cluster,
                      const AllocsimJob *job) {
    (void)state;
    return allocsim_draw(cluster, job->sequence) + cluster->held[0] / cluster->capacity[0];
}
const AllocsimPolicy allocsim_policy = {ALLOCSIM_POLICY_HEADER, .name = "watchful",
                                        .job_key = job_key};
#else
const AllocsimPolicy allocsim_policy = {ALLOCSIM_POLICY_HEADER, .name = "wild", .tenant_key = key};
#endif
