#include "actors/helper/local/caps.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/helper/local/cgroup.h"
#include "actors/helper/local/kernel.h"
#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define NAME_FORMAT "carrel-%s"
#define TWIN_ENDING "-twin"
#define FEWEST_CPUS 0.1
#define MOST_CPUS 4096.0
#define CPU_PERIOD_US 100000 /* the kernel's default */

static bool cap_memory(const struct caps *caps, const struct cap_cgroup *cgroup)
{
    AUTO_FREE char *bytes = xformat("%lld", (long long)caps->memory_mib * (long long)MIB);
    if (!kernel_write(cgroup->path, cgroup->version_1 ? "memory.limit_in_bytes" : "memory.max",
                      bytes))
        return false;
    /* A kernel that does not count swap has neither file. */
    if (cgroup->version_1)
        kernel_write(cgroup->path, "memory.memsw.limit_in_bytes", bytes);
    else
        kernel_write(cgroup->path, "memory.swap.max", "0");
    return true;
}

/* The even share comes from the cgroup itself, since all have the same weight. */
static bool cap_processors(const struct caps *caps, const struct cap_cgroup *cgroup)
{
    AUTO_FREE char *quota = xformat("%.0f", caps->cpus * CPU_PERIOD_US);
    if (!cgroup->version_1)
        return caps->cpus > 0 ? kernel_write(cgroup->path, "cpu.max", quota)
                              : kernel_write(cgroup->path, "cpu.weight", "100");
    /* Version 1 refuses a quota above that of a parent, which then holds instead. */
    return caps->cpus == 0 || kernel_write(cgroup->path, "cpu.cfs_quota_us", quota) ||
           errno == EINVAL;
}

static bool cap_processes(const struct caps *caps, const struct cap_cgroup *cgroup)
{
    AUTO_FREE char *count = xformat("%lld", (long long)caps->processes);
    return kernel_write(cgroup->path, "pids.max", count);
}

static const struct {
    const char *controller, *recorded_as;
    bool (*set)(const struct caps *caps, const struct cap_cgroup *cgroup);
} kinds[CAP_KINDS] = {
    [CAP_MEMORY] = {"memory", "cgroup", cap_memory},
    [CAP_PROCESSORS] = {"cpu", "cpu_cgroup", cap_processors},
    [CAP_PROCESSES] = {"pids", "pids_cgroup", cap_processes},
};

static bool read_cpus(double *cpus, struct error *err)
{
    const char *text = setting_text(CARREL_CPUS);
    if (!text)
        return true;
    *cpus = text_matches(text, "^[0-9]*\\.?[0-9]+$") ? strtod(text, NULL) : 0;
    return (*cpus >= FEWEST_CPUS && *cpus <= MOST_CPUS) ||
           error_set(err, ERROR_FAILED,
                     "CARREL_CPUS is \"%s\". Set it to a number from %g to %g, such as 1.5, or "
                     "unset it.",
                     text, FEWEST_CPUS, MOST_CPUS);
}

bool caps_read(struct caps *caps, const char *sandbox_id, struct error *err)
{
    *caps = (struct caps){.name = xformat(NAME_FORMAT, sandbox_id)};
    if (setting_number(CARREL_DISK_MIB, &caps->disk_mib, err) &&
        setting_number(CARREL_MEMORY_MIB, &caps->memory_mib, err) &&
        setting_number(CARREL_MAX_PROCESSES, &caps->processes, err) && read_cpus(&caps->cpus, err))
        return true;
    err->code = ERROR_FAILED; /* a slip in a setting is no reason to try another provider */
    return false;
}

void caps_place(struct caps *caps)
{
    struct error err = {.text = "This host has no cgroups for it."};
    AUTO_FREE char *memory_v1 = cgroup_own_v1(kinds[CAP_MEMORY].controller);
    AUTO_FREE char *parent_v2 = memory_v1 ? NULL : cgroup_parent_v2(caps->name, &err);
    for (size_t i = 0; i < (caps->has_root ? CAP_KINDS : CAP_PROCESSES); i++) {
        struct cap_cgroup *cgroup = &caps->cgroups[i];
        AUTO_FREE char *parent_v1 = cgroup_own_v1(kinds[i].controller);
        cgroup->version_1 = parent_v1 != NULL;
        if (parent_v1 || parent_v2)
            cgroup->path = xformat("%s/%s", parent_v1 ? parent_v1 : parent_v2, caps->name);
        else
            cgroup->lack = xstrdup(err.text);
    }
}

void caps_twin(const struct caps *caps, struct caps *twin)
{
    *twin = (struct caps){caps->disk_mib, caps->memory_mib, caps->processes, caps->cpus};
    for (size_t i = 0; i < CAP_KINDS; i++)
        if (caps->cgroups[i].path)
            twin->cgroups[i] = (struct cap_cgroup){xformat("%s" TWIN_ENDING, caps->cgroups[i].path),
                                                   caps->cgroups[i].version_1};
}

void caps_record(const struct caps *caps, json_t *record)
{
    for (size_t i = 0; i < CAP_KINDS; i++)
        if (caps->cgroups[i].path)
            JSON_PUT(record, {kinds[i].recorded_as, json_text(caps->cgroups[i].path)});
}

/* Joining by "tasks" spares the kernel a wait of several milliseconds. */
static bool make(struct cap_cgroup *cgroup, int *join_fd)
{
    AUTO_FREE char *list =
        xformat("%s/%s", cgroup->path, cgroup->version_1 ? "tasks" : "cgroup.procs");
    cgroup->made = mkdir(cgroup->path, 0755) == 0;
    *join_fd = cgroup->made ? MAX(open(list, O_WRONLY | O_CLOEXEC), 0) : 0;
    return *join_fd != 0;
}

void caps_apply(struct caps *caps)
{
    for (size_t i = 0; i < CAP_KINDS; i++) {
        struct cap_cgroup *cgroup = &caps->cgroups[i];
        if (!cgroup->path)
            continue;
        bool shared = caps->join_fds[0] && text_is(caps->cgroups[0].path, cgroup->path);
        if (!shared && !make(cgroup, &caps->join_fds[i]))
            cgroup->lack = xformat("carrel cannot make the cgroup %s (%s). Run it in a cgroup that "
                                   "it may divide, or limit it as a whole.",
                                   cgroup->path, strerror(errno));
        else if (!kinds[i].set(caps, cgroup))
            cgroup->lack = xformat("The %s controller is not delegated to carrel (%s). With "
                                   "systemd, add it to `Delegate=` of user@.service, or of "
                                   "carrel's own service.",
                                   kinds[i].controller, strerror(errno));
    }
}

void caps_warn(const struct caps *caps, json_t *warnings)
{
    const char *lack = caps->cgroups[CAP_MEMORY].lack;
    if (lack)
        json_array_append_new(warnings, json_format("The memory cap of %lld MiB does not hold. %s",
                                                    (long long)caps->memory_mib, lack));
    lack = caps->cgroups[CAP_PROCESSES].lack;
    if (lack)
        json_array_append_new(
            warnings,
            json_format(
                "The cap of %lld processes holds for each user, and root can become others. %s",
                (long long)caps->processes, lack));
    lack = caps->cgroups[CAP_PROCESSORS].lack;
    if (lack && caps->cpus > 0)
        json_array_append_new(
            warnings, json_format("The cap CARREL_CPUS=%g does not hold. %s", caps->cpus, lack));
}

static bool remove_cgroup(const char *path, struct error *err)
{
    return rmdir(path) == 0 || errno == ENOENT || !file_exists(AT_FDCWD, path) ||
           error_errno(err, "remove the cgroup %s", path);
}

bool caps_remove(const struct caps *caps, struct error *err)
{
    bool gone = true;
    for (size_t i = 0; i < CAP_KINDS; i++)
        gone = (!caps->cgroups[i].made || remove_cgroup(caps->cgroups[i].path, err)) && gone;
    return gone;
}

bool caps_remove_recorded(const json_t *record, struct words *resources, struct error *err)
{
    AUTO_FREE char *ending = xformat("/" NAME_FORMAT, json_get_text(record, "sandbox_id", ""));
    for (size_t i = 0; i < CAP_KINDS; i++) {
        const char *path = json_get_text(record, kinds[i].recorded_as, NULL);
        if (!text_starts(path, CGROUP_ROOT "/") || !text_ends(path, ending) || strstr(path, "/../"))
            continue;
        AUTO_FREE char *twin = xformat("%s" TWIN_ENDING, path);
        if (!remove_cgroup(path, err) || !remove_cgroup(twin, err)) {
            words_format(resources, "cgroup %s", path);
            return false;
        }
    }
    return true;
}

void caps_free(struct caps *caps)
{
    for (size_t i = 0; i < CAP_KINDS; i++) {
        if (caps->join_fds[i])
            close(caps->join_fds[i]);
        free(caps->cgroups[i].path);
        free(caps->cgroups[i].lack);
    }
    free(caps->name);
    *caps = (struct caps){0};
}
