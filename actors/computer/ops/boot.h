/* From a sandbox that has just come up to a drawn desktop, at a start or a whole reset. */
#pragma once

#include "actors/computer/driver/connection.h"

/* Leaves in `shot` the first frame, which is taken with those options. It waits. */
bool boot_await(int64_t deadline_ms, bool record, json_t *options, struct response *shot,
                struct error *err);
