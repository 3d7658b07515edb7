/* The text of a slurm.conf as lines of Key=value, with its comments, continuation lines, quotes and
 * Includes dealt with. What `scontrol show` prints of the config, the nodes and the partitions
 * comes out in the same form. No key has a meaning here but those that start a line. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

typedef struct {
    const char *key, *value;
    Place place;
} ConfPair;

typedef enum {
    CONF_PARAMETER, /* One pair, however many its line had. */
    CONF_NODE,
    CONF_PARTITION,
    CONF_NODE_SET,
    CONF_DOWN_NODES,
    CONF_RESERVATION,
    CONF_OTHER, /* Of something that has no bearing on scheduling. */
} ConfLineKind;

extern const char *const conf_line_keys[]; /* That starts a line of each kind but the first. */

typedef struct {
    ConfLineKind kind;
    uint32_t first, count; /* In `pairs`. The first is the one that names the node or partition. */
    bool is_from_scontrol;
} ConfLine;

typedef struct {
    VECTOR(ConfLine) lines;
    VECTOR(ConfPair) pairs;
    VECTOR(const char *) included; /* The paths of the other files that were read. */
    Arena texts;
} ConfLines;

/* Fills a zeroed `conf`. The paths in its places lie in `paths`. Errors have a place. */
bool conf_lines_read(ConfLines *conf, const char *path, const char *encoding, Arena *paths,
                     GError **error);
void conf_lines_clear(ConfLines *conf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConfLines, conf_lines_clear)

/* NOLINTBEGIN(bugprone-macro-parentheses): `line` is declared here. */
#define CONF_FOREACH(line, conf, wanted)                                                           \
    for (const ConfLine *line = (conf)->lines.at;                                                  \
         line != NULL && line < (conf)->lines.at + (conf)->lines.count; line++)                    \
        if (line->kind == (wanted))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const ConfPair *conf_pairs(const ConfLines *conf, const ConfLine *line) {
    return conf->pairs.at + line->first;
}

static inline bool same_word(const char *a, const char *b) {
    return g_ascii_strcasecmp(a, b) == 0;
}

const ConfPair *conf_find(const ConfLines *conf, const ConfLine *line,
                          const char *key); /* Or NULL. */

/* Hands each line of a file to `take`, which may change it, with no "\n" and with plain spaces for
 * the ones that text copied from a web page has. */
typedef bool (*LineTaker)(void *context, char *line, Place place, GError **error);
bool slurm_read_lines(const char *path, const char *encoding, LineTaker take, void *context,
                      GError **error);
