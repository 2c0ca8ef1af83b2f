#include "actors/guest/driver/tools/clipboard_reader.h"

#include "actors/guest/x11/x11.h"
#include "proto/text.h"

#define LINGER_MS 60000

/* A few bytes more than are kept show that there was more, and where a character ends. */
#define SPARE_BYTES 4

struct clipboard_reading {
    clipboard_read_fn *fn; /* NULL once it is abandoned */
    void *arg;
    size_t most_bytes; /* the spare ones included */
    struct x11_listener listener;
    struct timer deadline;
    xcb_window_t window; /* ours; the owner puts the text in its CLIPBOARD property */
    xcb_atom_t target;
    bool in_pieces;
    struct buf bytes;
};

static void dispose(void *arg)
{
    struct clipboard_reading *reading = arg;
    x11_unlisten(&reading->listener);
    timer_stop(&reading->deadline);
    xcb_destroy_window(x11(), reading->window);
    buf_free(&reading->bytes);
    free(reading);
}

static void tell_text(const struct clipboard_reading *reading)
{
    AUTO_BUF struct buf text = {0};
    if (reading->target == XCB_ATOM_STRING)
        for (size_t i = 0; i < reading->bytes.size; i++)
            utf8_encode(&text, (unsigned char)reading->bytes.data[i]);
    else
        utf8_repair(&text, buf_text(&reading->bytes), reading->bytes.size);
    size_t size = utf8_prefix(buf_text(&text), text.size, reading->most_bytes - SPARE_BYTES);
    reading->fn(reading->arg, &(struct clipboard_text){.text = buf_text(&text),
                                                       .size = size,
                                                       .truncated = size < text.size});
}

static void finish(struct clipboard_reading *reading, bool has_text)
{
    if (reading->fn && has_text)
        tell_text(reading);
    else if (reading->fn)
        reading->fn(reading->arg, &(struct clipboard_text){0});
    dispose(reading);
}

/* The window stays for a late answer, since Xlib ends an app that writes to one that has gone. */
void clipboard_reader_abandon(struct clipboard_reading *reading)
{
    reading->fn = NULL;
    timer_start(&reading->deadline, LINGER_MS, dispose, reading);
}

static void on_deadline(void *arg)
{
    struct clipboard_reading *reading = arg;
    if (reading->bytes.size == reading->most_bytes)
        tell_text(reading);
    else
        reading->fn(reading->arg, &(struct clipboard_text){.late = true});
    clipboard_reader_abandon(reading);
}

static void ask_for(struct clipboard_reading *reading, xcb_atom_t target)
{
    reading->target = target;
    xcb_convert_selection(x11(), reading->window, x11_atom(ATOM_CLIPBOARD), target,
                          x11_atom(ATOM_CLIPBOARD), XCB_CURRENT_TIME);
}

/* A long text comes in pieces, each asked for by deleting the last. All are taken, wanted or not,
 * since an owner that is left in the middle may serve nobody else. */
static void take_piece(struct clipboard_reading *reading)
{
    AUTO_BUF struct buf piece = {0};
    xcb_atom_t type =
        x11_property(reading->window, x11_atom(ATOM_CLIPBOARD), reading->most_bytes, &piece);
    xcb_delete_property(x11(), reading->window, x11_atom(ATOM_CLIPBOARD));
    if (type == x11_atom(ATOM_INCR)) {
        reading->in_pieces = true;
        return;
    }
    /* Some owners send what they have, an image too, whatever was asked for. */
    if (type == x11_atom(ATOM_UTF8_STRING) || type == XCB_ATOM_STRING) {
        reading->target = type;
        buf_add(&reading->bytes, buf_text(&piece),
                MIN(piece.size, reading->most_bytes - reading->bytes.size));
    } else {
        reading->target = XCB_NONE;
    }
    if (!reading->in_pieces || piece.size == 0)
        finish(reading, reading->target != XCB_NONE);
}

static void on_converted(struct clipboard_reading *reading,
                         const xcb_selection_notify_event_t *event)
{
    if (event->requestor != reading->window || reading->in_pieces)
        return;
    if (event->property != XCB_NONE)
        take_piece(reading);
    else if (reading->fn && reading->target != XCB_ATOM_STRING)
        ask_for(reading, XCB_ATOM_STRING);
    else
        finish(reading, false);
}

static void on_event(void *arg, const xcb_generic_event_t *event)
{
    struct clipboard_reading *reading = arg;
    if (x11_event_type(event) == XCB_SELECTION_NOTIFY) {
        on_converted(reading, (const xcb_selection_notify_event_t *)event);
    } else if (x11_event_type(event) == XCB_PROPERTY_NOTIFY && reading->in_pieces) {
        const xcb_property_notify_event_t *change = (const xcb_property_notify_event_t *)event;
        if (change->window == reading->window && change->state == XCB_PROPERTY_NEW_VALUE)
            take_piece(reading);
    }
}

struct clipboard_reading *clipboard_reader_start(size_t limit_bytes, int64_t timeout_ms,
                                                 clipboard_read_fn *fn, void *arg)
{
    struct clipboard_reading *reading = xalloc(sizeof(*reading));
    reading->fn = fn;
    reading->arg = arg;
    reading->most_bytes = limit_bytes + SPARE_BYTES;
    reading->window = xcb_generate_id(x11());
    const uint32_t values[] = {true, XCB_EVENT_MASK_PROPERTY_CHANGE};
    xcb_create_window(x11(), 0, reading->window, x11_root(), 0, 0, 1, 1, 0,
                      XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT,
                      XCB_CW_OVERRIDE_REDIRECT | XCB_CW_EVENT_MASK, values);
    x11_listen(&reading->listener, on_event, reading);
    timer_start(&reading->deadline, timeout_ms, on_deadline, reading);
    ask_for(reading, x11_atom(ATOM_UTF8_STRING));
    return reading;
}
