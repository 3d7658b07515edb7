/* What the readers of YARN's two queue files share: both write each queue as one role. */
#pragma once

#include "input/traces/xml_tree.h"

enum { QUEUE_CPUS, QUEUE_MEM, QUEUE_RESOURCES };

/* A guarantee or a limit. Zeroed, it is none. */
typedef struct {
    struct {
        bool is_set, is_percent;
        double value;
    } of[QUEUE_RESOURCES];
} QueueShare;

/* The first error stays in `error`, and what could not be read is 0. */
typedef struct {
    Import *import;
    GString *roles;     /* The items of the list. */
    GString *section;   /* What suits the scenario's `requests`, as "key: value, ...". */
    const char *policy; /* What suits its `scheduler.policy`, or NULL. */
    Names *written;
    GError *error;
} QueueFile;

static inline GError **queue_file_error(QueueFile *file) {
    return file->error == NULL ? &file->error : NULL;
}

void capacity_file_read(QueueFile *file, const XmlElement *root);
void fair_file_read(QueueFile *file, const XmlElement *root);

/* Starts a role below `parent`, which is "" for the top, and returns its whole name. */
const char *queue_begin(QueueFile *file, const char *parent, const char *name, Place place);
void queue_put_text(QueueFile *file, const char *key, const char *text);
void queue_put_number(QueueFile *file, const char *key, double number);
void queue_put_share(QueueFile *file, const char *key, QueueShare share);
void queue_end(QueueFile *file);

/* Names a setting that is not carried over. `why` may be NULL. */
void queue_drop(QueueFile *file, const char *setting, const char *why, Place place);

/* The text of `value`, which is the setting `what`, as a number within bounds. */
double queue_number(QueueFile *file, const char *what, const XmlElement *value, double least,
                    double most);
/* Reads "1024 mb, 2 vcores", "memory-mb=1024, vcores=2", "[memory=1024,vcores=2]", "50%" and
 * "50% cpu, 25% memory". */
QueueShare queue_share(QueueFile *file, const char *what, const XmlElement *value);
QueueShare queue_share_of_percent(double percent);
