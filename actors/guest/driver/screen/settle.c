/* Quiet alone would end too soon, since an app draws nothing while it builds a dialog: a slow ping
 * shows that. Damage alone would never end, since some apps redraw the same pixels for ever: it
 * only says when to compare them. */
#include "actors/guest/driver/screen/settle.h"

#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/damage.h"
#include "actors/guest/driver/work.h"
#include "actors/guest/x11/ping.h"
#include "actors/guest/x11/window.h"

#define QUIET_MS 100
#define CARET_WIDTH 3
#define COMPARE_EVERY_MS 10
#define PING_EVERY_MS 10
#define SLOW_PING_MS 20
#define WORK_POLL_MS 10

/* A GTK button that is pressed by a key shows as pressed for 250 ms, and only then acts. The file
 * chooser's is pressed twice over. */
#define ACTIVATION_QUIET_MS 650

struct settle {
    struct picture before, latest; /* these own their pixels */
    struct damage_watch damage;
    struct ping ping;
    struct timer quiet, next_ping, limit;
    int64_t limit_ms, pinged_ms, quiet_since_ms;
    bool activated;
    settle_fn *fn;
    void *arg;
};

static int settle_count;

static void copy_picture(struct picture *to, const struct picture *from)
{
    void *pixels = xrealloc((void *)to->pixels, picture_bytes(from));
    *to = *from;
    to->pixels = memcpy(pixels, from->pixels, picture_bytes(from));
}

static bool same_colour(const uint8_t *row, const uint8_t *other, int x)
{
    return memcmp(row + (size_t)x * PIXEL_BGRX, other + (size_t)x * PIXEL_BGRX, 3) == 0;
}

/* The box around the differences, leaving out the rows where they are no wider than a caret. */
static struct box find_change(const struct picture *old, const struct picture *new)
{
    if (old->width != new->width || old->height != new->height)
        return (struct box){0, 0, new->width, new->height};
    struct box box = {new->width, new->height, 0, 0};
    for (int y = 0; y < new->height; y++) {
        const uint8_t *was = picture_row(old, y), *is = picture_row(new, y);
        if (memcmp(was, is, new->stride) == 0)
            continue;
        int x0 = 0, x1 = new->width;
        while (x0 < x1 && same_colour(was, is, x0))
            x0++;
        while (x0 < x1 && same_colour(was, is, x1 - 1))
            x1--;
        if (x1 - x0 > CARET_WIDTH)
            box = (struct box){MIN(box.x0, x0), MIN(box.y0, y), MAX(box.x1, x1), y + 1};
    }
    return box;
}

static bool has_changed(struct settle *settle)
{
    struct picture now;
    if (!capture_screen(&now, NULL))
        return true;
    bool changed = !box_is_empty(find_change(&settle->latest, &now));
    copy_picture(&settle->latest, &now);
    return changed;
}

static void stop(struct settle *settle)
{
    damage_watch_stop(&settle->damage);
    ping_stop(&settle->ping);
    timer_stop(&settle->quiet);
    timer_stop(&settle->next_ping);
    timer_stop(&settle->limit);
}

static void finish(struct settle *settle, bool settled)
{
    stop(settle);
    settle->fn(settle->arg, settled, find_change(&settle->before, &settle->latest));
}

static void on_limit(void *arg)
{
    has_changed(arg);
    finish(arg, false);
}

/* A browser answers pings while its other processes draw the page, and xterm answers none. */
static bool more_may_come(const struct settle *settle)
{
    int64_t quiet_ms = loop_now_ms() - settle->quiet_since_ms;
    xcb_window_t window = window_focused();
    if (!window || quiet_ms >= LIMIT_WORK_WAIT_MS)
        return false;
    if (settle->activated && quiet_ms < ACTIVATION_QUIET_MS && window_kind(window) == WINDOW_DIALOG)
        return true;
    return work_goes_on(window);
}

static void on_quiet(void *arg);

static void restart_quiet(struct settle *settle)
{
    settle->quiet_since_ms = loop_now_ms();
    timer_start(&settle->quiet, QUIET_MS, on_quiet, settle);
}

/* The pixels are compared last, so that work which has just ended has been drawn. */
static void on_quiet(void *arg)
{
    struct settle *settle = arg;
    if (ping_running(&settle->ping))
        return; /* its answer decides */
    if (more_may_come(settle))
        timer_start(&settle->quiet, WORK_POLL_MS, on_quiet, settle);
    else if (has_changed(settle))
        restart_quiet(settle);
    else
        finish(settle, true);
}

static void on_damage(void *arg)
{
    struct settle *settle = arg;
    if (has_changed(settle))
        restart_quiet(settle);
}

static void send_ping(void *arg);

static void on_ping(void *arg, UNUSED bool answered)
{
    struct settle *settle = arg;
    timer_start(&settle->next_ping, PING_EVERY_MS, send_ping, settle);
    if (loop_now_ms() - settle->pinged_ms > SLOW_PING_MS)
        restart_quiet(settle);
    else if (!timer_running(&settle->quiet))
        on_quiet(settle);
}

static void send_ping(void *arg)
{
    struct settle *settle = arg;
    xcb_window_t window = window_focused();
    settle->pinged_ms = loop_now_ms();
    if (window && ping_supported(window))
        ping_start(&settle->ping, window, settle->limit_ms, on_ping, settle);
    else
        timer_start(&settle->next_ping, PING_EVERY_MS, send_ping, settle);
}

struct settle *settle_new(struct error *err)
{
    struct picture now;
    if (settle_count == LIMIT_SETTLES)
        return error_null(err, ERROR_LIMIT_EXCEEDED,
                          "%d calls are settling already (LIMIT_SETTLES); wait for one to end",
                          LIMIT_SETTLES);
    if (!capture_screen(&now, err))
        return NULL;
    struct settle *settle = xalloc(sizeof(*settle));
    settle_count++;
    copy_picture(&settle->before, &now);
    return settle;
}

void settle_start(struct settle *settle, int64_t limit_ms, bool activated, settle_fn *fn, void *arg)
{
    settle->activated = activated;
    settle->limit_ms = limit_ms;
    settle->fn = fn;
    settle->arg = arg;
    timer_start(&settle->limit, limit_ms, on_limit, settle);
    restart_quiet(settle);
    copy_picture(&settle->latest, &settle->before);
    damage_watch_start(&settle->damage, COMPARE_EVERY_MS, on_damage, settle);
    send_ping(settle);
}

void settle_free(struct settle *settle)
{
    if (!settle)
        return;
    stop(settle);
    settle_count--;
    free((void *)settle->before.pixels);
    free((void *)settle->latest.pixels);
    free(settle);
}
