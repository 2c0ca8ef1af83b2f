/* POST /mcp. Each is a session of its own, which lasts until its calls are over. So the server
 * keeps nothing for a client between requests, and an Mcp-Session-Id never ends: it only tells
 * which requests a legacy client's cancel can mean, and how that client wants its images. */
#include <strings.h>

#include "mcp/http.h"
#include "mcp/lines.h"
#include "proto/text.h"
#include "supervisor/front/http/routes.h"
#include "supervisor/front/session.h"

#define LIMIT_POLICY_REQUEST_BYTES (4 * MIB)
#define LIMIT_ARRIVING_BODY_BYTES (64 * MIB) /* of a party */
#define LIMIT_BATCH_ANSWER_BYTES (64 * MIB)
#define HEARTBEAT_MS 15000
#define SESSION_DIGITS 32
#define DROPS_IMAGES_MARK "-i"

struct post {
    LIST_ENTRY(post) link;
    struct connection *connection; /* NULL once it is answered, or has gone */
    struct party *party;
    size_t body_bytes, body_limit;
    char *server_url, *computer_id, *session_id;
    struct session session;
    struct mcp_sink sink;
    bool modern, initializes, may_stream, streaming;
    struct timer heartbeat, review;
};

static LIST_HEAD(, post) posts;

static void count_body(struct post *post, size_t size)
{
    post->party->body_bytes += size - post->body_bytes;
    post->body_bytes = size;
}

/* Ends a post whose calls are over. A notification, or a call that was cancelled, has no reply. */
static void review(void *arg)
{
    struct post *post = arg;
    if (!TAILQ_EMPTY(&post->session.mcp.calls))
        return;
    if (post->connection && post->streaming)
        connection_end(post->connection);
    else if (post->connection)
        connection_reply(post->connection, HTTP_STATUS_ACCEPTED, NULL, NULL, 0);
    count_body(post, 0);
    timer_stop(&post->heartbeat);
    LIST_REMOVE(post, link);
    free(post->server_url);
    free(post->computer_id);
    free(post->session_id);
    free(post);
}

static void review_soon(struct post *post)
{
    timer_start(&post->review, 0, review, post);
}

static void begin_stream(struct post *post)
{
    if (post->streaming)
        return;
    post->streaming = true;
    connection_add_header(post->connection, "X-Accel-Buffering", "no");
    connection_begin(post->connection, HTTP_STATUS_OK, "text/event-stream", LENGTH_UNKNOWN);
}

static void send_event(struct post *post, struct buf *parts, size_t count)
{
    AUTO_FREE struct buf *event = xalloc((count + 2) * sizeof(*event));
    buf_add_text(&event[0], "event: message\ndata: ");
    for (size_t i = 0; i < count; i++)
        event[i + 1] = buf_move(&parts[i]);
    buf_add_text(&event[count + 1], "\n\n");
    begin_stream(post);
    connection_send(post->connection, event, count + 2);
}

/* Proxies and clients give up on a request of which they hear nothing. */
static void on_heartbeat(void *arg)
{
    struct post *post = arg;
    if (!post->connection)
        return;
    struct buf comment = {0};
    buf_add_text(&comment, ":\n\n");
    begin_stream(post);
    connection_send(post->connection, &comment, 1);
    timer_start(&post->heartbeat, HEARTBEAT_MS, on_heartbeat, post);
}

static void send_reply(struct post *post, int status, struct buf *parts, size_t count)
{
    if (post->connection && post->streaming) {
        send_event(post, parts, count);
        connection_end(post->connection);
    } else if (post->connection) {
        connection_reply(post->connection, status, "application/json", parts, count);
    }
    for (size_t i = 0; i < count; i++)
        buf_free(&parts[i]);
    post->connection = NULL;
    review_soon(post);
}

static void on_result(void *post, struct buf *parts, size_t count)
{
    send_reply(post, HTTP_STATUS_OK, parts, count);
}

static void issue_session_id(const struct post *post)
{
    char digits[SESSION_DIGITS + 1];
    text_random_hex(digits, SESSION_DIGITS);
    AUTO_FREE char *id =
        xformat("%s%s", digits, post->session.mcp.client_drops_images ? DROPS_IMAGES_MARK : "");
    connection_add_header(post->connection, "Mcp-Session-Id", id);
}

static void on_message(void *arg, json_t *taken)
{
    struct post *post = arg;
    json_auto_t *message = taken;
    AUTO_BUF struct buf text = {0};
    json_write(&text, message);
    if (post->initializes && json_object_get(message, "result"))
        issue_session_id(post);
    if (!json_object_get(message, "method"))
        send_reply(post, mcp_http_status(message, post->modern), &text, 1);
    else if (post->connection && post->may_stream && connection_backlog(post->connection) == 0)
        send_event(post, &text, 1);
}

/* The call that it means, if any, is another post's. */
static void pass_on_cancel(const struct post *post, const json_t *message)
{
    struct post *other;
    LIST_FOREACH (other, &posts, link) {
        if (other->party != post->party || !text_is(other->session_id, post->session_id) ||
            (post->computer_id && !text_is(other->computer_id, post->computer_id)) ||
            TAILQ_EMPTY(&other->session.mcp.calls))
            continue;
        mcp_server_receive(&other->session.mcp, message, &other->sink);
        review_soon(other);
    }
}

static void on_parsed(void *arg, json_t *message, json_t *unreadable)
{
    struct post *post = arg;
    const struct http_request *request = connection_request(post->connection);
    const struct mcp_headers headers = {http_request_header(request, "MCP-Protocol-Version"),
                                        http_request_header(request, "Mcp-Method"),
                                        http_request_header(request, "Mcp-Name")};
    json_t *refusal = unreadable ? json_incref(unreadable) : mcp_http_check(&headers, message);
    const char *method = json_get_text(message, "method", NULL);
    post->modern = refusal || mcp_http_is_modern(message);
    post->initializes = !post->modern && text_is(method, "initialize");
    if (json_array_size(message) > 0)
        post->session.mcp.budget =
            MIN(post->session.mcp.budget,
                MAX(LIMIT_BATCH_ANSWER_BYTES / json_array_size(message), MIB));
    if (post->may_stream)
        timer_start(&post->heartbeat, HEARTBEAT_MS, on_heartbeat, post);
    if (refusal)
        on_message(post, refusal);
    else if (post->session_id && text_is(method, "notifications/cancelled") &&
             !json_object_get(message, "id"))
        pass_on_cancel(post, message);
    else
        mcp_server_receive(&post->session.mcp, message, &post->sink);
    review_soon(post);
}

static void on_input(void *arg)
{
    struct post *post = arg;
    struct http_request *request = connection_request(post->connection);
    count_body(post, request->body.size);
    if (MAX(request->length, request->body.size) > post->body_limit) {
        connection_refuse(TAKE(post->connection), HTTP_STATUS_PAYLOAD_TOO_LARGE,
                          "The request is over the limit of %zu MiB. Files go to PUT " ROUTE_FILES
                          ".",
                          post->body_limit / MIB);
        review_soon(post);
    } else if (request->whole) {
        count_body(post, 0);
        connection_take_input(post->connection, true); /* or a hang-up would not be seen */
        lines_take_whole(&request->body, on_parsed, post);
    } else if (post->party->body_bytes > LIMIT_ARRIVING_BODY_BYTES && post->body_bytes > 64 * KIB) {
        connection_refuse(
            TAKE(post->connection), HTTP_STATUS_TOO_MANY_REQUESTS,
            "This token has over %zu MiB of requests on their way. Send fewer large ones at once.",
            LIMIT_ARRIVING_BODY_BYTES / MIB);
        count_body(post, 0);
        review_soon(post);
    } else {
        connection_take_input(post->connection, true);
    }
}

/* To hang up is how a modern client cancels. A legacy one may only have lost its connection, and
 * can still cancel by its session. */
static void on_gone(void *arg)
{
    struct post *post = arg;
    post->connection = NULL;
    if (post->modern) {
        session_cancel_unkeyed(&post->session);
        session_close(&post->session);
    }
    review_soon(post);
}

static char *copy_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

void serve_mcp(const struct visit *visit)
{
    const struct http_request *request = connection_request(visit->connection);
    const char *type = http_request_header(request, "Content-Type"),
               *accepted = http_request_header(request, "Accept");
    if (!type || strncasecmp(type, "application/json", strlen("application/json")) != 0) {
        connection_refuse(visit->connection, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE,
                          "Send the header \"Content-Type: application/json\".");
        return;
    }
    struct account *account = visit->bearer.account;
    const struct computer *computer = visit->bearer.policy_of;
    struct post *post = xalloc(sizeof(*post));
    *post = (struct post){
        .connection = visit->connection,
        .party = computer ? &account->policies : &account->clients,
        .body_limit = computer ? LIMIT_POLICY_REQUEST_BYTES : LIMIT_REQUEST_BYTES,
        .server_url = xstrdup(visit->server_url),
        .computer_id = copy_or_null(computer ? computer->id : NULL),
        .session_id = copy_or_null(http_request_header(request, "Mcp-Session-Id")),
        .sink = {on_result, post, on_message},
        .may_stream = accepted && strcasestr(accepted, "text/event-stream"),
    };
    post->session =
        (struct session){&account->owner, post->computer_id, computer != NULL, post->server_url};
    session_open(&post->session);
    post->session.mcp.client_drops_images = text_ends(post->session_id, DROPS_IMAGES_MARK);
    LIST_INSERT_HEAD(&posts, post, link);
    connection_attach(visit->connection, (struct responder){post, on_input, on_gone});
}
