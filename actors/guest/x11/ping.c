#include "actors/guest/x11/ping.h"

#include <unistd.h>

#include "actors/guest/x11/window.h"

bool ping_supported(xcb_window_t window)
{
    return window_has_protocol(window, ATOM_NET_WM_PING);
}

static void finish(struct ping *ping, bool answered)
{
    ping_stop(ping);
    ping->fn(ping->arg, answered);
}

static void on_deadline(void *arg)
{
    finish(arg, false);
}

static void on_event(void *arg, const xcb_generic_event_t *event)
{
    struct ping *ping = arg;
    if (x11_event_type(event) == XCB_CLIENT_MESSAGE) {
        const uint32_t *words = ((const xcb_client_message_event_t *)event)->data.data32;
        if (words[0] == x11_atom(ATOM_NET_WM_PING) && words[1] == ping->stamp)
            finish(ping, true);
    } else if (x11_event_type(event) == XCB_DESTROY_NOTIFY) {
        if (((const xcb_destroy_notify_event_t *)event)->window == ping->window)
            finish(ping, false);
    }
}

/* Every pinger sees every answer, so each process counts from a number of its own. */
static uint32_t next_stamp(void)
{
    static uint32_t stamp;
    if (stamp == 0)
        stamp = (uint32_t)getpid() << 20;
    return ++stamp;
}

void ping_start(struct ping *ping, xcb_window_t window, int64_t timeout_ms, ping_fn *fn, void *arg)
{
    ping->window = window;
    ping->stamp = next_stamp();
    ping->fn = fn;
    ping->arg = arg;

    /* Added to what this process has selected there, for the sake of DestroyNotify. */
    AUTO_FREE xcb_get_window_attributes_reply_t *before =
        X11_REPLY(xcb_get_window_attributes(x11(), window));
    bool exists = before != NULL;
    if (before && !(before->your_event_mask & XCB_EVENT_MASK_STRUCTURE_NOTIFY)) {
        const uint32_t mask = before->your_event_mask | XCB_EVENT_MASK_STRUCTURE_NOTIFY;
        xcb_change_window_attributes(x11(), window, XCB_CW_EVENT_MASK, &mask);
        AUTO_FREE void *still_there = X11_REPLY(xcb_get_geometry(x11(), window));
        exists = still_there != NULL;
    }
    window_send_protocol(window, ATOM_NET_WM_PING, ping->stamp);
    x11_listen(&ping->listener, on_event, ping);
    timer_start(&ping->deadline, exists ? timeout_ms : 0, on_deadline, ping);
}

void ping_stop(struct ping *ping)
{
    x11_unlisten(&ping->listener);
    timer_stop(&ping->deadline);
}

bool ping_running(const struct ping *ping)
{
    return timer_running(&ping->deadline);
}
