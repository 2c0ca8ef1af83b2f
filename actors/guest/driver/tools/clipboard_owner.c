#include "actors/guest/driver/tools/clipboard_owner.h"

#include "actors/guest/x11/x11.h"
#include "proto/text.h"

#define EVENT_BYTES 32

static struct {
    xcb_window_t window;
    struct x11_listener listener;
    struct buf text;
    int64_t asked_ms;
    bool taken;
} owner;

/* STRING is Latin-1. False if the text has more than that. */
static bool to_latin1(struct buf *out)
{
    for (size_t at = 0; at < owner.text.size;) {
        uint32_t letter = 0;
        at += utf8_decode(owner.text.data + at, owner.text.size - at, &letter);
        if (letter == 0 || letter > UINT8_MAX)
            return false;
        buf_add(out, &(uint8_t){(uint8_t)letter}, 1);
    }
    return true;
}

static bool convert(xcb_window_t to, xcb_atom_t property, xcb_atom_t target)
{
    AUTO_BUF struct buf latin1 = {0};
    bool is_latin1 = to_latin1(&latin1);
    const xcb_atom_t targets[] = {x11_atom(ATOM_TARGETS), x11_atom(ATOM_UTF8_STRING),
                                  x11_atom(ATOM_PLAIN_UTF8), XCB_ATOM_STRING};
    const struct buf *text = target == XCB_ATOM_STRING && is_latin1         ? &latin1
                             : target == targets[1] || target == targets[2] ? &owner.text
                                                                            : NULL;
    if (text)
        xcb_change_property(x11(), XCB_PROP_MODE_REPLACE, to, property, target, 8,
                            (uint32_t)text->size, buf_text(text));
    else if (target == targets[0])
        xcb_change_property(x11(), XCB_PROP_MODE_REPLACE, to, property, XCB_ATOM_ATOM, 32,
                            (uint32_t)COUNT_OF(targets) - !is_latin1, targets);
    return text || target == targets[0];
}

void clipboard_owner_answer(const xcb_selection_request_event_t *asked, xcb_atom_t property)
{
    union {
        char bytes[EVENT_BYTES];
        xcb_selection_notify_event_t event;
    } answer = {0};
    answer.event = (xcb_selection_notify_event_t){.response_type = XCB_SELECTION_NOTIFY,
                                                  .time = asked->time,
                                                  .requestor = asked->requestor,
                                                  .selection = asked->selection,
                                                  .target = asked->target,
                                                  .property = property};
    xcb_send_event(x11(), false, asked->requestor, XCB_EVENT_MASK_NO_EVENT, answer.bytes);
}

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    const xcb_selection_request_event_t *asked = (const xcb_selection_request_event_t *)event;
    if (x11_event_type(event) != XCB_SELECTION_REQUEST || asked->owner != owner.window)
        return;
    owner.asked_ms = loop_now_ms();
    xcb_atom_t property = asked->property ? asked->property : asked->target;
    clipboard_owner_answer(asked, convert(asked->requestor, property, asked->target) ? property
                                                                                     : XCB_NONE);
}

void clipboard_owner_take(const char *text)
{
    if (!owner.window) {
        owner.window = xcb_generate_id(x11());
        xcb_create_window(x11(), 0, owner.window, x11_root(), 0, 0, 1, 1, 0,
                          XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT, 0, NULL);
        x11_listen(&owner.listener, on_event, NULL);
    }
    buf_truncate(&owner.text, 0);
    buf_add_text(&owner.text, text);
    xcb_set_selection_owner(x11(), owner.window, x11_atom(ATOM_CLIPBOARD), XCB_CURRENT_TIME);
    AUTO_FREE xcb_get_selection_owner_reply_t *reply =
        X11_REPLY(xcb_get_selection_owner(x11(), x11_atom(ATOM_CLIPBOARD)));
    owner.taken = reply && reply->owner == owner.window;
}

bool clipboard_owner_was_taken(void)
{
    return owner.taken;
}

bool clipboard_owner_is(xcb_window_t window)
{
    return window == owner.window;
}

int64_t clipboard_owner_quiet_ms(void)
{
    return owner.asked_ms ? loop_now_ms() - owner.asked_ms : INT64_MAX;
}

/* The server ends a selection with its window, and leaves alone one that an app has taken since. */
void clipboard_owner_drop(void)
{
    if (!owner.window)
        return;
    x11_unlisten(&owner.listener);
    xcb_destroy_window(x11(), owner.window);
    owner.window = XCB_NONE;
    buf_free(&owner.text);
    x11_sync();
}
