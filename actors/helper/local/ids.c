#include "actors/helper/local/ids.h"

#include <errno.h>
#include <fts.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/local/advice.h"
#include "actors/helper/local/idmap.h"
#include "actors/helper/local/kernel.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/child.h"

#define DISK_BLOCK_BYTES 512

static struct idmap users, groups;

static bool find_maps(struct error *err)
{
    static bool found;
    return found = found || idmap_find(&users, &groups, err);
}

bool ids_outside(unsigned inside, struct ids *outside, struct error *err)
{
    if (!find_maps(err))
        return false;
    *outside = (struct ids){idmap_outside(&users, inside), idmap_outside(&groups, inside)};
    return true;
}

bool ids_first(struct ids *first, struct error *err)
{
    return ids_outside(0, first, err);
}

/* Root may write a map itself, and never needs its own id in one. */
static bool write_map(pid_t pid, const char *name, const struct idmap *map, struct error *err)
{
    AUTO_FREE char *folder = xformat("/proc/%d", pid);
    AUTO_BUF struct buf lines = {0};
    for (const struct id_range *range = map->ranges; range < map->ranges + map->count; range++)
        buf_format(&lines, "%u %u %u\n", (unsigned)range->inside, (unsigned)range->outside,
                   (unsigned)range->count);
    return kernel_write(folder, name, buf_text(&lines)) || advice_refused("map ids", err);
}

static void add_range(struct words *argv, struct id_range range)
{
    words_format(argv, "%u", (unsigned)range.inside);
    words_format(argv, "%u", (unsigned)range.outside);
    words_format(argv, "%u", (unsigned)range.count);
}

static pid_t start_mapper(const char *program, pid_t pid, const struct idmap *map,
                          const unsigned *own)
{
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, program);
    words_format(&argv, "%d", pid);
    for (size_t i = 0; i < map->count; i++)
        add_range(&argv, map->ranges[i]);
    if (own)
        add_range(&argv, (struct id_range){IDMAP_COUNT, *own, 1});
    struct child_spec spec = {
        .argv = words_list(&argv), .fds = {-1, -1, STDERR_FILENO}, .fd_count = 3};
    return child_spawn(&spec, NULL);
}

static bool map_ids(pid_t pid, bool keep_own, struct error *err)
{
    if (geteuid() == 0)
        return write_map(pid, "uid_map", &users, err) && write_map(pid, "gid_map", &groups, err);
    struct ids own = {geteuid(), getegid()};
    pid_t mappers[] = {start_mapper("newuidmap", pid, &users, keep_own ? &own.uid : NULL),
                       start_mapper("newgidmap", pid, &groups, keep_own ? &own.gid : NULL)};
    bool mapped = true;
    for (size_t i = 0; i < COUNT_OF(mappers); i++) {
        int status = -1;
        mapped = mappers[i] > 0 && waitpid(mappers[i], &status, 0) > 0 && status == 0 && mapped;
    }
    if (mappers[0] < 0 || mappers[1] < 0) {
        AUTO_FREE char *advice = advice_install("uidmap", "shadow-utils");
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs newuidmap and newgidmap. %s", advice);
    }
    return mapped || advice_mapper_refused(err);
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

static pid_t spawn(int flags, bool keep_own, ids_child_fn *fn, void *arg, struct error *err)
{
    int link[2];
    if (!find_maps(err))
        return -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0) {
        error_fill_errno(err, "make a socket pair");
        return -1;
    }
    pid_t pid = (pid_t)syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
    fd_close(&link[pid == 0 ? 0 : 1]);
    if (pid == 0)
        run_child(link[1], fn, arg);
    AUTO_FD int link_fd = link[0];
    if (pid < 0) {
        if (errno == EAGAIN || errno == ENOMEM)
            error_fill_errno(err, "start a process");
        else
            advice_refused("make one", err);
        return -1;
    }
    struct error report;
    if (!(flags & CLONE_NEWUSER) || map_ids(pid, keep_own, err)) {
        send(link_fd, "", 1, MSG_NOSIGNAL);
        if (TEMP_FAILURE_RETRY(read(link_fd, &report, sizeof(report))) != sizeof(report))
            return pid;
        error_fill(err, report.code, "%s", report.text);
    }
    fd_close(&link_fd);
    waitpid(pid, NULL, 0);
    return -1;
}

pid_t ids_spawn(int flags, bool keep_own, ids_child_fn *fn, void *arg, struct error *err)
{
    return spawn(CLONE_NEWUSER | flags, keep_own, fn, arg, err);
}

pid_t ids_spawn_plain(ids_child_fn *fn, void *arg, struct error *err)
{
    return spawn(0, false, fn, arg, err);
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
            return errno == EPERM || errno == EINVAL ? advice_refused("hand a folder to one", err)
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
