#include "actors/guest/driver/tools/tool.h"

#include "actors/guest/driver/settings.h"
#include "proto/text.h"

#define INPUT_FIELDS                                                                               \
    "{\"applied\":\"string\",\"delivery\":\"string\",\"others_since_frame\":\"integer\","          \
    "\"frame\":\"object\"}"

static const struct tool *const groups[] = {screen_tools, pointer_tools, keyboard_tools};

const struct tool *tool_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct tool *tool = groups[i]; tool->name; tool++)
            if (text_is(name, tool->name))
                return tool;
    return NULL;
}

static json_t *describe_purpose(const struct tool *tool)
{
    if (!(tool->arguments & ARG(SPACE)))
        return json_string(tool->description);
    if (!settings.default_space_is_norm)
        return json_format("%s Coordinates are the frame's pixels by default.", tool->description);
    return json_format("%s Coordinates run from 0 to %d across the frame by default.",
                       tool->description, settings.default_norm_scale);
}

/* Nothing is required, since some clients check a refusal's fields against this schema too. */
static json_t *describe_result(const struct tool *tool)
{
    json_t *properties = json_pack("{s{ss}s{ss}s{s[ss]}}", "summary", "type", "string", "settled",
                                   "type", "boolean", "changed", "type", "array", "null");
    json_auto_t *fields =
        json_loads(tool->result_fields ? tool->result_fields : INPUT_FIELDS, 0, NULL);
    const char *name;
    json_t *type;
    json_object_foreach (fields, name, type)
        json_object_set_new(properties, name, json_pack("{sO}", "type", type));
    return json_pack("{ssso}", "type", "object", "properties", properties);
}

static json_t *describe_hints(const struct tool *tool)
{
    if (tool->result_fields)
        return json_pack("{sbsb}", "readOnlyHint", true, "openWorldHint", false);
    return json_pack("{sbsbsbsb}", "readOnlyHint", false, "openWorldHint", false, "destructiveHint",
                     false, "idempotentHint", false);
}

static json_t *describe(const struct tool *tool, bool whole)
{
    return json_pack(
        "{sssososo*so*}", "name", tool->name, "description", describe_purpose(tool), "inputSchema",
        arguments_describe(tool->arguments | ARGS_SETTLE, tool->required), "outputSchema",
        whole ? describe_result(tool) : NULL, "annotations", whole ? describe_hints(tool) : NULL);
}

json_t *tool_catalogue(bool whole)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct tool *tool = groups[i]; tool->name; tool++)
            json_array_append_new(list, describe(tool, whole));
    return list;
}
