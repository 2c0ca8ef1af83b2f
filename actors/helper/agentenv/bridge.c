#include "actors/helper/agentenv/bridge.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/helper/output.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/child.h"
#include "proto/calls.h"
#include "proto/limits.h"
#include "proto/text.h"

/* What prints rubbish is not computer.py, and has no teardown to wait for. */
#define RUBBISH_PATIENCE_MS 2000

#define FAILURE "agentenv did not bring the computer up: "

static struct {
    struct child_watch process;
    int status;
    int stdin_fd, stdout_fd;
    struct watch watch;
    struct buf unread;
    struct output log;
    bridge_sandbox_fn *on_sandbox;

    bool settled, rubbish, closing;
    json_t *address;
    struct error refusal; /* where it has settled with no address */
} bridge = {.stdin_fd = -1, .stdout_fd = -1};

static bool is_url(const json_t *line, const char *member)
{
    return text_matches(json_get_text(line, member, NULL), "^https?://[^[:space:][:cntrl:]]+$");
}

static void take_line(const char *bytes, size_t size)
{
    json_auto_t *line = json_parse(bytes, size);
    const char *failure = json_get_text(line, "error", NULL);
    const char *making = json_get_text(line, "making", NULL);
    const char *sandbox_id = json_get_text(line, "sandbox_id", making);
    if (sandbox_id)
        bridge.on_sandbox(sandbox_id);
    if (making || bridge.settled)
        return;
    bridge.settled = true;
    if (failure) {
        error_fill(&bridge.refusal, ERROR_FAILED, FAILURE "%s%s", failure,
                   text_ends(failure, ".") ? "" : ".");
    } else if (sandbox_id && is_url(line, "base_url") && is_url(line, "mcp_url")) {
        bridge.address = json_incref(line);
    } else {
        /* It is not quoted: it may hold the token. */
        bridge.rubbish = !sandbox_id;
        error_fill(&bridge.refusal, ERROR_FAILED,
                   FAILURE "its Python printed a line that names neither a computer nor an error. "
                           "Check REA_AGENT_ENV_COMMAND, and that its Python prints nothing when "
                           "it starts.");
    }
}

static bool read_some(void)
{
    struct buf *unread = &bridge.unread;
    ssize_t got = fd_read_some(bridge.stdout_fd, unread, LIMIT_HELPER_LINE_BYTES);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        watch_stop(&bridge.watch);
    for (const char *end; (end = memchr(buf_text(unread), '\n', unread->size));) {
        take_line(unread->data, (size_t)(end - unread->data));
        buf_drop_front(unread, (size_t)(end - unread->data) + 1);
    }
    if (unread->size > LIMIT_HELPER_LINE_BYTES) {
        take_line("", 0);
        buf_truncate(unread, 0);
    }
    return got > 0;
}

static void on_stdout(UNUSED void *arg)
{
    read_some();
}

static void on_ended(UNUSED void *arg, int status)
{
    bridge.status = status;
    read_some(); /* one read takes all that a pipe holds */
    output_close(&bridge.log);
    AUTO_FREE char *said = text_last_line(buf_text(&bridge.log.kept));
    AUTO_FREE char *end =
        xformat("%s%s%s", child_ending(status).text, *said ? ", and last said: " : ".", said);
    if (!bridge.settled)
        error_fill(&bridge.refusal, ERROR_FAILED, FAILURE "its Python %s", end);
    else if (bridge.address && !bridge.closing)
        lifeline_cut("agentenv's Python %s", end);
    bridge.settled = true;
}

static bool spawn(const char *python, const char *bundle, struct error *err)
{
    AUTO_FD int its_stdin = -1, its_stdout = -1;
    if (!fd_pipe(&its_stdin, &bridge.stdin_fd, err) ||
        !fd_pipe(&bridge.stdout_fd, &its_stdout, err))
        return false;
    if (!output_open(&bridge.log, true, err))
        return false;
    AUTO_FREE char *script = places_program("agentenv/computer.py");
    struct child_spec spec = {
        .argv = (const char *const[]){python, script, bundle, "smoke", NULL},
        .env = (const char *const[]){"PYTHONDONTWRITEBYTECODE=1", NULL},
        .fds = {its_stdin, its_stdout, bridge.log.write_fd},
        .fd_count = 3,
        .new_session = true, /* it tears down by itself if our process group is killed */
    };
    pid_t pid = child_spawn(&spec, err);
    fd_set_nonblocking(bridge.stdout_fd);
    watch_start(&bridge.watch, bridge.stdout_fd, EV_READ, on_stdout, NULL);
    return pid > 0 && (child_watch(&bridge.process, pid, on_ended, NULL) ||
                       error_errno(err, "watch %s", python));
}

const json_t *bridge_deploy(const char *python, const char *bundle, bridge_sandbox_fn *on_sandbox,
                            struct error *err)
{
    bridge.on_sandbox = on_sandbox;
    if (spawn(python, bundle, err) && lifeline_wait_flag(&bridge.settled, err) && !bridge.address)
        *err = bridge.refusal;
    return bridge.address;
}

static void kill_group(UNUSED void *arg)
{
    if (bridge.process.pid)
        kill(-bridge.process.pid, SIGKILL);
}

bool bridge_close(void)
{
    bridge.closing = true;
    fd_close(&bridge.stdin_fd);
    struct timer patience = {0};
    timer_start(&patience, bridge.rubbish ? RUBBISH_PATIENCE_MS : LIMIT_AGENTENV_TEARDOWN_S * 1000,
                kill_group, NULL);
    while (bridge.process.pid)
        loop_turn();
    timer_stop(&patience);
    watch_stop(&bridge.watch);
    fd_close(&bridge.stdout_fd);
    buf_free(&bridge.unread);
    output_free(&bridge.log);
    json_decref(TAKE(bridge.address));
    return WIFEXITED(bridge.status) && (WEXITSTATUS(bridge.status) == EXIT_TORN_DOWN ||
                                        WEXITSTATUS(bridge.status) == EXIT_NEVER_UP);
}
