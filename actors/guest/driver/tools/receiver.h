/* Which window an action's input went to. The X server takes input whether or not anybody listens,
 * so a result has to say. */
#pragma once

#include "actors/guest/driver/input/script.h"
#include "actors/guest/x11/window.h"
#include "proto/json.h"

/* A zeroed one knows of no window. */
struct receiver {
    struct script *script;
    struct window_list focused; /* one, or none */
    bool click_may_move_focus;
    json_t *ended; /* the apps that had ended before the input */
};

/* Call it once the script is written. It may add to it, and must last while that plays. */
void receiver_watch(struct receiver *receiver, struct script *script);

/* Once the script has played: puts `window` in the result, and perhaps `warning`. */
void receiver_report(struct receiver *receiver, json_t *result);

/* {title, class} as a new object, or null for NULL. */
json_t *receiver_describe(const struct window *window);

void receiver_free(struct receiver *receiver);
