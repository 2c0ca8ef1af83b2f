/* The members that the tool and the driver's computer-exec share. */
#pragma once

#include "proto/limits.h"
#include "proto/ops/op.h"

bool run_is_variable(const char *name);

#define RUN_ENV                                                                                    \
    "env", FIELD_OBJECT, "Variables to add, as {\"NAME\": \"value\"}.", ITEM(FIELD_TEXT),          \
        .accepts = run_is_variable, .form = "an object whose names have no ="
#define RUN_STDIN "stdin", FIELD_TEXT, "Its input. Default: none.", .needs = ABILITY_PROCESSES
#define RUN_USER                                                                                   \
    "user", FIELD_TEXT, "root needs a computer that was started with root.", CHOICES("user", "root")
#define RUN_BACKGROUND                                                                             \
    "background", FIELD_BOOL,                                                                      \
        "Return its pid at once. Its output is dropped, and only a given timeout_s ends it.",      \
        .needs = ABILITY_PROCESSES
#define RUN_MAX_BYTES                                                                              \
    "max_bytes", FIELD_INT, "How much of each stream to keep.", BETWEEN(1, MIB),                   \
        .needs = ABILITY_PROCESSES
