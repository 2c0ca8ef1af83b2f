#include "actors/guest/driver/inspect/clipboard.h"

#include "actors/guest/protocol/reply.h"
#include "actors/guest/x11/x11.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_CLIPBOARD_BYTES (64 * KIB)
#define LIMIT_CLIPBOARD_MS 3000

/* A few bytes more than are kept show that there was more, and where a character ends. */
#define READ_BYTES (LIMIT_CLIPBOARD_BYTES + 4)

struct reading {
    struct exchange *exchange;
    struct x11_listener listener;
    struct timer deadline;
    xcb_window_t window; /* ours; the owner puts the text in its CLIPBOARD property */
    xcb_atom_t target;
    bool in_pieces;
    struct buf bytes;
};

static void dispose(struct reading *reading)
{
    x11_unlisten(&reading->listener);
    timer_stop(&reading->deadline);
    xcb_destroy_window(x11(), reading->window);
    buf_free(&reading->bytes);
    free(reading);
}

static void answer_with_text(struct reading *reading)
{
    AUTO_BUF struct buf text = {0};
    if (reading->target == XCB_ATOM_STRING)
        for (size_t i = 0; i < reading->bytes.size; i++)
            utf8_encode(&text, (unsigned char)reading->bytes.data[i]);
    else
        utf8_repair(&text, buf_text(&reading->bytes), reading->bytes.size);
    size_t size = utf8_prefix(buf_text(&text), text.size, LIMIT_CLIPBOARD_BYTES);
    exchange_reply_json(reading->exchange, HTTP_OK,
                        JSON_OBJECT({"text", json_bytes(buf_text(&text), size)},
                                    {"truncated", json_boolean(size < text.size)}));
    dispose(reading);
}

static void answer_with_none(struct reading *reading)
{
    exchange_reply_json(reading->exchange, HTTP_OK,
                        JSON_OBJECT({"text", json_null()}, {"truncated", json_false()}));
    dispose(reading);
}

static void on_deadline(void *arg)
{
    struct reading *reading = arg;
    if (reading->bytes.size >= READ_BYTES) {
        answer_with_text(reading);
        return;
    }
    reply_refusal(reading->exchange, ERROR_TIMEOUT,
                  "the app that owns the clipboard did not answer within %d ms "
                  "(LIMIT_CLIPBOARD_MS); it may be busy or hung",
                  LIMIT_CLIPBOARD_MS);
    dispose(reading);
}

static void ask_for(struct reading *reading, xcb_atom_t target)
{
    reading->target = target;
    xcb_convert_selection(x11(), reading->window, x11_atom(ATOM_CLIPBOARD), target,
                          x11_atom(ATOM_CLIPBOARD), XCB_CURRENT_TIME);
}

/* A long text comes in pieces, each asked for by deleting the last. All are taken, wanted or not,
 * since an owner that is left in the middle may serve nobody else. */
static void take_piece(struct reading *reading)
{
    AUTO_BUF struct buf piece = {0};
    xcb_atom_t type = x11_property(reading->window, x11_atom(ATOM_CLIPBOARD), READ_BYTES, &piece);
    xcb_delete_property(x11(), reading->window, x11_atom(ATOM_CLIPBOARD));
    if (type == x11_atom(ATOM_INCR)) {
        reading->in_pieces = true;
        return;
    }
    /* Some owners send what they have, an image too, whatever was asked for. */
    if (type != x11_atom(ATOM_UTF8_STRING) && type != XCB_ATOM_STRING) {
        answer_with_none(reading);
        return;
    }
    reading->target = type;
    buf_add(&reading->bytes, buf_text(&piece), MIN(piece.size, READ_BYTES - reading->bytes.size));
    if (!reading->in_pieces || piece.size == 0)
        answer_with_text(reading);
}

static void on_converted(struct reading *reading, const xcb_selection_notify_event_t *event)
{
    if (event->requestor != reading->window || reading->in_pieces)
        return;
    if (event->property != XCB_NONE)
        take_piece(reading);
    else if (reading->target != XCB_ATOM_STRING)
        ask_for(reading, XCB_ATOM_STRING);
    else
        answer_with_none(reading);
}

static void on_event(void *arg, const xcb_generic_event_t *event)
{
    struct reading *reading = arg;
    if (x11_event_type(event) == XCB_SELECTION_NOTIFY) {
        on_converted(reading, (const xcb_selection_notify_event_t *)event);
    } else if (x11_event_type(event) == XCB_PROPERTY_NOTIFY && reading->in_pieces) {
        const xcb_property_notify_event_t *change = (const xcb_property_notify_event_t *)event;
        if (change->window == reading->window && change->state == XCB_PROPERTY_NEW_VALUE)
            take_piece(reading);
    }
}

void clipboard_serve(struct exchange *exchange, UNUSED const json_t *params)
{
    struct error err = {0};
    if (!x11_open(&err)) {
        reply_error(exchange, &err);
        return;
    }
    struct reading *reading = xalloc(sizeof(*reading));
    reading->exchange = exchange;
    reading->window = xcb_generate_id(x11());
    const uint32_t values[] = {true, XCB_EVENT_MASK_PROPERTY_CHANGE};
    xcb_create_window(x11(), 0, reading->window, x11_root(), 0, 0, 1, 1, 0,
                      XCB_WINDOW_CLASS_INPUT_ONLY, XCB_COPY_FROM_PARENT,
                      XCB_CW_OVERRIDE_REDIRECT | XCB_CW_EVENT_MASK, values);
    x11_listen(&reading->listener, on_event, reading);
    timer_start(&reading->deadline, LIMIT_CLIPBOARD_MS, on_deadline, reading);
    ask_for(reading, x11_atom(ATOM_UTF8_STRING));
}
