#include "metrics/internal.h"

static void add(const SummaryRow *row, const char *name, MetricCell cell) {
    VECTOR_PUSH(row->table->values, cell);
    if (row->tenant > 0) return;
    uint32_t index = names_intern(row->table->metrics, name);
    g_assert(index + 1 == row->table->values.count); /* No model takes one of our names. */
}

void summary_text(const SummaryRow *row, const char *name, const char *text) {
    add(row, name, (MetricCell){.kind = METRIC_TEXT, .text = text});
}

void summary_count(const SummaryRow *row, const char *name, uint64_t count) {
    add(row, name, (MetricCell){.kind = METRIC_COUNT, .number = (double)count});
}

void summary_number(const SummaryRow *row, const char *name, double number) {
    add(row, name, (MetricCell){.kind = METRIC_NUMBER, .number = isfinite(number) ? number : NAN});
}

void summary_time(const SummaryRow *row, const char *name, Time time) {
    if (time == TIME_UNSET)
        summary_number(row, name, NAN);
    else
        add(row, name, (MetricCell){METRIC_TIME, .microseconds = time});
}

void summary_resource(const SummaryRow *row, const char *name, ResourceId r, double number) {
    const char *resource = resource_name(row->scope->engine->space, r);
    g_autofree char *full = row->tenant == 0 ? g_strconcat(name, ".", resource, NULL) : NULL;
    summary_number(row, full, number);
}

static double counted(const SummaryRow *row, const Counter *counter, ResourceId resource) {
    if (row->kind == SUMMARY_OF_RUN) return counter_total(counter, resource);
    if (row->kind == SUMMARY_OF_JOB_GROUP) return counter->of_partition[row->tenant];
    const AccountGroup *group = summary_group(row);
    double total = 0;
    for (uint32_t i = 0; i < group->members.count; i++)
        total += *counter_cell(counter, group->members.at[i], resource);
    return total;
}

void summary_counters(const SummaryRow *row) {
    const Engine *engine = row->scope->engine;
    for (uint32_t c = 0; c < engine->counters.count; c++) {
        const Counter *counter = engine->counters.at[c];
        if (counter->flags & COUNTER_GAUGE) continue;
        if (row->kind != SUMMARY_OF_RUN && !(counter->flags & COUNTER_PER_TENANT)) continue;
        if (row->kind == SUMMARY_OF_JOB_GROUP && counter->of_partition == NULL) continue;
        if (counter->flags & COUNTER_PER_RESOURCE) {
            SUMMARY_BY_RESOURCE(row, counter->name, counted(row, counter, r));
            continue;
        }
        double total = counted(row, counter, 0);
        if (total == floor(total) && fabs(total) < MAX_STEPS)
            add(row, counter->name, (MetricCell){.kind = METRIC_COUNT, .number = total});
        else
            summary_number(row, counter->name, total);
    }
}
