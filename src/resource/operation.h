/* Operations on an agent's resources. Each converts one bag into another of the same amounts. */
#pragma once

#include "resource/bag.h"

typedef enum {
    OPERATION_RESERVE,
    OPERATION_UNRESERVE,
    OPERATION_CREATE_VOLUME,
    OPERATION_DESTROY_VOLUME,
} OperationKind;

/* An operation as a user states it. It borrows everything.
 *
 * To reserve or unreserve, `role`, `principal` and `labels` name one dynamic reservation on top of
 * `resources`; if those are reserved already, that is a refinement. Without a role, `resources`
 * are the reserved ones themselves.
 *
 * A volume is made of the disk in `resources`. If that is written unreserved, it stands for
 * whichever reservation the agent has for `role`. To destroy one, `volume` is enough. */
typedef struct {
    OperationKind kind;
    Bag *resources;
    RoleId role;                    /* Or NO_ID. */
    const char *principal, *labels; /* NULL if absent. Labels are sorted: "a=1,b=2". */
    const char *volume;
} Operation;

typedef struct {
    Bag *consumed, *produced;
} Conversion;

/* Checks every rule that does not depend on the state of an agent. */
bool operation_check(const ResourceSpace *space, const Operation *operation, GError **error);

/* What a checked operation does on an agent that has `total`. False if it cannot be done there
 * whatever is free: no such volume or reserved disk, or a volume id that is taken. */
bool operation_plan(const Operation *operation, const Bag *total, Conversion *conversion);

/* Converts within `*bag`, or returns false and leaves it alone if it lacks what is consumed. */
bool conversion_apply(const Conversion *conversion, Bag **bag);
void conversion_clear(Conversion *conversion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conversion, conversion_clear)
