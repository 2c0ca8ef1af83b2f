/* Waiting until the screen has stopped changing and the focused app is not busy. */
#pragma once

#include "actors/guest/driver/screen/picture.h"
#include "proto/error.h"

#define LIMIT_SETTLES 8 /* at once; each holds two copies of the screen */

struct settle;

/* What the action may have set a timer for. */
enum settle_cause {
    SETTLE_PLAIN,
    SETTLE_ACTIVATION, /* keys may have pressed a button */
    SETTLE_CLICK,
    SETTLE_HOVER, /* the pointer has come to rest, so a tool tip may follow */
};

/* `changed` holds all that differs from the screen at settle_new(), carets aside. */
typedef void settle_fn(void *arg, bool settled, struct box changed);

/* Remembers the screen as it is now, so call it before acting. NULL on failure. */
struct settle *settle_new(struct error *err);

/* Calls fn once, later, unless the settle is freed first. */
void settle_start(struct settle *settle, int64_t limit_ms, enum settle_cause cause, settle_fn *fn,
                  void *arg);

void settle_free(struct settle *settle); /* takes NULL */
