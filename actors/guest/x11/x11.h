/* The process's one connection to the X server, on the event loop. */
#pragma once

#include <bsd/sys/queue.h>
#include <xcb/xcb.h>

#include "actors/runtime/loop/loop.h"
#include "proto/buf.h"
#include "proto/error.h"

#define LIMIT_X_REPLY_MS 10000

enum atom {
    ATOM_CLIPBOARD,
    ATOM_INCR,
    ATOM_PLAIN_UTF8,
    ATOM_TARGETS,
    ATOM_UTF8_STRING,
    ATOM_WM_CLIENT_LEADER,
    ATOM_WM_PROTOCOLS,
    ATOM_WM_STATE,
    ATOM_WM_TAKE_FOCUS,
    ATOM_WM_WINDOW_ROLE,
    ATOM_NET_ACTIVE_WINDOW,
    ATOM_NET_CLIENT_LIST,
    ATOM_NET_CLIENT_LIST_STACKING,
    ATOM_NET_SUPPORTING_WM_CHECK,
    ATOM_NET_WM_NAME,
    ATOM_NET_WM_PID,
    ATOM_NET_WM_PING,
    ATOM_NET_WM_STATE,
    ATOM_NET_WM_STATE_MODAL,
    ATOM_NET_WM_SYNC_REQUEST,
    ATOM_NET_WM_WINDOW_TYPE,
    ATOM_NET_WM_WINDOW_TYPE_DESKTOP,
    ATOM_NET_WM_WINDOW_TYPE_DIALOG,
    ATOM_NET_WM_WINDOW_TYPE_DOCK,
    ATOM_NET_WM_WINDOW_TYPE_SPLASH,
    ATOM_COUNT
};

/* Connects to $DISPLAY, unless that was done. A failure may be tried again. */
bool x11_open(struct error *err);

/* False before x11_open() has succeeded, and for ever once the server has gone. */
bool x11_alive(void);

/* For one request: do not keep it. Asking for it is what makes the loop flush the request, and
 * hand out the events that were read while a reply was awaited. */
xcb_connection_t *x11(void);

const xcb_screen_t *x11_screen(void);
xcb_window_t x11_root(void);
xcb_atom_t x11_atom(enum atom atom);

/* Ask before using an extension: a request of a missing one ends the connection. */
bool x11_has_extension(xcb_extension_t *extension);

/* The reply, which the caller frees. NULL for an X error, or after LIMIT_X_REPLY_MS of blocking. */
#define X11_REPLY(cookie) x11_reply((cookie).sequence)
void *x11_reply(unsigned sequence);

/* Returns once the server has handled every request so far. False if it does not answer. */
bool x11_sync(void);

/* Appends at most `limit` bytes of a property, and gives its type: XCB_NONE if it is absent. */
xcb_atom_t x11_property(xcb_window_t window, xcb_atom_t name, size_t limit, struct buf *out);

/* The first item of a property of 32-bit items, or 0. */
uint32_t x11_property_number(xcb_window_t window, xcb_atom_t name);

/* The event's type, whether the server or a client sent it. */
static inline int x11_event_type(const xcb_generic_event_t *event)
{
    return event->response_type & 0x7f;
}

/* XCB_NONE for any other kind of event. */
static inline xcb_atom_t x11_changed_property(const xcb_generic_event_t *event)
{
    if (x11_event_type(event) != XCB_PROPERTY_NOTIFY)
        return XCB_NONE;
    return ((const xcb_property_notify_event_t *)event)->atom;
}

typedef void x11_event_fn(void *arg, const xcb_generic_event_t *event);

/* Lives inside its owner, like a timer. */
struct x11_listener {
    TAILQ_ENTRY(x11_listener) link;
    x11_event_fn *fn;
    void *arg;
};

/* Calls fn, from the loop, for every event. The root's PropertyNotify, StructureNotify and
 * SubstructureNotify are always selected. A listener may start and stop any listener. */
void x11_listen(struct x11_listener *listener, x11_event_fn *fn, void *arg);
void x11_unlisten(struct x11_listener *listener);
