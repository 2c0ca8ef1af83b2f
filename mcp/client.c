#include "mcp/client.h"

#include "mcp/result.h"
#include "proto/base64.h"
#include "proto/limits.h"

/* A result with more JSON than this, images aside, would hold up the process that parses it. */
#define LIMIT_REPLY_JSON_BYTES (16 * MIB)
#define LIMIT_REPLY_BLOCKS 16

static size_t skip_blanks(const char *bytes, size_t size, size_t at)
{
    while (at < size && (bytes[at] == ' ' || bytes[at] == '\t'))
        at++;
    return at;
}

/* Where the text of a string begins, if a colon and a string follow `at`; otherwise 0. */
static size_t find_string_value(const char *bytes, size_t size, size_t at)
{
    at = skip_blanks(bytes, size, at);
    if (at >= size || bytes[at] != ':')
        return 0;
    at = skip_blanks(bytes, size, at + 1);
    return at < size && bytes[at] == '"' ? at + 1 : 0;
}

json_t *client_parse_with_images(const char *bytes, size_t size, struct buf *blob)
{
    /* Inside a string every quote is escaped, so the key's closing quote is a real one. */
    static const char key[] = "\"data\"";
    AUTO_BUF struct buf outline = {0};
    size_t copied = 0;
    const char *found;
    for (size_t at = 0; (found = memmem(bytes + at, size - at, key, strlen(key)));) {
        at = (size_t)(found - bytes) + strlen(key);
        size_t start = find_string_value(bytes, size, at);
        size_t span = start ? base64_span(bytes + start, size - start) : 0;
        if (span == 0 || start + span == size || bytes[start + span] != '"')
            continue;
        buf_add(&outline, bytes + copied, start - 1 - copied);
        buf_format(&outline, "%zu", span);
        buf_add(blob, bytes + start, span);
        at = copied = start + span + 1;
    }
    buf_add(&outline, bytes + copied, size - copied);
    return outline.size <= LIMIT_REPLY_JSON_BYTES ? json_parse(outline.data, outline.size) : NULL;
}

/* Gives the next event's data lines, joined, and moves *at past it. */
static void read_event(const char *body, size_t size, size_t *at, struct buf *data)
{
    static const char field[] = "data:";
    while (*at < size) {
        const char *line = body + *at;
        const char *end = memchr(line, '\n', size - *at);
        size_t length = end ? (size_t)(end - line) : size - *at;
        *at += length + 1;
        length -= length > 0 && line[length - 1] == '\r';
        if (length == 0)
            return;
        if (length >= strlen(field) && memcmp(line, field, strlen(field)) == 0) {
            buf_add(data, line + strlen(field), length - strlen(field));
            buf_add_text(data, "\n");
        }
    }
}

static json_t *find_reply(const char *body, size_t size, bool is_stream, int64_t id,
                          struct buf *blob)
{
    for (size_t at = 0; at < size;) {
        AUTO_BUF struct buf data = {0};
        if (is_stream)
            read_event(body, size, &at, &data);
        else
            at = size;
        buf_truncate(blob, 0);
        json_auto_t *message = is_stream
                                   ? client_parse_with_images(buf_text(&data), data.size, blob)
                                   : client_parse_with_images(body, size, blob);
        if (json_get_int(message, "id", -1) == id && !json_object_get(message, "method"))
            return json_incref(message);
    }
    return NULL;
}

json_t *client_read_reply(const char *body, size_t size, bool is_stream, int64_t id,
                          struct buf *blob, struct error *err)
{
    json_auto_t *reply = find_reply(body, size, is_stream, id, blob);
    json_t *result = json_object_get(reply, "result");
    if (!json_is_object(result))
        return error_null(err, ERROR_FAILED, "%.512s",
                          json_get_text(json_object_get(reply, "error"), "message",
                                        "its answer is not the MCP reply that was due"));
    json_t *content = json_object_get(result, "content");
    json_auto_t *outcome = JSON_OBJECT({"result", json_object()}, {"blocks", json_incref(content)});
    bool whole = json_array_size(content) <= LIMIT_REPLY_BLOCKS && outcome_is_sound(outcome, blob);
    if (!whole)
        error_fill(err, ERROR_FAILED, "its reply has content other than text and whole images");
    return whole ? json_incref(result) : NULL;
}

/* No string holds a line end, so a stray quote between events hides nothing. */
bool client_check_values(const char *body, size_t size, struct error *err)
{
    if (size <= LIMIT_RESPONSE_VALUES)
        return true;
    size_t values = 0;
    bool in_string = false;
    for (size_t at = 0; at < size; at++) {
        char byte = body[at];
        if (byte == '\n')
            in_string = false;
        else if (byte == '"')
            in_string = !in_string;
        else if (!in_string)
            values += byte == ',' || byte == '[' || byte == '{';
        else if (byte == '\\' && at + 1 < size && body[at + 1] != '\n')
            at++;
        else
            at += base64_span(body + at + 1, size - at - 1); /* an image is passed at once */
    }
    return values <= LIMIT_RESPONSE_VALUES ||
           error_set(err, ERROR_RESOURCE,
                     "its answer is over the limit of %d JSON values (LIMIT_RESPONSE_VALUES)",
                     LIMIT_RESPONSE_VALUES);
}
