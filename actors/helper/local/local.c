#include "actors/helper/local/local.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/helper/lifeline.h"
#include "actors/helper/local/doctor.h"
#include "actors/helper/local/instance.h"
#include "actors/helper/local/snapshot/criu.h"
#include "actors/helper/local/store.h"
#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/process/process.h"
#include "proto/limits.h"
#include "proto/text.h"

static struct {
    struct stack stack;
    struct instance first, twin;
    bool twin_runs; /* else the first does, and the twin is free, staged or ending */
    bool twin_has_caps;
} computer;

/* How the record names each one's first process. */
static const char *const recorded_as[][2] = {{"pid", "birth"}, {"twin_pid", "twin_birth"}};

static struct instance *running(void)
{
    return computer.twin_runs ? &computer.twin : &computer.first;
}

static struct instance *next(void)
{
    return computer.twin_runs ? &computer.first : &computer.twin;
}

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
    const pid_t pids[] = {computer.first.process.pid, computer.twin.process.pid};
    caps_record(&computer.first.caps, own);
    for (size_t i = 0; i < COUNT_OF(pids); i++) {
        AUTO_FREE char *birth = pids[i] ? birth_of(pids[i]) : NULL;
        if (birth)
            JSON_PUT(own, {recorded_as[i][0], json_integer(pids[i])},
                     {recorded_as[i][1], json_text(birth)});
    }
    return provider_record(&local_provider, plan, own, err);
}

static void on_end(struct instance *instance, const char *cause)
{
    if (instance != running())
        return;
    builder_doubt(&computer.stack);
    lifeline_cut("%s", cause);
}

static bool launch(struct instance *instance, const struct plan *plan, const char *image,
                   int listen_fd, struct error *err)
{
    instance->on_end = on_end;
    return instance_halt(instance, err) &&
           instance_spawn(instance, &computer.stack, image, listen_fd, err) && record(plan, err) &&
           instance_greet(instance, plan, err);
}

static bool open_empty(const struct plan *plan, json_t *answer, struct error *err)
{
    struct caps *caps = &computer.first.caps;
    if (!caps_read(caps, plan->sandbox_id, err) || (plan->outbound && !network_check(err)) ||
        !prepare(plan, err))
        return false;
    progress_phase("Starting the computer");
    caps->has_root = plan_has_root(plan);
    caps_place(caps);
    if (!record(plan, err))
        return false;
    caps_apply(caps);
    json_auto_t *warnings = json_array();
    caps_warn(caps, warnings);
    json_object_set(answer, "warnings", warnings);
    return true;
}

static bool renew(const struct plan *plan, int listen_fd, struct error *err)
{
    AUTO_FD int owned_fd = listen_fd;
    return launch(running(), plan, NULL, owned_fd, err);
}

/* The socket is made outside and handed in, so that the computer cannot swap it for a link. */
static bool up(const struct plan *plan, json_t *answer, struct error *err)
{
    int listen_fd = open_empty(plan, answer, err) ? provider_listen(plan, answer, err) : -1;
    return listen_fd >= 0 && renew(plan, listen_fd, err);
}

static bool describe_fit(struct buf *facts, struct error *err)
{
    if (computer.first.caps.has_root)
        return error_set(err, ERROR_UNAVAILABLE,
                         "the processes and the system of a computer with root cannot be kept");
    if (!criu_open(true, err))
        return false;
    criu_describe_host(facts);
    for (size_t i = 0; i < computer.stack.files.count; i++)
        criu_describe_file(facts, computer.stack.files.items[i]);
    buf_format(facts, "%lld %lld", (long long)computer.first.caps.disk_mib,
               (long long)computer.first.caps.processes);
    return true;
}

static bool dump(const char *folder, struct error *err)
{
    return criu_dump(instance_init(running()), folder, err);
}

static void pin(const char *path)
{
    builder_pin(&computer.stack, path);
}

static bool make_twins_caps(struct error *err)
{
    const struct caps *model = &computer.first.caps, *made = &computer.twin.caps;
    if (!computer.twin_has_caps) {
        caps_twin(model, &computer.twin.caps);
        caps_apply(&computer.twin.caps);
        computer.twin_has_caps = true;
    }
    for (size_t i = 0; i < CAP_KINDS; i++)
        if (made->cgroups[i].lack && !model->cgroups[i].lack)
            return error_set(err, ERROR_FAILED, "%s", made->cgroups[i].lack);
    return true;
}

static char *staged_socket(const struct plan *plan)
{
    return xformat("%s/next.sock", plan->folder);
}

static void unstage(void)
{
    instance_halt(next(), NULL);
}

static bool stage(const struct plan *plan, const char *image, struct error *err)
{
    AUTO_FREE char *path = staged_socket(plan);
    AUTO_FD int listen_fd = socket_listen_unix(path, err);
    if (listen_fd < 0 || (next() == &computer.twin && !make_twins_caps(err)))
        return false;
    fd_set_nonblocking(listen_fd);
    return launch(next(), plan, image, listen_fd, err);
}

static bool promote(const struct plan *plan, int64_t bytes, struct error *err)
{
    AUTO_FREE char *from = staged_socket(plan), *to = provider_socket(plan);
    if (!instance_await(next(), criu_limit_ms(bytes), err))
        return false;
    if (rename(from, to) < 0)
        return error_errno(err, "make %s", to);
    instance_kill(running());
    computer.twin_runs = !computer.twin_runs;
    return true;
}

static int make_socket_inside(int family)
{
    return running()->process.pid ? network_make_socket(running()->process.pidfd, family) : -1;
}

static pid_t dial(int port, struct pump_end *end)
{
    AUTO_FD int fd = socket_connect_loopback(port, make_socket_inside);
    end->write_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (end->write_fd < 0)
        return -1;
    end->read_fd = fd_take(&fd);
    return 0;
}

static bool down(struct error *err)
{
    instance_kill(&computer.twin);
    if (!instance_halt(&computer.first, err) || !instance_halt(&computer.twin, err))
        return false;
    builder_release(&computer.stack);
    criu_close();
    bool gone = caps_remove(&computer.first.caps, err) && caps_remove(&computer.twin.caps, err);
    caps_free(&computer.first.caps);
    caps_free(&computer.twin.caps);
    computer.twin_runs = computer.twin_has_caps = false;
    return gone;
}

static bool remove_recorded(const json_t *recorded, struct words *resources, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(recorded_as); i++) {
        pid_t pid = (pid_t)json_get_int(recorded, recorded_as[i][0], 0);
        AUTO_FD int pidfd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        AUTO_FREE char *birth = pidfd >= 0 ? birth_of(pid) : NULL;
        if (text_is(birth, json_get_text(recorded, recorded_as[i][1], "")) &&
            !instance_kill_process(pid, pidfd, err)) {
            words_format(resources, "process %d", pid);
            return false;
        }
    }
    store_sweep(); /* its helper may have died in a build */
    return caps_remove_recorded(recorded, resources, err);
}

static const struct provider_forks forks = {open_empty, describe_fit, dump,   pin,
                                            stage,      promote,      unstage};

const struct provider local_provider = {
    .name = "local",
    .prepare = prepare,
    .up = up,
    .down = down,
    .renew = renew,
    .forks = &forks,
    .dial = dial,
    .remove = remove_recorded,
    .removal = "kill",
    .sweep = store_sweep,
    .doctor = doctor_examine,
    .images = store_list,
    .prune = store_prune,
};
