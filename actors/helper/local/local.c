#include "actors/helper/local/local.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/greeting.h"
#include "actors/helper/lifeline.h"
#include "actors/helper/local/builder.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/local/doctor.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/network.h"
#include "actors/helper/local/sandbox.h"
#include "actors/helper/local/store.h"
#include "actors/helper/output.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/process/child.h"
#include "actors/runtime/process/process.h"
#include "proto/computer.h"
#include "proto/limits.h"
#include "proto/text.h"

#define GUEST_LISTEN_FD 3
#define KILL_TIMEOUT_MS 5000

static struct {
    struct stack stack;
    struct caps caps;
    struct child_watch init;
    struct output complaints; /* init's stderr */
    int stdin_fd;
} computer = {.stdin_fd = -1};

static bool prepare(const struct plan *plan, struct error *err)
{
    return builder_get(plan, &computer.stack, err);
}

/* With the pid, this names one process for good. NULL if there is no such process. */
static char *birth_of(pid_t pid)
{
    struct process process = {0};
    process_read(pid, &process); /* one that has ended but is yet to be reaped counts too */
    AUTO_BUF struct buf boot = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", KIB, &boot, NULL);
    return process.pid ? xformat("%.36s+%lld", buf_text(&boot), (long long)process.start_ticks)
                       : NULL;
}

static bool record(const struct plan *plan, struct error *err)
{
    json_t *own = json_object();
    caps_record(&computer.caps, own);
    if (computer.init.pid) {
        AUTO_FREE char *birth = birth_of(computer.init.pid);
        JSON_PUT(own, {"pid", json_integer(computer.init.pid)}, {"birth", json_text(birth)});
    }
    return provider_record(&local_provider, plan, own, err);
}

static void on_init_exit(UNUSED void *arg, int status)
{
    builder_doubt(&computer.stack);
    output_close(&computer.complaints);
    AUTO_FREE char *said = text_last_line(buf_text(&computer.complaints.kept));
    lifeline_cut("The computer's init %s%s%s", child_ending(status).text, *said ? ": " : ".", said);
}

static bool start_init(int listen_fd, struct error *err)
{
    AUTO_FD int read_fd = -1;
    if (!fd_pipe(&read_fd, &computer.stdin_fd, err))
        return false;
    AUTO_FD int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (!output_open(&computer.complaints, true, err))
        return false;

    AUTO_FREE char *guest = places_program("guest");
    AUTO_FREE char *disk =
        xformat("size=%lldm,nr_inodes=%d,uid=%d,gid=%d", (long long)computer.caps.disk_mib,
                LIMIT_DISK_FILES, IDS_USER, IDS_USER);
    AUTO_FREE char *own = xformat("%s,mode=755", disk);
    struct sandbox_spec spec = {
        .argv = (const char *const[]){GUEST_PROGRAM, "init", NULL},
        .env = (const char *const[]){NULL},
        .fds = {read_fd, null_fd, computer.complaints.write_fd, [GUEST_LISTEN_FD] = listen_fd},
        .fd_count = 4,
        .power = SANDBOX_USER,
        .most_processes = (int)computer.caps.processes,
        .cgroup_fds = computer.caps.join_fds,
        .cgroup_count = COUNT_OF(computer.caps.join_fds),
        .rootfs = {.layers = &computer.stack.files,
                   .layer_count = computer.stack.files.count,
                   .mounts = {{.target = GUEST_FOLDER, .source = guest},
                              {.target = COMPUTER_HOME, .options = own},
                              {.target = "/run", .options = own},
                              {.target = "/tmp", .options = disk},
                              {.target = "/dev/shm", .options = disk}}},
    };
    pid_t pid = sandbox_spawn(&spec, err);
    return pid > 0 && (child_watch(&computer.init, pid, on_init_exit, NULL) ||
                       error_errno(err, "watch the computer"));
}

/* Init starts nothing before it is greeted, so by then all its bounds are in place. */
static bool boot(const struct plan *plan, int listen_fd, struct error *err)
{
    return start_init(listen_fd, err) && record(plan, err) &&
           (!plan->outbound || network_open(computer.init.pid, err)) &&
           greeting_send(plan, computer.stdin_fd, GUEST_LISTEN_FD, err);
}

static bool up(const struct plan *plan, json_t *answer, struct error *err)
{
    if (!caps_read(&computer.caps, plan->sandbox_id, err) ||
        (plan->outbound && !network_check(err)) || !prepare(plan, err))
        return false;
    progress_phase("Starting the computer");
    caps_place(&computer.caps);
    /* Made outside and handed in, so that the computer cannot swap it for a link. */
    AUTO_FD int listen_fd = provider_listen(plan, answer, err);
    if (listen_fd < 0 || !record(plan, err))
        return false;
    caps_apply(&computer.caps);
    json_auto_t *warnings = json_array();
    caps_warn(&computer.caps, warnings);
    json_object_set(answer, "warnings", warnings);
    return boot(plan, listen_fd, err);
}

/* Process 1 of a namespace ends only after all the others have. */
static bool kill_and_confirm(int pidfd)
{
    syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
    return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, KILL_TIMEOUT_MS) == 1;
}

static bool fail_to_kill(pid_t pid, struct error *err)
{
    return error_set(err, ERROR_CLEANUP_INCOMPLETE,
                     "The computer's init, process %d, has not ended %d s after SIGKILL.", pid,
                     KILL_TIMEOUT_MS / 1000);
}

static bool halt(struct error *err)
{
    network_close();
    pid_t pid = computer.init.pid;
    if (pid && !kill_and_confirm(computer.init.pidfd))
        return fail_to_kill(pid, err);
    child_unwatch(&computer.init);
    if (pid)
        waitpid(pid, NULL, 0);
    fd_close(&computer.stdin_fd);
    output_free(&computer.complaints);
    return true;
}

static bool renew(const struct plan *plan, int listen_fd, struct error *err)
{
    AUTO_FD int owned_fd = listen_fd;
    return halt(err) && boot(plan, owned_fd, err);
}

static bool down(struct error *err)
{
    if (!halt(err))
        return false;
    builder_release(&computer.stack);
    bool gone = caps_remove(&computer.caps, err);
    caps_free(&computer.caps);
    return gone;
}

static bool remove_recorded(const json_t *recorded, struct words *resources, struct error *err)
{
    pid_t pid = (pid_t)json_get_int(recorded, "pid", 0);
    AUTO_FD int pidfd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    AUTO_FREE char *birth = pidfd >= 0 ? birth_of(pid) : NULL;
    if (text_is(birth, json_get_text(recorded, "birth", "")) && !kill_and_confirm(pidfd)) {
        words_format(resources, "process %d", pid);
        return fail_to_kill(pid, err);
    }
    store_sweep(); /* its helper may have died in a build */
    return caps_remove_recorded(recorded, resources, err);
}

const struct provider local_provider = {
    .name = "local",
    .prepare = prepare,
    .up = up,
    .down = down,
    .renew = renew,
    .remove = remove_recorded,
    .removal = "kill",
    .sweep = store_sweep,
    .doctor = doctor_examine,
    .images = store_list,
    .prune = store_prune,
};
