#include "tools/carrelctl/act.h"

#include <ctype.h>

#include "actors/runtime/terminal/table.h"
#include "proto/ops/act.h"
#include "proto/text.h"

/* The members that bare words stand for, in order. The others are given by name. */
static void list_positions(const struct variant *action, struct words *positions)
{
    AUTO_WORDS struct words own = {0};
    variant_list_members(&(struct variant){NULL, action->required, action->optional}, &own);
    for (size_t i = 0; i < own.count; i++)
        if (!text_is(own.items[i], "modifiers"))
            words_add(positions, own.items[i]);
}

static const char *next_position(const struct words *positions, const json_t *arguments)
{
    for (size_t i = 0; i < positions->count; i++)
        if (!json_object_get(arguments, positions->items[i]))
            return positions->items[i];
    return NULL;
}

static void add_point(json_t *arguments, const char *word)
{
    const char *comma = strchr(word, ',');
    if (!json_object_get(arguments, "path"))
        JSON_PUT(arguments, {"path", json_array()});
    json_array_append_new(
        json_object_get(arguments, "path"),
        JSON_ARRAY(json_bytes(word, (size_t)(comma - word)), json_text(comma + 1)));
}

static bool take_word(const struct variant *action, const struct words *positions, const char *word,
                      json_t *arguments, struct error *err)
{
    const char *position = next_position(positions, arguments);
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    if (!utf8_valid(word, strlen(word)))
        return error_set(err, ERROR_INVALID_REQUEST, "\"%s\" is not UTF-8.", word);
    /* Text to type may hold "=", so there only a real member's name counts as one. */
    if (text_matches(word, "^[a-z_]+=") &&
        (variant_takes(action, name) || !text_is(position, "text")))
        JSON_PUT(arguments, {name, json_text(word + strlen(name) + 1)});
    else if (variant_takes(action, "path") && text_matches(word, "^[-0-9.]+,[-0-9.]+$"))
        add_point(arguments, word);
    else if (position)
        JSON_PUT(arguments, {position, json_text(word)});
    else
        return error_set(err, ERROR_INVALID_REQUEST,
                         "%s has no use for \"%s\". See `carrelctl act --help`.", action->name,
                         word);
    return true;
}

static const struct variant *find_action(const char *name, struct error *err)
{
    const struct variant *action = variant_named(actions, name);
    if (!action)
        error_fill(err, ERROR_INVALID_REQUEST,
                   "There is no action \"%s\". `carrelctl act --help` lists them.", name);
    return action;
}

json_t *act_parse(const char *const *words, struct error *err)
{
    const struct variant *action = find_action(words[0], err);
    if (!action)
        return NULL;
    AUTO_WORDS struct words positions = {0};
    list_positions(action, &positions);
    json_auto_t *arguments = json_object();
    for (const char *const *word = words + 1; *word; word++)
        if (!take_word(action, &positions, *word, arguments, err))
            return NULL;
    JSON_PUT(arguments, {"action", json_string(action->name)});
    return json_incref(arguments);
}

bool act_keep_frame(json_t *arguments, struct error *err)
{
    const struct variant *action = find_action(json_get_text(arguments, "action", ""), err);
    if (!action)
        return false;
    if (action->gives_image || json_object_get(arguments, "screenshot") ||
        json_object_get(arguments, "scale") || json_object_get(arguments, "pointer"))
        return error_set(
            err, ERROR_INVALID_REQUEST,
            "An action's image is the agent's, and may change the frame that its points "
            "refer to. Use `carrelctl screenshot`, which does not.");
    if (json_object_get(arguments, "frame_id"))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "An operator's points are pixels of the screen. Leave out frame_id.");
    bool has_points = json_object_get(arguments, "x") || json_object_get(arguments, "path") ||
                      field_named(action->result, "x");
    if (has_points && variant_takes(action, "frame_id"))
        JSON_PUT(arguments, {"frame_id", json_string("screen")});
    return true;
}

static char *describe_positions(const struct variant *action)
{
    AUTO_WORDS struct words positions = {0};
    list_positions(action, &positions);
    struct buf text = {0};
    for (size_t i = 0; i < positions.count; i++) {
        char *name = positions.items[i];
        bool needed = variant_takes(&(struct variant){NULL, action->required}, name),
             is_path = text_is(name, "path");
        for (char *letter = name; *letter; letter++)
            *letter = (char)toupper(*letter);
        buf_format(&text, needed ? "%s%s" : "%s[%s]", i ? " " : "", is_path ? "X,Y..." : name);
    }
    return buf_take(&text);
}

void act_print_help(void)
{
    static const struct column columns[2];
    struct table table = {TABLE_OF(columns), .indent = 2};
    terminal_print(TONE_STRONG, "\nActions:\n");
    for (const struct variant *action = actions; action->name; action++) {
        if (action->gives_image || action->driver_only)
            continue;
        AUTO_FREE char *positions = describe_positions(action);
        table_add(&table, TONE_PLAIN, "%s", action->name);
        table_add(&table, TONE_PLAIN, "%s%s", positions,
                  variant_takes(action, "modifiers") ? " [modifiers=KEYS]" : "");
    }
    table_flush(&table);
    printf("\nKEYS is a chord, such as ctrl+s. With settle=true an action returns once the screen\n"
           "is still. Put -- before text that starts with a dash.\n");
}
