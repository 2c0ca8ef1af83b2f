#include "actors/guest/driver/input/poller.h"

#include "actors/guest/x11/idle.h"
#include "actors/guest/x11/window.h"
#include "actors/runtime/process/process.h"

#define POLL_MS 1
#define FRAME_CPU_MS 30 /* an app that never sleeps has read its events after this much work */

static struct {
    struct x11_listener listener;
    bool fresh;
    xcb_window_t windows[LIMIT_WINDOWS];
    size_t count;
} pollers;

/* Game libraries are often linked statically. What marks them is that they answer pings, and yet
 * have neither the session of GTK and Qt nor the paced resizing of Chromium. */
static bool polls(xcb_window_t window)
{
    if (x11_property_number(window, x11_atom(ATOM_WM_CLIENT_LEADER)))
        return false;
    return (ping_supported(window) && !window_has_protocol(window, ATOM_NET_WM_SYNC_REQUEST)) ||
           process_has_library(window_pid(window), "libSDL") ||
           process_has_library(window_pid(window), "liballeg");
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    if (x11_changed_property(event) == x11_atom(ATOM_NET_CLIENT_LIST))
        pollers.fresh = false;
}

static bool any_poller(void)
{
    if (!pollers.fresh) {
        x11_listen(&pollers.listener, on_event, NULL);
        AUTO_BUF struct buf ids = {0};
        x11_property(x11_root(), x11_atom(ATOM_NET_CLIENT_LIST), sizeof(pollers.windows), &ids);
        pollers.fresh = true;
        pollers.count = 0;
        for (size_t i = 0; i < ids.size / sizeof(xcb_window_t); i++)
            if (polls(((const xcb_window_t *)ids.data)[i]))
                pollers.windows[pollers.count++] = ((const xcb_window_t *)ids.data)[i];
    }
    return pollers.count > 0;
}

bool poller_owns(xcb_window_t window)
{
    for (size_t i = 0; any_poller() && i < pollers.count; i++)
        if (pollers.windows[i] == window)
            return true;
    return false;
}

xcb_window_t poller_focused(void)
{
    xcb_window_t window = any_poller() ? window_focused() : XCB_NONE;
    return poller_owns(window) ? window : XCB_NONE;
}

xcb_window_t poller_at_pointer(void)
{
    xcb_window_t frame = any_poller() ? window_frame_at_pointer() : XCB_NONE;
    for (size_t i = 0; frame && i < pollers.count; i++)
        if (window_frame(pollers.windows[i]) == frame)
            return pollers.windows[i];
    return XCB_NONE;
}

static void finish(void *arg)
{
    struct poller_wait *wait = arg;
    bool read = !ping_running(&wait->ping);
    poller_wait_stop(wait);
    wait->fn(wait->arg, read);
}

/* It may also sleep in the middle of its reading, for an answer of the server's. */
static bool sleeps_between_frames(pid_t pid)
{
    int64_t sleeps = idle_count_sleeps(pid);
    return sleeps >= 0 && idle_server_rests() && idle_count_sleeps(pid) == sleeps;
}

/* The app answers a ping while it reads its events, and would take what is sent then in the same
 * go. */
static void on_poll(void *arg)
{
    struct poller_wait *wait = arg;
    struct process app;
    bool known = process_read(wait->pid, &app);
    if (known && wait->cpu_ms < 0)
        wait->cpu_ms = app.cpu_ms;
    if (!known || app.cpu_ms - wait->cpu_ms >= FRAME_CPU_MS || sleeps_between_frames(wait->pid))
        timer_start(&wait->poll, MAX(wait->earliest_ms - loop_now_ms(), 0), finish, wait);
    else
        timer_start(&wait->poll, POLL_MS, on_poll, wait);
}

static void on_ping(void *arg, UNUSED bool answered)
{
    on_poll(arg);
}

void poller_wait_start(struct poller_wait *wait, xcb_window_t window, int64_t least_ms, ping_fn *fn,
                       void *arg)
{
    poller_wait_stop(wait);
    *wait = (struct poller_wait){.pid = window_pid(window),
                                 .earliest_ms = loop_now_ms() + least_ms,
                                 .cpu_ms = -1,
                                 .fn = fn,
                                 .arg = arg};
    timer_start(&wait->limit, LIMIT_FRAME_WAIT_MS, finish, wait);
    if (ping_supported(window))
        ping_start(&wait->ping, window, 2L * LIMIT_FRAME_WAIT_MS, on_ping, wait);
    else
        timer_start(&wait->poll, POLLER_HOLD_MS, on_poll, wait);
}

void poller_wait_stop(struct poller_wait *wait)
{
    ping_stop(&wait->ping);
    timer_stop(&wait->poll);
    timer_stop(&wait->limit);
}
