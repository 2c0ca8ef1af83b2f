#include "actors/guest/driver/screen/damage.h"

#include <xcb/damage.h>
#include <xcb/xfixes.h>

/* The number of DamageNotify, or 0 without the extension. */
static int notify_type(void)
{
    static int type;
    if (!type && x11_has_extension(&xcb_damage_id)) {
        /* The server refuses a client that has not named its version. */
        free(X11_REPLY(xcb_damage_query_version(x11(), 1, 1)));
        type = xcb_get_extension_data(x11(), &xcb_damage_id)->first_event + XCB_DAMAGE_NOTIFY;
    }
    return type;
}

/* The server reports once, and stays silent until the damage is subtracted. */
static void on_due(void *arg)
{
    struct damage_watch *watch = arg;
    watch->called_ms = loop_now_ms();
    if (watch->id)
        xcb_damage_subtract(x11(), watch->id, XCB_NONE, XCB_NONE);
    else
        timer_start(&watch->pace, watch->interval_ms, on_due, watch);
    watch->fn(watch->arg);
}

static void on_event(void *arg, const xcb_generic_event_t *event)
{
    struct damage_watch *watch = arg;
    if (event->response_type == notify_type() && !timer_running(&watch->pace) &&
        ((const xcb_damage_notify_event_t *)event)->damage == watch->id)
        timer_start(&watch->pace, watch->called_ms + watch->interval_ms - loop_now_ms(), on_due,
                    watch);
}

void damage_watch_start(struct damage_watch *watch, int64_t interval_ms, loop_fn *fn, void *arg)
{
    damage_watch_stop(watch);
    *watch = (struct damage_watch){.interval_ms = interval_ms, .fn = fn, .arg = arg};
    if (notify_type()) {
        watch->id = xcb_generate_id(x11());
        xcb_damage_create(x11(), watch->id, x11_root(), XCB_DAMAGE_REPORT_LEVEL_NON_EMPTY);
        x11_listen(&watch->listener, on_event, watch);
    }
    timer_start(&watch->pace, 0, on_due, watch);
}

void damage_watch_stop(struct damage_watch *watch)
{
    if (watch->id)
        xcb_damage_destroy(x11(), watch->id);
    watch->id = 0;
    x11_unlisten(&watch->listener);
    timer_stop(&watch->pace);
}

struct box damage_take(void)
{
    static xcb_damage_damage_t id;
    static xcb_xfixes_region_t region;
    const struct box all = {0, 0, INT16_MAX, INT16_MAX};
    if (!notify_type() || !x11_has_extension(&xcb_xfixes_id))
        return all;
    if (!id) {
        free(X11_REPLY(xcb_xfixes_query_version(x11(), 2, 0)));
        id = xcb_generate_id(x11());
        region = xcb_generate_id(x11());
        xcb_damage_create(x11(), id, x11_root(), XCB_DAMAGE_REPORT_LEVEL_NON_EMPTY);
        xcb_damage_subtract(x11(), id, XCB_NONE, XCB_NONE);
        xcb_xfixes_create_region(x11(), region, 0, NULL);
        return all;
    }
    xcb_damage_subtract(x11(), id, XCB_NONE, region);
    xcb_xfixes_region_extents(x11(), region, region);
    AUTO_FREE xcb_xfixes_fetch_region_reply_t *reply =
        X11_REPLY(xcb_xfixes_fetch_region(x11(), region));
    if (!reply)
        return all;
    xcb_rectangle_t drawn = reply->extents;
    return (struct box){drawn.x, drawn.y, drawn.x + drawn.width, drawn.y + drawn.height};
}
