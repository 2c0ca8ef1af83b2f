#include "actors/guest/x11/x11.h"

#include <poll.h>

#include <xcb/xcbext.h>

#include "actors/guest/x11/question.h"

static const char *const atom_names[ATOM_COUNT] = {
    [ATOM_CLIPBOARD] = "CLIPBOARD",
    [ATOM_INCR] = "INCR",
    [ATOM_PLAIN_UTF8] = "text/plain;charset=utf-8",
    [ATOM_TARGETS] = "TARGETS",
    [ATOM_UTF8_STRING] = "UTF8_STRING",
    [ATOM_WM_CLIENT_LEADER] = "WM_CLIENT_LEADER",
    [ATOM_WM_PROTOCOLS] = "WM_PROTOCOLS",
    [ATOM_WM_STATE] = "WM_STATE",
    [ATOM_WM_TAKE_FOCUS] = "WM_TAKE_FOCUS",
    [ATOM_WM_WINDOW_ROLE] = "WM_WINDOW_ROLE",
    [ATOM_NET_ACTIVE_WINDOW] = "_NET_ACTIVE_WINDOW",
    [ATOM_NET_CLIENT_LIST] = "_NET_CLIENT_LIST",
    [ATOM_NET_CLIENT_LIST_STACKING] = "_NET_CLIENT_LIST_STACKING",
    [ATOM_NET_SUPPORTING_WM_CHECK] = "_NET_SUPPORTING_WM_CHECK",
    [ATOM_NET_WM_NAME] = "_NET_WM_NAME",
    [ATOM_NET_WM_PID] = "_NET_WM_PID",
    [ATOM_NET_WM_PING] = "_NET_WM_PING",
    [ATOM_NET_WM_STATE] = "_NET_WM_STATE",
    [ATOM_NET_WM_STATE_MODAL] = "_NET_WM_STATE_MODAL",
    [ATOM_NET_WM_SYNC_REQUEST] = "_NET_WM_SYNC_REQUEST",
    [ATOM_NET_WM_WINDOW_TYPE] = "_NET_WM_WINDOW_TYPE",
    [ATOM_NET_WM_WINDOW_TYPE_DESKTOP] = "_NET_WM_WINDOW_TYPE_DESKTOP",
    [ATOM_NET_WM_WINDOW_TYPE_DIALOG] = "_NET_WM_WINDOW_TYPE_DIALOG",
    [ATOM_NET_WM_WINDOW_TYPE_DOCK] = "_NET_WM_WINDOW_TYPE_DOCK",
    [ATOM_NET_WM_WINDOW_TYPE_SPLASH] = "_NET_WM_WINDOW_TYPE_SPLASH",
};

static struct {
    xcb_connection_t *connection;
    const xcb_screen_t *screen;
    xcb_atom_t atoms[ATOM_COUNT];
    struct event readable;
    int64_t silent_since_ms; /* while replies are overdue, else 0 */
    TAILQ_HEAD(, x11_listener) listeners;
    struct x11_listener *next_listener; /* during a dispatch */
} server = {.listeners = TAILQ_HEAD_INITIALIZER(server.listeners)};

static void dispatch(const xcb_generic_event_t *event)
{
    server.next_listener = TAILQ_FIRST(&server.listeners);
    while (server.next_listener) {
        struct x11_listener *listener = server.next_listener;
        server.next_listener = TAILQ_NEXT(listener, link);
        listener->fn(listener->arg, event);
    }
}

static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    xcb_flush(server.connection);
    /* One read a turn, so that a flood of events cannot starve the rest of the loop. */
    for (xcb_generic_event_t *event = xcb_poll_for_event(server.connection); event;
         event = xcb_poll_for_queued_event(server.connection)) {
        if (event->response_type != 0) /* errors are of windows that have just gone */
            dispatch(event);
        free(event);
    }
    if (!x11_alive())
        event_del(&server.readable);
}

static void intern_atoms(void)
{
    xcb_intern_atom_cookie_t cookies[ATOM_COUNT];
    for (size_t i = 0; i < ATOM_COUNT; i++)
        cookies[i] = xcb_intern_atom(x11(), false, (uint16_t)strlen(atom_names[i]), atom_names[i]);
    for (size_t i = 0; i < ATOM_COUNT; i++) {
        AUTO_FREE xcb_intern_atom_reply_t *reply = X11_REPLY(cookies[i]);
        server.atoms[i] = reply ? reply->atom : XCB_NONE;
    }
}

bool x11_open(struct error *err)
{
    if (server.connection)
        return x11_alive() || error_set(err, ERROR_DEVICE_UNAVAILABLE, "the X server has gone");
    int screen_number = 0;
    xcb_connection_t *connection = xcb_connect(NULL, &screen_number);
    if (xcb_connection_has_error(connection)) {
        xcb_disconnect(connection);
        const char *name = getenv("DISPLAY");
        return error_set(err, ERROR_DEVICE_UNAVAILABLE,
                         "no X server answers at DISPLAY=%s; start one, or correct the variable",
                         name ? name : "");
    }
    xcb_screen_iterator_t screens = xcb_setup_roots_iterator(xcb_get_setup(connection));
    for (int i = 0; i < screen_number; i++)
        xcb_screen_next(&screens);
    server.connection = connection;
    server.screen = screens.data;
    event_assign(&server.readable, loop_base(), xcb_get_file_descriptor(connection),
                 EV_READ | EV_PERSIST, on_readable, NULL);
    event_add(&server.readable, NULL);

    /* GTK answers a ping to those who select SubstructureNotify, and Qt to StructureNotify. */
    const uint32_t mask = XCB_EVENT_MASK_PROPERTY_CHANGE | XCB_EVENT_MASK_STRUCTURE_NOTIFY |
                          XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY;
    xcb_change_window_attributes(x11(), x11_root(), XCB_CW_EVENT_MASK, &mask);
    intern_atoms();
    return true;
}

bool x11_alive(void)
{
    return server.connection && !xcb_connection_has_error(server.connection);
}

xcb_connection_t *x11(void)
{
    if (x11_alive())
        event_active(&server.readable, EV_READ, 0);
    return server.connection;
}

const xcb_screen_t *x11_screen(void)
{
    return server.screen;
}

xcb_window_t x11_root(void)
{
    return server.screen->root;
}

xcb_atom_t x11_atom(enum atom atom)
{
    return server.atoms[atom];
}

bool x11_has_extension(xcb_extension_t *extension)
{
    const xcb_query_extension_reply_t *reply = xcb_get_extension_data(x11(), extension);
    return reply && reply->present;
}

/* A run of requests to a frozen server shares one deadline, or each would add its own. */
static int64_t reply_deadline_ms(void)
{
    int64_t now_ms = loop_now_ms();
    bool just_failed = server.silent_since_ms && now_ms - server.silent_since_ms < 100;
    return just_failed ? now_ms : now_ms + LIMIT_X_REPLY_MS;
}

void *x11_reply(unsigned sequence)
{
    xcb_connection_t *connection = x11();
    xcb_flush(connection);
    int64_t deadline_ms = reply_deadline_ms();
    void *reply = NULL;
    while (!xcb_poll_for_reply(connection, sequence, &reply, NULL)) {
        int64_t left_ms = deadline_ms - loop_now_ms();
        if (left_ms <= 0) {
            xcb_discard_reply(connection, sequence);
            server.silent_since_ms = loop_now_ms();
            return NULL;
        }
        struct pollfd readable = {.fd = xcb_get_file_descriptor(connection), .events = POLLIN};
        poll(&readable, 1, (int)left_ms);
    }
    server.silent_since_ms = 0;
    return reply;
}

bool x11_sync(void)
{
    AUTO_FREE void *reply = X11_REPLY(xcb_get_input_focus(x11()));
    return reply != NULL;
}

xcb_atom_t x11_property(xcb_window_t window, xcb_atom_t name, size_t limit, struct buf *out)
{
    AUTO_FREE xcb_get_property_reply_t *reply =
        QUESTION_ASK(QUESTION_PROPERTY, window, name, (uint32_t)(limit + 3) / 4);
    if (!reply)
        return XCB_NONE;
    size_t size = (size_t)xcb_get_property_value_length(reply);
    buf_add(out, xcb_get_property_value(reply), MIN(size, limit));
    return reply->type;
}

uint32_t x11_property_number(xcb_window_t window, xcb_atom_t name)
{
    AUTO_BUF struct buf bytes = {0};
    uint32_t number = 0;
    x11_property(window, name, sizeof(number), &bytes);
    if (bytes.size == sizeof(number))
        memcpy(&number, bytes.data, sizeof(number));
    return number;
}

void x11_listen(struct x11_listener *listener, x11_event_fn *fn, void *arg)
{
    x11_unlisten(listener);
    listener->fn = fn;
    listener->arg = arg;
    TAILQ_INSERT_HEAD(&server.listeners, listener, link);
}

void x11_unlisten(struct x11_listener *listener)
{
    if (!listener->fn)
        return;
    if (server.next_listener == listener)
        server.next_listener = TAILQ_NEXT(listener, link);
    TAILQ_REMOVE(&server.listeners, listener, link);
    listener->fn = NULL;
}
