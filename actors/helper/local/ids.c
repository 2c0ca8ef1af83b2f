#include "actors/helper/local/ids.h"

#include <errno.h>
#include <fts.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/runtime/child.h"
#include "actors/runtime/file.h"
#include "proto/limits.h"
#include "proto/text.h"

/* For root, which seldom has a range: above those of useradd, systemd and most directories. */
#define ROOT_FIRST_ID 0x7CA70000U
#define DISK_BLOCK_BYTES 512

static bool kernel_setting_is(const char *path, const char *value)
{
    AUTO_BUF struct buf text = {0};
    return file_read(AT_FDCWD, path, KIB, &text, NULL) && text_is(text.data, value);
}

bool ids_refused(const char *what, struct error *err)
{
    static const struct {
        const char *path, *forbidding, *fix;
    } switches[] = {
        {"/proc/sys/user/max_user_namespaces", "0\n",
         "Run `sudo sysctl user.max_user_namespaces=15000`"},
        {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
         "Run `sudo sysctl kernel.unprivileged_userns_clone=1`"},
        {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
         "AppArmor restricts them. Give carrel-helper a profile with `userns,` (docs/security.md), "
         "or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"},
    };
    const char *cause = strerror(errno);
    const char *fix = "If carrel runs in a container, allow them there";
    for (size_t i = COUNT_OF(switches); i-- > 0;)
        if (kernel_setting_is(switches[i].path, switches[i].forbidding))
            fix = switches[i].fix;
    return error_set(err, ERROR_UNAVAILABLE,
                     "This host forbids the user namespaces that the local provider needs (cannot "
                     "%s: %s). %s; or use the docker provider.",
                     what, cause, fix);
}

static bool find_range(const char *path, const char *user, unsigned *first)
{
    AUTO_BUF struct buf table = {0};
    AUTO_FREE char *number = xformat("%u", geteuid());
    file_read(AT_FDCWD, path, 64 * MIB, &table, NULL);
    for (char *rest = table.data, *line; (line = strsep(&rest, "\n"));) {
        const char *owner = strsep(&line, ":");
        const char *start = strsep(&line, ":");
        if (line && (text_is(owner, user) || text_is(owner, number)) &&
            strtoul(line, NULL, 10) >= IDS_COUNT) {
            *first = (unsigned)strtoul(start, NULL, 10);
            return *first != 0;
        }
    }
    return false;
}

bool ids_first(struct ids *first, struct error *err)
{
    static struct ids known;
    if (known.uid == 0) {
        const struct passwd *entry = geteuid() == 0 ? NULL : getpwuid(geteuid());
        const char *user = entry ? entry->pw_name : geteuid() == 0 ? "root" : "$USER";
        struct ids found;
        if (find_range("/etc/subuid", user, &found.uid) &&
            find_range("/etc/subgid", user, &found.gid))
            known = found;
        else if (geteuid() == 0)
            known = (struct ids){ROOT_FIRST_ID, ROOT_FIRST_ID};
        else
            return error_set(err, ERROR_UNAVAILABLE,
                             "The local provider needs %d subordinate ids, and /etc/subuid or "
                             "/etc/subgid gives you none. With a range that is free there, run "
                             "`sudo usermod --add-subuids 524288-589823 --add-subgids "
                             "524288-589823 %s`.",
                             IDS_COUNT, user);
    }
    *first = known;
    return true;
}

/* Root may write a map itself, and never needs its own id in one. */
static bool write_map(pid_t pid, const char *name, unsigned first, struct error *err)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    AUTO_FREE char *line = xformat("0 %u %d\n", first, IDS_COUNT);
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && fd_write_all(fd, line, strlen(line))) || ids_refused("map ids", err);
}

static pid_t start_mapper(const char *program, pid_t pid, unsigned first, const unsigned *own)
{
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, program);
    const unsigned numbers[] = {(unsigned)pid, 0, first, IDS_COUNT, IDS_COUNT, own ? *own : 0, 1};
    for (size_t i = 0; i < (own ? COUNT_OF(numbers) : 4); i++)
        words_format(&argv, "%u", numbers[i]);
    struct child_spec spec = {
        .argv = words_list(&argv), .fds = {-1, -1, STDERR_FILENO}, .fd_count = 3};
    return child_spawn(&spec, NULL);
}

static bool map_ids(pid_t pid, struct ids first, bool keep_own, struct error *err)
{
    if (geteuid() == 0)
        return write_map(pid, "uid_map", first.uid, err) &&
               write_map(pid, "gid_map", first.gid, err);
    struct ids own = {geteuid(), getegid()};
    pid_t mappers[] = {start_mapper("newuidmap", pid, first.uid, keep_own ? &own.uid : NULL),
                       start_mapper("newgidmap", pid, first.gid, keep_own ? &own.gid : NULL)};
    bool mapped = true;
    for (size_t i = 0; i < COUNT_OF(mappers); i++) {
        int status = -1;
        mapped = mappers[i] > 0 && waitpid(mappers[i], &status, 0) > 0 && status == 0 && mapped;
    }
    if (mappers[0] < 0 || mappers[1] < 0)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs newuidmap and newgidmap. Run `sudo apt-get "
                         "install uidmap`.");
    errno = EPERM;
    return mapped || ids_refused("map ids with newuidmap", err);
}

_Noreturn static void run_child(int link_fd, ids_child_fn *fn, void *arg)
{
    char go;
    struct error err = {0};
    if (read(link_fd, &go, 1) != 1)
        _exit(EXIT_FAILURE);
    if (fn(arg, &link_fd, &err))
        _exit(EXIT_SUCCESS);
    fd_write_all(link_fd, &err, sizeof(err));
    _exit(EXIT_FAILURE);
}

pid_t ids_spawn(int flags, bool keep_own, ids_child_fn *fn, void *arg, struct error *err)
{
    struct ids first;
    int link[2];
    if (!ids_first(&first, err))
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0) {
        error_fill_errno(err, "make a socket pair");
        return -1;
    }
    pid_t pid = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | flags | SIGCHLD, 0, 0, 0, 0);
    fd_close(&link[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_child(link[1], fn, arg);
    AUTO_FD int link_fd = link[0];
    if (pid < 0) {
        if (errno == EAGAIN || errno == ENOMEM)
            error_fill_errno(err, "start a process");
        else
            ids_refused("make one", err);
        return -1;
    }
    struct error report;
    if (map_ids(pid, first, keep_own, err)) {
        send(link_fd, "", 1, MSG_NOSIGNAL);
        if (TEMP_FAILURE_RETRY(read(link_fd, &report, sizeof(report))) != sizeof(report))
            return pid;
        error_fill(err, report.code, "%s", report.text);
    }
    fd_close(&link_fd);
    waitpid(pid, NULL, 0);
    return -1;
}

/* Calls fn with power over the files of both the user and the images. */
static bool as_owner(ids_child_fn *fn, const void *arg, struct error *err)
{
    if (geteuid() == 0)
        return fn((void *)arg, NULL, err);
    int status = -1;
    pid_t pid = ids_spawn(0, true, fn, (void *)arg, err);
    return pid > 0 &&
           ((waitpid(pid, &status, 0) > 0 && status == 0) ||
            error_set(err, ERROR_FAILED, "Work on the image cache %s.", child_ending(status).text));
}

static bool make_folders(void *arg, int *report_fd, struct error *err)
{
    struct ids owner = {0, 0}; /* in the namespace; only root works outside one */
    if (!report_fd && !ids_first(&owner, err))
        return false;
    for (const char *const *path = arg; *path; path++) {
        if (!file_make_folders(AT_FDCWD, *path, 0755, err))
            return false;
        if (chown(*path, owner.uid, owner.gid) < 0)
            return errno == EPERM || errno == EINVAL ? ids_refused("hand a folder to one", err)
                                                     : error_errno(err, "hand over %s", *path);
    }
    return true;
}

bool ids_make_folders(const char *const *paths, struct error *err)
{
    return as_owner(make_folders, paths, err);
}

static bool remove_tree(void *arg, UNUSED int *report_fd, struct error *err)
{
    return file_remove_tree(AT_FDCWD, arg, err);
}

bool ids_remove_tree(const char *path, struct error *err)
{
    /* What a refused namespace has left must be removable without one. */
    return file_remove_tree(AT_FDCWD, path, NULL) || as_owner(remove_tree, path, err);
}

struct measure {
    const char *path;
    uint64_t *bytes; /* shared with the child */
};

static bool measure_tree(void *arg, UNUSED int *report_fd, struct error *err)
{
    const struct measure *measure = arg;
    FTS *walk = fts_open((char *[]){(char *)measure->path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_errno(err, "measure %s", measure->path);
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_F)
            *measure->bytes += (uint64_t)status->st_blocks * DISK_BLOCK_BYTES /
                               (entry->fts_info == FTS_F ? MAX(status->st_nlink, 1) : 1);
    }
    fts_close(walk);
    return true;
}

bool ids_measure(const char *path, uint64_t *bytes, struct error *err)
{
    uint64_t *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_errno(err, "measure %s", path);
    bool measured = as_owner(measure_tree, &(struct measure){path, shared}, err);
    *bytes = *shared;
    munmap(shared, sizeof(*shared));
    return measured;
}
