#include "actors/guest/init/requests.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "actors/guest/init/pause.h"
#include "actors/guest/protocol/home.h"
#include "actors/guest/system/link.h"
#include "actors/guest/system/seed.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "proto/app/command.h"
#include "proto/text.h"

struct peer {
    LIST_ENTRY(peer) link;
    struct program *program;
    struct bufferevent *line;
    bool greeted; /* before that, LINK_SIGNAL would end it */
};

static LIST_HEAD(, peer) peers;
static json_t *boot_order;
static int seed_fd = -1;
static bool seed_is_final;
static bool life_is_new; /* until the driver has taken it on */

void requests_open(json_t *boot)
{
    boot_order = boot;
}

/* `app` is NULL for the driver. */
static void tell(const char *app)
{
    const struct peer *peer;
    LIST_FOREACH (peer, &peers, link)
        if (peer->greeted && peer->program->alive && peer->program->app == app)
            kill(peer->program->pid, LINK_SIGNAL);
}

void requests_begin_life(const json_t *life)
{
    JSON_COPY_MEMBERS(boot_order, life, "token", "renewals");
    life_is_new = true;
    pause_end_any();
    tell(NULL);
}

static void hold_services(const char *app, bool held)
{
    struct program *program;
    TAILQ_FOREACH (program, &programs, link)
        if (program->kind == PROGRAM_SERVICE && program->app == app && program->held != held)
            program_hold(program, held);
}

void requests_tell_end(const struct program *program)
{
    pause_end(program);
    if (program->kind == PROGRAM_APP)
        tell(program->app);
    if (program->kind == PROGRAM_SERVER) {
        hold_services(program->app, false);
        tell(NULL);
    }
}

static json_t *answer_hello(struct peer *peer, UNUSED const json_t *request,
                            UNUSED struct error *err)
{
    peer->greeted = true;
    return JSON_COPY_MEMBERS(json_object(), boot_order, "apps");
}

/* The driver serves nobody between this answer and its use of it. */
static json_t *answer_life(struct peer *peer, UNUSED const json_t *request, struct error *err)
{
    if (peer->program->app)
        return error_null(err, ERROR_PERMISSION_DENIED, "only the driver has the token");
    if (life_is_new)
        fd_write_all(STDOUT_FILENO, "\n", 1);
    life_is_new = false;
    return JSON_COPY_MEMBERS(json_object(), boot_order, "token", "renewals");
}

static json_t *answer_serving(UNUSED struct peer *peer, UNUSED const json_t *request,
                              UNUSED struct error *err)
{
    tell(NULL);
    return json_object();
}

static json_t *answer_launch(struct peer *peer, const json_t *request, struct error *err)
{
    struct program *app = program_find(PROGRAM_APP, peer->program->app);
    if (app->argv.count == 0)
        return error_null(err, ERROR_INVALID_ARGUMENT, "%s declares no launch", app->name);
    json_auto_t *command = json_from_words(words_list(&app->argv));
    if (!command_add_arguments(command, json_object_get(request, "arguments"), err)) {
        err->code = ERROR_INVALID_ARGUMENT;
        return NULL;
    }
    command_allow_options(command);
    struct words declared = app->argv;
    app->argv = (struct words){0};
    json_to_words(command, &app->argv);
    bool started = program_start(app, err);
    words_free(&app->argv);
    app->argv = declared;
    return started ? JSON_OBJECT({"pid", json_integer(app->pid)}) : NULL;
}

static json_t *answer_hold(struct peer *peer, const json_t *request, UNUSED struct error *err)
{
    program_reap();
    hold_services(peer->program->app, json_get_bool(request, "held"));
    return json_object();
}

static json_t *answer_pause(struct peer *peer, const json_t *request, UNUSED struct error *err)
{
    bool held = json_get_bool(request, "held");
    if (!held)
        pause_end(peer->program);
    return JSON_OBJECT({"unbroken", json_boolean(held && pause_hold(peer->program))});
}

static bool renew_seed(const struct words *paths, struct error *err)
{
    AUTO_SEED struct seed old = {0};
    int fd = seed_fd < 0 || seed_load(&old, seed_fd, err) ? seed_make(&old, paths, err) : -1;
    if (fd < 0)
        return false;
    fd_close(&seed_fd);
    seed_fd = fd;
    return true;
}

bool requests_keep_seed(struct error *err)
{
    AUTO_WORDS struct words whole_home = {0};
    words_add(&whole_home, "");
    return renew_seed(&whole_home, err);
}

void requests_adopt_seed(int fd)
{
    seed_fd = fd;
    seed_is_final = true;
}

/* Nothing is queued on the line, as each request waits for its answer. */
static json_t *answer_seed(struct peer *peer, UNUSED const json_t *request,
                           UNUSED struct error *err)
{
    if (!socket_send_fd(bufferevent_getfd(peer->line), seed_fd))
        bufferevent_write(peer->line, "", 1);
    return json_object();
}

static json_t *answer_scripted(struct peer *peer, const json_t *request, struct error *err)
{
    AUTO_WORDS struct words paths = {0};
    home_read_paths(json_object_get(request, "paths"), &paths);
    if (!peer->program->scripted && !seed_is_final && paths.count > 0) {
        pause_hold(peer->program); /* or a service could change a file as it is read */
        bool renewed = renew_seed(&paths, err);
        pause_end(peer->program);
        if (!renewed)
            return NULL;
    }
    peer->program->scripted = true;
    return json_object();
}

static json_t *list_pids(enum program_kind kind, const char *app)
{
    AUTO_PROCESSES struct process_list list = {0};
    const struct program *program;
    TAILQ_FOREACH (program, &programs, link) {
        if (program->kind != kind || program->app != app || program->starts == 0)
            continue;
        if (!list.items)
            process_list_read(&list);
        program_choose(program, &list);
    }
    process_choose_descendants(&list);
    json_t *pids = json_array();
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].chosen)
            json_array_append_new(pids, json_integer(list.items[i].pid));
    return pids;
}

static void describe_end(json_t *answer, const struct program *app)
{
    if (app->status != 0)
        JSON_PUT(answer, {"failure", json_string(child_ending(app->status).text)});
    if (WIFEXITED(app->status))
        JSON_PUT(answer, {"exit_code", json_integer(WEXITSTATUS(app->status))});
}

static json_t *answer_app(struct peer *peer, const json_t *request, struct error *err)
{
    const char *name = json_get_text(request, "app", peer->program->app);
    const struct program *app = name ? program_find(PROGRAM_APP, name) : NULL;
    if (!app)
        return error_null(err, ERROR_TARGET_UNAVAILABLE, "there is no such app");
    /* The processes first: one that ends after this is still listed, and its news will follow. */
    json_t *pids = list_pids(PROGRAM_APP, app->app);
    program_reap();
    bool running = app->alive || json_array_size(pids) > 0;
    json_t *answer = JSON_OBJECT(
        {"launches", json_integer(app->starts)}, {"pid", json_integer(app->pid)},
        {"launched_ms", json_integer((json_int_t)app->started_ms)},
        {"running", json_boolean(running)}, {"pids", pids},
        {"service_pids", list_pids(PROGRAM_SERVICE, app->app)},
        {"server_failures", json_integer(program_find(PROGRAM_SERVER, name)->quick_failures)});
    JSON_PUT(answer, {"scripted", json_boolean(peer->program->scripted)});
    if (app->starts > 0 && (!running || app->failed_alone))
        describe_end(answer, app);
    return answer;
}

/* It is asked for each input, so the processes are listed only when the last one seen has gone. */
static bool has_ended(struct program *app)
{
    struct process seen;
    if (app->starts == 0 || app->alive || (app->last_seen && process_read(app->last_seen, &seen)))
        return false;
    json_auto_t *pids = list_pids(PROGRAM_APP, app->app);
    app->last_seen = (pid_t)json_integer_value(json_array_get(pids, 0));
    return app->last_seen == 0;
}

static json_t *answer_ended(UNUSED struct peer *peer, UNUSED const json_t *request,
                            UNUSED struct error *err)
{
    json_t *names = json_array();
    struct program *program;
    program_reap();
    TAILQ_FOREACH (program, &programs, link)
        if (program->kind == PROGRAM_APP && has_ended(program))
            json_array_append_new(names, json_text(program->name));
    return JSON_OBJECT({"apps", names});
}

static json_t *answer_others(struct peer *peer, UNUSED const json_t *request,
                             UNUSED struct error *err)
{
    json_t *pids = json_array();
    const struct program *program;
    TAILQ_FOREACH (program, &programs, link) {
        if (program->kind != PROGRAM_APP || program->app == peer->program->app)
            continue;
        json_auto_t *own = list_pids(PROGRAM_APP, program->app);
        json_auto_t *of_services = list_pids(PROGRAM_SERVICE, program->app);
        json_array_extend(pids, own);
        json_array_extend(pids, of_services);
    }
    return JSON_OBJECT({"pids", pids});
}

static const char *state_of(const struct program *program)
{
    if (program->kind != PROGRAM_APP)
        return program->alive ? "running" : "restarting";
    json_auto_t *pids = list_pids(PROGRAM_APP, program->app);
    return program->starts == 0 ? "not_launched" : json_array_size(pids) ? "running" : "exited";
}

static json_t *answer_programs(UNUSED struct peer *peer, UNUSED const json_t *request,
                               UNUSED struct error *err)
{
    json_t *list = json_array();
    const struct program *program;
    TAILQ_FOREACH (program, &programs, link) {
        bool is_app = program->kind == PROGRAM_APP;
        json_array_append_new(
            list,
            JSON_OBJECT({"name", json_text(program->name)},
                        {"pid", json_or_null(program->alive ? json_integer(program->pid) : NULL)},
                        {"state", json_text(state_of(program))},
                        {"restarts", json_integer(is_app ? 0 : MAX(program->starts - 1, 0))},
                        {"own", json_boolean(!is_app && program->kind != PROGRAM_SERVICE)}));
    }
    return JSON_OBJECT({"programs", list});
}

/* An app may have the name of another program, and then it is the one meant. */
static const struct program *find_named(const char *name, struct error *err)
{
    const struct program *program = program_find(PROGRAM_APP, name);
    if (program)
        return program;
    AUTO_WORDS struct words names = {0};
    TAILQ_FOREACH (program, &programs, link) {
        if (!name || text_is(program->name, name))
            return program;
        words_add(&names, program->name);
    }
    AUTO_FREE char *known = words_join(words_list(&names), ", ");
    return error_null(err, ERROR_TARGET_UNAVAILABLE,
                      "there is no program '%.100s'; the programs are %s", name, known);
}

static json_t *answer_tail(UNUSED struct peer *peer, const json_t *request, struct error *err)
{
    const struct program *program = find_named(json_get_text(request, "program", NULL), err);
    if (!program)
        return NULL;
    int64_t unseen = program->output_offset - json_get_int(request, "from", 0);
    size_t size = MIN((size_t)MAX(unseen, 0), program->output.size);
    return JSON_OBJECT(
        {"program", json_text(program->name)},
        {"text", json_bytes(buf_text(&program->output) + program->output.size - size, size)},
        {"next", json_integer((json_int_t)program->output_offset)});
}

static const struct {
    const char *op;
    json_t *(*answer)(struct peer *peer, const json_t *request, struct error *err);
} handlers[] = {
    {"hello", answer_hello},       {"serving", answer_serving},   {"launch", answer_launch},
    {"app", answer_app},           {"programs", answer_programs}, {"tail", answer_tail},
    {"hold", answer_hold},         {"pause", answer_pause},       {"seed", answer_seed},
    {"scripted", answer_scripted}, {"ended", answer_ended},       {"others", answer_others},
    {"life", answer_life},
};

static void serve(struct peer *peer, const json_t *request)
{
    struct error err = {ERROR_UNSUPPORTED, "init knows no such request"};
    json_auto_t *answer = NULL;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_is(json_get_text(request, "op", NULL), handlers[i].op))
            answer = handlers[i].answer(peer, request, &err);
    if (!answer)
        answer = json_from_error(&err);
    AUTO_BUF struct buf line = {0};
    json_write_line(&line, answer);
    bufferevent_write(peer->line, line.data, line.size);
}

static void on_readable(struct bufferevent *line, void *arg)
{
    size_t size;
    AUTO_FREE char *text = evbuffer_readln(bufferevent_get_input(line), &size, EVBUFFER_EOL_LF);
    if (!text)
        return;
    json_auto_t *request = json_parse(text, size);
    serve(arg, request);
}

static struct peer *peer_of(struct program *program)
{
    struct peer *peer;
    LIST_FOREACH (peer, &peers, link)
        if (peer->program == program)
            return peer;
    peer = xalloc(sizeof(*peer));
    peer->program = program;
    LIST_INSERT_HEAD(&peers, peer, link);
    return peer;
}

/* A socket, unlike a pipe, cannot be opened by another process through /proc. */
bool requests_prepare(struct program *program, struct child_spec *spec, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "make a link for %s", program->name);
    spec->fds[LINK_FD] = ends[1];
    spec->fd_count = LINK_FD + 1;
    fd_set_nonblocking(ends[0]);

    struct peer *peer = peer_of(program);
    if (peer->line)
        bufferevent_free(peer->line);
    peer->greeted = false;
    peer->line = xcheck(bufferevent_socket_new(loop_base(), ends[0], BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setcb(peer->line, on_readable, NULL, NULL, peer);
    bufferevent_enable(peer->line, EV_READ);
    return true;
}
