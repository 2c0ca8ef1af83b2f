#include "mcp/lines.h"

#include "mcp/rpc.h"
#include "proto/limits.h"
#include "proto/text.h"

static void end_member(struct lines *lines)
{
    static const char id[] = "\"id\":";
    if (lines->member_size < sizeof(lines->member) && lines->member_size > strlen(id) &&
        memcmp(lines->member, id, strlen(id)) == 0) {
        buf_truncate(&lines->id_member, 0);
        buf_format(&lines->id_member, "{%.*s}", (int)lines->member_size, lines->member);
    }
    lines->member_size = 0;
}

static void scan(struct lines *lines, char byte)
{
    if (lines->in_string) {
        lines->in_string = lines->escaped || byte != '"';
        lines->escaped = !lines->escaped && byte == '\\';
    } else if (byte == '{' || byte == '[') {
        lines->depth += lines->depth < INT32_MAX;
        lines->deepest = MAX(lines->deepest, lines->depth);
        return;
    } else if (byte == '}' || byte == ']' || byte == ',') {
        if (lines->depth == 1)
            end_member(lines);
        lines->depth -= byte != ',' && lines->depth > 0;
        return;
    } else if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') {
        return;
    } else {
        lines->in_string = byte == '"';
    }
    if (lines->depth == 1 && lines->member_size < sizeof(lines->member))
        lines->member[lines->member_size++] = byte;
}

/* With the id, where the outline is whole, the client's call fails instead of waiting for ever. */
static json_t *refuse(const struct lines *lines, int code, const char *why)
{
    json_auto_t *outline = json_parse(lines->id_member.data, lines->id_member.size);
    struct rpc_request request;
    rpc_read_request(outline, &request);
    return rpc_error(lines->depth == 0 ? request.id : NULL, code, "%s", why);
}

static json_t *parse(const struct lines *lines, json_t **refusal)
{
    const char *text = buf_text(&lines->line);
    size_t skipped = text_starts(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    AUTO_FREE char *why = NULL;
    int code = RPC_INVALID_REQUEST;
    json_error_t fault;
    json_t *message = NULL;
    if (lines->size > LIMIT_REQUEST_BYTES) {
        why =
            xformat("The request is over the limit of %zu MiB a line.", LIMIT_REQUEST_BYTES / MIB);
    } else if (lines->deepest > LIMIT_JSON_DEPTH) {
        why = xformat("The request is nested over the limit of %d deep.", LIMIT_JSON_DEPTH);
    } else if (lines->alone || strspn(text, " \t\r") < lines->size) {
        message = json_loadb(text + skipped, lines->size - skipped,
                             JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
        code = RPC_PARSE_ERROR;
        why = message ? NULL
                      : xformat("The %s is not JSON: %s, at byte %d.%s",
                                lines->alone ? "body" : "line", fault.text, fault.position,
                                lines->alone ? "" : " Send one message a line.");
    }
    *refusal = why ? refuse(lines, code, why) : NULL;
    return message;
}

void lines_end(struct lines *lines, lines_fn *fn, void *arg)
{
    json_auto_t *refusal = NULL;
    json_auto_t *message = parse(lines, &refusal);
    buf_free(&lines->line);
    buf_free(&lines->id_member);
    *lines = (struct lines){0};
    if (message || refusal)
        fn(arg, message, refusal);
}

void lines_take_whole(struct buf *message, lines_fn *fn, void *arg)
{
    struct lines lines = {.alone = true, .size = message->size};
    lines.line = buf_move(message);
    for (size_t at = 0; at < lines.size; at++)
        scan(&lines, lines.line.data[at]);
    lines_end(&lines, fn, arg);
}

void lines_feed(struct lines *lines, const char *bytes, size_t size, lines_fn *fn, void *arg)
{
    for (size_t at = 0; at < size; at++) {
        size_t start = at;
        for (; at < size && bytes[at] != '\n'; at++)
            scan(lines, bytes[at]);
        lines->size += at - start;
        if (lines->size <= LIMIT_REQUEST_BYTES)
            buf_add(&lines->line, bytes + start, at - start);
        else
            buf_free(&lines->line);
        if (at < size)
            lines_end(lines, fn, arg);
    }
}
