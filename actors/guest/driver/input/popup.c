#include "actors/guest/driver/input/popup.h"

static struct x11_listener listener;
static xcb_window_t newest;

xcb_window_t popup_shown_by(const xcb_generic_event_t *event)
{
    const xcb_map_notify_event_t *map = (const xcb_map_notify_event_t *)event;
    bool is_popup = x11_event_type(event) == XCB_MAP_NOTIFY && map->override_redirect;
    return is_popup ? map->window : XCB_NONE;
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    if (popup_shown_by(event))
        newest = popup_shown_by(event);
    else if (x11_event_type(event) == XCB_UNMAP_NOTIFY &&
             ((const xcb_unmap_notify_event_t *)event)->window == newest)
        newest = XCB_NONE;
}

void popup_mark(void)
{
    newest = XCB_NONE;
    x11_listen(&listener, on_event, NULL);
}

bool popup_is_new(void)
{
    return newest != XCB_NONE;
}
