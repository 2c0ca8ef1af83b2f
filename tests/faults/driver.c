#include "tests/faults/driver.h"

#include <sys/socket.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/loop/loop.h"
#include "proto/limits.h"
#include "proto/text.h"
#include "tests/faults/raw.h"

/* HTTP is spoken by hand, since no library would send it wrong. */
struct connection {
    int fd;
    struct watch reading;
    struct buf input;
};

static struct {
    struct cue *cue;
    int fd;
    struct watch accepting;
} driver;

bool driver_write(struct visit *visit, int status, size_t announced, const struct buf *body)
{
    AUTO_BUF struct buf bytes = {0};
    buf_format(
        &bytes,
        "HTTP/1.1 %d Status\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
        status, announced);
    buf_add(&bytes, buf_text(body), body->size);
    return fd_write_all(visit->fd, bytes.data, bytes.size);
}

void driver_answer(struct visit *visit)
{
    AUTO_BUF struct buf body = {0};
    json_write(&body, visit->answer);
    driver_write(visit, 200, body.size, &body);
}

json_t *driver_image_of(const json_t *answer)
{
    return json_array_get(json_object_get(json_object_get(answer, "result"), "content"), 1);
}

static json_t *call_tool(const json_t *params)
{
    const json_t *arguments = json_object_get(params, "arguments");
    const char *text = json_get_text(arguments, "text", NULL);
    int64_t number = text ? strtoll(text, NULL, 10) : 0;
    if (number > 0 && driver.cue->applied < MOST_LEDGER_ENTRIES) {
        driver.cue->ledger[driver.cue->applied] = number;
        driver.cue->applied++;
    }
    json_t *content = json_pack("[{ssss}]", "type", "text", "text", "Done");
    if (!text || json_get_bool(arguments, "screenshot"))
        json_array_append_new(content, json_pack("{ssssss}", "type", "image", "mimeType",
                                                 "image/png", "data", DRIVER_DRAWN_PNG));
    return json_pack("{sos{sIsssisi}}", "content", content, "structuredContent", "typed",
                     (json_int_t)number, "frame_id", "f1", "width", 2, "height", 1);
}

static json_t *work(const char *head, const json_t *body)
{
    if (text_starts(head, "GET /.well-known/"))
        return json_pack("{s{s[{ss}]}}", "capabilities", "extensions", "uri",
                         "urn:carrel:guest/v1");
    if (!text_starts(head, "POST /mcp "))
        return json_pack("{sbs[]}", "ready", true, "checks");
    return json_pack("{sssO*so}", "jsonrpc", "2.0", "id", json_object_get(body, "id"), "result",
                     text_is(json_get_text(body, "method", NULL), "tools/call")
                         ? call_tool(json_object_get(body, "params"))
                         : json_pack("{ss}", "protocolVersion", "2025-06-18"));
}

/* Gives whether the connection stays open. */
static bool serve(int fd, const char *head, const json_t *body)
{
    struct cue *cue = driver.cue;
    size_t applied = cue->applied;
    json_auto_t *answer = work(head, body);
    struct visit visit = {cue, fd, answer};
    bool is_action = cue->applied > applied;
    bool is_chance = is_action || cue->phase == PHASE_BOOTING;
    if (is_chance)
        cue_pass_gate(cue, is_action ? PHASE_ACTING : PHASE_BOOTING);
    if (cue->mute)
        cue->mute = false;
    else if (is_chance && cue_fault(cue)->misanswer && cue_fire(cue))
        cue_fault(cue)->misanswer(&visit);
    else
        driver_answer(&visit);
    return !visit.hang_up;
}

/* The same. The actor sends no request before the last one on its connection is answered. */
static bool serve_if_whole(struct connection *connection)
{
    static const char length_header[] = "\r\nContent-Length:", head_end[] = "\r\n\r\n";
    const char *head = connection->input.data, *body = strstr(head, head_end);
    if (!body)
        return true;
    body += strlen(head_end);
    const char *length = strcasestr(head, length_header);
    size_t size = length ? strtoul(length + strlen(length_header), NULL, 10) : 0;
    if (connection->input.size < (size_t)(body - head) + size)
        return true;
    json_auto_t *value = json_parse(body, size);
    bool stays = serve(connection->fd, head, value);
    buf_truncate(&connection->input, 0);
    return stays;
}

static void on_readable(void *arg)
{
    struct connection *connection = arg;
    if (fd_read_some(connection->fd, &connection->input, 256 * KIB) > 0 &&
        serve_if_whole(connection))
        return;
    watch_stop(&connection->reading);
    close(connection->fd);
    buf_free(&connection->input);
    free(connection);
}

static void on_connection(UNUSED void *arg)
{
    struct connection *connection = xalloc(sizeof(*connection));
    connection->fd = accept4(driver.fd, NULL, NULL, SOCK_CLOEXEC);
    watch_start(&connection->reading, connection->fd, EV_READ, on_readable, connection);
}

void driver_open(struct cue *cue)
{
    driver.cue = cue;
    driver.fd = raw_listen(cue->folder, DRIVER_SOCKET);
    watch_start(&driver.accepting, driver.fd, EV_READ, on_connection, NULL);
}
