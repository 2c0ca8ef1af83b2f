/* The descriptors of every tool and setting as JSON, for programs such as the manual's generator.
 */
#include "actors/runtime/terminal/terminal.h"
#include "proto/ops/op.h"
#include "proto/settings.h"
#include "tools/carrelctl/commands.h"

static json_t *describe_members(const struct field *members)
{
    return schema_describe(&(struct field){.type = FIELD_OBJECT, .members = members});
}

static json_t *describe_variants(const struct variant *variant)
{
    json_t *all = json_object();
    for (; variant && variant->name; variant++)
        if (!variant->driver_only)
            JSON_PUT(all,
                     {variant->name, JSON_OBJECT({"help", json_string(variant->help)},
                                                 {"required", json_string(variant->required)},
                                                 {"optional", json_string(variant->optional)},
                                                 {"shared", json_string(variant->shared)},
                                                 {"result", describe_members(variant->result)})});
    return all;
}

int describe_command(UNUSED const struct invocation *call, UNUSED struct error *err)
{
    json_t *tools = json_object();
    for (const struct op *const *each = ops, *op; (op = *each); each++)
        if (op->callers & CALLER_AGENT)
            JSON_PUT(
                tools,
                {op->name, JSON_OBJECT({"description", json_string(op->description)},
                                       {"drives", json_boolean(op->callers & CALLER_DRIVING_AGENT)},
                                       {"arguments", schema_describe(&op->arguments)},
                                       {"variants", describe_variants(op->arguments.variants)},
                                       {"result", describe_members(op->result)})});
    json_auto_t *all = JSON_OBJECT({"tools", tools}, {"settings", settings_describe()});
    terminal_print_json(all);
    return EXIT_DONE;
}
