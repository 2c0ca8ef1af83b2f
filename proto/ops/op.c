#include "proto/ops/op.h"

#include "proto/text.h"

#define OP_ADDRESS(name) &op_##name,
const struct op *const ops[] = {EACH_OP(OP_ADDRESS, OP_ADDRESS) NULL};

const struct field op_any_call[] = {{OP_REQUEST_KEY}, {0}};

const struct field op_computer_id[] = {
    {"computer_id", FIELD_TEXT, "The id that start_build_computer returned.", .required = true},
    {OP_REQUEST_KEY, .terse = true},
    {0},
};

const struct op *op_find(const char *name, enum caller callers)
{
    const struct op *const *op = ops;
    while (*op && !(text_is(name, (*op)->name) && ((*op)->callers & callers)))
        op++;
    return *op;
}

json_t *op_check(const struct op *op, const json_t *arguments, json_t **details, struct error *err)
{
    json_auto_t *none = json_object();
    json_t *issue = NULL;
    json_t *strict =
        schema_check(&op->arguments, arguments && !json_is_null(arguments) ? arguments : none,
                     SCHEMA_LENIENT, &issue, err);
    if (strict)
        return strict;
    *details = JSON_OBJECT({"issues", JSON_ARRAY(issue)});
    if (op->drivers_codes && err->code != ERROR_INVALID_PARAMS)
        JSON_PUT(*details, {"driver_code", json_string(error_kind(err->code)->name)},
                 {"applied", json_string("no")});
    err->code = ERROR_INVALID_REQUEST;
    return NULL;
}

char *op_explain(const struct op *op)
{
    struct buf text = {0};
    buf_add_text(&text, op->description);
    for (const struct variant *it = op->arguments.variants; it && it->name; it++) {
        if (it->driver_only)
            continue;
        AUTO_WORDS struct words own = {0};
        variant_list_members(&(struct variant){NULL, it->required, it->optional}, &own);
        AUTO_FREE char *names = words_join(words_list(&own), ", ");
        buf_format(&text, *names ? "\n%s (%s)" : "\n%s%s", it->name, names);
        buf_format(&text, ": %s", it->help);
    }
    return buf_take(&text);
}

const char *ability_name(enum ability ability)
{
    static const char *const names[] = {
        "settle",
        "inspection",
        "way to copy or save files",
        "record of programs' output",
        "keypad, right-hand keys or way to press several chords in one call",
        "timed presses, modifiers on a move or drags from the pointer",
        "zoom, scale or drawn pointer",
        "way to focus a window or set the clipboard",
        "arguments on a launch, nor stdin, background or max_bytes on a run",
        "way to capture or grade a task, or to call an app's tool",
    };
    return names[__builtin_ctz(ability)];
}
