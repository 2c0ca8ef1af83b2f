#include "actors/computer/helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/computer/await.h"
#include "actors/computer/driver/connection.h"
#include "actors/computer/journal.h"
#include "actors/computer/uplink.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/child.h"
#include "actors/runtime/process/process.h"
#include "proto/calls.h"
#include "proto/limits.h"
#include "proto/text.h"

#define KILLED_WAIT_MS 5000
#define STATUS_WAIT_MS 1000

/* The tail is kept this much longer, so that cutting it cannot split a token before redaction. */
#define TAIL_MARGIN_BYTES 512

static struct {
    bool unspawned, ended;
    bool status_settled; /* we have it, or never will */
    bool spoke;          /* its line has come, or never will */
    json_t *address;
    struct error refusal; /* where it spoke and there is no address */
    struct child_watch process;
    struct watch out, err;
    struct buf tail;
    void (*on_loss)(const char *cause);
} helper;

static char *last_line(void)
{
    json_auto_t *tail = json_bytes(buf_text(&helper.tail), helper.tail.size);
    connection_redact(tail);
    return text_last_line(json_string_value(tail));
}

static bool read_stderr(void)
{
    char bytes[LIMIT_HELPER_TAIL_BYTES];
    ssize_t got = read(ACTOR_FD_HELPER_ERR, bytes, sizeof(bytes));
    if (got > 0)
        buf_add_tail(&helper.tail, bytes, (size_t)got, LIMIT_HELPER_TAIL_BYTES + TAIL_MARGIN_BYTES);
    else if (got == 0 || errno != EAGAIN)
        watch_stop(&helper.err);
    return got > 0;
}

static void on_stderr(UNUSED void *arg)
{
    if (!read_stderr() || helper.spoke)
        return;
    AUTO_FREE char *line = last_line();
    uplink_set_line(line);
}

static void take_line(const char *bytes, size_t size)
{
    static const char *const facts[] = {COMPUTER_FACTS};
    json_auto_t *line = json_parse(bytes, size);
    if (json_to_error(line, &helper.refusal))
        return;
    if (connection_open(line)) {
        helper.address = json_incref(line);
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            uplink_set(facts[i], json_format("%.1000s", json_get_text(line, facts[i], "")));
        uplink_report();
    } else {
        /* It is not quoted: it may hold the token. */
        error_fill(&helper.refusal, ERROR_FAILED,
                   "The helper printed a line that names neither a computer nor an error.");
    }
}

/* The line is only peeked at, so that it is still there for the next actor. */
static void peek_line(void)
{
    if (helper.spoke)
        return;
    AUTO_FREE char *bytes = xalloc(LIMIT_HELPER_LINE_BYTES);
    ssize_t got =
        recv(ACTOR_FD_HELPER_OUT, bytes, LIMIT_HELPER_LINE_BYTES, MSG_PEEK | MSG_DONTWAIT);
    const char *end = got > 0 ? memchr(bytes, '\n', (size_t)got) : NULL;
    helper.spoke = end || got == LIMIT_HELPER_LINE_BYTES;
    if (helper.spoke)
        take_line(bytes, end ? (size_t)(end - bytes) : 0);
}

static char *describe_end(void)
{
    AUTO_FREE char *line = last_line();
    size_t size = strlen(line);
    if (size > 0 && line[size - 1] == '.')
        line[size - 1] = '\0';
    int status = journal->helper_reaped ? journal->helper_status : -1;
    bool told_why = *line && (status == -1 || WIFEXITED(status));
    if (status == 0 && told_why)
        return TAKE(line);
    return xformat("its helper %s%s%s", child_ending(status).text, told_why ? ": " : "",
                   told_why ? line : "");
}

void helper_learn_status(int status)
{
    journal->helper_status = status;
    journal->helper_reaped = helper.status_settled = true;
}

void helper_expect_no_status(void)
{
    helper.status_settled = true;
}

static void on_ended(UNUSED void *arg, int status)
{
    if (status != -1)
        helper_learn_status(status);
    helper.ended = true;
    watch_stop(&helper.out);
    for (int reads = 0; reads < 64 && read_stderr();)
        reads++;
    peek_line();
    AUTO_FREE char *cause = describe_end();
    if (helper.address)
        helper.on_loss(cause);
    else if (!helper.spoke)
        error_fill(&helper.refusal, ERROR_FAILED, "The computer did not come up: %s.", cause);
    helper.spoke = true;
}

static bool has_hung_up(void)
{
    return poll(&(struct pollfd){.fd = ACTOR_FD_HELPER_OUT, .events = POLLRDHUP}, 1, 0) == 1;
}

/* Where its pid is not known, the end of its stdout stands for its own. */
static void on_stdout(UNUSED void *arg)
{
    peek_line();
    if (helper.process.pid == 0 && has_hung_up())
        on_ended(NULL, -1);
}

static void follow(void)
{
    uplink_set("helper_pid", json_integer(journal->helper_pid));
    uplink_report();
    fd_set_nonblocking(ACTOR_FD_HELPER_ERR);
    watch_start(&helper.err, ACTOR_FD_HELPER_ERR, EV_READ, on_stderr, NULL);
    watch_start(&helper.out, ACTOR_FD_HELPER_OUT, EV_READ | EV_ET, on_stdout, NULL);
}

void helper_open(bool first, void (*on_loss)(const char *cause))
{
    helper.on_loss = on_loss;
    helper.unspawned = first;
    if (first)
        return;
    helper.status_settled |= journal->helper_reaped || journal->helper_pid == 0;
    /* While its stdout is open it lives, so the pid that was just opened is still its own. */
    if (journal->helper_pid > 0 &&
        child_watch(&helper.process, journal->helper_pid, on_ended, NULL) && has_hung_up())
        child_unwatch(&helper.process);
    follow();
    on_stdout(NULL);
}

static void close_its_ends(void)
{
    helper.unspawned = false;
    for (int fd = ACTOR_FD_SPAWN_IN; fd < ACTOR_FD_COUNT; fd++)
        close(fd);
}

static bool spawn(const json_t *plan, struct error *err)
{
    AUTO_FREE char *program = places_program("carrel-helper");
    AUTO_FREE char *plan_path = journal_path("plan.json");
    const struct child_spec spec = {
        .argv = (const char *[]){program, "up", journal_folder(), NULL},
        .fds = {ACTOR_FD_SPAWN_IN, ACTOR_FD_SPAWN_OUT, ACTOR_FD_SPAWN_ERR},
        .fd_count = 3,
        .new_session = true, /* clients signal the server's whole process group */
    };
    pid_t pid = file_write_json(AT_FDCWD, plan_path, plan, err) ? child_spawn(&spec, err) : -1;
    if (pid < 0)
        return error_prefix(err, "The computer did not come up");
    journal->helper_pid = pid;
    close_its_ends();
    child_watch(&helper.process, pid, on_ended, NULL);
    follow();
    return true;
}

const json_t *helper_bring_up(const json_t *plan, struct error *err)
{
    if (helper.unspawned && !spawn(plan, err))
        return NULL;
    if (!await_flag(&helper.spoke, AWAIT_FOREVER, err))
        return NULL;
    if (!helper.address)
        *err = helper.refusal;
    return helper.address;
}

const json_t *helper_address(void)
{
    return helper.address;
}

static bool is_stopped(pid_t pid)
{
    struct process process;
    return process_read(pid, &process) && process.state == 'T';
}

bool helper_await_end(int64_t patience_ms)
{
    if (helper.unspawned) {
        close_its_ends();
        helper.ended = helper.status_settled = true;
    }
    if (helper.process.pid > 0 && is_stopped(helper.process.pid))
        patience_ms = 0;
    if (!await_flag_anyway(&helper.ended, patience_ms) && helper.process.pid > 0) {
        kill(-helper.process.pid, SIGKILL);
        await_flag_anyway(&helper.ended, KILLED_WAIT_MS);
    }
    await_flag_anyway(&helper.status_settled, STATUS_WAIT_MS);
    int status = journal->helper_status;
    return journal->helper_reaped && WIFEXITED(status) &&
           (WEXITSTATUS(status) == EXIT_TORN_DOWN || WEXITSTATUS(status) == EXIT_NEVER_UP);
}

json_t *helper_describe_output(void)
{
    json_auto_t *tail = json_bytes(buf_text(&helper.tail), helper.tail.size);
    connection_redact(tail);
    const char *text = json_string_value(tail);
    size_t size = json_string_length(tail);
    size_t cut = size - MIN(size, LIMIT_HELPER_TAIL_BYTES);
    while (cut < size && (text[cut] & 0xc0) == 0x80)
        cut++;
    int status = journal->helper_status;
    bool exited = journal->helper_reaped && WIFEXITED(status);
    const char *signal_name =
        journal->helper_reaped && !exited ? sigabbrev_np(WTERMSIG(status)) : NULL;
    return JSON_OBJECT(
        {"stdout", json_string("")}, {"stderr", json_bytes(text + cut, size - cut)},
        {"truncated", json_boolean(cut > 0)},
        {"exit_code", json_or_null(exited ? json_integer(WEXITSTATUS(status)) : NULL)},
        {"signal", json_or_null(signal_name ? json_format("SIG%s", signal_name) : NULL)});
}
