#include "actors/guest/driver/input/catch_up.h"

#include "actors/guest/driver/input/fence.h"
#include "actors/guest/driver/input/focus.h"
#include "actors/guest/driver/input/poller.h"
#include "actors/guest/x11/idle.h"
#include "actors/guest/x11/window.h"

#define START_DELAY_MS 10  /* the call's reply has the processor first */
#define STUCK_LIMIT_MS 100 /* for a window that did not catch up the last time either */
#define MOST_ROUNDS 4

/* A round waits for one window's app, and then for the window manager. */
static struct {
    bool pending, clicked;
    int rounds;
    xcb_window_t window, stuck;
    struct timer start, limit, stuck_limit;
    struct idle_wait idle;
    struct poller_wait frame;
    loop_fn *fn;
    void *arg;
} state;

static void stop(void)
{
    timer_stop(&state.start);
    timer_stop(&state.limit);
    timer_stop(&state.stuck_limit);
    idle_wait_stop(&state.idle);
    poller_wait_stop(&state.frame);
    fence_stop();
}

static void finish(void)
{
    stop();
    state.pending = state.clicked = false;
    loop_fn *fn = TAKE(state.fn);
    if (fn)
        fn(state.arg);
}

static void on_limit(UNUSED void *arg)
{
    state.stuck = state.window;
    finish();
}

static void begin_round(xcb_window_t window);

static void end_round(UNUSED void *arg)
{
    xcb_window_t heir = focus_heir();
    xcb_window_t next = heir ? heir : window_focused();
    if (heir)
        focus_offer(heir);
    if ((heir || next != state.window) && state.rounds < MOST_ROUNDS)
        begin_round(next);
    else
        finish();
}

static void on_app_done(UNUSED void *arg)
{
    if (state.window == state.stuck)
        state.stuck = XCB_NONE;
    timer_stop(&state.stuck_limit);
    fence_start(end_round, NULL);
}

static void on_last_answer(void *arg, UNUSED bool idle)
{
    on_app_done(arg);
}

/* Qt answers a ping while it reads its events, and acts on them afterwards. */
static void on_first_answer(void *arg, UNUSED bool idle)
{
    if (ping_supported(state.window))
        idle_wait_start(&state.idle, state.window, LIMIT_CATCH_UP_MS, on_last_answer, NULL);
    else
        on_app_done(arg);
}

static void begin_round(xcb_window_t window)
{
    state.window = window;
    state.rounds++;
    if (window && window == state.stuck)
        timer_start(&state.stuck_limit, STUCK_LIMIT_MS, on_limit, NULL);
    if (poller_owns(window))
        poller_wait_start(&state.frame, window, POLLER_HOLD_MS, on_last_answer, NULL);
    else
        idle_wait_start(&state.idle, window, LIMIT_CATCH_UP_MS, on_first_answer, NULL);
}

/* A window that has been clicked may have yet to take the focus. */
static void on_click_passed_on(UNUSED void *arg)
{
    xcb_window_t focused = window_focused(), frame = window_frame_at_pointer();
    begin_round(!frame || frame == window_frame(focused) ? focused : window_in_frame(frame));
}

static void start(UNUSED void *arg)
{
    stop();
    state.rounds = 0;
    state.window = XCB_NONE;
    timer_start(&state.limit, LIMIT_CATCH_UP_MS, on_limit, NULL);
    if (state.clicked)
        fence_start(on_click_passed_on, NULL);
    else
        begin_round(window_focused());
}

void catch_up_soon(bool clicked)
{
    stop();
    state.pending = true;
    state.clicked |= clicked;
    timer_start(&state.start, START_DELAY_MS, start, NULL);
}

bool catch_up_pending(void)
{
    return state.pending;
}

bool catch_up_gave_up_on(xcb_window_t window)
{
    return window == state.stuck;
}

void catch_up_await(int64_t limit_ms, loop_fn *fn, void *arg)
{
    state.fn = fn;
    state.arg = arg;
    if (!timer_running(&state.limit))
        start(NULL);
    if (limit_ms < LIMIT_CATCH_UP_MS)
        timer_start(&state.limit, limit_ms, on_limit, NULL);
}

void catch_up_abandon(void)
{
    state.fn = NULL;
    stop();
    if (state.pending)
        catch_up_soon(false);
}
