#include "study/workers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

static void put_valid(GKeyFile *keys, const char *group, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_key_file_set_string(keys, group, key, valid);
}

static void keep_warning(WarningSink *sink, const char *message) {
    WorkerReply *reply = (WorkerReply *)sink;
    g_autofree char *key = g_strdup_printf("%u", ++reply->warning_count);
    put_valid(reply->keys, "warnings", key, message);
}

WorkerReply reply_new(void) {
    return (WorkerReply){{keep_warning}, g_key_file_new(), 0};
}

void reply_clear(WorkerReply *reply) {
    g_clear_pointer(&reply->keys, g_key_file_unref);
}

void reply_put(WorkerReply *reply, const char *key, const char *text) {
    put_valid(reply->keys, "facts", key, text);
}

char *reply_get(const WorkerReply *reply, const char *key) {
    return g_key_file_get_string(reply->keys, "facts", key, NULL);
}

bool reply_has(const WorkerReply *reply, const char *key) {
    return g_key_file_has_key(reply->keys, "facts", key, NULL);
}

void reply_put_error(WorkerReply *reply, const GError *error) {
    put_valid(reply->keys, "error", "message", error->message);
    g_key_file_set_integer(reply->keys, "error", "code",
                           error->domain == ALLOCSIM_ERROR ? error->code : ERROR_SYSTEM);
}

GError *reply_error(const WorkerReply *reply) {
    g_autofree char *message = g_key_file_get_string(reply->keys, "error", "message", NULL);
    if (message == NULL) return NULL;
    int code = g_key_file_get_integer(reply->keys, "error", "code", NULL);
    return g_error_new_literal(ALLOCSIM_ERROR, CLAMP(code, ERROR_CHECK, ERROR_SYSTEM), message);
}

/* The parent sends a piece's number, and the child answers with a reply and a zero byte. A child
 * goes on to further pieces, since a new one's page faults cost as much as a small run. */
typedef struct {
    pid_t process;
    int socket;
    uint32_t piece;
    GString *received;
} Worker;

typedef struct {
    WorkerPool *work;
    Worker *children; /* Each has a piece. */
    uint32_t running, next, count;
} ProcessTeam;

static bool goes_on(WorkerPool *work) {
    return work->go_on == NULL || work->go_on(work->context);
}

static bool may_do_more(const WorkerReply *reply) {
    return !reply_has(reply, RAN_FOREIGN_CODE) && !g_key_file_has_group(reply->keys, "error");
}

G_GNUC_NORETURN static void be_child(WorkerPool *work, uint32_t piece, pid_t parent, int socket) {
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    FILE *out = fdopen(socket, "w");
    for (bool has_piece = out != NULL && getppid() == parent; has_piece;) {
        g_auto(WorkerReply) reply = reply_new();
        g_autoptr(GError) error = NULL;
        if (!work->perform(work->context, piece, &reply, &error)) reply_put_error(&reply, error);
        gsize size = 0;
        g_autofree char *text = g_key_file_to_data(reply.keys, &size, NULL);
        has_piece = fwrite(text, size + 1, 1, out) == 1 && fflush(out) == 0 &&
                    recv(socket, &piece, sizeof piece, MSG_WAITALL) == sizeof piece;
    }
    /* Without the handlers and buffers of a normal exit, which are the parent's. */
    _exit(1);
}

static bool start(ProcessTeam *team) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
    pid_t parent = getpid();
    pid_t process = fork();
    int cause = errno;
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) be_child(team->work, team->next, parent, ends[1]);
    if (process < 0)
        close(ends[0]);
    else
        team->children[team->running++] =
            (Worker){process, ends[0], team->next++, g_string_new(NULL)};
    errno = cause;
    return process > 0;
}

/* Returns its status, as waitpid has it. */
static int dismiss(Worker *child) {
    int status = 0;
    kill(child->process, SIGKILL);
    close(child->socket);
    while (waitpid(child->process, &status, 0) < 0 && errno == EINTR) continue;
    g_string_free(child->received, true);
    return status;
}

static void report_crash(WorkerPool *work, Worker *child) {
    int status = dismiss(child);
    g_autoptr(GError) crash = NULL;
    if (WIFSIGNALED(status))
        fail_with(&crash, ERROR_SYSTEM, "its process died: %s", g_strsignal(WTERMSIG(status)));
    else
        fail_with(&crash, ERROR_SYSTEM, "its process ended early, with status %d",
                  WEXITSTATUS(status));
    g_auto(WorkerReply) reply = reply_new();
    reply_put_error(&reply, crash);
    work->receive(work->context, child->piece, &reply);
}

/* Returns whether the child has a further piece. */
static bool take_reply(ProcessTeam *team, Worker *child) {
    WorkerPool *work = team->work;
    g_auto(WorkerReply) reply = reply_new();
    g_key_file_load_from_data(reply.keys, child->received->str, child->received->len - 1, 0, NULL);
    g_string_truncate(child->received, 0);
    work->receive(work->context, child->piece, &reply);
    child->piece = team->next;
    bool has_more = team->next < team->count && may_do_more(&reply) && goes_on(work) &&
                    send(child->socket, &child->piece, sizeof child->piece, MSG_NOSIGNAL) > 0;
    if (!has_more) dismiss(child);
    team->next += has_more;
    return has_more;
}

/* Returns whether the child is still at work. */
static bool hear(ProcessTeam *team, Worker *child) {
    char bytes[4096];
    ssize_t size = read(child->socket, bytes, sizeof bytes);
    if (size < 0 && errno == EINTR) return true;
    if (size <= 0) {
        report_crash(team->work, child);
        return false;
    }
    g_string_append_len(child->received, bytes, size);
    return bytes[size - 1] != '\0' || take_reply(team, child);
}

/* Waits a moment for what the children say. */
static void listen_to(ProcessTeam *team) {
    g_autofree struct pollfd *sockets = g_new0(struct pollfd, team->running);
    for (uint32_t i = 0; i < team->running; i++)
        sockets[i] = (struct pollfd){.fd = team->children[i].socket, .events = POLLIN};
    if (poll(sockets, team->running, 100) <= 0 || !goes_on(team->work)) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < team->running; i++)
        if (sockets[i].revents == 0 || hear(team, &team->children[i]))
            team->children[kept++] = team->children[i];
    team->running = kept;
}

bool worker_pool_run(WorkerPool *work, uint32_t count, uint32_t at_once, GError **error) {
    g_assert(at_once > 0);
    g_autofree Worker *children = g_new0(Worker, MIN(at_once, count));
    ProcessTeam team = {work, children, .count = count};
    while (goes_on(work)) {
        while (team.running < at_once && team.next < count && start(&team)) continue;
        if (team.running == 0)
            return team.next == count ||
                   fail_with(error, ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
        listen_to(&team);
    }
    for (uint32_t i = 0; i < team.running; i++) dismiss(&children[i]);
    return fail_with(error, ERROR_SYSTEM, "the study was stopped");
}
