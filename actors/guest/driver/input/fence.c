/* A request to move a window goes to the window manager, in line behind its other events. So the
 * fence moves a window that is never shown, and waits to hear that it has moved. */
#include "actors/guest/driver/input/fence.h"

#include "actors/guest/driver/input/devices.h"

#define PLACES 256
#define RETRY_MS 1

static struct {
    xcb_window_t window;
    uint32_t x;
    struct x11_listener listener;
    struct timer retry, limit;
    loop_fn *fn;
    void *arg;
} fence;

static void finish(UNUSED void *arg)
{
    fence_stop();
    fence.fn(fence.arg);
}

static void ask_to_move(UNUSED void *arg)
{
    fence.x = (fence.x + 1) % PLACES;
    xcb_configure_window(x11(), fence.window, XCB_CONFIG_WINDOW_X, &fence.x);
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    const xcb_configure_notify_event_t *move = (const xcb_configure_notify_event_t *)event;
    if (x11_event_type(event) != XCB_CONFIGURE_NOTIFY || move->window != fence.window ||
        move->x != (int16_t)fence.x)
        return;
    /* A click that waited behind a frozen one has reached the manager only now. */
    if (devices_state().release_pending)
        timer_start(&fence.retry, RETRY_MS, ask_to_move, NULL);
    else
        finish(NULL);
}

void fence_start(loop_fn *fn, void *arg)
{
    if (!fence.window) {
        fence.window = xcb_generate_id(x11());
        xcb_create_window(x11(), 0, fence.window, x11_root(), 0, 0, 1, 1, 0,
                          XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT, 0, NULL);
    }
    fence.fn = fn;
    fence.arg = arg;
    x11_listen(&fence.listener, on_event, NULL);
    timer_start(&fence.limit, LIMIT_FENCE_MS, finish, NULL);
    ask_to_move(NULL);
}

void fence_stop(void)
{
    x11_unlisten(&fence.listener);
    timer_stop(&fence.retry);
    timer_stop(&fence.limit);
}
