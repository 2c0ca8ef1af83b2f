#include "actors/guest/driver/backdrop.h"

#include "actors/guest/system/drawn.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/x11/window.h"
#include "actors/runtime/files/file.h"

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

static bool is_mapped(xcb_window_t window)
{
    AUTO_FREE xcb_get_window_attributes_reply_t *state =
        X11_REPLY(xcb_get_window_attributes(x11(), window));
    return state && state->map_state == XCB_MAP_STATE_VIEWABLE;
}

static bool is_task_bar(xcb_window_t window)
{
    static const char wanted[] = "icewm\0TaskBar";
    AUTO_BUF struct buf class = {0};
    x11_property(window, XCB_ATOM_WM_CLASS, sizeof(wanted), &class);
    return class.size == sizeof(wanted) && memcmp(class.data, wanted, sizeof(wanted)) == 0;
}

/* The manager leaves its own task bar out of its list of clients. */
static void look_for_task_bar(void)
{
    AUTO_FREE xcb_query_tree_reply_t *tree = X11_REPLY(xcb_query_tree(x11(), x11_root()));
    for (size_t i = 0; tree && i < tree->children_len; i++) {
        xcb_window_t frame = xcb_query_tree_children(tree)[i];
        if (is_mapped(frame) && is_task_bar(window_in_frame(frame))) {
            x11_unlisten(&backdrop.listener);
            drawn_wait_start(&backdrop.wait, window_in_frame(frame), NULL, on_painted, NULL);
        }
    }
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    if (x11_event_type(event) == XCB_MAP_NOTIFY || x11_event_type(event) == XCB_PROPERTY_NOTIFY)
        look_for_task_bar();
}

/* In the middle, where X puts it, it would light up or raise a tip on whatever opens there. A
 * driver that is restarted leaves it where the agent has put it. */
static void park_pointer(void)
{
    if (file_exists(AT_FDCWD, LAYOUT_POINTER_NOTE))
        return;
    file_write(AT_FDCWD, LAYOUT_POINTER_NOTE, "", 0, 0644, NULL);
    xcb_warp_pointer(x11(), XCB_NONE, x11_root(), 0, 0, 0, 0,
                     (int16_t)(x11_screen()->width_in_pixels - 1),
                     (int16_t)(x11_screen()->height_in_pixels - 1));
}

void backdrop_open(loop_fn *on_drawn)
{
    park_pointer();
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
