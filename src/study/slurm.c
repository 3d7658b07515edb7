#include "study/study.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The scratch folder holds job.sh, and for task T the list of its runs, T.runs, and its log. For
 * run R there comes R.over, with the run's reply. */

enum { MAX_TASKS = 1000 }; /* Within Slurm's default, and kind to a shared queue. */

static char *scratch_file(const char *scratch, uint32_t number, const char *extension) {
    return g_strdup_printf("%s/%u.%s", scratch, number, extension);
}

static bool write_file(const char *path, const char *text, GError **error) {
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, text, -1, &cause) ||
           fail_with(error, ERROR_SYSTEM, "%s", cause->message);
}

uint32_t slurm_array_limit(const char *configuration) {
    static const char *const limits[] = {"MaxArraySize", "max_array_tasks", "MaxJobCount"};
    uint64_t least = MAX_TASKS;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const char *at = strstr(configuration, limits[i]);
        if (at == NULL) continue;
        at += strlen(limits[i]);
        at += strspn(at, " =");
        if (g_ascii_isdigit(*at)) least = MIN(least, g_ascii_strtoull(at, NULL, 10));
    }
    return (uint32_t)least;
}

/* What it printed, or an empty text. The caller frees it. */
static char *ask_slurm(const char *const *command) {
    char *answer = NULL;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, &answer, NULL, NULL, NULL);
    return answer != NULL ? answer : g_strdup("");
}

typedef struct {
    Study *study;
    const SlurmDispatch *request;
    const char *scratch;
    uint32_t tasks; /* Task T has the pending runs T, T + tasks, and so on. */
    bool as_array;
} Submission;

static bool write_lists(const Submission *job, GError **error) {
    for (uint32_t task = 0; task < job->tasks; task++) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t i = task; i < job->study->pending.count; i += job->tasks) {
            uint32_t run = job->study->pending.at[i];
            CacheEntry id = study_run_id(job->study, run);
            g_string_append_printf(list, "%u %u %" PRIu64 " %s ", run, id.variant, id.seed, id.key);
        }
        g_autofree char *path = scratch_file(job->scratch, task, "runs");
        if (!write_file(path, list->str, error)) return false;
    }
    return true;
}

static void append_word(GString *script, const char *word) {
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, " %s", quoted);
}

/* sbatch looks for #SBATCH lines only above the first command, so no name can become one. */
static bool write_script(const Submission *job, GError **error) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *scratch = g_shell_quote(job->scratch);
    g_autoptr(GString) script = g_string_new("#!/bin/sh\nset -e\ntask=${SLURM_ARRAY_TASK_ID:-0}\n");
    g_string_append_printf(script, "scratch=%s\nexec >\"$scratch/$task.log\" 2>&1\ncd", scratch);
    append_word(script, here);
    g_string_append(script, "\nexec");
    append_word(script, job->study->cache->program);
    for (const char *const *word = job->request->task_arguments; *word != NULL; word++)
        append_word(script, *word);
    g_string_append(script, " --scratch \"$scratch\" --task \"$task\"\n");
    g_autofree char *path = g_build_filename(job->scratch, "job.sh", NULL);
    return write_file(path, script->str, error);
}

/* A quiet sbatch does not print the job's id, without which it cannot be cancelled. What sbatch
 * prints is never shown, so the option is dropped: in full, abbreviated, or among other letters. */
static void add_without_quiet(GStrvBuilder *words, const char *word) {
    if (g_str_has_prefix(word, "--qu") && g_str_has_prefix("--quiet", word)) return;
    g_autoptr(GString) kept = g_string_new(word);
    for (size_t i = word[0] == '-' ? strspn(word + 1, "HOQsvW") : 0; i > 0; i--)
        if (word[i] == 'Q') g_string_erase(kept, (gssize)i, 1);
    if (!g_str_equal(kept->str, "-")) g_strv_builder_add(words, kept->str);
}

static GStrv sbatch_command(const Submission *job) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "sbatch", "--parsable", "--wait", "--job-name=allocsim",
                            "--output=/dev/null", NULL);
    for (const char *const *word = job->request->sbatch_arguments; *word != NULL; word++)
        add_without_quiet(words, *word);
    g_autoptr(GString) array = g_string_new(NULL);
    g_string_printf(array, "--array=0-%u", job->tasks - 1);
    if (job->request->at_once > 0) g_string_append_printf(array, "%%%u", job->request->at_once);
    if (job->as_array) g_strv_builder_add(words, array->str);
    g_autofree char *script = g_build_filename(job->scratch, "job.sh", NULL);
    g_strv_builder_add(words, script);
    return g_strv_builder_end(words);
}

/* Never NULL. The caller frees it. */
static char *read_text(const char *path) {
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

static char *sbatch_said(const Submission *job, const char *stream) {
    g_autofree char *path = g_strdup_printf("%s/sbatch.%s", job->scratch, stream);
    return read_text(path);
}

static int open_for_sbatch(const Submission *job, const char *stream) {
    g_autofree char *path = g_strdup_printf("%s/sbatch.%s", job->scratch, stream);
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static bool submit(const Submission *job, GPid *sbatch, GError **error) {
    g_auto(GStrv) command = sbatch_command(job);
    /* Or else a job that is no array, sent from inside one, would take on its number. */
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "SLURM_ARRAY_TASK_ID");
    int out = open_for_sbatch(job, "out");
    int err = open_for_sbatch(job, "err");
    g_autoptr(GError) cause = NULL;
    bool started = g_spawn_async_with_fds(NULL, command, environment,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                          NULL, sbatch, -1, out, err, &cause);
    if (out >= 0) close(out);
    if (err >= 0) close(err);
    return started ||
           fail_with(error, ERROR_SYSTEM,
                     "cannot run sbatch: %s; use --slurm where Slurm is installed", cause->message);
}

/* A task does its runs in order, so only the next of each needs looking for. */
static void settle_those_over(const Submission *job, uint32_t *next_of_task) {
    Study *study = job->study;
    for (uint32_t task = 0; task < job->tasks; task++) {
        for (uint32_t *i = &next_of_task[task]; *i < study->pending.count; *i += job->tasks) {
            g_autofree char *path = scratch_file(job->scratch, study->pending.at[*i], "over");
            g_auto(WorkerReply) reply = reply_new();
            if (!g_key_file_load_from_file(reply.keys, path, 0, NULL)) break;
            g_autoptr(GError) failure = reply_error(&reply);
            study_settle(study, study->pending.at[*i], failure);
        }
    }
}

static void settle_the_rest(const Submission *job) {
    for (uint32_t i = 0; i < job->study->pending.count; i++) {
        uint32_t run = job->study->pending.at[i];
        if (job->study->runs[run].status != RUN_WAITING) continue;
        g_autofree char *path = scratch_file(job->scratch, i % job->tasks, "log");
        g_autofree char *log = read_text(path);
        g_autoptr(GError) failure = NULL;
        fail_with(&failure, ERROR_SYSTEM, "its Slurm task ended first%s%.500s",
                  *log != '\0' ? ": " : "; was it cancelled, or does its node lack this folder?",
                  log);
        study_settle(job->study, run, failure);
    }
}

/* sbatch printed "ID", or "ID;CLUSTER" for a job on another cluster. */
static void cancel(const char *printed) {
    g_auto(GStrv) parts = g_strsplit_set(printed, ";\n", 0);
    bool elsewhere = printed[strlen(parts[0])] == ';';
    g_free(ask_slurm((const char *const[]){"scancel", parts[0], elsewhere ? "--clusters" : NULL,
                                           parts[1], NULL}));
}

/* sbatch --wait may take half a minute to notice the end, so the runs are watched as well. */
static bool await(const Submission *job, GPid sbatch, GError **error) {
    Study *study = job->study;
    g_autofree uint32_t *next_of_task = g_new(uint32_t, job->tasks);
    for (uint32_t task = 0; task < job->tasks; task++) next_of_task[task] = task;
    int status = 0;
    bool ended = false;
    bool wanted = true;
    while (!ended && wanted && study->over_count < study->runnable_count) {
        g_usleep(G_USEC_PER_SEC / 5 + (gulong)job->tasks * 1000);
        ended = waitpid(sbatch, &status, WNOHANG) != 0;
        settle_those_over(job, next_of_task);
        wanted = study_go_on(study);
    }
    if (!ended && kill(sbatch, SIGTERM) == 0) waitpid(sbatch, NULL, 0);

    g_autofree char *id = sbatch_said(job, "out");
    bool taken = g_ascii_isdigit(*id);
    if (!wanted && taken) cancel(id);
    if (!wanted) return fail_with(error, ERROR_SYSTEM, "the study was stopped");
    g_autofree char *complaint = sbatch_said(job, "err");
    if (!taken && study->over_count == study->reused_count)
        return fail_with(error, ERROR_SYSTEM, "sbatch did not take the job\n%s", complaint);
    settle_the_rest(job);
    return true;
}

/* As in AssocMaxSubmitJobLimit, QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit. Each task
 * of an array counts, and so do the user's other jobs, so only trying tells how many fit. */
static bool is_over_submit_limit(const Submission *job) {
    g_autofree char *id = sbatch_said(job, "out");
    g_autofree char *complaint = sbatch_said(job, "err");
    return *id == '\0' && strstr(complaint, "SubmitJob") != NULL;
}

bool slurm_run(Study *study, const SlurmDispatch *request, GError **error) {
    if (study->pending.count == 0) return true;
    g_autofree char *made = store_scratch(study->cache->folder, error);
    if (made == NULL) return false;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *scratch =
        g_path_is_absolute(made) ? g_strdup(made) : g_build_filename(here, made, NULL);
    g_autofree char *settings =
        ask_slurm((const char *const[]){"scontrol", "show", "config", NULL});
    uint32_t limit = slurm_array_limit(settings);
    Submission job = {study, request, scratch, CLAMP(limit, 1, study->pending.count), limit > 0};
    if (request->array_size > 0) job.tasks = MIN(job.tasks, request->array_size);
    for (GPid sbatch = 0;;) {
        if (!write_lists(&job, error) || !write_script(&job, error) ||
            !submit(&job, &sbatch, error))
            return false;
        if (await(&job, sbatch, error)) return true;
        if (job.tasks == 1 || !is_over_submit_limit(&job) || !study_go_on(study)) return false;
        g_clear_error(error);
        job.tasks /= 2;
        g_autofree char *note = g_strdup_printf(
            "the array is over your limit on submitted jobs; trying one of %u", job.tasks);
        study->monitor->note(study->monitor, note);
    }
}

typedef struct {
    const Cache *cache;
    const char *scratch;
    char **words; /* Four for each run: its number, variant, seed and key. */
    GError *error;
} ArrayTask;

static uint64_t listed_number(const ArrayTask *task, uint32_t piece, uint32_t word) {
    return g_ascii_strtoull(task->words[4 * (size_t)piece + word], NULL, 10);
}

static bool perform_run(void *context, uint32_t piece, WorkerReply *reply, GError **error) {
    const ArrayTask *task = context;
    CacheEntry run = {(uint32_t)listed_number(task, piece, 1), listed_number(task, piece, 2),
                      task->words[4 * (size_t)piece + 3]};
    /* Slurm may start a task again, after preempting it. */
    return cache_has(task->cache, run) || cache_fill(task->cache, run, reply, error);
}

static void receive_run(void *context, uint32_t piece, const WorkerReply *reply) {
    ArrayTask *task = context;
    g_autofree char *path =
        scratch_file(task->scratch, (uint32_t)listed_number(task, piece, 0), "over");
    g_autofree char *text = g_key_file_to_data(reply->keys, NULL, NULL);
    if (task->error == NULL) write_file(path, text, &task->error);
}

bool slurm_do_task(const Cache *cache, const char *scratch, uint32_t task, GError **error) {
    g_autofree char *path = scratch_file(scratch, task, "runs");
    g_autofree char *list = read_text(path);
    if (*list == '\0') return fail_with(error, ERROR_SYSTEM, "%s lists no runs", path);
    g_auto(GStrv) words = g_strsplit(list, " ", 0);
    ArrayTask work = {cache, scratch, words, NULL};
    bool done = worker_pool_run(&(WorkerPool){&work, perform_run, receive_run, NULL},
                                g_strv_length(words) / 4, 1, error);
    if (!done) g_clear_error(&work.error);
    return done && error_pass_on(error, &work.error);
}
