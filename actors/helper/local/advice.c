#include "actors/helper/local/advice.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "actors/helper/local/kernel.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/release.h"
#include "proto/text.h"

#define SETTINGS "/proc/sys"
#define PROFILE_PREFIX "carrel-" /* of the profiles that allow-namespaces makes */

static bool host_is_like(const char *distribution)
{
    AUTO_FREE char *id = release_field("ID"), *like = release_field("ID_LIKE");
    return text_is(id, distribution) || (like && strstr(like, distribution));
}

char *advice_install(const char *on_debian, const char *on_fedora)
{
    if (host_is_like("debian") || host_is_like("ubuntu"))
        return xformat("Run `sudo apt-get install %s`.", on_debian);
    if (host_is_like("fedora"))
        return xformat("Run `sudo dnf install %s`.", on_fedora);
    return xstrdup("Install that with this host's package manager.");
}

static char *quote_for_shell(const char *word)
{
    if (text_matches(word, "^[A-Za-z0-9_./+-]+$"))
        return xstrdup(word);
    AUTO_BUF struct buf quoted = {0};
    for (; *word; word++)
        if (*word == '\'')
            buf_add_text(&quoted, "'\\''");
        else
            buf_add(&quoted, word, 1);
    return xformat("'%s'", buf_text(&quoted));
}

static bool lacks_apparmor_profile(void)
{
    AUTO_FREE char *profile = kernel_read("/proc/self", "attr/apparmor/current");
    return kernel_says(SETTINGS, "kernel/apparmor_restrict_unprivileged_userns", "1") &&
           !text_starts(profile, PROFILE_PREFIX);
}

static char *way_to_allow(void)
{
    if (kernel_says(SETTINGS, "user/max_user_namespaces", "0"))
        return xstrdup("Run `sudo sysctl user.max_user_namespaces=15000`");
    if (kernel_says(SETTINGS, "kernel/unprivileged_userns_clone", "0"))
        return xstrdup("Run `sudo sysctl kernel.unprivileged_userns_clone=1`");
    AUTO_FREE char *status = kernel_read("/proc/self", "status");
    /* A container shows its host's AppArmor setting, but only its own options can help it. */
    if (!strstr(status, "\nSeccomp:\t2") && lacks_apparmor_profile()) {
        AUTO_FREE char *script = places_program("allow-namespaces");
        AUTO_FREE char *word = quote_for_shell(script);
        return xformat("AppArmor restricts them. To allow them to carrel alone, run `sudo %s`",
                       word);
    }
    return xstrdup("If carrel runs in a container, start that with `--security-opt "
                   "seccomp=unconfined --security-opt apparmor=unconfined`, or give its pod those "
                   "two profiles as `Unconfined`");
}

bool advice_refused(const char *what, struct error *err)
{
    const char *cause = strerror(errno);
    AUTO_FREE char *way = way_to_allow();
    return error_set(err, ERROR_UNAVAILABLE,
                     "This host forbids the user namespaces that the local provider needs (cannot "
                     "%s: %s). %s; or use the docker provider.",
                     what, cause, way);
}

bool advice_mapper_refused(struct error *err)
{
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 || prctl(PR_CAPBSET_READ, CAP_SETUID) == 0 ||
        prctl(PR_CAPBSET_READ, CAP_SETGID) == 0)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs newuidmap, which may gain no privilege here. "
                         "Start carrel, or its container, with the capabilities SETUID and SETGID "
                         "and without no-new-privileges; a pod needs `allowPrivilegeEscalation: "
                         "true`.");
    /* As root it is not the namespace's owner, and only CAP_SYS_ADMIN makes up for that. */
    struct stat mapper;
    if (prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0 && stat("/usr/bin/newuidmap", &mapper) == 0 &&
        (mapper.st_mode & S_ISUID))
        return error_set(err, ERROR_UNAVAILABLE,
                         "The local provider needs newuidmap, which cannot work as a setuid "
                         "program in this container. As root there, run `setcap cap_setuid=ep "
                         "/usr/bin/newuidmap cap_setgid=ep /usr/bin/newgidmap && chmod u-s "
                         "/usr/bin/newuidmap /usr/bin/newgidmap`.");
    errno = EPERM;
    return advice_refused("map ids with newuidmap", err);
}

/* The fifth field of each line is a mount point. The kernel minds none on its empty folders. */
static char *find_mask(void)
{
    AUTO_FREE char *mounts = kernel_read("/proc/self", "mountinfo");
    for (char *rest = mounts, *line; (line = strsep(&rest, "\n"));) {
        const char *point = NULL;
        for (int field = 0; field < 5; field++)
            point = strsep(&line, " ");
        if (text_starts(point, "/proc/") && !text_is(point, "/proc/sys/fs/binfmt_misc") &&
            !text_is(point, "/proc/fs/nfsd"))
            return xstrdup(point);
    }
    return NULL;
}

bool advice_proc_refused(struct error *err)
{
    int cause = errno;
    AUTO_FREE char *mask = find_mask();
    errno = cause;
    if (!mask)
        return advice_refused("mount proc in one", err);
    return error_set(err, ERROR_UNAVAILABLE,
                     "/proc is masked here (%s is covered), so the kernel gives the local "
                     "provider's computers no /proc of their own. Start the container with "
                     "`--security-opt systempaths=unconfined` (Docker) or `--security-opt "
                     "unmask=ALL` (Podman), or its pod with `procMount: Unmasked`.",
                     mask);
}
