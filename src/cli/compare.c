/* allocsim compare and search, and the hidden command that a Slurm array's tasks run for them. */
#include "cli/command.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "input/text/limits.h"
#include "plot/plot.h"
#include "plot/words.h"
#include "run/folder/result_folder.h"
#include "study/model_notes.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_WORKERS = 4096, SEARCH_ROWS_PRINTED = 8 };

/* The options that say what the study is, as against where and how it runs. */
#define DESIGN_OPTIONS                                                                             \
    {"vary", 0, "PATH=VALUES",                                                                     \
     "An axis: V1,V2 or a range, as in 8..20 or 8..64:8; may be repeated"},                        \
        {"seeds", 0, "N", "Run each variant with N seeds, from the scenario's own"},               \
        {"metric", 0, "METRIC", "Show and plot it, as in p95_wait@role:prod; may be repeated"},    \
        {"baseline", 0, "VALUE", "Give differences from this value of an axis, and ratios to it"}, \
        OPTION_SET, OPTION_STRICT, OPTION_VERIFY

#define GOAL_OPTIONS                                                                               \
    {"goal", 0, "GOAL", "What must hold, as in 'p95_wait<1h'; may be repeated"},                   \
        {"minimize", 0, "METRIC",                                                                  \
         "Instead pick, among any axes, the lowest that meets the goals"},                         \
    {                                                                                              \
        "maximize", 0, "METRIC", "Or the highest"                                                  \
    }

#define RUNNING_OPTIONS                                                                            \
    {"jobs", 'j', "N", "How many runs at once (default: one per core)"},                           \
        {"slurm", 0, NULL, "Do the runs as a Slurm job array"},                                    \
        {"sbatch-arg", 0, "ARG", "Pass it to sbatch, as in --sbatch-arg=--time=1:00:00"},          \
        {"array-size", 0, "N", "Share the runs among at most N tasks of the array"},               \
        {"no-plots", 0, NULL, "Draw no figures"}, {                                                \
        "quiet", 'q', NULL, "Print no tables and no progress"                                      \
    }

static const CommandOption design_options[] = {DESIGN_OPTIONS, {0}};
static const CommandOption search_options[] = {DESIGN_OPTIONS, GOAL_OPTIONS, {0}};

/* Here and below, `search` is NULL for a plain comparison. */
static Design *read_design(const Arguments *arguments, const Search *search, WarningSink *warnings,
                           GError **error) {
    int64_t seeds = 0;
    if (!arguments_integer(arguments, "seeds", 1, MAX_SWEEP_RUNS, &seeds, error)) return NULL;
    DesignRequest request = {.path = arguments->operand,
                             .sets = arguments_values(arguments, "set"),
                             .varies = arguments_values(arguments, "vary"),
                             .metrics = arguments_values(arguments, "metric"),
                             .judged = search != NULL ? search->metrics.at : NULL,
                             .judged_count = search != NULL ? search->metrics.count : 0,
                             .baseline = arguments_value(arguments, "baseline"),
                             .seeds = (uint32_t)seeds,
                             .strict = arguments_flag(arguments, "strict"),
                             .allow_plugins = arguments_flag(arguments, "allow-plugins"),
                             .verify = arguments_flag(arguments, "verify"),
                             .lends_no_traces = arguments->command == &compare_task_command};
    return design_read(&request, warnings, error);
}

/* The words that give `command` the same scenario and `options`. */
static GStrv design_words(const Arguments *arguments, const char *command,
                          const CommandOption *options) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *path = arguments->operand;
    g_autofree char *operand = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_strv_builder_add_many(words, command, operand, NULL);
    for (const CommandOption *option = options; option->name != NULL; option++) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        for (const char *const *value = arguments_values(arguments, option->name); *value; value++)
            g_strv_builder_add_many(words, name, option->value != NULL ? *value : NULL, NULL);
    }
    return g_strv_builder_end(words);
}

static char *repeating_command(const Arguments *arguments) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    g_auto(GStrv) words =
        design_words(arguments, arguments->command->name,
                     arguments->command == &search_command ? search_options : design_options);
    GString *command = g_string_new("allocsim");
    for (char **word = words; *word != NULL; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(command, " %s", (*word)[strspn(*word, plain)] ? quoted : *word);
    }
    return g_string_free(command, false);
}

typedef struct {
    StudyMonitor monitor;
    ProgressBar progress;
} ConsoleMonitor;

static void say_note(StudyMonitor *monitor G_GNUC_UNUSED, const char *text) {
    console_say("%s", text);
}

static bool show_progress(StudyMonitor *monitor, uint32_t over, uint32_t total) {
    g_autofree char *detail = g_strdup_printf("%u of %u runs", over, total);
    progress_show(&((ConsoleMonitor *)monitor)->progress, total == 0 ? 0 : (double)over / total,
                  total == 0 ? "reading the variants" : detail);
    return !interrupted();
}

static bool run_study(const Arguments *arguments, Study *study, Search *search, uint32_t at_once,
                      uint32_t array_size, GError **error) {
    g_auto(GStrv) words = design_words(arguments, compare_task_command.name, design_options);
    SlurmDispatch request = {(const char *const *)words, arguments_values(arguments, "sbatch-arg"),
                             arguments_value(arguments, "jobs") != NULL ? at_once : 0, array_size};
    const SlurmDispatch *slurm = arguments_flag(arguments, "slurm") ? &request : NULL;
    if (search != NULL) return search_run(search, study, slurm, error);
    study_resume(study);
    return slurm != NULL ? slurm_run(study, slurm, error) : study_run(study, error);
}

static char *describe_size(const Study *study) {
    uint32_t variants = study->over_count / study->design->seeds;
    uint32_t seeds = study->design->seeds;
    g_autofree char *which =
        seeds == 1 ? g_strdup_printf("seed %" PRIu64, study->first_seed)
                   : g_strdup_printf("seeds %" PRIu64 " to %" PRIu64, study->first_seed,
                                     study->first_seed + seeds - 1);
    return g_strdup_printf("%u variant%s, %s", variants, plural(variants), which);
}

enum { TABLE_OF_SEARCH, TABLE_OF_MEANS, TABLE_OF_CLASSES, TABLE_OF_DIFFERENCES, TABLE_OF_RATIOS };

/* In that order. Those that do not apply are NULL. */
static GPtrArray *make_tables(const Study *study, const Search *search) {
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)report_grid_free);
    bool is_held_against = search == NULL || study->design->baseline_axis != NO_ID;
    g_ptr_array_add(tables, search != NULL ? summary_of_search(search, UINT32_MAX) : NULL);
    g_ptr_array_add(tables, summary_of_means(study));
    g_ptr_array_add(tables, summary_of_classes(study));
    g_ptr_array_add(tables, is_held_against ? summary_of_gaps(study, GAP_DIFFERENCE) : NULL);
    g_ptr_array_add(tables, summary_of_gaps(study, GAP_RATIO));
    return tables;
}

static bool write_latex(const GPtrArray *tables, unsigned which, const char *folder,
                        const char *name, GError **error) {
    if (tables->pdata[which] == NULL) return true;
    g_autofree char *text = summary_as_latex(tables->pdata[which], which != TABLE_OF_RATIOS);
    return file_write(folder, name, text, strlen(text), error);
}

static char *make_report(const Arguments *arguments, const Study *study, const GPtrArray *tables,
                         const PlotRequest *plots) {
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t run = 0; run < study->run_count; run++) {
        char *note = study_run_note(study, run);
        if (note != NULL) g_ptr_array_add(notes, note);
    }
    g_autoptr(GPtrArray) models = study_model_notes(study);
    g_autoptr(GPtrArray) warnings = study_warnings(study);
    g_autoptr(ReportGrid) settings = summary_of_settings(study);
    g_autofree char *size = describe_size(study);
    g_autofree char *subtitle = g_strconcat(size, "; allocsim " ALLOCSIM_VERSION, NULL);
    g_autofree char *command = repeating_command(arguments);
    return report_html(&(ReportPage){study->name, subtitle, command, tables, settings, models,
                                     notes, warnings, plots->target, plots->images});
}

static void print_summary(const Study *study, const Search *search, const GPtrArray *tables,
                          const char *folder) {
    g_autofree char *name = text_printable(study->name, false);
    g_autofree char *size = describe_size(study);
    printf("%s: %s", name, size);
    if (study->reused_count > 0)
        printf("; %u of %u runs kept from before", study->reused_count, study->over_count);
    putchar('\n');
    g_autoptr(ReportGrid) verdicts =
        search != NULL ? summary_of_search(search, SEARCH_ROWS_PRINTED) : NULL;
    summary_print_grid(verdicts);
    for (guint i = 0; search == NULL && i < tables->len; i++) summary_print_grid(tables->pdata[i]);
    g_autofree char *path = text_printable(folder, false);
    printf("\nThe results are in %s; start with %s/report.html\n", path, path);
}

static void print_answer(const Search *search) {
    g_autofree char *answer = summary_of_answer(search);
    g_autofree char *shown = text_printable(answer, false);
    puts(shown);
}

static bool fail_without_answer(const Search *search, GError **error) {
    (void)fflush(stdout);
    bool by_bound = false;
    for (uint32_t i = 0; i < (search->objective != NULL ? search->judged : 1); i++)
        by_bound |= search->verdicts[search->order[i]].fails_by_bound;
    const char *why = by_bound ? "; " SEARCH_BOUND_NOTE : "";
    if (search->objective != NULL)
        return fail_with(error, ERROR_CHECK, "no variant meets the goals and has a value of %s%s",
                         search->objective, why);
    g_autofree char *largest = design_describe(search->study->design, search->order[0]);
    return fail_with(error, ERROR_CHECK,
                     "there is no answer: the largest value, %s, does not meet the goals%s",
                     largest, why);
}

static bool publish(const Arguments *arguments, const Study *study, const Search *search,
                    ResultFolder *folder, GError **error) {
    const char *staging = folder->staging;
    g_autoptr(GPtrArray) tables = make_tables(study, search);
    if (!study_write_tables(study, staging, error) ||
        (search != NULL && !search_write_table(search, staging, error)) ||
        !write_latex(tables, TABLE_OF_MEANS, staging, "comparison.tex", error) ||
        !write_latex(tables, TABLE_OF_CLASSES, staging, "classes.tex", error) ||
        !write_latex(tables, TABLE_OF_RATIOS, staging, "ratios.tex", error))
        return false;
    g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func(g_free);
    PlotRequest plots = {.source = staging,
                         .target = staging,
                         .format = PLOT_SVG,
                         .workers = study->workers,
                         .images = images};
    /* Trouble with gnuplot costs only the figures. */
    g_autoptr(GError) trouble = NULL;
    if (!arguments_flag(arguments, "no-plots")) plot_study(&plots, folder->path, &trouble);
    /* A full disk must not swap the earlier results for poorer ones. */
    bool whole = trouble == NULL && study_verdict(study, NULL);
    if (!whole && !result_folder_check_room(folder, error)) return false;
    if (interrupted()) return fail_with(error, ERROR_SYSTEM, "the study was stopped");
    g_autofree char *report = make_report(arguments, study, tables, &plots);
    if (!file_write(staging, "report.html", report, strlen(report), error) ||
        !result_folder_commit(folder, &study->monitor->warnings, error))
        return false;
    if (!arguments_flag(arguments, "quiet")) print_summary(study, search, tables, folder->path);
    if (search != NULL && search->answer != NO_ID) print_answer(search);
    if (trouble != NULL && has_gnuplot())
        return fail_with(error, ERROR_SYSTEM, "%s", trouble->message);
    if (trouble != NULL) warn_at(&study->monitor->warnings, (Place){0}, "%s", trouble->message);
    return study_verdict(study, error);
}

static ResultFolder *open_folder(const Arguments *arguments, const Study *study, GError **error) {
    g_autofree char *name = g_strconcat(study->name, "-", arguments->command->name, NULL);
    g_autofree char *usual = result_folder_default(name);
    const char *given = arguments_value(arguments, "output");
    g_autoptr(ResultFolder) folder =
        result_folder_open(given != NULL ? given : usual, RESULT_REPLACE, error);
    if (folder != NULL && result_folder_owns(folder, arguments->operand)) {
        fail(error, "the study would replace its own scenario, %s; choose another folder with -o",
             arguments->operand);
        return NULL;
    }
    bool usable = folder != NULL && result_folder_check_names(folder, study_table_names, error) &&
                  result_folder_check_names(
                      folder, (const char *const[]){"report.html", "comparison.tex", NULL}, error);
    return usable ? g_steal_pointer(&folder) : NULL;
}

static bool check_slurm_options(const Arguments *arguments, GError **error) {
    if (arguments_flag(arguments, "array-size") && !arguments_flag(arguments, "slurm"))
        return fail(error, "--array-size has no effect by itself; add --slurm");
    for (const char *const *word = arguments_values(arguments, "sbatch-arg"); *word; word++) {
        if (!arguments_flag(arguments, "slurm"))
            return fail(error, "--sbatch-arg has no effect by itself; add --slurm");
        if (g_str_has_prefix(*word, "--array") || g_str_has_prefix(*word, "-a"))
            return fail(error,
                        "--sbatch-arg %s: the array is the study's; use --array-size to limit its "
                        "tasks, or -j how many run at once",
                        *word);
    }
    return true;
}

static bool check_unit(const Goal *goal, GError **error) {
    Owner owner = {0};
    PlotQuantity quantity = metric_scale(&owner, goal->metric).quantity;
    owner_clear(&owner);
    bool is_time = quantity == QUANTITY_SECONDS || quantity == QUANTITY_RESOURCE_SECONDS ||
                   quantity == QUANTITY_MEGABYTE_SECONDS;
    bool is_ratio =
        quantity == QUANTITY_FRACTION ||
        g_regex_match_simple("^(jain_|relative_|sharing_incentive)", goal->metric, 0, 0);
    if (goal->written_as == LIMIT_NUMBER || (goal->written_as == LIMIT_TIME ? is_time : is_ratio))
        return true;
    return fail(error, "--goal %s: %s is not %s; write %s", goal->text, goal->metric,
                goal->written_as == LIMIT_TIME ? "a time" : "a share",
                is_time    ? "a time such as 10m"
                : is_ratio ? "a number or a percentage"
                           : "a plain number");
}

static bool conduct(const Arguments *arguments, Search *search, GError **error) {
    ConsoleMonitor console = {{console_warnings, say_note, show_progress},
                              progress_start(search != NULL ? "Searching" : "Comparing",
                                             arguments_flag(arguments, "quiet"))};
    int64_t workers = g_get_num_processors();
    int64_t array_size = 0;
    if (!arguments_integer(arguments, "array-size", 1, MAX_SWEEP_RUNS, &array_size, error) ||
        !arguments_integer(arguments, "jobs", 1, MAX_WORKERS, &workers, error) ||
        !check_slurm_options(arguments, error))
        return false;
    g_autoptr(Design) design = read_design(arguments, search, &console.monitor.warnings, error);
    if (design == NULL || (search != NULL && !search_order(search, design, error))) return false;
    g_autoptr(Cache) cache = cache_new(design, arguments->argv[0], error);
    if (cache == NULL) return false;

    interrupts_catch();
    /* Under Slurm, -j is about the cluster and not about this machine. */
    uint32_t here = (uint32_t)workers;
    if (arguments_flag(arguments, "slurm")) here = MIN(here, g_get_num_processors());
    uint32_t only =
        search != NULL ? search_first_variant(search, arguments_flag(arguments, "slurm")) : NO_ID;
    g_autoptr(Study) study = study_prepare(cache, &console.monitor, here, only, error);
    if (study == NULL) return false;
    /* Only now, so that a misspelt metric is reported as that. */
    for (uint32_t g = 0; search != NULL && g < search->goals.count; g++)
        if (!check_unit(&search->goals.at[g], error)) return false;
    g_autoptr(ResultFolder) folder = open_folder(arguments, study, error);
    bool ran = folder != NULL && cache_claim(cache, folder->path, error);
    if (ran) {
        ran = run_study(arguments, study, search, (uint32_t)workers, (uint32_t)array_size, error);
        store_tidy(cache->folder);
    }
    progress_end(&console.progress);
    return ran && study_gather(study, error) && publish(arguments, study, search, folder, error) &&
           (search == NULL || search->answer != NO_ID || fail_without_answer(search, error));
}

static bool compare(const Arguments *arguments, GError **error) {
    return conduct(arguments, NULL, error);
}

const Command compare_command = {
    .name = "compare",
    .operand = "SCENARIO",
    .summary = "Run variants of a scenario, and compare them in tables, plots and a report",
    .description = "It runs every combination of the --vary axes, or else of the scenario's "
                   "`compare:` section.\nRuns that DIR already has are not done again.",
    .options =
        (const CommandOption[]){
            {"output", 'o', "DIR", "Where the results go (default: out/NAME-compare)"},
            DESIGN_OPTIONS,
            RUNNING_OPTIONS,
            {0},
        },
    .run = compare,
};

static bool run_search(const Arguments *arguments, GError **error) {
    g_autoptr(Search) search =
        search_new(arguments_values(arguments, "goal"), arguments_value(arguments, "minimize"),
                   arguments_value(arguments, "maximize"), error);
    return search != NULL && conduct(arguments, search, error);
}

const Command search_command = {
    .name = "search",
    .operand = "SCENARIO",
    .summary = "Find the least value of an axis, such as a number of nodes, that meets goals",
    .description = "Every larger value must meet them too. The last line is PATH=VALUE, and the "
                   "status is 1 if there\nis none. Runs that DIR already has are not done again.",
    .options =
        (const CommandOption[]){
            {"output", 'o', "DIR", "Where the results go (default: out/NAME-search)"},
            GOAL_OPTIONS,
            DESIGN_OPTIONS,
            RUNNING_OPTIONS,
            {0},
        },
    .run = run_search,
};

static bool compare_task(const Arguments *arguments, GError **error) {
    int64_t task = 0;
    const char *scratch = arguments_value(arguments, "scratch");
    if (scratch == NULL) return fail(error, "--scratch is missing; use 'allocsim compare --slurm'");
    if (!arguments_integer(arguments, "task", 0, MAX_SWEEP_RUNS, &task, error)) return false;
    g_autoptr(Design) design = read_design(arguments, NULL, NULL, error);
    g_autoptr(Cache) cache = design == NULL ? NULL : cache_new(design, arguments->argv[0], error);
    if (cache == NULL) return false;
    cache->folder = g_path_get_dirname(scratch);
    return slurm_do_task(cache, scratch, (uint32_t)task, error);
}

const Command compare_task_command = {
    .name = "compare-task",
    .operand = "SCENARIO",
    .options =
        (const CommandOption[]){DESIGN_OPTIONS,
                                {"scratch", 0, "DIR", "Where the study keeps this job's files"},
                                {"task", 0, "N", "Which of the array's tasks this is"},
                                {0}},
    .run = compare_task,
};
