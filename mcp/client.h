/* Reads what an MCP server sent over HTTP. The bytes are untrusted. */
#pragma once

#include "proto/json.h"

/* Parses JSON whose one large member is base64 under the key "data". That goes to `blob` as it is,
 * and the member becomes its length. NULL if the bytes are not JSON. */
json_t *client_parse_with_images(const char *bytes, size_t size, struct buf *blob);

/* The `result` of the reply with that id, as a new object, out of a JSON body or an event stream.
 * Its "content" is then a list of text and image blocks as in an outcome, with the images added to
 * `blob`. NULL for a JSON-RPC error, or for no reply. */
json_t *client_read_reply(const char *body, size_t size, bool is_stream, int64_t id,
                          struct buf *blob, struct error *err);

/* Refuses an answer, plain or a stream of events, that may hold over LIMIT_RESPONSE_VALUES. Parsed,
 * a few bytes of JSON take hundreds, so a limit on bytes alone would let gigabytes through. */
#define LIMIT_RESPONSE_VALUES 250000
bool client_check_values(const char *body, size_t size, struct error *err);
