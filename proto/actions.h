/* What an agent can do to a desktop. To add an action that the driver has a tool for, add a row
 * to this table, and any new argument to mcp/tool_act.c. */
#pragma once

#include "proto/memory.h"

/* One form of an object whose members depend on one of them, such as `action` or `kind`. */
struct variant {
    const char *name;
    const char *required, *optional; /* members, each followed by a space */
    const char *route;               /* of an action: what serves it in the computer */
};

/* Ends with a zeroed one. */
extern const struct variant actions[];

/* NULL if the list has none of that name. */
const struct variant *variant_named(const struct variant *list, const char *name);

bool variant_takes(const struct variant *variant, const char *member);
