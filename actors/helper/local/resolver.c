#include "actors/helper/local/resolver.h"

#include <sys/stat.h>

#include "actors/runtime/file.h"

#define SETTINGS "/etc/resolv.conf"
#define HOSTS "/etc/hosts"
#define RESOLVED "/run/systemd/resolve"

static bool leads_to_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A host with no settings may still find names, by asking systemd-resolved directly. With neither
 * file, the C library asks 127.0.0.1, in a sandbox as on the host. */
static const char *find_settings(void)
{
    static const char *const paths[] = {SETTINGS, RESOLVED "/stub-resolv.conf"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (leads_to_file(paths[i]))
            return paths[i];
    return NULL;
}

char *resolver_file(void)
{
    const char *path = find_settings();
    return path ? realpath(path, NULL) : NULL;
}

/* Each file goes on top of its name, even where that is a link: the link may lead through a folder
 * that the sandbox covers, such as /run. */
void resolver_add_mounts(struct rootfs_mount *mount, bool on_host)
{
    const char *settings = find_settings();
    if (settings && (!on_host || file_exists(AT_FDCWD, SETTINGS)))
        *mount++ = (struct rootfs_mount){.target = SETTINGS, .source = settings};
    else if (settings)
        *mount++ = (struct rootfs_mount){.target = RESOLVED, .source = RESOLVED};
    if (leads_to_file(HOSTS))
        *mount = (struct rootfs_mount){.target = HOSTS, .source = HOSTS};
}
