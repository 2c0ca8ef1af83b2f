#include "actors/helper/local/resolver.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "proto/text.h"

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

/* A file that the program can see is left where it is, so that changes to it still arrive. */
bool resolver_simplify(struct error *err)
{
    const char *settings = find_settings();
    AUTO_FREE char *real = settings ? realpath(settings, NULL) : NULL;
    AUTO_BUF struct buf text = {0};
    if (real)
        file_read(AT_FDCWD, real, MIB, &text, NULL);
    bool has_server = text_matches(buf_text(&text), "^(.*\n)?nameserver[ \t].*$");
    if (has_server && text_is(real, SETTINGS))
        return true;
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount("tmpfs", "/etc", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0)
        return error_errno(err, "cover /etc");
    if (has_server && real && text_starts(real, "/run/"))
        return symlink(real, SETTINGS) == 0 || error_errno(err, "link to %s", real);
    if (!has_server)
        buf_add_text(&text, "\nnameserver 127.0.0.1\n");
    return file_write(AT_FDCWD, SETTINGS, text.data, text.size, 0644, err);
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
    else if (!on_host) /* hides the image's own, which is for the outbound network */
        *mount++ = (struct rootfs_mount){.target = SETTINGS, .source = "/dev/null"};
    if (leads_to_file(HOSTS))
        *mount = (struct rootfs_mount){.target = HOSTS, .source = HOSTS};
}
