#include "actors/guest/app/checks.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "actors/guest/app/app.h"
#include "actors/guest/app/session.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

#define SHORTEST_PAUSE_MS 10
#define LONGEST_PAUSE_MS 500
#define PAUSE_SHARE 8 /* a pause is this fraction of the time that the check has been failing */

struct check_kind {
    void (*start)(struct check *check);
    bool follows_desktop;
};

struct check_list checks;

static struct {
    loop_fn *on_verdict;
    struct timer news;
    bool repeating;
} runner;

static void stop(struct check *check)
{
    check->running = false;
    timer_stop(&check->limit);
    timer_stop(&check->again);
    watch_stop(&check->connected);
    fd_close(&check->socket_fd);
    if (check->job)
        job_cancel(TAKE(check->job));
}

static void on_limit(void *arg);

static void start(void *arg)
{
    struct check *check = arg;
    if (check->running)
        return;
    check->running = true;
    timer_stop(&check->again);
    timer_start(&check->limit, LIMIT_CHECK_MS, on_limit, check);
    check->kind->start(check);
}

/* Takes `problem`. */
static void conclude(struct check *check, char *problem)
{
    stop(check);
    if (!check->problem)
        check->failing_since_ms = loop_now_ms();
    free(check->problem);
    check->problem = problem;
    check->verdict_serial = ++checks.serial;
    int64_t pause_ms = (loop_now_ms() - check->failing_since_ms) / PAUSE_SHARE;
    if (problem && runner.repeating && !check->kind->follows_desktop)
        timer_start(&check->again, MIN(MAX(pause_ms, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS), start,
                    check);
    timer_start(&runner.news, 0, runner.on_verdict, NULL);
}

static void on_limit(void *arg)
{
    struct check *check = arg;
    conclude(check, xformat("%s ran past %d s", check->name, LIMIT_CHECK_MS / 1000));
}

static void start_window(struct check *check)
{
    enum session_window window = session_look();
    AUTO_FREE char *wanted = session_describe_wanted();
    check->hopeless = window == SESSION_WINDOW_CLOSED && !app.running;
    if (window != SESSION_WINDOW_OPENING)
        conclude(check, window == SESSION_WINDOW_READY ? NULL : xformat("no %s", wanted));
}

static void on_connected(void *arg)
{
    struct check *check = arg;
    struct sockaddr_in peer;
    socklen_t size = sizeof(peer);
    bool answers = getpeername(check->socket_fd, (struct sockaddr *)&peer, &size) == 0;
    conclude(check, answers ? NULL : xformat("nothing answers on port %d", check->port));
}

static void start_port(struct check *check)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)check->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    check->socket_fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(check->socket_fd, (const struct sockaddr *)&address, sizeof(address)) < 0 &&
        errno == EINPROGRESS)
        watch_start(&check->connected, check->socket_fd, EV_WRITE, on_connected, check);
    else
        on_connected(check);
}

static void on_command_done(void *arg, struct job_result *result)
{
    struct check *check = arg;
    check->job = NULL;
    AUTO_FREE char *line = text_last_line(buf_text(&result->err));
    AUTO_FREE char *ending = WIFEXITED(result->status)
                                 ? xformat("exited %d", WEXITSTATUS(result->status))
                                 : xstrdup(child_ending(result->status).text);
    conclude(check, job_succeeded(result)
                        ? NULL
                        : xformat("%s %s%s%.300s", check->name, ending, *line ? ": " : "", line));
}

static void start_command(struct check *check)
{
    const struct job_spec spec = {
        .child = {.argv = words_list(&check->argv), .death_signal = SIGKILL},
        .output_limit = 4 * KIB,
        .keep_tail = true};
    struct error err = {0};
    check->job = job_start(&spec, on_command_done, check, &err);
    if (!check->job)
        conclude(check, xformat("%s cannot start: %s", check->name, err.text));
}

static const struct check_kind window_check = {start_window, .follows_desktop = true};
static const struct check_kind port_check = {start_port};
static const struct check_kind command_check = {start_command};

/* Takes `name`. */
static struct check *add(const struct check_kind *kind, char *name)
{
    struct check *check = &checks.items[checks.count++];
    *check = (struct check){.kind = kind, .name = name, .socket_fd = -1};
    return check;
}

static void add_command(const char *name, const json_t *command)
{
    struct words argv = {0};
    json_to_words(command, &argv);
    AUTO_FREE char *shown = words_join(words_list(&argv), " ");
    if (argv.count > 0)
        add(&command_check, xformat("%.200s", name ? name : shown))->argv = argv;
}

void checks_open(loop_fn *on_verdict)
{
    const json_t *ready = json_object_get(app.launch, "ready");
    const json_t *named = json_object_get(app.declaration, "ready_checks");
    runner.on_verdict = on_verdict;
    checks.items =
        xalloc((json_object_size(ready) + json_array_size(named) + 1) * sizeof(*checks.items));
    int port = (int)json_get_int(ready, "port", 0);
    if (json_get_bool(ready, "window"))
        add(&window_check, xstrdup("the wait for its window to respond"));
    if (port != 0)
        add(&port_check, xformat("the connection to port %d", port))->port = port;
    add_command(NULL, json_object_get(ready, "command"));
    size_t index;
    const json_t *item;
    json_array_foreach (named, index, item)
        add_command(json_get_text(item, "name", NULL), json_object_get(item, "command"));
}

void checks_run(void)
{
    for (size_t i = 0; i < checks.count; i++)
        start(&checks.items[i]);
}

void checks_repeat(bool on)
{
    runner.repeating = on;
    for (size_t i = 0; !on && i < checks.count; i++)
        timer_stop(&checks.items[i].again);
}

void checks_look_again(void)
{
    for (struct check *check = checks.items; check < checks.items + checks.count; check++) {
        if (check->kind->follows_desktop && check->running)
            check->kind->start(check);
        else if (check->kind->follows_desktop && runner.repeating)
            start(check);
    }
}

void checks_forget(void)
{
    for (struct check *check = checks.items; check < checks.items + checks.count; check++) {
        stop(check);
        free(TAKE(check->problem));
        check->verdict_serial = 0;
        check->hopeless = false;
    }
}
