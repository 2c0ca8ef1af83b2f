/* AT-SPI's numbers for roles and states, and what they mean to a reader of the screen. */
#pragma once

#include "proto/json.h"

enum state {
    STATE_BUSY = 3,
    STATE_CHECKED = 4,
    STATE_COLLAPSED = 5,
    STATE_EDITABLE = 7,
    STATE_ENABLED = 8,
    STATE_EXPANDED = 10,
    STATE_FOCUSED = 12,
    STATE_MODAL = 16,
    STATE_PRESSED = 20,
    STATE_SELECTED = 23,
    STATE_SENSITIVE = 24,
    STATE_SHOWING = 25,
    STATE_VISIBLE = 30,
    STATE_MANAGES_DESCENDANTS = 31,
    STATE_INDETERMINATE = 32,
    STATE_REQUIRED = 33,
    STATE_INVALID_ENTRY = 36,
};

static inline bool state_in(uint64_t states, enum state state)
{
    return states >> state & 1;
}

/* The states worth telling, as a new array of names. */
json_t *state_names(uint64_t states, bool is_control);

enum role_trait {
    ROLE_CONTROL = 1 << 0, /* can be acted on, so is worth listing even without a name */
    ROLE_CLIPS = 1 << 1,   /* shows its children only inside its own box */
    ROLE_POPS_UP = 1 << 2, /* its children are drawn above all windows */
    ROLE_SECRET = 1 << 3,  /* its text is not read */
    ROLE_CELL = 1 << 4,
    ROLE_CAPTION = 1 << 5, /* often only repeats its parent */
    ROLE_NOISE = 1 << 6,   /* never listed */
    ROLE_RANGE = 1 << 7,   /* its value is a number */
};

struct role {
    const char *name;
    unsigned traits;
};

/* Never NULL: a number that is not known gives "unknown". */
const struct role *role_numbered(int64_t number);
