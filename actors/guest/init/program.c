#include "actors/guest/init/program.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/guest/init/activation.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define FIRST_PAUSE_MS 50
#define LONGEST_PAUSE_MS 2000
#define STEADY_MS 3000 /* a program that ran this long starts its pauses afresh */
#define PIPE_BYTES (64 * KIB)

struct program_list programs = TAILQ_HEAD_INITIALIZER(programs);
static void (*tell_end)(struct program *program);

void program_on_end(void (*fn)(struct program *program))
{
    tell_end = fn;
}

struct program *program_add(enum program_kind kind, const char *name, const char *app)
{
    static int count;
    struct program *program = xalloc(sizeof(*program));
    *program = (struct program){
        .kind = kind,
        .name = xstrdup(name),
        .id = xformat("%d:%s", ++count, name),
        .app = app,
        .output_fds = {-1, -1},
    };
    words_format(&program->env, PROCESS_MARK "=%s", program->id);
    TAILQ_INSERT_TAIL(&programs, program, link);
    return program;
}

struct program *program_find(enum program_kind kind, const char *app)
{
    struct program *program;
    TAILQ_FOREACH (program, &programs, link)
        if (program->kind == kind && (!app || text_is(program->app, app)))
            break;
    return program;
}

static void add_output(struct program *program, const char *bytes, size_t size)
{
    buf_add_tail(&program->output, bytes, size, LIMIT_PROGRAM_OUTPUT_BYTES);
    program->output_offset += (int64_t)size;
}

void program_read_output(struct program *program, int fd)
{
    char bytes[PIPE_BYTES];
    ssize_t got = read(fd, bytes, sizeof(bytes));
    if (got > 0)
        add_output(program, bytes, (size_t)got);
}

static void read_output(void *arg)
{
    struct program *program = arg;
    program_read_output(program, program->output_fds[0]);
}

/* One pipe serves all of a program's starts, so that no straggler ever gets SIGPIPE. */
static bool open_output(struct program *program, struct error *err)
{
    if (watch_running(&program->output_watch))
        return true;
    if (!fd_pipe(&program->output_fds[0], &program->output_fds[1], err))
        return false;
    fd_set_nonblocking(program->output_fds[0]);
    watch_start(&program->output_watch, program->output_fds[0], EV_READ, read_output, program);
    return true;
}

static void forget_empty_sessions(struct program *program)
{
    if (program->session_count == 0)
        return;
    AUTO_PROCESSES struct process_list list = {0};
    process_list_read(&list);
    size_t kept = 0;
    for (size_t i = 0; i < program->session_count; i++) {
        bool used = program->alive && program->sessions[i] == program->pid;
        for (size_t k = 0; k < list.count; k++)
            used |= list.items[k].session == program->sessions[i];
        if (used)
            program->sessions[kept++] = program->sessions[i];
    }
    program->session_count = kept;
}

/* An app's own PATH, which has its venv, decides which program a bare name means. */
static char *find_program(const struct program *program)
{
    const char *name = program->argv.items[0];
    AUTO_FREE char *own_path = xstrdup(getenv("PATH"));
    for (size_t i = 0; i < program->env.count; i++)
        if (text_starts(program->env.items[i], "PATH="))
            setenv("PATH", program->env.items[i] + strlen("PATH="), true);
    char *found = strchr(name, '/') ? NULL : child_find(name);
    AUTO_FREE char *usual = setenv("PATH", own_path, true) == 0 ? child_find(name) : NULL;
    if (found && !text_is(usual, found))
        return found;
    free(found);
    return xstrdup(name);
}

static pid_t spawn(struct program *program, struct error *err)
{
    AUTO_FREE char *path = find_program(program);
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, path);
    words_add_list(&argv, words_list(&program->argv) + 1);
    struct child_spec spec = {
        .argv = words_list(&argv),
        .env = words_list(&program->env),
        .cwd = program->cwd,
        .fds = {-1, program->output_fds[1], program->output_fds[1]},
        .fd_count = 3,
        .new_session = true,
    };
    bool prepared = !program->prepare || program->prepare(program, &spec, err);
    pid_t pid = prepared ? child_spawn(&spec, err) : -1;
    for (int i = 3; i < spec.fd_count; i++)
        fd_close(&spec.fds[i]);
    return pid;
}

bool program_start(struct program *program, struct error *err)
{
    forget_empty_sessions(program);
    if (program->session_count == LIMIT_RUNNING_LAUNCHES)
        return error_set(err, ERROR_LIMIT_EXCEEDED,
                         "%d copies of %s are running, which is the limit: close one",
                         LIMIT_RUNNING_LAUNCHES, program->name);
    pid_t pid = open_output(program, err) ? spawn(program, err) : -1;
    if (pid < 0)
        return false;
    program->sessions[program->session_count++] = program->pid = pid;
    program->alive = true;
    program->status = 0;
    program->failed_alone = false;
    program->starts++;
    program->started_ms = loop_now_ms();
    return true;
}

static void on_pause_over(void *arg)
{
    program_keep(arg);
}

static void pause_then_restart(struct program *program, bool steady)
{
    program->pause_ms = MAX(steady ? 0 : program->pause_ms * 2, FIRST_PAUSE_MS);
    program->pause_ms = MIN(program->pause_ms, LONGEST_PAUSE_MS);
    timer_start(&program->pause, program->pause_ms, on_pause_over, program);
}

void program_keep(struct program *program)
{
    struct error err = {0};
    timer_stop(&program->pause);
    if (program->alive || program->held || program_start(program, &err))
        return;
    AUTO_FREE char *line = xformat("%s\n", err.text);
    add_output(program, line, strlen(line));
    program->quick_failures++;
    pause_then_restart(program, false);
    tell_end(program);
}

void program_hold(struct program *program, bool held)
{
    program->held = held;
    program->pause_ms = 0;
    program_keep(program);
}

static void note_end(struct program *program, pid_t pid, int status)
{
    read_output(program);
    if (pid == program->pid) {
        program->alive = false;
        program->failed_alone = status != 0 && program->session_count == 1;
    }
    if (program->kind != PROGRAM_APP || status != 0)
        program->status = status;
    if (program->kind != PROGRAM_APP && program->kind != PROGRAM_SCREEN) {
        bool steady = loop_now_ms() - program->started_ms >= STEADY_MS;
        bool ended_by_another =
            WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
        bool failed = !steady && status != 0 && !ended_by_another;
        program->quick_failures = failed ? program->quick_failures + 1 : 0;
        pause_then_restart(program, steady);
    }
    tell_end(program);
}

static struct program *find_owner(pid_t pid)
{
    pid_t session = getsid(pid);
    struct program *program;
    TAILQ_FOREACH (program, &programs, link)
        if (program->kind == PROGRAM_APP ? program->pid != 0 && program->pid == session
                                         : program->alive && program->pid == pid)
            return program;
    return activation_take_end(pid);
}

void program_reap(void)
{
    /* A child is looked at before it is reaped, while its pid still names its session and group. */
    for (siginfo_t ended = {0};
         waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;) {
        struct program *program = find_owner(ended.si_pid);
        if (program && program->kind == PROGRAM_SERVICE)
            kill(-ended.si_pid, SIGKILL);
        int status = 0;
        waitpid(ended.si_pid, &status, 0);
        if (program)
            note_end(program, ended.si_pid, status);
    }
}

/* Either sign alone would miss some: a daemon leaves its session, and a browser writes over its
 * environment. */
void program_choose(const struct program *program, struct process_list *list)
{
    AUTO_FREE char *mark = xformat(PROCESS_MARK "=%s", program->id);
    for (struct process *process = list->items; process < list->items + list->count; process++) {
        for (size_t i = 0; i < program->session_count; i++)
            process->chosen |= process->session == program->sessions[i];
        process->chosen = process->chosen || process_has_variable(process->pid, mark);
    }
}
