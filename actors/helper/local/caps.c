#include "actors/helper/local/caps.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "proto/limits.h"
#include "proto/text.h"

#define MOST_MIB (1024 * 1024)

struct cgroup_kind {
    const char *listed_as; /* in /proc/self/cgroup */
    const char *mount;
    bool beside; /* made beside our own, which cannot have both processes and capped children */
    const char *memory, *swap, *join;
    bool swap_includes_memory;
};

/* Version 1 comes first, since a host that has both keeps memory there. Joining by "tasks" spares
 * the kernel a wait of several milliseconds. */
static const struct cgroup_kind kinds[] = {
    {":memory:", "/sys/fs/cgroup/memory", false, "memory.limit_in_bytes",
     "memory.memsw.limit_in_bytes", "tasks", true},
    {"\n0::", "/sys/fs/cgroup", true, "memory.max", "memory.swap.max", "cgroup.procs", false},
};

static void find_cgroup(struct caps *caps, const char *sandbox_id)
{
    AUTO_BUF struct buf listing = {0};
    buf_add_text(&listing, "\n");
    file_read(AT_FDCWD, "/proc/self/cgroup", 64 * KIB, &listing, NULL);
    for (const struct cgroup_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const char *at = strstr(listing.data, kind->listed_as);
        if (!at)
            continue;
        at += strlen(kind->listed_as);
        AUTO_FREE char *own = xstrndup(at, strcspn(at, "\n"));
        if (own[0] != '/' || strstr(own, "/.."))
            return;
        if (kind->beside)
            *strrchr(own, '/') = '\0';
        caps->kind = kind;
        caps->cgroup = xformat("%s%s/carrel-%s", kind->mount, own, sandbox_id);
        return;
    }
}

bool caps_read(struct caps *caps, const char *sandbox_id, struct error *err)
{
    *caps = (struct caps){.disk_mib = DEFAULT_DISK_MIB,
                          .memory_mib = DEFAULT_MEMORY_MIB,
                          .processes = DEFAULT_MAX_PROCESSES};
    find_cgroup(caps, sandbox_id);
    if (setting_number("CARREL_DISK_MIB", 16, MOST_MIB, &caps->disk_mib, err) &&
        setting_number("CARREL_MEMORY_MIB", 128, MOST_MIB, &caps->memory_mib, err) &&
        setting_number("CARREL_MAX_PROCESSES", 64, 1000000, &caps->processes, err))
        return true;
    err->code = ERROR_FAILED; /* a slip in a setting is no reason to try another provider */
    return false;
}

static bool write_bytes(int dir_fd, const char *name, int64_t mib)
{
    AUTO_FD int fd = openat(dir_fd, name, O_WRONLY | O_CLOEXEC);
    AUTO_FREE char *text = xformat("%lld", (long long)mib * (long long)MIB);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

bool caps_make_cgroup(struct caps *caps)
{
    if (!caps->cgroup || mkdir(caps->cgroup, 0755) < 0)
        return false;
    const struct cgroup_kind *kind = caps->kind;
    AUTO_FD int dir_fd = open(caps->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int join_fd = openat(dir_fd, kind->join, O_WRONLY | O_CLOEXEC);
    /* Moving a process also takes the right to write the list of the cgroups' common parent. */
    if (join_fd < 0 || faccessat(dir_fd, "../cgroup.procs", W_OK, 0) < 0 ||
        !write_bytes(dir_fd, kind->memory, caps->memory_mib)) {
        rmdir(caps->cgroup);
        return false;
    }
    write_bytes(dir_fd, kind->swap, kind->swap_includes_memory ? caps->memory_mib : 0);
    caps->join_fd = fd_take(&join_fd);
    return true;
}

bool caps_remove_cgroup(const char *cgroup, struct error *err)
{
    return !cgroup || rmdir(cgroup) == 0 || errno == ENOENT || !file_exists(AT_FDCWD, cgroup) ||
           error_errno(err, "remove the cgroup %s", cgroup);
}

void caps_free(struct caps *caps)
{
    if (caps->join_fd)
        close(caps->join_fd);
    free(caps->cgroup);
    *caps = (struct caps){0};
}
