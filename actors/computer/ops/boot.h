/* From a sandbox that has just come up to a drawn desktop, at a start or a whole reset. */
#pragma once

#include "actors/computer/driver/connection.h"

struct boot {
    const json_t *plan; /* its warm, spare and screenshot */
    int64_t deadline_ms;
    bool restored, keep_warm; /* as the helper has said */
    bool record;
    bool sets_up; /* it has come to its seed, and is no snapshot of a later moment */
};

/* Leaves the first frame in `shot`, and adds to the list of warnings. It waits. */
bool boot_await(const struct boot *boot, json_t *warnings, struct response *shot,
                struct error *err);

/* Whether a start's arguments, or its plan, make a copy of a snapshot. */
bool boot_is_of_copy(const json_t *plan);
