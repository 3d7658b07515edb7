#include "fuzz/input.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* glib ends a fatal message with SIGTRAP, on which libFuzzer would not save the input. */
static void abort_on_trap(int signal_number) {
    (void)signal_number;
    abort();
}

bool input_split(Input *input, const uint8_t *data, size_t size) {
    (void)signal(SIGTRAP, abort_on_trap);
    const uint8_t *end = size > 0 ? memchr(data, '\n', size) : NULL;
    if (end == NULL || data[0] == '\n' || data[0] == '\0') return false;
    g_autofree char *line = g_strndup((const char *)data, (size_t)(end - data));
    input->words = g_strsplit(line, " ", -1);
    input->length = size - (size_t)(end + 1 - data);
    input->body = memcpy(g_malloc0(input->length + 1), end + 1, input->length);
    input->folder = g_dir_make_tmp("allocsim-fuzz-XXXXXX", NULL);
    return true;
}

void input_clear(Input *input) {
    if (input->folder == NULL) return;
    g_autoptr(GDir) folder = g_dir_open(input->folder, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *path = g_build_filename(input->folder, name, NULL);
        (void)g_remove(path);
    }
    (void)g_rmdir(input->folder);
    g_free(input->folder);
    g_free(input->body);
    g_strfreev(input->words);
}

bool input_says(const Input *input, const char *word) {
    return g_strv_contains((const char *const *)input->words, word);
}

char *input_save(const Input *input, const char *name) {
    char *path = g_build_filename(input->folder, name, NULL);
    if (!g_file_set_contents_full(path, input->body, (gssize)input->length,
                                  G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_error("cannot write %s", path);
    return path;
}

void check_outcome(bool succeeded, const GError *error) {
    if (succeeded != (error == NULL)) g_error("the result and the error disagree");
    if (error != NULL && !g_error_matches(error, ALLOCSIM_ERROR, ERROR_INPUT))
        g_error("not an input error: %s", error->message);
}
