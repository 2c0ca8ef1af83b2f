#include "actors/guest/driver/input/player.h"

#include "actors/guest/driver/input/catch_up.h"
#include "actors/guest/driver/input/fence.h"
#include "actors/guest/driver/input/fit.h"
#include "actors/guest/driver/input/focus.h"
#include "actors/guest/driver/input/keymap.h"
#include "actors/guest/driver/input/keypad.h"
#include "actors/guest/driver/input/keysyms.h"
#include "actors/guest/driver/input/poller.h"
#include "actors/guest/driver/input/popup.h"
#include "actors/guest/driver/settings.h"
#include "actors/guest/driver/work.h"
#include "actors/guest/x11/idle.h"
#include "actors/guest/x11/window.h"

/* Toolkits join clicks up to 500 ms and 5 pixels apart, and GTK a third for twice its 400 ms. */
#define CLICK_GAP_MS 510
#define DOUBLE_CLICK_GAP_MS 810
#define CLICK_REACH 8

/* GTK's file chooser reads a typed name on a timer, and until then ignores Enter and its button. */
#define CHOOSER_PAUSE_MS 400

/* A release and a press of one key at one time are how X repeats a held key, and some apps drop
 * them. */
#define SAME_KEY_PAUSE_MS 2

#define HELD_WAIT_MS 500 /* a key that is held for 660 ms begins to repeat */

#define RECENT_MS 3000 /* what an earlier key set going is over by then */

/* The script that is playing. */
static struct play {
    struct script *script;
    size_t next;
    player_fn *fn;
    void *arg;
    struct timer pause;
    struct idle_wait idle;
    struct work_wait rest;
    struct poller_wait frame;
    xcb_keycode_t keys[KEYCODE_COUNT]; /* that it has down, in the order of their presses */
    size_t key_count;
    enum button button; /* that it has down, or 0 */
    bool sent, keyed, clicked, in_text, aimed, shown, keymap_read, borrower_known, caps_was_on;
    bool confirmed;      /* it has no more to send, and the X server has taken all */
    xcb_window_t poller; /* that got its last press, or XCB_NONE */
    struct unseen {      /* what that app may not have had a look at */
        bool press, button_release, key_releases[KEYCODE_COUNT];
    } unseen;
} play;

/* What earlier input leaves for later input to mind. */
static struct {
    struct point pointer;
    struct {
        enum button button;
        struct point point;
        int count;
        int64_t ended_ms;
    } click;
    xcb_keycode_t released; /* the last key, until a pause has followed */
    bool focus_may_move;    /* the window manager may not have handled a click yet */
    bool shift_asked;       /* Shift is down for its own sake, not for another key's */
    xcb_window_t borrower;  /* the last that was sent a spare key */
    int64_t typed_ms;       /* of the last key since an Enter or a click, or 0 */
    int64_t shortcut_ms;    /* of the last Control, Alt or function key since a text, or 0 */
} past;

static void resume(void *arg);

static void release_keys(void)
{
    while (play.key_count > 0) {
        devices_key(play.keys[--play.key_count], false);
        play.unseen.key_releases[play.keys[play.key_count]] = true;
        past.released = play.keys[play.key_count];
    }
}

static void tap_caps_lock(void)
{
    xcb_keycode_t code = keymap_find(XKB_KEY_Caps_Lock).code;
    devices_key(code, true);
    devices_key(code, false);
}

/* False if the X server does not confirm that it has taken everything. */
static bool end_play(void)
{
    timer_stop(&play.pause);
    idle_wait_stop(&play.idle);
    work_wait_stop(&play.rest);
    poller_wait_stop(&play.frame);
    fence_stop();
    catch_up_abandon();
    if (play.button)
        devices_button(play.button, false);
    release_keys();
    if (play.caps_was_on)
        tap_caps_lock();
    bool taken = play.confirmed || x11_sync();
    if (play.clicked)
        past.click.ended_ms = loop_now_ms();
    if (play.keyed || play.clicked)
        catch_up_soon(play.clicked);
    play.script = NULL;
    return taken;
}

/* Gives false, as a step does that is not to be followed by the next at once. */
static bool finish(const struct error *err)
{
    struct error lost;
    if (!end_play() && !err) {
        error_fill(&lost, ERROR_DELIVERY_FAILED, "the X server did not confirm the input");
        err = &lost;
    }
    play.fn(play.arg, err, play.sent);
    return false;
}

static bool fail(enum error_code code, const char *text)
{
    struct error err;
    error_fill(&err, code, "%s", text);
    return finish(&err);
}

/* Plays these steps first, and then the current one again. */
#define detour(...)                                                                                \
    take_detour((const struct step[]){__VA_ARGS__}, COUNT_OF(((const struct step[]){__VA_ARGS__})))

static bool take_detour(const struct step *steps, size_t count)
{
    script_insert(play.script, --play.next, steps, count);
    return true;
}

static bool need_keymap(void)
{
    struct error err;
    if (!play.keymap_read && !keymap_read(&err))
        return finish(&err);
    play.keymap_read = true;
    return true;
}

/* Asked before what would confirm a file's name. It is true once for each name. */
static bool chooser_is_reading(void)
{
    bool recent = past.typed_ms && loop_now_ms() - past.typed_ms < RECENT_MS;
    past.typed_ms = 0;
    return recent && window_is_gtk_chooser(window_focused());
}

static bool wait_for_chooser(void)
{
    return detour({STEP_PACE, .ms = LIMIT_DRAIN_MS}, {STEP_PAUSE, .ms = CHOOSER_PAUSE_MS},
                  {STEP_PACE, .ms = LIMIT_DRAIN_MS});
}

/* An earlier call's release may be unseen too, and would join this call's press. */
static bool must_show(bool unseen)
{
    return play.poller && (unseen || (!play.shown && catch_up_gave_up_on(play.poller)));
}

static bool play_move(struct step step)
{
    if (must_show(play.unseen.press || play.unseen.button_release))
        return detour({STEP_SHOW});
    devices_move(step.point);
    past.pointer = step.point;
    play.sent = true;
    return true;
}

static bool repeats_last_click(enum button button)
{
    return button == past.click.button && abs(past.pointer.x - past.click.point.x) <= CLICK_REACH &&
           abs(past.pointer.y - past.click.point.y) <= CLICK_REACH;
}

/* A GTK menu takes a release within 500 ms for the end of the click that opened it. */
static bool play_new_click(struct step step)
{
    int gap_ms = past.click.count == 2 ? DOUBLE_CLICK_GAP_MS : CLICK_GAP_MS;
    int64_t left_ms = past.click.ended_ms + gap_ms - loop_now_ms();
    if (left_ms > 0 && (repeats_last_click(step.button) || popup_is_new()))
        return detour({STEP_PAUSE, .ms = (int)left_ms});
    if (chooser_is_reading())
        return wait_for_chooser();
    past.click.count = 0;
    return true;
}

static void announce_press(void)
{
    struct script *script = play.script;
    bool last = !play.poller && play.next + 2 == script->count &&
                script->steps[play.next].kind == STEP_BUTTON_UP &&
                script->steps[play.next + 1].kind == STEP_KEYS_UP;
    if (script->before_first_press)
        script->before_first_press(script->arg, last);
    script->before_first_press = NULL;
}

static bool play_button(struct step step)
{
    bool down = step.kind == STEP_BUTTON_DOWN;
    if (down && !button_is_wheel(step.button))
        play.poller = poller_at_pointer();
    if (must_show(down ? play.unseen.button_release : play.unseen.press))
        return detour({STEP_SHOW});
    announce_press();
    devices_button(step.button, down);
    if (!down && play.script->after_release) {
        play.confirmed = x11_sync();
        play.script->after_release(play.script->arg);
    }
    play.button = down ? step.button : 0;
    play.sent = past.focus_may_move = true;
    if (button_is_wheel(step.button))
        return true;
    play.clicked = true;
    play.unseen.press = down;
    play.unseen.button_release = !down;
    if (down) {
        past.click.button = step.button;
        past.click.point = past.pointer;
        past.click.count++;
        popup_mark();
    }
    return true;
}

/* A tap lasts until an app that polls has seen it, which may be long enough to repeat. */
static void press(xcb_keycode_t code)
{
    const struct script *script = play.script;
    if (play.poller && play.next < script->count && script->steps[play.next].kind == STEP_KEYS_UP)
        devices_press_once(code);
    else
        devices_key(code, true);
    play.keys[play.key_count++] = code;
    play.sent = play.keyed = true;
}

/* An app looks a key up when it handles it, not when it is sent. So those that were sent spare keys
 * must catch up before the change. Some miss a change that keys follow at once: hence the last. */
static bool rebind(void)
{
    xcb_window_t focused = window_focused();
    xcb_window_t other = past.borrower == focused ? XCB_NONE : past.borrower;
    past.borrower = XCB_NONE;
    play.borrower_known = false;
    return detour({STEP_DRAIN, .window = other}, {STEP_DRAIN, .window = focused}, {STEP_BIND},
                  {STEP_DRAIN, .window = focused});
}

static void remember_key(uint32_t keysym)
{
    if (!keysym_is_enter(keysym))
        past.typed_ms = loop_now_ms();
    if (keysym_makes_shortcut(keysym))
        past.shortcut_ms = loop_now_ms();
    past.shift_asked |= keysym == XKB_KEY_Shift_L;
}

/* The focus may have been lost with a dialog that closed long after the last input. */
static bool aim(void)
{
    play.aimed = true;
    return focus_heir() ? detour({STEP_CATCH_UP}, {STEP_AIM}) : detour({STEP_AIM});
}

static bool play_aim(UNUSED struct step step)
{
    struct error err;
    play.poller = poller_focused();
    return fit_to_focus(play.script, play.next, &err) || finish(&err);
}

static bool play_key_down(struct step step)
{
    if (past.focus_may_move)
        return detour({STEP_FENCE});
    if (!play.aimed)
        return aim();
    if (!need_keymap())
        return false;
    struct key key = keymap_find(step.keysym);
    if (!key.code)
        return rebind();
    if (keysym_is_enter(step.keysym) && chooser_is_reading())
        return wait_for_chooser();
    bool polled = !(key.spare && play.in_text); /* no game looks for such a character's key */
    if (polled && must_show(play.unseen.key_releases[key.code]))
        return detour({STEP_SHOW});
    if (key.spare && !play.borrower_known) {
        past.borrower = window_focused();
        play.borrower_known = true;
        if (keymap_is_stale_in(past.borrower)) {
            keymap_announce();
            return detour({STEP_DRAIN, .window = past.borrower});
        }
    }
    if (key.code == past.released && !keysym_is_modifier(step.keysym)) {
        past.released = 0;
        return detour({STEP_PAUSE, .ms = SAME_KEY_PAUSE_MS});
    }
    announce_press();
    remember_key(step.keysym);
    keypad_prepare(step.keysym, &key);
    if (keysym_is_modifier(step.keysym) && devices_key_is_down(key.code))
        return true;

    xcb_keycode_t shift = key.shifted ? keymap_find(XKB_KEY_Shift_L).code : 0;
    if (shift && !devices_key_is_down(shift)) {
        press(shift);
        past.shift_asked = false;
    }
    devices_key(key.code, false); /* a key that is held cannot be pressed */
    press(key.code);
    play.unseen.press |= polled;
    return true;
}

/* A click that the window manager still holds must reach the app with its modifiers. */
static bool play_keys_up(UNUSED struct step step)
{
    if (past.focus_may_move && play.key_count > 0)
        return detour({STEP_FENCE});
    if (play.key_count > 0 && must_show(play.unseen.press || play.unseen.button_release))
        return detour({STEP_SHOW});
    release_keys();
    return true;
}

static bool play_keep(UNUSED struct step step)
{
    while (play.key_count > 0)
        devices_release_later(play.keys[--play.key_count], settings.max_hold_ms);
    play.button = 0;
    return true;
}

static bool play_let_go(struct step step)
{
    if (past.focus_may_move)
        return detour({STEP_FENCE});
    if (!need_keymap())
        return false;
    play.sent = play.keyed = true;
    if (!step.keysym) {
        devices_release_keys();
        return true;
    }
    struct key key = keymap_find(step.keysym);
    devices_key(key.code, false);
    if (key.shifted && !past.shift_asked)
        devices_key(keymap_find(XKB_KEY_Shift_L).code, false);
    return true;
}

/* Chromium offers a shortcut to the page before it acts, and sends later keys there meanwhile. */
static bool play_begin_text(UNUSED struct step step)
{
    bool follows_shortcut = past.shortcut_ms && loop_now_ms() - past.shortcut_ms < RECENT_MS;
    past.shortcut_ms = 0;
    if (follows_shortcut)
        return detour({STEP_FENCE}, {STEP_REST}, {STEP_FENCE});
    if (!need_keymap())
        return false;
    play.in_text = true;
    play.caps_was_on = devices_state().caps_lock;
    if (play.caps_was_on)
        tap_caps_lock();
    return true;
}

/* It counts from when the server has the input, since that is when events get their times. */
static bool play_pause(struct step step)
{
    x11_sync();
    timer_start(&play.pause, step.ms, resume, NULL);
    return false;
}

static void on_paced(void *arg, UNUSED bool idle)
{
    resume(arg);
}

static bool play_pace(struct step step)
{
    idle_wait_start(&play.idle, window_focused(), step.ms, on_paced, NULL);
    return false;
}

static bool play_catch_up(UNUSED struct step step)
{
    catch_up_await(devices_any_key_is_down() ? HELD_WAIT_MS : LIMIT_CATCH_UP_MS, resume, NULL);
    return false;
}

static void on_shown(void *arg, bool read)
{
    if (read)
        resume(arg);
    else
        fail(ERROR_TIMEOUT, "the app has stopped looking at its input, so it may miss a press, and "
                            "the rest was not sent; take a screenshot to see how far it got");
}

/* A ping would overtake a click that the window manager still holds. */
static bool play_show(UNUSED struct step step)
{
    if (past.focus_may_move)
        return detour({STEP_FENCE});
    play.unseen = (struct unseen){0};
    play.shown = true;
    poller_wait_start(&play.frame, play.poller, play.in_text ? 0 : POLLER_HOLD_MS, on_shown, NULL);
    return false;
}

static bool play_fence(UNUSED struct step step)
{
    past.focus_may_move = false;
    fence_start(resume, NULL);
    return false;
}

static bool play_rest(UNUSED struct step step)
{
    work_wait_start(&play.rest, resume, NULL);
    return false;
}

/* Chromium answers a ping before its page, in another process, has begun a drag or accepted it. */
static bool play_page(struct step step)
{
    return !window_is_chromium(window_focused()) || play_rest(step);
}

static void on_drained(void *arg, bool idle)
{
    struct error err;
    if (idle) {
        resume(arg);
        return;
    }
    error_fill(&err, ERROR_TIMEOUT,
               "an app did not take its keys within %d s (LIMIT_DRAIN_MS), so the rest was not "
               "typed; take a screenshot to see how far it got",
               LIMIT_DRAIN_MS / 1000);
    finish(&err);
}

static bool play_drain(struct step step)
{
    if (!step.window)
        return true;
    idle_wait_start(&play.idle, step.window, LIMIT_DRAIN_MS, on_drained, NULL);
    return false;
}

static bool is_listed(const uint32_t *keysyms, size_t count, uint32_t keysym)
{
    for (size_t i = 0; i < count; i++)
        if (keysyms[i] == keysym)
            return true;
    return false;
}

static bool play_bind(UNUSED struct step unused)
{
    uint32_t wanted[SPARE_KEYS] = {0};
    size_t count = 0;
    for (size_t i = play.next; i < play.script->count && count < SPARE_KEYS; i++) {
        const struct step *step = &play.script->steps[i];
        if (step->kind != STEP_KEY_DOWN || is_listed(wanted, count, step->keysym))
            continue;
        struct key key = keymap_find(step->keysym);
        if (!key.code || key.spare)
            wanted[count++] = step->keysym;
    }
    keymap_bind(wanted, count);
    return keymap_find(wanted[0]).code ||
           fail(ERROR_LIMIT_EXCEEDED, "the spare keys (SPARE_KEYS) are all in use; release some");
}

/* Each gives true if the next step may follow at once. Otherwise it resumes or finishes later. */
static bool (*const players[STEP_KIND_COUNT])(struct step step) = {
    [STEP_MOVE] = play_move,
    [STEP_NEW_CLICK] = play_new_click,
    [STEP_BUTTON_DOWN] = play_button,
    [STEP_BUTTON_UP] = play_button,
    [STEP_KEY_DOWN] = play_key_down,
    [STEP_KEYS_UP] = play_keys_up,
    [STEP_KEEP] = play_keep,
    [STEP_LET_GO] = play_let_go,
    [STEP_BEGIN_TEXT] = play_begin_text,
    [STEP_REST] = play_rest,
    [STEP_PAGE] = play_page,
    [STEP_PAUSE] = play_pause,
    [STEP_PACE] = play_pace,
    [STEP_CATCH_UP] = play_catch_up,
    [STEP_FENCE] = play_fence,
    [STEP_AIM] = play_aim,
    [STEP_SHOW] = play_show,
    [STEP_DRAIN] = play_drain,
    [STEP_BIND] = play_bind,
};

static void resume(UNUSED void *arg)
{
    while (play.next < play.script->count && x11_alive()) {
        struct step step = play.script->steps[play.next++];
        if (!players[step.kind](step))
            return;
    }
    finish(NULL);
}

void player_start(struct script *script, player_fn *fn, void *arg)
{
    play = (struct play){.script = script, .fn = fn, .arg = arg};
    if (catch_up_pending())
        script_insert(script, 0, &(struct step){STEP_CATCH_UP}, 1);
    resume(NULL);
}

void player_stop(void)
{
    if (play.script)
        end_play();
}

void player_release_all(void)
{
    if (play.script)
        fail(ERROR_DELIVERY_FAILED, "the input was stopped part-way, by a request to release all");
    devices_release_all();
    x11_sync();
}
