#include "actors/guest/driver/tools/tool.h"

#include "actors/guest/driver/settings.h"
#include "proto/text.h"

static const struct tool *const groups[] = {screen_tools, pointer_tools, keyboard_tools,
                                            window_tools};

const struct tool *tool_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct tool *tool = groups[i]; tool->name; tool++)
            if (text_is(name, tool->name))
                return tool;
    return NULL;
}

const struct variant *tool_action(const struct tool *tool)
{
    const struct variant *action = actions;
    while (!text_is(action->route, tool->name))
        action++;
    return action;
}

/* The protocol judges these for itself when they are empty, which the agent's tool refuses. */
static void list_arguments(const struct tool *tool, struct field *members)
{
    static const struct variant may_be_empty = {.optional = "keys settle_ms frame_id "};
    variant_narrow_for_driver(tool_action(tool), action_members, members);
    for (; members->name; members++)
        if (!members->required && variant_takes(&may_be_empty, members->name))
            members->least = 0;
}

json_t *tool_check(const struct tool *tool, const json_t *given, struct error *err)
{
    struct field members[SCHEMA_MOST_MEMBERS];
    list_arguments(tool, members);
    json_auto_t *taken = json_object();
    for (const struct field *member = members; member->name; member++)
        JSON_COPY_MEMBERS(taken, given, member->name);
    json_t *strict = schema_check(&(struct field){.type = FIELD_OBJECT, .members = members}, taken,
                                  SCHEMA_STRICT, NULL, err);
    if (!strict && err->code == ERROR_INVALID_PARAMS)
        err->code = ERROR_INVALID_ARGUMENT; /* the other is for extensions alone */
    return strict;
}

static json_t *describe_purpose(const struct variant *action)
{
    if (!variant_takes(action, "space"))
        return json_string(action->help);
    if (!settings.default_space_is_norm)
        return json_format("%s Coordinates are the frame's pixels by default.", action->help);
    return json_format("%s Coordinates run from 0 to %d across the frame by default.", action->help,
                       settings.default_norm_scale);
}

static json_t *describe_open_object(const struct field *common, const struct field *members)
{
    json_t *schema = schema_describe(
        &(struct field){.type = FIELD_OBJECT, .common = common, .members = members});
    json_object_del(schema, "additionalProperties");
    return schema;
}

static json_t *describe_nullable(const char *type)
{
    return JSON_OBJECT({"type", JSON_ARRAY(json_string(type), json_string("null"))});
}

static json_t *describe(const struct tool *tool, bool whole)
{
    /* Nothing is required, since some clients check a refusal's fields against this schema too. */
    static const struct field any_result[] = {
        {"summary", FIELD_TEXT}, {"settled", FIELD_BOOL}, {"frame", FIELD_OBJECT}, {0}};
    const struct variant *action = tool_action(tool);
    struct field members[SCHEMA_MOST_MEMBERS];
    list_arguments(tool, members);
    json_t *entry =
        JSON_OBJECT({"name", json_string(tool->name)}, {"description", describe_purpose(action)},
                    {"inputSchema", describe_open_object(NULL, members)});
    if (!whole)
        return entry;
    json_t *hints = JSON_OBJECT({"readOnlyHint", json_boolean(action->read_only)},
                                {"openWorldHint", json_false()});
    if (!action->read_only)
        JSON_PUT(hints, {"destructiveHint", json_false()}, {"idempotentHint", json_false()});
    json_t *result = describe_open_object(any_result, action->result);
    JSON_PUT(
        json_object_get(result, "properties"), {"changed", describe_nullable("array")},
        {"window", field_named(action->result, "window") ? describe_nullable("object") : NULL});
    return JSON_PUT(entry, {"outputSchema", result}, {"annotations", hints});
}

json_t *tool_catalogue(bool whole)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct tool *tool = groups[i]; tool->name; tool++)
            json_array_append_new(list, describe(tool, whole));
    return list;
}
