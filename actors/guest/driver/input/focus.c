#include "actors/guest/driver/input/focus.h"

#include "actors/guest/x11/window.h"
#include "proto/text.h"

#define JAVA_FOCUS_INSTANCE "Focus-Proxy-Window"

static xcb_window_t focus_holder(void)
{
    AUTO_FREE xcb_get_input_focus_reply_t *reply = X11_REPLY(xcb_get_input_focus(x11()));
    return reply ? reply->focus : XCB_NONE;
}

static bool focus_is_lost(void)
{
    if (x11_property_number(x11_root(), x11_atom(ATOM_NET_ACTIVE_WINDOW)))
        return false;
    xcb_window_t manager = window_manager(), holder = focus_holder();
    uint32_t client_bits = ~xcb_get_setup(x11())->resource_id_mask;
    return manager && (!holder || (holder & client_bits) == (manager & client_bits));
}

xcb_window_t focus_heir(void)
{
    if (!x11_alive() || !focus_is_lost())
        return XCB_NONE;
    AUTO_WINDOWS struct window_list list = {0};
    window_list_read(&list);
    for (size_t i = list.count; i-- > 0;) {
        const struct window *window = &list.items[i];
        if (window->visible && (window->kind == WINDOW_NORMAL || window->kind == WINDOW_DIALOG))
            return window_has_protocol(window->id, ATOM_WM_TAKE_FOCUS) ? window->id : XCB_NONE;
    }
    return XCB_NONE;
}

void focus_offer(xcb_window_t window)
{
    window_send_protocol(window, ATOM_WM_TAKE_FOCUS, XCB_CURRENT_TIME);
}

bool focus_is_in_java(void)
{
    AUTO_BUF struct buf instance = {0};
    x11_property(focus_holder(), XCB_ATOM_WM_CLASS, sizeof(JAVA_FOCUS_INSTANCE), &instance);
    return text_is(instance.data, JAVA_FOCUS_INSTANCE);
}
