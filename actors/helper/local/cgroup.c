#include "actors/helper/local/cgroup.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "actors/helper/local/kernel.h"
#include "actors/helper/local/systemd.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

/* Where the processes of a cgroup go, so that it can have capped children. */
#define LEAF "carrel-server"
#define MOST_TRIES_TO_EMPTY 20

#define ASK_FOR_DELEGATION                                                                         \
    "Give that unit `Delegate=yes`, and each computer gets its own caps inside it."

/* Each line is NUMBER:CONTROLLERS:PATH, and version 2's has no controllers. */
static char *find_own(const char *controller)
{
    AUTO_FREE char *listing = kernel_read("/proc/self", "cgroup");
    AUTO_FREE char *wanted = xformat(",%s,", controller);
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        AUTO_FREE char *listed = xformat(",%s,", line ? strsep(&line, ":") : "");
        if (line && strstr(listed, wanted) && line[0] == '/' && !strstr(line, "/.."))
            return xformat(CGROUP_ROOT "%s%s%s", *controller ? "/" : "", controller,
                           line[1] ? line : "");
    }
    return NULL;
}

char *cgroup_own_v1(const char *controller)
{
    return find_own(controller);
}

static char *last_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static void go_up(char *path)
{
    last_name(path)[-1] = '\0';
}

static bool is_within(const char *path, const char *top)
{
    return text_starts(path, top) && (path[strlen(top)] == '/' || !path[strlen(top)]);
}

static bool move_to_leaf(const char *cgroup)
{
    AUTO_FREE char *leaf = xformat("%s/" LEAF, cgroup);
    AUTO_FREE char *pids = kernel_read(cgroup, "cgroup.procs");
    if (mkdir(leaf, 0755) < 0 && errno != EEXIST)
        return false;
    for (char *rest = pids, *pid; (pid = strsep(&rest, "\n"));)
        if (*pid && !kernel_write(leaf, "cgroup.procs", pid) && errno != ESRCH)
            return false;
    return true;
}

/* Its processes may fork while they are moved, hence the tries. */
static bool divide(const char *cgroup, struct error *err)
{
    for (int tries = 1; !kernel_write(cgroup, "cgroup.subtree_control", "+memory"); tries++)
        if (errno != EBUSY || tries == MOST_TRIES_TO_EMPTY || !move_to_leaf(cgroup))
            return error_set(err, ERROR_UNAVAILABLE,
                             "carrel may not divide the memory of its cgroup, %s (%s). Delegate "
                             "that cgroup to it, or limit carrel as a whole.",
                             cgroup, strerror(errno));
    kernel_write(cgroup, "cgroup.subtree_control", "+cpu");
    kernel_write(cgroup, "cgroup.subtree_control", "+pids");
    return true;
}

/* Our place among systemd's units. */
struct standing {
    const char *own;
    const char *manager; /* the cgroup of this user's manager */
    bool managed;        /* `own` is one of that manager's units, and not one of the system's */
};

static bool is_unit(const char *cgroup)
{
    return systemd_is_running() && (text_ends(cgroup, ".scope") || text_ends(cgroup, ".service"));
}

/* systemd sets these from release 251 on. Before that it has to be asked. */
static bool is_marked_delegated(const char *cgroup)
{
    return getxattr(cgroup, "user.delegate", NULL, 0) > 0 ||
           getxattr(cgroup, "trusted.delegate", NULL, 0) > 0;
}

static bool is_said_delegated(const struct standing *at)
{
    AUTO_FREE char *delegate = systemd_property(at->managed, last_name(at->own), "Delegate");
    return text_is(delegate, "yes");
}

/* The name of a file that shows an operator's limit on the cgroup, or NULL. */
static const char *find_limit(const struct standing *at, const char *cgroup)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.swap.max",
                                        "cpu.max",    "cpuset.cpus", "cpuset.mems",
                                        "io.max",     "pids.max"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *value = kernel_read(cgroup, files[i]);
        if (!*value || text_starts(value, "max"))
            continue;
        /* systemd puts a limit on the tasks of every unit. */
        AUTO_FREE char *usual = text_is(files[i], "pids.max")
                                    ? systemd_property(at->managed, NULL, "DefaultTasksMax")
                                    : NULL;
        if (!text_is(usual, value))
            return files[i];
    }
    return NULL;
}

static bool may_leave(const struct standing *at, const char *destination, struct error *err)
{
    /* A service of the system may have bounds that no file shows, such as on its addresses. */
    if (!at->managed && text_ends(at->own, ".service"))
        return error_set(err, ERROR_UNAVAILABLE,
                         "carrel runs in %s, and its computers stay there. " ASK_FOR_DELEGATION,
                         last_name(at->own));
    AUTO_FREE char *left = xstrdup(at->own);
    for (; !is_within(destination, left); go_up(left)) {
        const char *limit = find_limit(at, left);
        if (limit)
            return error_set(err, ERROR_UNAVAILABLE,
                             "carrel runs in %s, and its computers stay there, under the %s of "
                             "%s. " ASK_FOR_DELEGATION,
                             last_name(at->own), limit, last_name(left));
    }
    return true;
}

/* The scope goes beside our unit. From a login session, as with ssh, an ordinary user can get one
 * only from their own manager. */
static char *move_to_scope(const struct standing *at, const char *name, struct error *err)
{
    bool user = at->managed || geteuid() != 0, beside = at->managed || !user;
    AUTO_FREE char *destination = xstrdup(beside ? at->own : at->manager);
    if (beside)
        go_up(destination);
    const char *slice = text_ends(destination, ".slice") ? last_name(destination) : NULL;
    AUTO_FREE char *scope = xformat("%s.scope", name);
    if (!may_leave(at, destination, err))
        return NULL;
    AUTO_FREE char *entered = systemd_enter_scope(user, scope, slice, err) ? find_own("") : NULL;
    if (text_ends(entered, scope))
        return TAKE(entered);
    return error_null(err, ERROR_UNAVAILABLE, "systemd gave carrel no cgroup (%s).%s",
                      entered ? "it did not move the process" : err->text,
                      user ? " Your user needs a running systemd manager and its bus. `loginctl "
                             "enable-linger` starts them."
                           : "");
}

static char *find_delegated(const char *own, const char *name, struct error *err)
{
    if (!is_unit(own) || is_marked_delegated(own))
        return xstrdup(own);
    AUTO_FREE char *manager =
        xformat(CGROUP_ROOT "/user.slice/user-%u.slice/user@%u.service", geteuid(), geteuid());
    const struct standing at = {own, manager, is_within(own, manager)};
    char *scope = move_to_scope(&at, name, err);
    return scope ? scope : is_said_delegated(&at) ? xstrdup(own) : NULL;
}

char *cgroup_parent_v2(const char *name, struct error *err)
{
    AUTO_FREE char *own = find_own("");
    if (!own || !file_exists(AT_FDCWD, CGROUP_ROOT "/cgroup.controllers"))
        return error_null(
            err, ERROR_UNAVAILABLE,
            "This host shows carrel no cgroup. Limit carrel, or its container, as a whole.");
    bool divided = text_is(last_name(own), LEAF);
    if (divided)
        go_up(own);
    AUTO_FREE char *parent = divided ? TAKE(own) : find_delegated(own, name, err);
    return parent && divide(parent, err) ? TAKE(parent) : NULL;
}
