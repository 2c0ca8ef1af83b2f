/* _NET_WM_PING. An app answers once it has handled every X event that came before the ping. */
#pragma once

#include "actors/guest/x11/x11.h"

typedef void ping_fn(void *arg, bool answered);

/* Lives inside its owner, like a timer. */
struct ping {
    struct x11_listener listener;
    struct timer deadline;
    xcb_window_t window;
    uint32_t stamp;
    ping_fn *fn;
    void *arg;
};

/* GTK, Qt, SDL and Chromium answer pings. xterm, Tk and Java do not. */
bool ping_supported(xcb_window_t window);

/* Calls fn once, later: on the answer, when the window goes, or at the timeout. */
void ping_start(struct ping *ping, xcb_window_t window, int64_t timeout_ms, ping_fn *fn, void *arg);
void ping_stop(struct ping *ping);
bool ping_running(const struct ping *ping);
