/* One call's input, as a list of steps. It is written whole before any is played, so a call that is
 * refused sends nothing. */
#pragma once

#include "actors/guest/driver/input/devices.h"

enum step_kind {
    STEP_MOVE,        /* point */
    STEP_NEW_CLICK,   /* button: what follows must not join the click before it */
    STEP_BUTTON_DOWN, /* button */
    STEP_BUTTON_UP,   /* button */
    STEP_KEY_DOWN,    /* keysym, with Shift if its key needs that */
    STEP_KEYS_UP,     /* releases the keys that this script has down, in reverse */
    STEP_KEEP,        /* leaves what this script has down held after its end */
    STEP_LET_GO,      /* keysym, or 0 for every key: ends a hold that was kept */
    STEP_BEGIN_TEXT,  /* Caps Lock is off from here to the script's end */
    STEP_PAUSE,       /* ms */
    STEP_PACE,        /* ms: lets the focused app catch up, for that long at most */
    STEP_CATCH_UP,    /* the app and the window manager must have handled the presses so far */

    /* The player adds these where it finds that they are needed. */
    STEP_FENCE,
    STEP_AIM,   /* minds which app the coming keys go to */
    STEP_SHOW,  /* an app that polls must have had a look at the keys and buttons */
    STEP_REST,  /* the focused app's processes must have gone to sleep */
    STEP_PAGE,  /* the same, in Chromium alone */
    STEP_DRAIN, /* window: its app must have handled all that it was sent */
    STEP_BIND,  /* binds the coming keysyms that have no key */

    STEP_KIND_COUNT
};

struct step {
    enum step_kind kind;
    union {
        struct point point;
        enum button button;
        uint32_t keysym;
        int ms;
        xcb_window_t window;
    };
};

/* A zeroed one is empty. */
struct script {
    struct step *steps;
    size_t count, capacity;
    /* Of a key or a button, once all waits are over; may be NULL. It is `last` if only that
     * button's release follows, at once. The callee may then set `after_release`. */
    void (*before_first_press)(void *arg, bool last);
    loop_fn *after_release;
    void *arg;
};

#define script_add(script, ...)                                                                    \
    script_insert(script, (script)->count, &(struct step){__VA_ARGS__}, 1)

void script_insert(struct script *script, size_t at, const struct step *steps, size_t count);
void script_free(struct script *script);

/* The first step of that kind, or NULL. */
const struct step *script_find(const struct script *script, enum step_kind kind);

/* Adds nothing for 0 ms. */
void script_pause(struct script *script, int ms);

/* These two act where the pointer is, and a drag starts there too. */
void script_click(struct script *script, enum button button, int count);
void script_drag(struct script *script, enum button button, const struct point *path, size_t count,
                 int duration_ms);

/* The motions of a drag, for a button that is down already. */
void script_glide(struct script *script, const struct point *path, size_t count, int duration_ms);

/* The text must be UTF-8. Control characters other than newline and tab are refused. */
bool script_type(struct script *script, const char *text, size_t size, struct error *err);

/* Whether its keys end as those do that press a button: with Enter, a space, or an Alt chord. */
bool script_may_activate(const struct script *script);

/* Whether it moves the pointer, and neither presses nor releases a button. */
bool script_only_points(const struct script *script);
