/* The tools that carrel serves, one descriptor each. */
#pragma once

#include "mcp/schema.h"

struct tool {
    const char *name, *title, *description;
    struct field arguments;
    bool read_only;
};

extern const struct tool tool_start, tool_act, tool_batch, tool_inspect, tool_run, tool_copy,
    tool_save, tool_list, tool_close;

/* What a client shows its model beside the tools. */
extern const char tool_instructions[];

/* NULL if there is none. */
const struct tool *tool_named(const char *name);

/* The list for tools/list, as a new array. */
json_t *tool_describe_all(void);

/* Gives the arguments, which may be NULL, in their strict form. Or gives NULL, with the body of an
 * answer that refuses them in *refusal. Both are new references. */
json_t *tool_check(const struct tool *tool, json_t *arguments, json_t **refusal);

/* The members that several tools share. */
extern const struct field tool_computer_id[];

#define REGION_FIELD(text)                                                                         \
    {                                                                                              \
        "region", FIELD_LIST, text, BETWEEN(4, 4), ITEM(.type = FIELD_NUMBER)                      \
    }
#define FORMAT_FIELD                                                                               \
    {                                                                                              \
        "format", FIELD_TEXT, "Default png, or jpeg where a PNG would pass 1 MB.",                 \
            CHOICES("png", "jpeg")                                                                 \
    }
#define QUALITY_FIELD                                                                              \
    {                                                                                              \
        "quality", FIELD_INT, "With format jpeg only. Up to 95; default 85.", BETWEEN(1, 100)      \
    }
