#include "actors/guest/system/drawn.h"

#include "actors/guest/x11/window.h"

/* Sampling must not take the processor from a large app, so the pause grows with the wait. */
#define SHORTEST_PAUSE_MS 3
#define LONGEST_PAUSE_MS 50
#define PAUSE_SHARE 20

#define QUIET_SAMPLES 3
#define ROW_STEP 6 /* less than the height of any text */
#define PING_AGAIN_MS 10000

enum paint {
    PAINT_GONE,
    PAINT_BLANK,
    PAINT_DONE
};

static bool row_differs(int x, int y, int width, uint32_t *colour, bool first)
{
    AUTO_FREE xcb_get_image_reply_t *row =
        X11_REPLY(xcb_get_image(x11(), XCB_IMAGE_FORMAT_Z_PIXMAP, x11_root(), (int16_t)x,
                                (int16_t)y, (uint16_t)width, 1, 0xffffff));
    if (!row)
        return false;
    const uint32_t *pixels = (const uint32_t *)xcb_get_image_data(row);
    if (first)
        *colour = pixels[0];
    for (size_t i = 0; i < (size_t)xcb_get_image_data_length(row) / sizeof(*pixels); i++)
        if (pixels[i] != *colour)
            return true;
    return false;
}

static enum paint read_paint(xcb_window_t window)
{
    AUTO_FREE xcb_get_geometry_reply_t *size = X11_REPLY(xcb_get_geometry(x11(), window));
    AUTO_FREE xcb_translate_coordinates_reply_t *place =
        X11_REPLY(xcb_translate_coordinates(x11(), window, x11_root(), 0, 0));
    if (!size || !place)
        return PAINT_GONE;
    int left = MAX(place->dst_x, 0), top = MAX(place->dst_y, 0);
    int right = MIN(place->dst_x + size->width, x11_screen()->width_in_pixels);
    int bottom = MIN(place->dst_y + size->height, x11_screen()->height_in_pixels);
    uint32_t colour = 0;
    for (int y = top; y < bottom && left < right; y += ROW_STEP)
        if (row_differs(left, y, right - left, &colour, y == top))
            return PAINT_DONE;
    return PAINT_BLANK;
}

/* The manager counts too, as it is the one that gives the focus. */
static bool is_busy(struct drawn_wait *wait)
{
    AUTO_PROCESSES struct process_list list = {0};
    process_list_read(&list);
    if (wait->choose)
        wait->choose(wait->arg, &list);
    process_choose(&list, window_pid(wait->window));
    process_choose_descendants(&list);
    process_choose(&list, window_pid(window_manager()));
    bool busy = false;
    int64_t cpu_ms = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].chosen) {
            busy = busy || process_busy(list.items[i].pid);
            cpu_ms += list.items[i].cpu_ms;
        }
    }
    if (wait->cpu_ms > 0)
        wait->cpu_worked_ms += MAX(cpu_ms - wait->cpu_ms, 0);
    wait->cpu_ms = cpu_ms;
    return busy;
}

static void on_ping(void *arg, bool answered)
{
    struct drawn_wait *wait = arg;
    if (answered || read_paint(wait->window) == PAINT_GONE)
        wait->fn(wait->arg);
    else
        ping_start(&wait->ping, wait->window, PING_AGAIN_MS, on_ping, wait);
}

static bool is_done(struct drawn_wait *wait)
{
    int64_t waited_ms = loop_now_ms() - wait->started_ms;
    wait->quiet_samples = is_busy(wait) ? 0 : wait->quiet_samples + 1;
    if (wait->quiet_samples < QUIET_SAMPLES)
        return MIN(wait->cpu_worked_ms, waited_ms) >= LIMIT_DRAWN_MS ||
               waited_ms >= LIMIT_DRAWN_WALL_MS;
    wait->quiet_samples = 0;
    return waited_ms >= LIMIT_DRAWN_MS || read_paint(wait->window) != PAINT_BLANK;
}

static void on_sample(void *arg)
{
    struct drawn_wait *wait = arg;
    int64_t pause_ms = MAX((loop_now_ms() - wait->started_ms) / PAUSE_SHARE, SHORTEST_PAUSE_MS);
    if (!is_done(wait))
        timer_start(&wait->sample, MIN(pause_ms, LONGEST_PAUSE_MS), on_sample, wait);
    else if (ping_supported(wait->window))
        ping_start(&wait->ping, wait->window, PING_AGAIN_MS, on_ping, wait);
    else
        wait->fn(wait->arg);
}

void drawn_wait_start(struct drawn_wait *wait, xcb_window_t window, drawn_choose_fn *choose,
                      loop_fn *fn, void *arg)
{
    drawn_wait_stop(wait);
    *wait = (struct drawn_wait){
        .window = window, .started_ms = loop_now_ms(), .choose = choose, .fn = fn, .arg = arg};
    timer_start(&wait->sample, 0, on_sample, wait);
}

void drawn_wait_stop(struct drawn_wait *wait)
{
    timer_stop(&wait->sample);
    ping_stop(&wait->ping);
}
