#include "tests/faults/rig.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/calls.h"
#include "proto/limits.h"
#include "proto/ops/op.h"
#include "proto/text.h"
#include "tests/faults/disk.h"
#include "tests/faults/patience.h"
#include "tests/faults/processes.h"
#include "tests/faults/stage.h"

#define SANITIZER_FILE "sanitizer"
#define MOST_SHOWN_LOG_BYTES (8 * KIB)

/* The pipe to the thread that closes sockets is made at the first close. */
#define LATE_DESCRIPTORS 2

static struct {
    char *folder, *run, *label;
    struct words env;
    int log_fd;
    off_t log_read;
    struct cue *witness; /* NULL while no server runs */
    size_t descriptors;
} rig;

static void add_unread_log(struct buf *out)
{
    ssize_t got;
    while ((got = pread(rig.log_fd, buf_reserve(out, 4 * KIB), 4 * KIB, rig.log_read)) > 0) {
        buf_commit(out, (size_t)got);
        rig.log_read += got;
    }
    buf_commit(out, 0);
}

static void add_sanitizer_reports(struct buf *out)
{
    AUTO_FREE char *folder = xformat("%s/reports", rig.folder);
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, names.items[i]);
        file_read(AT_FDCWD, path, MIB, out, NULL);
    }
}

/* A real computer may have more than processes, which the product's own sweep then finds. */
_Noreturn static void give_up(void)
{
    while (processes_kill_all())
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    AUTO_FREE char *helper = stage_path("libexec/carrel/carrel-helper");
    pid_t sweep = child_spawn(&(struct child_spec){.argv = (const char *[]){helper, "sweep", NULL},
                                                   .env = words_list(&rig.env)},
                              NULL);
    waitpid(sweep, NULL, 0);
    _exit(EXIT_FAILURE);
}

static void on_stop_signal(UNUSED void *arg)
{
    give_up();
}

void rig_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *what = xvformat(format, args);
    va_end(args);
    AUTO_BUF struct buf log = {0};
    add_unread_log(&log);
    add_sanitizer_reports(&log);
    buf_truncate(&log, MOST_SHOWN_LOG_BYTES);
    dprintf(STDOUT_FILENO, "BROKEN: %s\n  in %s\n  The server %s. Its log:\n%s\n", what, rig.label,
            server.ended ? child_ending(server.status).text : "runs", buf_text(&log));
    give_up();
}

void rig_set_label(const char *label)
{
    free(rig.label);
    rig.label = xstrdup(label);
}

char *rig_path(const char *name)
{
    return xformat("%s/%s", rig.folder, name);
}

void rig_make(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    loop_on_signal(SIGINT, on_stop_signal, NULL);
    loop_on_signal(SIGTERM, on_stop_signal, NULL);
    AUTO_FREE char *name = xformat("%d", getpid());
    rig.folder = stage_path(name);
    rig.run = xformat("%s/run", rig.folder);
    AUTO_FREE char *reports = xformat("%s/reports", rig.folder);
    AUTO_FREE char *log = xformat("%s/log", rig.folder);
    file_make_folders(AT_FDCWD, reports, 0700, NULL);
    rig.log_fd = open(log, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    words_format(&rig.env, "CARREL_RUN_DIR=%s", rig.run);
    AUTO_FREE char *host = rig_path(RIG_HOST), *state = rig_path(RIG_STATE);
    if (geteuid() == 0) {
        disk_mount(host);
        disk_mount(state);
    }
    words_format(&rig.env, "CARREL_HOST_DIRS=%s", host);
    words_format(&rig.env, "CARREL_STATE_DIR=%s", state);
    words_format(&rig.env, "CARREL_DISK_MIB=%d", DISK_MIB);
    words_add(&rig.env, "CARREL_DRAIN_S=0");
    words_format(&rig.env, CUE_FOLDER_VARIABLE "=%s", rig.folder);
    words_format(&rig.env, "ASAN_OPTIONS=log_path=%s/" SANITIZER_FILE, reports);
    words_format(&rig.env, "UBSAN_OPTIONS=log_path=%s/" SANITIZER_FILE ":print_stacktrace=1",
                 reports);
}

void rig_read_log(struct buf *out)
{
    AUTO_BUF struct buf reports = {0};
    add_sanitizer_reports(&reports);
    add_unread_log(out);
    if (reports.size > 0 || strstr(buf_text(out), "runtime error"))
        rig_fail("a sanitizer has reported:\n%s", buf_text(out));
}

struct cue *rig_offer_cue(void)
{
    return cue_offer(rig.folder);
}

/* The stand-in helper takes no notice of the source. */
struct request *rig_start_computer(const char *provider)
{
    return server_call(op_start.name,
                       json_pack("{sss{sssssss{ssss}}}", "provider", provider, "source", "kind",
                                 "request", "desktop_entry", "org.xfce.mousepad", "window_class",
                                 "Mousepad", "install", "kind", "archive", "package", "mousepad"));
}

static void expect_of_witness(const struct request *request)
{
    if (!AWAIT(request->answered || server.ended) || !request->result)
        rig_fail("another computer does not answer: %s",
                 json_get_text(request->error, "message", "no reply"));
    if (rig.witness->actors != 1)
        rig_fail("another computer has lost its actor");
}

void rig_ask_witness(void)
{
    if (rig.witness)
        expect_of_witness(
            server_call(TOOL_ACT, json_pack("{ssss}", "computer_id", cue_computer_id(rig.witness),
                                            "action", "screenshot")));
}

void rig_open(void)
{
    if (rig.witness)
        return;
    server_start(words_list(&rig.env), rig.log_fd);
    rig.witness = rig_offer_cue();
    expect_of_witness(rig_start_computer("local"));
    rig.descriptors = processes_count_descriptors(server.pid) + LATE_DESCRIPTORS;
}

static bool nothing_is_left(struct buf *leftovers)
{
    buf_truncate(leftovers, 0);
    AUTO_WORDS struct words names = {0};
    file_list(AT_FDCWD, rig.run, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!rig.witness || !text_is(names.items[i], cue_computer_id(rig.witness)))
            buf_format(leftovers, "\n  folder %s", names.items[i]);
    processes_describe_others(
        rig.witness ? (pid_t[]){server.pid, rig.witness->actor, rig.witness->helper, 0}
                    : (pid_t[]){0},
        leftovers);
    return leftovers->size == 0;
}

void rig_await_nothing_left(void)
{
    AUTO_BUF struct buf leftovers = {0};
    if (!AWAIT(nothing_is_left(&leftovers)))
        rig_fail("something is left:%s", buf_text(&leftovers));
}

void rig_await_end(void)
{
    if (!AWAIT(server.ended))
        rig_fail("the server does not end");
    server_drain();
    cue_close(TAKE(rig.witness));
}

void rig_end_server(void)
{
    if (!rig.witness)
        return;
    server_end_input();
    rig_await_end();
    if (server.status != 0)
        rig_fail("the server has not ended well");
}

void rig_close(void)
{
    if (!rig.witness)
        return;
    if (!AWAIT(processes_count_descriptors(server.pid) <= rig.descriptors))
        rig_fail("the server has %zu descriptors open, where %zu served for the witness",
                 processes_count_descriptors(server.pid), rig.descriptors);
    rig_end_server();
    rig_await_nothing_left();
    AUTO_BUF struct buf log = {0};
    rig_read_log(&log);
}
