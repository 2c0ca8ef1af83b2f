#include "actors/guest/driver/inspect/clipboard.h"

#include "actors/guest/driver/tools/clipboard_reader.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/x11/x11.h"
#include "proto/limits.h"

#define LIMIT_CLIPBOARD_BYTES (64 * KIB)
#define LIMIT_CLIPBOARD_MS 3000

static void on_read(void *arg, const struct clipboard_text *found)
{
    struct exchange *exchange = arg;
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

void clipboard_serve(struct exchange *exchange, UNUSED const json_t *params)
{
    struct error err = {0};
    if (x11_open(&err))
        clipboard_reader_start(LIMIT_CLIPBOARD_BYTES, LIMIT_CLIPBOARD_MS, on_read, exchange);
    else
        reply_error(exchange, &err);
}
