#include "actors/runtime/http/http_request.h"

#include <strings.h>

#include "proto/limits.h"

#define LIMIT_HEAD_BYTES (16 * KIB)

static int on_target(http_parser *parser, const char *bytes, size_t size)
{
    buf_add(&((struct http_request *)parser->data)->target, bytes, size);
    return 0;
}

static void end_piece(struct http_request *request)
{
    struct buf *piece = &request->piece;
    while (request->in_value && piece->size > 0 && strchr(" \t", piece->data[piece->size - 1]))
        buf_truncate(piece, piece->size - 1);
    words_add(&request->headers, buf_text(piece));
    buf_free(piece);
    request->in_value = !request->in_value;
}

/* What comes after the head is a trailer, which is dropped. */
static int add_piece(http_parser *parser, bool of_value, const char *bytes, size_t size)
{
    struct http_request *request = parser->data;
    if (request->has_head)
        return 0;
    if (request->in_value != of_value)
        end_piece(request);
    buf_add(&request->piece, bytes, size);
    return memchr(bytes, '\0', size) != NULL;
}

static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    return add_piece(parser, false, bytes, size);
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    return add_piece(parser, true, bytes, size);
}

static bool is_visible(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)bytes[i] <= ' ' || bytes[i] == '\x7f')
            return false;
    return size > 0;
}

static size_t count_headers(const struct http_request *request, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < request->headers.count; i += 2)
        count += strcasecmp(request->headers.items[i], name) == 0;
    return count;
}

/* These are what a proxy in front might read otherwise than we do. NULL if there is none. */
static const char *find_ambiguity(const struct http_request *request)
{
    static const char *const single[] = {"Host", "Origin", "Authorization", "Transfer-Encoding"};
    if (request->parser.http_major != 1)
        return "only HTTP/1.1 is spoken here";
    if (!is_visible(request->target.data, request->target.size))
        return "its target has a control character";
    if (request->headers.count % 2 != 0)
        return "a header has no value";
    for (size_t i = 0; i < request->headers.count; i += 2)
        if (!is_visible(request->headers.items[i], strlen(request->headers.items[i])) ||
            strpbrk(request->headers.items[i + 1], "\r\n"))
            return "a header has a space in its name, or a line end in its value";
    for (size_t i = 0; i < COUNT_OF(single); i++)
        if (count_headers(request, single[i]) > 1)
            return "it repeats a header that may come only once";
    const char *encoding = http_request_header(request, "Transfer-Encoding");
    if (encoding ? strcasecmp(encoding, "chunked") != 0 || !request->chunked : request->chunked)
        return "its Transfer-Encoding is not chunked";
    return NULL;
}

static int on_head(http_parser *parser)
{
    struct http_request *request = parser->data;
    if (request->in_value)
        end_piece(request);
    request->method = http_method_str(parser->method);
    request->chunked = parser->flags & F_CHUNKED;
    request->length = parser->flags & F_CONTENTLENGTH ? parser->content_length : 0;
    request->is_1_0 = parser->http_minor == 0;
    request->keeps_alive = !request->is_1_0 && http_should_keep_alive(parser);
    request->asks_upgrade = parser->upgrade;
    if ((request->why = find_ambiguity(request)))
        return -1;
    request->has_head = true;
    if (request->chunked || request->length > 0)
        http_parser_pause(parser, 1);
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    buf_add(&((struct http_request *)parser->data)->body, bytes, size);
    return 0;
}

static int on_end(http_parser *parser)
{
    ((struct http_request *)parser->data)->whole = true;
    http_parser_pause(parser, 1);
    return 0;
}

size_t http_request_feed(struct http_request *request, const char *bytes, size_t size)
{
    static const http_parser_settings hooks = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    if (size == 0 || request->whole || request->refusal)
        return 0;
    if (!request->begun) {
        http_parser_set_max_header_size(LIMIT_HEAD_BYTES);
        http_parser_init(&request->parser, HTTP_REQUEST);
        request->begun = true;
    }
    request->parser.data = request;
    size_t used = http_parser_execute(&request->parser, &hooks, bytes, size);
    enum http_errno fault = HTTP_PARSER_ERRNO(&request->parser);
    if (fault == HPE_PAUSED) {
        http_parser_pause(&request->parser, 0);
    } else if (fault != HPE_OK) {
        request->refusal = fault == HPE_HEADER_OVERFLOW
                               ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE
                               : HTTP_STATUS_BAD_REQUEST;
        request->why = request->why ? request->why : http_errno_description(fault);
    }
    return used;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    for (size_t i = 0; i + 1 < request->headers.count; i += 2)
        if (strcasecmp(request->headers.items[i], name) == 0)
            return request->headers.items[i + 1];
    return NULL;
}

bool http_is_hop_header(const char *name)
{
    static const char *const names[] = {
        "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "TE",
        "Upgrade",    "Expect"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

void http_request_free(struct http_request *request)
{
    buf_free(&request->target);
    words_free(&request->headers);
    buf_free(&request->body);
    buf_free(&request->piece);
    *request = (struct http_request){0};
}
