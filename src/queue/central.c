#include "queue/central.h"

void central_line_up_newcomer(Central *central) {
    if (central->newcomer == NULL) return;
    line_add(central->line, central->newcomer);
    if (central->settled.holds && placer_can_seat(central->placer, &central->newcomer->ask, NULL))
        central->settled.holds = false;
    central->newcomer = NULL;
}

/* Shortcut, "newcomer": a claim that has no rival goes first in any order, so it joins the line
 * only if it has one or has to wait. */
void central_enqueue(Central *central, Claim *claim) {
    bool alone =
        central->newcomer == NULL && (central->settled.holds || line_is_empty(central->line));
    central_line_up_newcomer(central);
    central->newcomer = claim;
    if (!alone || central->engine->options.no_shortcuts) central_line_up_newcomer(central);
}

void central_count_waiting(Central *central, const Stage *stage, double tasks) {
    AccountId account = stage->job->account;
    tenant_wait(central->tenants, central->leaves[account], stage->spec->demand, tasks);
    line_touch(central->line, account);
}

void central_count_running(Central *central, const Task *task, int sign) {
    const Stage *stage = task->stage;
    AccountId account = stage->job->account;
    tenant_hold(central->tenants, central->leaves[account], stage->spec->demand, sign);
    line_touch(central->line, account);
    fleet_charge(central->fleet, task, sign);
    if (sign < 0) settled_note_freed(&central->settled, task->agent);
    if (central->ends == NULL) return;
    (sign > 0 ? ends_add : ends_remove)(central->ends, task);
    if (central->easy != NULL) shadow_count(&central->easy->moving, task, sign);
}

static bool launch_task(Central *central, const Claim *claim, Guard *guard) {
    while (placer_seat(central->placer, &claim->ask, guard)) {
        GangSeat *seat = central->placer->seats.at;
        if (!fleet_confirms(central->fleet, &claim->ask, seat->agent)) continue;
        seat->task = engine_start_task(central->engine, claim->stage, seat->agent, seat->granted);
        return seat->task != NULL;
    }
    return false;
}

static bool launch_gang(Central *central, const Claim *claim, Guard *guard) {
    return placer_seat(central->placer, &claim->ask, guard) &&
           engine_start_gang(central->engine, claim->stage, central->placer->seats.at);
}

bool central_start(Central *central, Claim *claim, Guard *guard) {
    const Ask *ask = &claim->ask;
    if (!(ask->seats == 1 ? launch_task : launch_gang)(central, claim, guard)) return false;
    for (uint32_t i = 0; i < ask->seats; i++) {
        const GangSeat *seat = &central->placer->seats.at[i];
        if (guard != NULL) guard->book(guard, ask, seat->agent, seat->granted, 1);
        central_count_running(central, seat->task, 1);
    }
    central_count_waiting(central, claim->stage, -(double)ask->seats);
    central->policy->cluster.occasion++;
    if (claim->stage->waiting == 0) line_drop_claim(central->line, claim);
    return true;
}
