/* The tools that change the desktop without input: the focus, and the clipboard. */
#include <strings.h>

#include "actors/guest/driver/tools/clipboard_owner.h"
#include "actors/guest/driver/tools/receiver.h"
#include "actors/guest/driver/tools/tool.h"
#include "actors/guest/driver/work.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_LISTED_WINDOWS 8
#define SOURCE_PAGER 2 /* a manager does as it is told, where it might refuse an app */

/* An app may still be at an earlier paste, which must get the earlier text. It asks the owner
 * several questions in turn, and each wait for it sees one through. */
#define PASTE_EXCHANGES 4
#define PASTE_PACE_MS 1000
#define PASTE_QUIET_MS 150

/* The closest fit wins. */
enum fit {
    FIT_NONE,
    FIT_PART_OF_TITLE,
    FIT_CLASS,
    FIT_TITLE,
    FIT_ID,
};

static enum fit fit_of(const struct window *window, const char *name)
{
    AUTO_FREE char *id = xformat(WINDOW_ID_FORMAT, window->id);
    if (text_is(name, id))
        return FIT_ID;
    if (text_is(name, window->title))
        return FIT_TITLE;
    if (strcasecmp(name, window->class_name) == 0 || strcasecmp(name, window->instance) == 0)
        return FIT_CLASS;
    return strcasestr(window->title, name) ? FIT_PART_OF_TITLE : FIT_NONE;
}

static bool is_offered(const struct window *window)
{
    return window->kind != WINDOW_DOCK && window->kind != WINDOW_DESKTOP;
}

static bool is_modal(xcb_window_t id)
{
    AUTO_BUF struct buf states = {0};
    x11_property(id, x11_atom(ATOM_NET_WM_STATE), KIB, &states);
    for (size_t i = 0; i < states.size / sizeof(xcb_atom_t); i++)
        if (((const xcb_atom_t *)states.data)[i] == x11_atom(ATOM_NET_WM_STATE_MODAL))
            return true;
    return false;
}

/* The window manager would give such a window the focus, but its app sends the keys to the dialog.
 */
static bool check_not_blocked(xcb_window_t id, const struct window_list *windows, struct error *err)
{
    for (const struct window *it = windows->items; it < windows->items + windows->count; it++)
        if (x11_property_number(it->id, XCB_ATOM_WM_TRANSIENT_FOR) == id && is_modal(it->id))
            return error_set(err, ERROR_TARGET_UNAVAILABLE,
                             "the dialog '%.80s' blocks that window; answer it first", it->title);
    return true;
}

static bool plan_focus(struct plan *plan, const json_t *arguments, struct error *err)
{
    const char *name = json_get_text(arguments, "window", "");
    AUTO_WINDOWS struct window_list windows = {0};
    window_list_read(&windows);
    enum fit best = FIT_NONE;
    for (size_t i = 0; i < windows.count; i++)
        if (is_offered(&windows.items[i]))
            best = MAX(best, fit_of(&windows.items[i], name));

    AUTO_WORDS struct words fitting = {0};
    for (size_t i = windows.count; i-- > 0 && fitting.count < LIMIT_LISTED_WINDOWS;) {
        const struct window *window = &windows.items[i];
        if (!is_offered(window) || fit_of(window, name) != best)
            continue;
        words_format(&fitting, WINDOW_ID_FORMAT " '%.80s' of class '%.40s'", window->id,
                     window->title, window->class_name);
        plan->window = window->id;
    }
    AUTO_FREE char *list = words_join(words_list(&fitting), ", ");
    if (best == FIT_NONE)
        return error_set(err, ERROR_TARGET_UNAVAILABLE,
                         "no window has the id, title or class '%.100s'; the windows are: %s", name,
                         *list ? list : "none");
    if (fitting.count > 1)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         "several windows fit '%.100s', so give an id: %s", name, list);
    buf_format(&plan->summary, "Focused %s", list);
    script_add(&plan->script, STEP_FENCE); /* an earlier click must not take the focus back */
    return check_not_blocked(plan->window, &windows, err);
}

static void ask_for_focus(const struct plan *plan, UNUSED const json_t *arguments)
{
    if (!window_manager()) {
        const uint32_t above = XCB_STACK_MODE_ABOVE;
        xcb_configure_window(x11(), plan->window, XCB_CONFIG_WINDOW_STACK_MODE, &above);
        xcb_set_input_focus(x11(), XCB_INPUT_FOCUS_POINTER_ROOT, plan->window, XCB_CURRENT_TIME);
        return;
    }
    const xcb_client_message_event_t message = {.response_type = XCB_CLIENT_MESSAGE,
                                                .format = 32,
                                                .window = plan->window,
                                                .type = x11_atom(ATOM_NET_ACTIVE_WINDOW),
                                                .data.data32 = {SOURCE_PAGER, XCB_CURRENT_TIME}};
    xcb_send_event(x11(), false, x11_root(),
                   XCB_EVENT_MASK_SUBSTRUCTURE_REDIRECT | XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY,
                   (const char *)&message);
}

static bool confirm_focus(struct plan *plan, struct error *err)
{
    AUTO_WINDOWS struct window_list focused = {0};
    window_list_name(&focused, window_focused());
    if (focused.count == 0)
        return error_set(err, ERROR_DELIVERY_FAILED,
                         "the window did not take the focus; it may have closed, or be hung");
    if (focused.items->id != plan->window)
        return error_set(err, ERROR_DELIVERY_FAILED,
                         "the focus stays with '%.80s'; if that is a dialog, answer it first",
                         focused.items->title);
    JSON_PUT(plan->result, {"window", receiver_describe(focused.items)});
    return true;
}

static bool plan_clipboard(struct plan *plan, const json_t *arguments, UNUSED struct error *err)
{
    const char *text = json_get_text(arguments, "text", "");
    JSON_PUT(plan->result,
             {"characters", json_integer((json_int_t)utf8_length(text, strlen(text)))});
    buf_add_text(&plan->summary, "Set the clipboard");
    script_add(&plan->script, STEP_REST);
    for (int i = 0; i < PASTE_EXCHANGES; i++)
        script_add(&plan->script, STEP_PACE, .ms = PASTE_PACE_MS);
    return true;
}

/* Chromium asks over a dozen times for one paste, sleeping in between, and drops the paste if the
 * clipboard changes before it is through. */
static bool paste_may_go_on(void)
{
    int64_t quiet_ms = clipboard_owner_quiet_ms();
    return quiet_ms < PASTE_QUIET_MS ||
           (quiet_ms < LIMIT_WORK_WAIT_MS && work_goes_on(work_focused_app()));
}

static void take_clipboard(UNUSED const struct plan *plan, const json_t *arguments)
{
    clipboard_owner_take(json_get_text(arguments, "text", ""));
}

static bool confirm_clipboard(UNUSED struct plan *plan, struct error *err)
{
    return clipboard_owner_was_taken() ||
           error_set(err, ERROR_DELIVERY_FAILED, "the X server did not hand over the clipboard");
}

const struct tool window_tools[] = {
    {"computer_focus", plan_focus, .change = ask_for_focus, .confirm = confirm_focus},
    {"computer_set_clipboard", plan_clipboard, .change = take_clipboard,
     .confirm = confirm_clipboard, .is_too_soon = paste_may_go_on},
    {0},
};
