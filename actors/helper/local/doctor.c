#include "actors/helper/local/doctor.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/local/builder.h"
#include "actors/helper/local/caps.h"
#include "actors/helper/local/ids.h"
#include "actors/helper/local/network.h"
#include "actors/helper/local/sandbox.h"
#include "actors/helper/provider.h"
#include "actors/runtime/file.h"
#include "actors/runtime/places.h"
#include "proto/limits.h"
#include "proto/text.h"

#define ROOM_FOR_A_BASE_BYTES (2 * GIB)

/* Each gives true with what it found in `text`, or false with what to do about it. */
typedef bool examine_fn(struct error *text);

#define found(text, ...) (error_fill(text, ERROR_FAILED, __VA_ARGS__), true)
#define lacking(text, ...) error_set(text, ERROR_FAILED, __VA_ARGS__)

static bool examine_namespaces(struct error *text)
{
    struct sandbox_spec spec = {.argv = (const char *const[]){"true", NULL},
                                .env = (const char *const[]){"PATH=/usr/bin:/bin", NULL},
                                .fd_count = 3,
                                .fds = {STDERR_FILENO, STDERR_FILENO, STDERR_FILENO},
                                .rootfs.mounts = {{.target = "/tmp"}}};
    struct ids first;
    pid_t pid = ids_first(&first, text) ? sandbox_spawn(&spec, text) : -1;
    return pid > 0 && waitpid(pid, NULL, 0) == pid &&
           found(text, "computers run as uid %u", first.uid + IDS_USER);
}

static bool examine_guest(struct error *text)
{
    AUTO_FREE char *path = places_program("guest/carrel-guest");
    struct stat status;
    if (stat(path, &status) < 0)
        return lacking(text, "%s is missing. Build or install carrel again.", path);
    *strrchr(path, '/') = '\0';
    if (!(status.st_mode & S_IXOTH))
        return lacking(text, "A computer's user must read it. Run `chmod -R a+rX %s`.", path);
    return found(text, "%s", path);
}

static bool examine_base(struct error *text)
{
    const struct base *base = base_find(NULL, text);
    return base && builder_can_bootstrap(base, text) && found(text, "%s by default", base->name);
}

static bool examine_cache(struct error *text)
{
    AUTO_FREE char *cache = places_cache();
    AUTO_FREE char *nearest = xstrdup(cache);
    for (char *slash; !file_exists(AT_FDCWD, nearest) && (slash = strrchr(nearest, '/'));)
        slash[slash == nearest] = '\0';
    struct statfs disk;
    if (access(nearest, W_OK | X_OK) < 0 || statfs(nearest, &disk) < 0)
        return lacking(text, "%s cannot be written. Set CARREL_CACHE_DIR.", cache);
    if (disk.f_type == OVERLAYFS_SUPER_MAGIC || disk.f_type == NFS_SUPER_MAGIC ||
        disk.f_type == ECRYPTFS_SUPER_MAGIC)
        return lacking(text, "The file system of %s cannot hold layers. Set CARREL_CACHE_DIR.",
                       cache);
    uint64_t room = disk.f_bavail * (uint64_t)disk.f_bsize;
    return found(text, "%s, with %.1f GiB free%s", cache, (double)room / (double)GIB,
                 room < ROOM_FOR_A_BASE_BYTES ? ", which may be too little to build a base" : "");
}

static bool examine_caps(struct error *text)
{
    struct caps caps;
    bool valid = caps_read(&caps, "", text) &&
                 found(text, "%lld MiB in each writable folder; %lld processes and threads",
                       (long long)caps.disk_mib, (long long)caps.processes);
    caps_free(&caps);
    return valid;
}

static bool examine_memory(struct error *text)
{
    char id[13];
    text_random_hex(id, sizeof(id) - 1);
    struct caps caps;
    bool capped = caps_read(&caps, id, NULL) && caps_make_cgroup(&caps) &&
                  found(text, "%lld MiB", (long long)caps.memory_mib);
    caps_remove_cgroup(caps.cgroup, NULL);
    caps_free(&caps);
    return capped ||
           lacking(text, "None, as this host delegates no cgroup here. With systemd, start "
                         "carrel through `systemd-run --user --scope`.");
}

static bool examine_network(struct error *text)
{
    return network_check(text) && found(text, "slirp4netns behind a firewall");
}

void doctor_examine(json_t *findings)
{
    static const struct {
        const char *name;
        examine_fn *examine;
        enum finding otherwise;
    } checks[] = {
        {"namespaces", examine_namespaces, FINDING_BROKEN},
        {"guest", examine_guest, FINDING_BROKEN},
        {"base", examine_base, FINDING_BROKEN},
        {"cache", examine_cache, FINDING_BROKEN},
        {"disk and process caps", examine_caps, FINDING_BROKEN},
        {"memory cap", examine_memory, FINDING_LIMITED},
        {"outbound network", examine_network, FINDING_LIMITED},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct error text = {0};
        enum finding finding = checks[i].examine(&text) ? FINDING_OK : checks[i].otherwise;
        provider_finding(findings, checks[i].name, finding, text.text);
    }
}
