/* All that an app's server knows of the desktop: waiting for it, the launcher, launching onto it,
 * and the app's windows. Another kind of desktop would replace this module and no other. */
#pragma once

#include "actors/runtime/loop/loop.h"
#include "actors/runtime/process/process.h"
#include "proto/json.h"

/* Turns the loop until a window manager runs. From then on `on_change` is called whenever
 * session_look() might answer differently. */
bool session_open(loop_fn *on_change, struct error *err);

bool session_add_launcher(struct error *err);

/* Starts a copy of the app. The windows that are open now will not pass for its new one. */
bool session_launch(json_t *arguments, struct error *err);

enum session_window {
    SESSION_NO_WINDOW,
    SESSION_WINDOW_OPENING, /* there, but not yet fit for typing */
    SESSION_WINDOW_READY,
    SESSION_WINDOW_CLOSED, /* the last launch had one, and there is none now */
};

enum session_window session_look(void);

/* Such as "window with class 'Mousepad'". The caller frees it. */
char *session_describe_wanted(void);

/* The windows that are open, for a person who named the wrong one; or "". The caller frees it. */
char *session_describe_open(void);

/* Chooses the owners of the app's windows, and the daemons that cache settings for apps. */
void session_choose(struct process_list *list);
