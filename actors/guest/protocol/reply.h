/* How the computer protocol refuses. Each reply answers the exchange, and so frees it. */
#pragma once

#include "actors/runtime/http/http_server.h"

/* {code, message, retryable, applied}, as a new object. A code that the protocol lacks becomes
 * "internal". */
json_t *reply_describe_error(const struct error *err);

/* The code's HTTP status, with {"ok": false, "error": {...}}. */
void reply_error(struct exchange *exchange, const struct error *err);
void reply_refusal(struct exchange *exchange, enum error_code code, const char *format, ...)
    PRINTF(3, 4);

/* Status 200 with `result`, whose reference is taken; or the error, if `result` is NULL. */
void reply_outcome(struct exchange *exchange, json_t *result, const struct error *err);

/* True if the request has that verb. Otherwise it is answered with status 405. */
bool reply_needs_verb(struct exchange *exchange, const char *verb);
