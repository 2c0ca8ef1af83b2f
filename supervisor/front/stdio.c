#include "supervisor/front/stdio.h"

#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "mcp/lines.h"
#include "supervisor/fleet/router.h"
#include "supervisor/front/session.h"
#include "supervisor/front/stream.h"

static struct {
    struct owner owner;
    struct session session;
    struct stream stream;
    struct lines lines;
    int output_flags;
} client;

static void send_line(UNUSED void *arg, struct buf *parts, size_t count)
{
    buf_add_text(&parts[count - 1], "\n");
    for (size_t i = 0; i < count; i++)
        stream_add(&client.stream, &parts[i]);
    stream_flush(&client.stream);
}

static void on_line(UNUSED void *arg, json_t *message, json_t *refusal)
{
    static const struct mcp_sink sink = {send_line};
    if (refusal)
        mcp_sink_send(&sink, json_incref(refusal));
    else
        mcp_server_receive(&client.session.mcp, message, &sink);
}

static void on_input(UNUSED void *arg, const char *bytes, size_t size)
{
    lines_feed(&client.lines, bytes, size, on_line, NULL);
}

static void on_gone(UNUSED void *arg)
{
    lines_end(&client.lines, on_line, NULL);
    stdio_shut_down(NULL);
}

static void on_backlog(UNUSED void *arg)
{
    router_hold(&client.owner, client.stream.behind);
}

void stdio_open(void)
{
    client.output_flags = fcntl(STDOUT_FILENO, F_GETFL);
    /* The flag would reach whoever shares a terminal with us, and a terminal keeps reading. */
    if (!isatty(STDOUT_FILENO))
        fd_set_nonblocking(STDOUT_FILENO);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB); /* a screenshot then goes in one write */
    client.session.owner = &client.owner;
    client.stream =
        (struct stream){STDIN_FILENO, STDOUT_FILENO, NULL, on_input, on_gone, on_backlog};
    session_open(&client.session);
    stream_open(&client.stream);
}

static void on_flushed(UNUSED void *arg)
{
    fcntl(STDOUT_FILENO, F_SETFL, client.output_flags);
    loop_stop();
}

static void on_fleet_closed(UNUSED void *arg)
{
    if (client.stream.unread)
        stream_close(&client.stream, on_flushed);
}

void stdio_shut_down(UNUSED void *unused)
{
    if (client.stream.unread)
        stream_stop_reading(&client.stream);
    router_close(on_fleet_closed);
}
