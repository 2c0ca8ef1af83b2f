/* Quiet alone would end too soon, since an app draws nothing while it builds a dialog: a slow ping
 * shows that. Damage alone would never end, since some apps redraw the same pixels for ever: it
 * only says when to compare them. */
#include "actors/guest/driver/screen/settle.h"

#include "actors/guest/driver/input/focus.h"
#include "actors/guest/driver/input/popup.h"
#include "actors/guest/driver/screen/capture.h"
#include "actors/guest/driver/screen/damage.h"
#include "actors/guest/driver/work.h"
#include "actors/guest/x11/idle.h"
#include "actors/guest/x11/window.h"

#define QUIET_MS 100
#define CARET_WIDTH 3
#define COMPARE_EVERY_MS 10
#define PING_EVERY_MS 10
#define SLOW_PING_MS 20
#define WORK_POLL_MS 10
#define JAVA_DRAWING_MS 30 /* it holds back what it draws for _AWT_FLUSH_TIMEOUT */

/* A GTK button that is pressed by a key shows as pressed for 250 ms, and only then acts. The file
 * chooser presses its own once more, also after a click. */
#define ACTIVATION_QUIET_MS 650

/* Toolkits show a tool tip after 500 to 750 ms. */
#define TIP_WAIT_MS 1000

struct settle {
    struct picture before, latest; /* these own their pixels */
    uint64_t before_serial, latest_serial;
    struct damage_watch damage;
    struct ping ping;
    struct timer quiet, next_ping, limit;
    int64_t limit_ms, pinged_ms, quiet_since_ms;
    enum settle_cause cause;
    pid_t app; /* that last had the focus, which nobody has just after a dialog closes */
    int quiet_samples;
    bool java_woken;
    bool answered; /* a ping, since the action */
    struct x11_listener popups;
    int64_t ends_ms, tip_until_ms;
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

static bool same_size(const struct picture *one, const struct picture *other)
{
    return one->width == other->width && one->height == other->height;
}

/* The box around the differences, leaving out the rows where they are no wider than a caret. `old`
 * is of the capture with that serial. */
static struct box find_change(const struct picture *old, uint64_t serial, const struct picture *new)
{
    if (!same_size(old, new))
        return (struct box){0, 0, new->width, new->height};
    struct box box = {new->width, new->height, 0, 0};
    for (int y = 0; y < new->height; y++) {
        const uint8_t *was = picture_row(old, y), *is = picture_row(new, y);
        if (!capture_row_is_newer(y, serial) || memcmp(was, is, new->stride) == 0)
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
    bool changed = !box_is_empty(find_change(&settle->latest, settle->latest_serial, &now));
    if (!same_size(&settle->latest, &now))
        copy_picture(&settle->latest, &now);
    for (int y = 0; y < now.height; y++)
        if (capture_row_is_newer(y, settle->latest_serial))
            memcpy((void *)picture_row(&settle->latest, y), picture_row(&now, y), now.stride);
    settle->latest_serial = capture_serial();
    return changed;
}

static void stop(struct settle *settle)
{
    damage_watch_stop(&settle->damage);
    x11_unlisten(&settle->popups);
    ping_stop(&settle->ping);
    timer_stop(&settle->quiet);
    timer_stop(&settle->next_ping);
    timer_stop(&settle->limit);
}

static void finish(struct settle *settle, bool settled)
{
    stop(settle);
    settle->fn(settle->arg, settled,
               find_change(&settle->before, settle->before_serial, &settle->latest));
}

static void on_limit(void *arg)
{
    has_changed(arg);
    finish(arg, false);
}

static bool button_may_act(const struct settle *settle, xcb_window_t window)
{
    if (settle->cause == SETTLE_CLICK)
        return window_is_gtk_chooser(window);
    return settle->cause == SETTLE_ACTIVATION && window_kind(window) == WINDOW_DIALOG;
}

/* A browser answers pings while its other processes draw the page, and xterm answers none. */
static bool more_may_come(struct settle *settle)
{
    int64_t quiet_ms = loop_now_ms() - settle->quiet_since_ms;
    xcb_window_t window = window_focused();
    pid_t focused = work_focused_app();
    settle->app = focused ? focused : settle->app;
    if (loop_now_ms() < settle->tip_until_ms)
        return true;
    if (quiet_ms >= LIMIT_WORK_WAIT_MS && !work_is_new(settle->app))
        return false;
    if (window && quiet_ms < ACTIVATION_QUIET_MS && button_may_act(settle, window))
        return true;
    return work_goes_on(settle->app);
}

static void on_quiet(void *arg);

static void restart_quiet(struct settle *settle)
{
    settle->quiet_since_ms = loop_now_ms();
    settle->quiet_samples = 0;
    settle->java_woken = false;
    timer_start(&settle->quiet, QUIET_MS, on_quiet, settle);
}

static void wake_java(struct settle *settle)
{
    idle_wake_java(window_focused());
    settle->java_woken = true;
    settle->quiet_samples = 0;
    timer_start(&settle->quiet, JAVA_DRAWING_MS, on_quiet, settle);
}

/* The pixels are compared last, so that work which has just ended has been drawn. */
static void on_quiet(void *arg)
{
    struct settle *settle = arg;
    if (ping_running(&settle->ping))
        return; /* its answer decides */
    settle->quiet_samples = more_may_come(settle) ? 0 : settle->quiet_samples + 1;
    if (settle->quiet_samples < WORK_QUIET_SAMPLES)
        timer_start(&settle->quiet, settle->quiet_samples ? WORK_SAMPLE_MS : WORK_POLL_MS, on_quiet,
                    settle);
    else if (has_changed(settle))
        restart_quiet(settle);
    else if (!settle->java_woken && focus_is_in_java())
        wake_java(settle);
    else
        finish(settle, true);
}

static void on_damage(void *arg)
{
    struct settle *settle = arg;
    if (has_changed(settle))
        restart_quiet(settle);
}

/* A tip that does not come in time is no reason to say that the screen has not settled. */
static void await_tip(struct settle *settle)
{
    if (settle->cause == SETTLE_HOVER)
        settle->tip_until_ms = MIN(loop_now_ms() + TIP_WAIT_MS, settle->ends_ms - QUIET_MS);
}

static void on_popup(void *arg, const xcb_generic_event_t *event)
{
    struct settle *settle = arg;
    if (!popup_shown_by(event))
        return;
    settle->cause = SETTLE_PLAIN;
    settle->tip_until_ms = 0;
    restart_quiet(settle);
}

static void send_ping(void *arg);

static void on_ping(void *arg, UNUSED bool answered)
{
    struct settle *settle = arg;
    if (!settle->answered)
        await_tip(settle); /* the app may have seen the pointer only now */
    settle->answered = true;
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
    settle->before_serial = settle->latest_serial = capture_serial();
    settle->app = work_focused_app();
    work_goes_on(settle->app); /* for work_is_new() */
    return settle;
}

void settle_start(struct settle *settle, int64_t limit_ms, enum settle_cause cause, settle_fn *fn,
                  void *arg)
{
    settle->cause = cause;
    settle->ends_ms = loop_now_ms() + limit_ms;
    settle->limit_ms = limit_ms;
    settle->fn = fn;
    settle->arg = arg;
    timer_start(&settle->limit, limit_ms, on_limit, settle);
    restart_quiet(settle);
    copy_picture(&settle->latest, &settle->before);
    damage_watch_start(&settle->damage, COMPARE_EVERY_MS, on_damage, settle);
    if (cause == SETTLE_HOVER)
        x11_listen(&settle->popups, on_popup, settle);
    await_tip(settle);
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
