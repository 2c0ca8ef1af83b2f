#include "actors/guest/driver/backdrop.h"

#include "actors/guest/system/drawn.h"
#include "actors/guest/x11/window.h"

#define BACKGROUND_RGB 0x3b5368

static struct {
    struct x11_listener listener;
    struct drawn_wait wait;
    loop_fn *on_drawn;
} backdrop;

static void on_painted(UNUSED void *arg)
{
    loop_fn *on_drawn = backdrop.on_drawn;
    backdrop.on_drawn = NULL;
    on_drawn(NULL);
}

static void look_for_task_bar(void)
{
    AUTO_WINDOWS struct window_list list = {0};
    window_list_read(&list);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].kind == WINDOW_DOCK && list.items[i].visible) {
            x11_unlisten(&backdrop.listener);
            drawn_wait_start(&backdrop.wait, list.items[i].id, NULL, on_painted, NULL);
        }
    }
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    int type = x11_event_type(event);
    if (type == XCB_MAP_NOTIFY ||
        (type == XCB_PROPERTY_NOTIFY &&
         ((const xcb_property_notify_event_t *)event)->atom == x11_atom(ATOM_NET_CLIENT_LIST)))
        look_for_task_bar();
}

void backdrop_open(loop_fn *on_drawn)
{
    const uint32_t colour = BACKGROUND_RGB;
    xcb_change_window_attributes(x11(), x11_root(), XCB_CW_BACK_PIXEL, &colour);
    xcb_clear_area(x11(), false, x11_root(), 0, 0, 0, 0);
    backdrop.on_drawn = on_drawn;
    x11_listen(&backdrop.listener, on_event, NULL);
    look_for_task_bar();
}

bool backdrop_drawn(void)
{
    return !backdrop.on_drawn;
}
