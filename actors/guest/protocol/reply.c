#include "actors/guest/protocol/reply.h"

#include "proto/text.h"

static const struct error_kind *kind_of(const struct error *err)
{
    const struct error_kind *kind = error_kind(err->code);
    return kind->category ? error_kind(ERROR_INTERNAL) : kind;
}

json_t *reply_describe_error(const struct error *err)
{
    const struct error_kind *kind = kind_of(err);
    return JSON_OBJECT({"code", json_text(kind->name)}, {"message", json_text(err->text)},
                       {"retryable", json_boolean(kind->retryable)},
                       {"applied", json_text(kind->may_have_applied ? "unknown" : "no")});
}

static void refuse(struct exchange *exchange, int status, const struct error *err)
{
    exchange_reply_json(exchange, status,
                        JSON_OBJECT({"ok", json_false()}, {"error", reply_describe_error(err)}));
}

void reply_error(struct exchange *exchange, const struct error *err)
{
    refuse(exchange, kind_of(err)->http_status, err);
}

void reply_refusal(struct exchange *exchange, enum error_code code, const char *format, ...)
{
    struct error err;
    va_list args;
    va_start(args, format);
    error_vfill(&err, code, format, args);
    va_end(args);
    reply_error(exchange, &err);
}

void reply_outcome(struct exchange *exchange, json_t *result, const struct error *err)
{
    if (result)
        exchange_reply_json(exchange, HTTP_OK, result);
    else
        reply_error(exchange, err);
}

bool reply_needs_verb(struct exchange *exchange, const char *verb)
{
    if (text_is(exchange_verb(exchange), verb))
        return true;
    struct error err;
    error_fill(&err, ERROR_UNSUPPORTED, "%s takes only %s", exchange_path(exchange), verb);
    exchange_add_header(exchange, "Allow", verb);
    refuse(exchange, HTTP_BADMETHOD, &err);
    return false;
}
