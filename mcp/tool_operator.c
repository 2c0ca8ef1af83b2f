#include "mcp/tool_operator.h"

#include "proto/text.h"

#define LIMIT_HELD_MS 30000

#define ARGUMENTS(...) .arguments = {.type = FIELD_OBJECT, .common = tool_computer_id, __VA_ARGS__}
#define WAIT_FIELD                                                                                 \
    {                                                                                              \
        "wait_ms", FIELD_INT, BETWEEN(0, LIMIT_HELD_MS)                                            \
    }

static const struct tool own[] = {
    {"status", ARGUMENTS()},
    {"restart", ARGUMENTS()},
    {"readiness", ARGUMENTS()},
    {"look", ARGUMENTS(MEMBERS(FORMAT_FIELD, QUALITY_FIELD, {"after", FIELD_INT}, WAIT_FIELD))},
    {"log", ARGUMENTS(MEMBERS({"from", FIELD_INT, AT_LEAST(0)}, WAIT_FIELD))},
    {"tail", ARGUMENTS(MEMBERS({"program", FIELD_TEXT}, {"from", FIELD_INT, AT_LEAST(0)}))},
    {"record", ARGUMENTS(MEMBERS({"on", FIELD_BOOL, .required = true}))},
};

const struct tool *tool_for_operator(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (text_is(name, own[i].name))
            return &own[i];
    const struct tool *tool = tool_named(name);
    return tool && tool->arguments.common == tool_computer_id ? tool : NULL;
}
