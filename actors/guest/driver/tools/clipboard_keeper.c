#include "actors/guest/driver/tools/clipboard_keeper.h"

#include <xcb/xfixes.h>

#include "actors/guest/driver/tools/clipboard_owner.h"
#include "actors/guest/driver/tools/clipboard_reader.h"
#include "actors/guest/x11/x11.h"
#include "proto/limits.h"

#define LIMIT_KEPT_CLIPBOARD_BYTES (4 * MIB)
#define LIMIT_KEEPING_MS 10000

static struct {
    xcb_window_t window;
    xcb_atom_t save_targets;
    struct x11_listener listener;
    struct clipboard_reading *reading;
    struct buf text;
    bool orphaned; /* the text's app has given up the clipboard for good */

    /* A toolkit that is about to quit asks the CLIPBOARD_MANAGER to save, and awaits the answer. */
    xcb_selection_request_event_t save;
    bool quitting;
} keeper;

static void answer_save(void)
{
    if (keeper.save.requestor)
        clipboard_owner_answer(&keeper.save, XCB_NONE);
    keeper.save.requestor = XCB_NONE;
}

static void forget(void)
{
    if (keeper.reading)
        clipboard_reader_abandon(keeper.reading);
    keeper.reading = NULL;
    buf_free(&keeper.text);
    keeper.orphaned = keeper.quitting = false;
    answer_save();
}

static void inherit(void)
{
    if (!keeper.orphaned || keeper.text.size == 0)
        return;
    AUTO_FREE xcb_get_selection_owner_reply_t *reply =
        X11_REPLY(xcb_get_selection_owner(x11(), x11_atom(ATOM_CLIPBOARD)));
    if (reply && reply->owner == XCB_NONE)
        clipboard_owner_take(buf_text(&keeper.text));
    forget();
}

/* Pasting a part of a text would pass for pasting all of it. */
static void on_read(UNUSED void *arg, const struct clipboard_text *found)
{
    keeper.reading = NULL;
    if (found->text && !found->truncated)
        buf_add(&keeper.text, found->text, found->size);
    answer_save();
    inherit();
}

/* An app that empties the clipboard and stays, as a password manager does, means it to be empty. */
static void on_change(const xcb_xfixes_selection_notify_event_t *change)
{
    bool set = change->subtype == XCB_XFIXES_SELECTION_EVENT_SET_SELECTION_OWNER;
    if (!set || (change->owner == XCB_NONE && keeper.quitting)) {
        keeper.orphaned = true;
        inherit();
        return;
    }
    forget();
    if (change->owner != XCB_NONE && !clipboard_owner_is(change->owner))
        keeper.reading =
            clipboard_reader_start(LIMIT_KEPT_CLIPBOARD_BYTES, LIMIT_KEEPING_MS, on_read, NULL);
}

static void on_request(const xcb_selection_request_event_t *asked)
{
    if (asked->owner != keeper.window)
        return;
    if (asked->target != keeper.save_targets) {
        clipboard_owner_answer(asked, XCB_NONE);
        return;
    }
    answer_save();
    keeper.save = *asked;
    keeper.quitting = true;
    if (!keeper.reading)
        answer_save();
}

/* NULL for any other kind of event. */
static const xcb_xfixes_selection_notify_event_t *as_change(const xcb_generic_event_t *event)
{
    int first = xcb_get_extension_data(x11(), &xcb_xfixes_id)->first_event;
    if (x11_event_type(event) != first + XCB_XFIXES_SELECTION_NOTIFY)
        return NULL;
    return (const xcb_xfixes_selection_notify_event_t *)event;
}

bool clipboard_keeper_tells_loss(const xcb_generic_event_t *event)
{
    const xcb_xfixes_selection_notify_event_t *change = keeper.window ? as_change(event) : NULL;
    return change && change->owner == XCB_NONE;
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    const xcb_xfixes_selection_notify_event_t *change = as_change(event);
    if (change)
        on_change(change);
    else if (x11_event_type(event) == XCB_SELECTION_REQUEST)
        on_request((const xcb_selection_request_event_t *)event);
}

static xcb_atom_t intern(const char *name)
{
    AUTO_FREE xcb_intern_atom_reply_t *reply =
        X11_REPLY(xcb_intern_atom(x11(), false, (uint16_t)strlen(name), name));
    return reply ? reply->atom : XCB_NONE;
}

void clipboard_keeper_open(void)
{
    if (!x11_has_extension(&xcb_xfixes_id))
        return;
    xcb_discard_reply(x11(), xcb_xfixes_query_version(x11(), 2, 0).sequence);
    keeper.save_targets = intern("SAVE_TARGETS");
    keeper.window = xcb_generate_id(x11());
    xcb_create_window(x11(), 0, keeper.window, x11_root(), 0, 0, 1, 1, 0,
                      XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT, 0, NULL);
    xcb_atom_t manager = intern("CLIPBOARD_MANAGER");
    xcb_set_selection_owner(x11(), keeper.window, manager, XCB_CURRENT_TIME);
    xcb_xfixes_select_selection_input(x11(), keeper.window, x11_atom(ATOM_CLIPBOARD),
                                      XCB_XFIXES_SELECTION_EVENT_MASK_SET_SELECTION_OWNER |
                                          XCB_XFIXES_SELECTION_EVENT_MASK_SELECTION_WINDOW_DESTROY |
                                          XCB_XFIXES_SELECTION_EVENT_MASK_SELECTION_CLIENT_CLOSE);
    x11_listen(&keeper.listener, on_event, NULL);
}

void clipboard_keeper_clear(void)
{
    if (!keeper.window)
        return;
    forget();
    xcb_set_selection_owner(x11(), XCB_NONE, x11_atom(ATOM_CLIPBOARD), XCB_CURRENT_TIME);
    x11_sync();
}
