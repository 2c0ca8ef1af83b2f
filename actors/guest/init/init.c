/* Process 1 of a computer. It reads its order from stdin, starts the X server and the bus, and once
 * both listen, everything else at once. The end of stdin, or of the X server, ends the computer. */
#include <sys/prctl.h>
#include <unistd.h>

#include "actors/guest/init/activation.h"
#include "actors/guest/init/glx.h"
#include "actors/guest/init/prepare.h"
#include "actors/guest/init/requests.h"
#include "actors/guest/roles.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "proto/text.h"

#define LIMIT_ORDER_BYTES (4 * MIB)
#define LIMIT_QUICK_FAILURES 5
#define ANNOUNCE_FD 3

/* The X server and the bus each write a line to a pipe once they accept clients. */
struct announcement {
    struct watch watch;
    int fd;
    bool heard;
};

static struct {
    json_t *order;
    int listen_fd;
    struct announcement screen, bus;
    struct watch lifeline;
    bool lost;
    struct error cause;
} init = {.screen.fd = -1, .bus.fd = -1};

/* A byte at a time, since the seeds follow and are not ours to buffer. */
static json_t *read_line(void)
{
    AUTO_BUF struct buf line = {0};
    while (line.size < LIMIT_ORDER_BYTES && fd_read_some(STDIN_FILENO, &line, 1) == 1)
        if (line.data[line.size - 1] == '\n')
            break;
    return json_parse(buf_text(&line), line.size);
}

static bool read_order(struct error *err)
{
    init.order = read_line();
    if (!json_get_text(init.order, "token", NULL))
        return error_set(err, ERROR_FAILED,
                         "init needs a line of JSON on stdin, with a token, of at most %zu bytes",
                         LIMIT_ORDER_BYTES);
    requests_open(init.order);
    return true;
}

static void on_announcement(void *arg)
{
    struct announcement *announcement = arg;
    char bytes[256];
    ssize_t got = read(announcement->fd, bytes, sizeof(bytes));
    if (got > 0 && bytes[got - 1] != '\n')
        return;
    watch_stop(&announcement->watch);
    fd_close(&announcement->fd);
    if (got <= 0 || announcement->heard)
        return;
    announcement->heard = true;
    struct program *program;
    TAILQ_FOREACH (program, &programs, link)
        if (init.screen.heard && init.bus.heard && program->kind != PROGRAM_APP &&
            program->starts == 0)
            program_keep(program);
}

static bool prepare_announcer(struct program *program, struct child_spec *spec, struct error *err)
{
    struct announcement *announcement = program->kind == PROGRAM_SCREEN ? &init.screen : &init.bus;
    watch_stop(&announcement->watch);
    fd_close(&announcement->fd);
    if (!fd_pipe(&announcement->fd, &spec->fds[ANNOUNCE_FD], err))
        return false;
    watch_start(&announcement->watch, announcement->fd, EV_READ, on_announcement, announcement);
    spec->fd_count = ANNOUNCE_FD + 1;
    return true;
}

static bool start_screen(const json_t *apps, struct error *err)
{
    const json_t *screen = json_object_get(init.order, "screen");
    struct program *program = program_add(PROGRAM_SCREEN, "xvfb", NULL);
    program->prepare = prepare_announcer;
    words_add(&program->argv, "Xvfb", PREPARE_DISPLAY, "-displayfd", "3", "-screen", "0");
    words_format(&program->argv, "%dx%dx24",
                 (int)json_get_int(screen, "width", DEFAULT_SCREEN_WIDTH),
                 (int)json_get_int(screen, "height", DEFAULT_SCREEN_HEIGHT));
    /* An abstract socket would belong to the network namespace, which may be shared. */
    words_add(&program->argv, "-nolisten", "tcp", "-nolisten", "local", "-noreset", "-dpi", "96",
              "-s", "0");
    if (!glx_needed(apps))
        words_add(&program->argv, "-extension", "GLX");
    return program_start(program, err);
}

static struct program *add_bus(void)
{
    struct program *program = program_add(PROGRAM_DESKTOP, "dbus", NULL);
    program->prepare = prepare_announcer;
    words_add(&program->argv, "dbus-daemon", "--session", "--nofork", "--nopidfile", "--nosyslog",
              "--print-address=3");
    words_format(&program->argv, "--address=%s", getenv("DBUS_SESSION_BUS_ADDRESS"));
    return program;
}

static bool prepare_driver(struct program *program, struct child_spec *spec, struct error *err)
{
    if (!requests_prepare(program, spec, err))
        return false;
    spec->fds[LINK_LISTEN_FD] = fcntl(init.listen_fd, F_DUPFD_CLOEXEC, 0);
    spec->fd_count = LINK_LISTEN_FD + 1;
    return true;
}

static void add_desktop(const json_t *apps)
{
    words_add(&program_add(PROGRAM_DESKTOP, "icewm", NULL)->argv, "icewm");
    struct program *driver = program_add(PROGRAM_DESKTOP, "driver", NULL);
    driver->prepare = prepare_driver;
    words_add(&driver->argv, COMPUTER_GUEST_PROGRAM, "driver");
    words_add(&driver->env, LINK_VARIABLE "=1");
    words_format(&driver->env, "ENVIRONMENT_NAME=%s",
                 json_get_text(json_array_get(apps, 0), "name", "carrel"));
}

static struct program *add_for_app(enum program_kind kind, const char *name, const char *app)
{
    struct program *program = program_add(kind, name, app);
    program->cwd = xformat(COMPUTER_APPS "/%s", app);
    words_format(&program->env, "ENVIRONMENT_NAME=%s", app);
    AUTO_FREE char *venv_programs = xformat("%s/.venv/bin", program->cwd);
    if (file_exists(AT_FDCWD, venv_programs))
        words_format(&program->env, "PATH=%s:%s", venv_programs, getenv("PATH"));
    return program;
}

/* Where a name comes twice the later one must win, and a program may read either. */
static void set_variable(struct words *env, const char *name, const char *value)
{
    AUTO_FREE char *start = xformat("%s=", name);
    for (size_t i = 0; i < env->count; i++) {
        if (text_starts(env->items[i], start)) {
            free(env->items[i]);
            env->items[i] = xformat("%s%s", start, value);
            return;
        }
    }
    words_format(env, "%s%s", start, value);
}

static bool add_app(const char *name, const json_t *declaration, struct error *err)
{
    AUTO_FREE char *server_name = xformat("app-%s", name);
    struct program *server = add_for_app(PROGRAM_SERVER, server_name, name);
    server->prepare = requests_prepare;
    words_add(&server->argv, COMPUTER_GUEST_PROGRAM, "app", name);
    words_add(&server->env, LINK_VARIABLE "=1");

    size_t index;
    const char *variable;
    const json_t *item, *launch = json_object_get(declaration, "launch");
    const json_t *services = json_object_get(json_object_get(declaration, "install"), "services");
    json_array_foreach (services, index, item) {
        AUTO_FREE char *service_name = xformat("app-%s-%s", name, json_get_text(item, "name", ""));
        struct program *service = add_for_app(PROGRAM_SERVICE, service_name, name);
        if (json_is_array(json_object_get(item, "command")))
            json_to_words(json_object_get(item, "command"), &service->argv);
        else
            words_add(&service->argv, "sh", "-c", json_get_text(item, "command", ""));
    }

    struct program *app = add_for_app(PROGRAM_APP, name, name);
    json_to_words(json_object_get(launch, "command"), &app->argv);
    json_object_foreach (json_object_get(launch, "env"), variable, item)
        if (json_is_string(item))
            set_variable(&app->env, variable, json_string_value(item));
    return activation_claim(app, declaration, err);
}

static void on_program_end(struct program *program)
{
    requests_tell_end(program);
    bool hopeless =
        program->kind == PROGRAM_DESKTOP && program->quick_failures >= LIMIT_QUICK_FAILURES;
    if (program->kind != PROGRAM_SCREEN && !hopeless)
        return;
    /* What a program printed long before it was killed would only mislead. */
    AUTO_FREE char *line = text_last_line(buf_text(&program->output));
    bool quoted = *line && (hopeless || !init.screen.heard);
    if (hopeless)
        error_fill(&init.cause, ERROR_FAILED, "%s failed to start %d times in a row: %s",
                   program->name, LIMIT_QUICK_FAILURES, line);
    else
        error_fill(&init.cause, ERROR_FAILED, "the X server %s%s%s",
                   child_ending(program->status).text, quoted ? ": " : "",
                   quoted ? buf_text(&program->output) : "");
    for (char *end; (end = strchr(init.cause.text, '\n'));)
        *end = ' ';
    init.lost = true;
    loop_stop();
}

/* A second line comes only to a restored copy, whose stdin is another's. */
static void on_lifeline(UNUSED void *arg)
{
    json_auto_t *life = read_line();
    if (json_get_text(life, "token", NULL))
        requests_begin_life(life);
    else
        loop_stop();
}

static bool fill_home(const json_t *apps, struct error *err)
{
    const json_t *kept = json_object_get(init.order, "kept");
    if (!kept)
        return prepare_home(apps, STDIN_FILENO, err) &&
               prepare_home(json_object_get(init.order, "overlays"), STDIN_FILENO, err) &&
               requests_keep_seed(err);
    int seed_fd = prepare_kept_home(kept, STDIN_FILENO, err);
    requests_adopt_seed(seed_fd);
    return seed_fd >= 0;
}

static void on_child(UNUSED void *arg)
{
    program_reap();
}

static bool open_socket(struct error *err)
{
    init.listen_fd = (int)json_get_int(init.order, "listen_fd", -1);
    if (init.listen_fd < 0)
        init.listen_fd = socket_listen_unix(LAYOUT_DRIVER_SOCKET, err);
    return init.listen_fd >= 0;
}

bool init_main(UNUSED char **arguments, struct error *err)
{
    if (getpid() != 1)
        return error_set(err, ERROR_FAILED, "init runs only as process 1 of a computer");
    /* Every process here has our uid. This keeps them out of our memory, where the token is. */
    prctl(PR_SET_DUMPABLE, 0);
    loop_on_signal(SIGCHLD, on_child, NULL);
    program_on_end(on_program_end);
    if (!read_order(err))
        return false;

    /* The X server takes longest, so the rest is done while it starts. */
    const json_t *app, *apps = json_object_get(init.order, "apps");
    if (!prepare_system(err) || !prepare_region(apps, err) || !open_socket(err) ||
        !start_screen(apps, err))
        return false;
    if (json_get_bool(init.order, "forkable"))
        prepare_for_forks();
    struct program *bus = add_bus();
    add_desktop(apps);
    size_t index;
    json_array_foreach (apps, index, app)
        if (!add_app(json_get_text(app, "name", ""), json_object_get(app, "declaration"), err))
            return false;
    if (!program_start(bus, err) || !prepare_desktop(apps, err) || !fill_home(apps, err))
        return false;

    watch_start(&init.lifeline, STDIN_FILENO, EV_READ, on_lifeline, NULL);
    loop_run();
    *err = init.cause;
    return !init.lost;
}
