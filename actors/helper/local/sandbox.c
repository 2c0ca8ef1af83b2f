#include "actors/helper/local/sandbox.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "actors/helper/local/advice.h"
#include "actors/helper/local/filter.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/kernel.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/child.h"

#define HOST_NAME "carrel"

struct child {
    const struct sandbox_spec *spec;
    struct rootfs_trees trees, beside;
    int visited_fd;
};

static bool become(uid_t id, struct error *err)
{
    return (setgroups(0, NULL) == 0 && setresgid(id, id, id) == 0 && setresuid(id, id, id) == 0) ||
           advice_refused("take an id in one", err);
}

static bool raise_loopback(struct error *err)
{
    AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    return ioctl(fd, SIOCSIFFLAGS, &request) == 0 || error_errno(err, "bring up the loopback");
}

/* What the program may have after exec, which is all that it gets. */
static bool bound_capabilities(enum sandbox_power power, struct error *err)
{
    const uint64_t for_installing = 1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER |
                                    1U << CAP_FSETID | 1U << CAP_KILL | 1U << CAP_SETGID |
                                    1U << CAP_SETUID | 1U << CAP_SYS_CHROOT | 1U << CAP_SETFCAP;
    uint64_t kept = power == SANDBOX_SUDOER ? for_installing | 1U << CAP_NET_BIND_SERVICE
                    : power == SANDBOX_ROOT ? for_installing
                                            : 0;
    for (int number = 0; number < 64 && prctl(PR_CAPBSET_READ, number) >= 0; number++)
        if (!(kept >> number & 1) && prctl(PR_CAPBSET_DROP, number) < 0)
            return error_errno(err, "drop a capability");
    return true;
}

static bool lower_limit(int resource, rlim_t most, struct error *err)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, most);
    return setrlimit(resource, &limit) == 0 || error_errno(err, "set a limit");
}

static bool confine(const struct sandbox_spec *spec, struct error *err)
{
    if (spec->power == SANDBOX_ADMIN)
        return true;
    /* A nested user namespace would give capabilities back, and with them much of the kernel. */
    if (!kernel_write("/proc/sys", "user/max_user_namespaces", "0"))
        return error_errno(err, "turn off nested user namespaces");
    if (spec->power == SANDBOX_CRIU)
        return true;
    /* The kernel counts processes for each user namespace. A core limit of 1 also keeps crashes
     * from a handler on the host, which 0 does not. */
    if ((spec->most_processes && !lower_limit(RLIMIT_NPROC, (rlim_t)spec->most_processes, err)) ||
        !lower_limit(RLIMIT_CORE, 1, err) || !bound_capabilities(spec->power, err))
        return false;
    /* Now, since later the filter could be had only by giving up set-id programs. */
    if (spec->power == SANDBOX_SUDOER && !filter_install(false, err))
        return false;
    return spec->power == SANDBOX_ROOT || become(IDS_USER, err);
}

static bool place_descriptors(const struct sandbox_spec *spec, int *report_fd, struct error *err)
{
    _Static_assert(SANDBOX_MAX_FDS <= CHILD_MAX_FDS, "a sandbox is a child");
    return child_place_descriptors(spec->fds, spec->fd_count, report_fd) ||
           error_errno(err, "pass on a descriptor");
}

/* Last, since a change of ids clears the death signal. A helper that died before has hung up. */
static bool tie_to_helper(int report_fd)
{
    child_reset_signals();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return poll(&(struct pollfd){.fd = report_fd, .events = POLLIN}, 1, 0) == 0;
}

static bool enter_files(struct child *child, struct error *err)
{
    const struct sandbox_spec *spec = child->spec;
    return rootfs_take(&spec->rootfs, &child->trees, err) &&
           (!spec->beside || rootfs_take(spec->beside, &child->beside, err)) && become(0, err) &&
           (!spec->beside || rootfs_assemble(spec->beside, &child->beside, err)) &&
           rootfs_enter(&spec->rootfs, &child->trees, err);
}

static bool become_program(const struct sandbox_spec *spec, int *report_fd, struct error *err)
{
    if ((spec->power != SANDBOX_CRIU && spec->power != SANDBOX_SUDOER &&
         !filter_install(true, err)) ||
        !place_descriptors(spec, report_fd, err) || !tie_to_helper(*report_fd))
        return false;
    environ = (char **)spec->env;
    execvp(spec->argv[0], (char *const *)spec->argv);
    return error_errno(err, "run %s in the image", spec->argv[0]);
}

static bool run(void *arg, int *report_fd, struct error *err)
{
    struct child *child = arg;
    const struct sandbox_spec *spec = child->spec;
    for (size_t i = 0; i < spec->cgroup_count; i++)
        if (spec->cgroup_fds[i] && write(spec->cgroup_fds[i], "0", 1) < 0)
            return error_errno(err, "join the computer's cgroup");
    /* When the host runs out of memory, this goes before the user's own programs. */
    kernel_write("/proc/self", "oom_score_adj", "500");
    setsid();
    if (!enter_files(child, err))
        return false;
    if (unshare(CLONE_NEWCGROUP) < 0 || sethostname(HOST_NAME, strlen(HOST_NAME)) < 0)
        return error_errno(err, "hide the host's names");
    return (spec->host_network || raise_loopback(err)) && confine(spec, err) &&
           become_program(spec, report_fd, err);
}

pid_t sandbox_spawn(const struct sandbox_spec *spec, struct error *err)
{
    struct child child = {.spec = spec};
    rootfs_take_early(&spec->rootfs, &child.trees);
    rootfs_take_early(spec->beside ? spec->beside : &(struct rootfs){0}, &child.beside);
    int flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS;
    pid_t pid = ids_spawn(flags | (spec->host_network ? 0 : CLONE_NEWNET), false, run, &child, err);
    rootfs_release(&child.trees);
    rootfs_release(&child.beside);
    return pid;
}

static bool visit(void *arg, int *report_fd, struct error *err)
{
    struct child *child = arg;
    setsid();
    if (setns(child->visited_fd, CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWCGROUP) <
            0 ||
        unshare(CLONE_NEWNS) < 0)
        return error_errno(err, "join the computer's namespaces");
    return enter_files(child, err) && become_program(child->spec, report_fd, err);
}

pid_t sandbox_visit(int pidfd, const struct sandbox_spec *spec, struct error *err)
{
    struct child child = {.spec = spec, .visited_fd = pidfd};
    rootfs_take_early(&spec->rootfs, &child.trees);
    pid_t pid = ids_spawn_plain(visit, &child, err);
    rootfs_release(&child.trees);
    return pid;
}
