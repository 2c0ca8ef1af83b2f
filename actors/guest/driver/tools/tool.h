/* The computer_* tools, as data. A call goes: plan, input or wait or change, settle, picture. */
#pragma once

#include "actors/guest/driver/input/script.h"
#include "actors/guest/driver/screen/image.h"
#include "proto/ops/act.h"

/* What a call is to do, and what it will answer. */
struct plan {
    struct script script;    /* input to send, unless it is empty */
    const json_t *kept_keys; /* that the script leaves down; may be NULL */
    xcb_window_t window;     /* that is to get the focus */
    int wait_ms;
    struct buf summary;
    json_t *result; /* the structured content so far */
    struct image image;
};

struct tool {
    const char *name; /* the route of the action that describes it */

    /* Checks what is left to check, and fills the plan. It changes nothing. */
    bool (*plan)(struct plan *plan, const json_t *arguments, struct error *err);

    /* Makes the frame that is this tool's result; may be NULL. */
    bool (*picture)(struct plan *plan, const json_t *arguments, struct error *err);

    /* Of a tool that changes the desktop by other means than input, after a script that only waits.
     * The second is asked again and again whether the change has come about, and says why not. */
    void (*change)(const struct plan *plan, const json_t *arguments);
    bool (*confirm)(struct plan *plan, struct error *err);

    /* Whether the change would spoil something now, and so is put off for a while; may be NULL. */
    bool (*is_too_soon)(void);
};

/* Each list ends with a zeroed one. */
extern const struct tool screen_tools[], pointer_tools[], keyboard_tools[], window_tools[];

/* NULL if there is none of that name. */
const struct tool *tool_find(const char *name);

const struct variant *tool_action(const struct tool *tool);

/* The arguments in their strict form, as a new object, or NULL. As the protocol says, those that
 * the tool does not take are ignored. */
json_t *tool_check(const struct tool *tool, const json_t *given, struct error *err);

/* All tools, as a new array: whole for tools/list, or in the card's shorter form. */
json_t *tool_catalogue(bool whole);

/* Adds a press of each key of a list, which may be NULL. */
bool plan_keys_down(struct plan *plan, const json_t *keys, struct error *err);
