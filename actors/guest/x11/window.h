/* The apps' top-level windows. Any of them may go at any moment, and then reads as absent. */
#pragma once

#include <sys/types.h>

#include "actors/guest/x11/x11.h"

#define LIMIT_WINDOWS 256
#define LIMIT_WINDOW_TEXT_BYTES 1024

#define WINDOW_ID_FORMAT "0x%x" /* as results give it */

enum window_kind {
    WINDOW_NORMAL,
    WINDOW_DIALOG,
    WINDOW_SPLASH,
    WINDOW_DOCK, /* the task bar */
    WINDOW_DESKTOP,
};

struct window {
    xcb_window_t id;
    char *title, *class_name, *instance; /* valid UTF-8, never NULL */
    enum window_kind kind;
    bool visible;            /* mapped, and not minimised */
    int x, y, width, height; /* on the screen, without the window manager's frame */
};

/* A zeroed one is empty. */
struct window_list {
    struct window *items;
    size_t count;
};

#define AUTO_WINDOWS __attribute__((cleanup(window_list_free)))

/* The window manager's clients from bottom to top, or with no manager the root's mapped children.
 * A PropertyNotify of _NET_CLIENT_LIST on the root says that the set has changed. */
void window_list_read(struct window_list *list);
void window_list_free(struct window_list *list);

enum window_kind window_kind(xcb_window_t id);

/* Makes the list one of that window alone, with its names and kind but no place. It stays empty
 * unless the window is an app's, rather than the desktop's or the window manager's. */
void window_list_name(struct window_list *list, xcb_window_t id);

/* The child of the root that the window is, or is in. */
xcb_window_t window_frame(xcb_window_t id);

/* The process that made the window, or 0. It may be in another namespace, or on another host. */
pid_t window_pid(xcb_window_t id);

/* The top-level window that keys would go to now, or XCB_NONE. */
xcb_window_t window_focused(void);

/* The app's window inside a child of the root; that child itself where it is no frame. */
xcb_window_t window_in_frame(xcb_window_t frame);

/* The child of the root that is under the pointer, or XCB_NONE. */
xcb_window_t window_frame_at_pointer(void);

/* Whether its WM_PROTOCOLS list that one, and a message of such a protocol. */
bool window_has_protocol(xcb_window_t id, enum atom protocol);
void window_send_protocol(xcb_window_t id, enum atom protocol, uint32_t time);

/* Whether it is Chromium's, or of an app that is built on it, as Electron's are. */
bool window_is_chromium(xcb_window_t id);

bool window_is_gtk_chooser(xcb_window_t id);

/* A window of the window manager's own, or XCB_NONE where none runs. */
xcb_window_t window_manager(void);
