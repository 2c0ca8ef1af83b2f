#include "actors/guest/driver/inspect/clipboard.h"

#include "actors/guest/driver/tools/clipboard_keeper.h"
#include "actors/guest/driver/tools/clipboard_reader.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/x11/x11.h"
#include "proto/limits.h"

#define LIMIT_CLIPBOARD_BYTES (64 * KIB)
#define LIMIT_CLIPBOARD_MS 3000

struct inspection {
    struct exchange *exchange;
    struct clipboard_reading *reading; /* NULL while `again` runs */
    struct x11_listener listener;
    struct timer again;
    int64_t deadline_ms;
};

static void on_read(void *arg, const struct clipboard_text *found)
{
    AUTO_FREE struct inspection *inspection = arg;
    struct exchange *exchange = inspection->exchange;
    x11_unlisten(&inspection->listener);
    if (found->late) {
        reply_refusal(exchange, ERROR_TIMEOUT,
                      "the app that owns the clipboard did not answer within %d ms "
                      "(LIMIT_CLIPBOARD_MS); it may be busy or hung",
                      LIMIT_CLIPBOARD_MS);
        return;
    }
    json_t *text = found->text ? json_bytes(found->text, found->size) : json_null();
    exchange_reply_json(exchange, HTTP_OK,
                        JSON_OBJECT({"text", text}, {"truncated", json_boolean(found->truncated)}));
}

static void ask(void *arg)
{
    struct inspection *inspection = arg;
    int64_t left_ms = MAX(0, inspection->deadline_ms - loop_now_ms());
    inspection->reading = clipboard_reader_start(LIMIT_CLIPBOARD_BYTES, left_ms, on_read, arg);
}

/* An owner that has gone will not answer. The timer lets the keeper take its place first. */
static void on_event(void *arg, const xcb_generic_event_t *event)
{
    struct inspection *inspection = arg;
    if (!inspection->reading || !clipboard_keeper_tells_loss(event))
        return;
    clipboard_reader_abandon(inspection->reading);
    inspection->reading = NULL;
    timer_start(&inspection->again, 0, ask, inspection);
}

void clipboard_serve(struct exchange *exchange, UNUSED const json_t *params)
{
    struct error err = {0};
    if (!x11_open(&err)) {
        reply_error(exchange, &err);
        return;
    }
    struct inspection *inspection = xalloc(sizeof(*inspection));
    inspection->exchange = exchange;
    inspection->deadline_ms = loop_now_ms() + LIMIT_CLIPBOARD_MS;
    x11_listen(&inspection->listener, on_event, inspection);
    ask(inspection);
}
