#include "actors/helper/local/rootfs.h"

#include <errno.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "actors/helper/local/advice.h"
#include "actors/helper/local/processors.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

/* Before 2.36, glibc has neither the newer calls for mounts nor their constants. */
#ifndef MOUNT_ATTR_RDONLY
#include <linux/mount.h>
#endif

/* Covered by a tmpfs in which the root is put together. Any folder would do. */
#define SCAFFOLD "/tmp"
#define NEW_ROOT ROOTFS_ASSEMBLED

/* The kernel's usual 3,072 are shared by all, and so last for 64 computers. */
#define LIMIT_TERMINALS "48"

static bool take_tree(const char *path, bool writable, int *fd, struct error *err)
{
    if (!path || *fd >= 0)
        return true;
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
                                                (writable ? 0 : MOUNT_ATTR_RDONLY),
                                    .propagation = MS_PRIVATE};
    *fd = (int)syscall(SYS_open_tree, AT_FDCWD, path,
                       OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    if (*fd >= 0 && syscall(SYS_mount_setattr, *fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                            sizeof(attributes)) == 0)
        return true;
    fd_close(fd);
    return err && error_errno(err, "mount %s", path);
}

static bool take_trees(const struct rootfs *rootfs, struct rootfs_trees *trees, struct error *err)
{
    for (size_t i = 0; i < rootfs->layer_count; i++)
        if (!take_tree(rootfs->layers->items[i], false, &trees->layers[i], err))
            return false;
    for (size_t i = 0; rootfs->mounts[i].target; i++)
        if (!take_tree(rootfs->mounts[i].source, rootfs->mounts[i].writable, &trees->mounts[i],
                       err))
            return false;
    return take_tree(rootfs->upper, true, &trees->upper, err);
}

void rootfs_take_early(const struct rootfs *rootfs, struct rootfs_trees *trees)
{
    memset(trees, -1, sizeof(*trees));
    take_trees(rootfs, trees, NULL);
}

void rootfs_release(struct rootfs_trees *trees)
{
    for (size_t i = 0; i < COUNT_OF(trees->layers); i++)
        fd_close(&trees->layers[i]);
    for (size_t i = 0; i < COUNT_OF(trees->mounts); i++)
        fd_close(&trees->mounts[i]);
    fd_close(&trees->upper);
}

bool rootfs_take(const struct rootfs *rootfs, struct rootfs_trees *trees, struct error *err)
{
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return advice_refused("mount in one", err);
    return take_trees(rootfs, trees, err);
}

/* An image could have a link here, which would lead the mount astray. A file is mounted on the link
 * itself, so only the way to it matters. */
static bool make_point(const char *path, bool folder, struct error *err)
{
    if (!file_exists(AT_FDCWD, path)) {
        if (folder && !file_make_folders(AT_FDCWD, path, 0755, err))
            return false;
        if (!folder && mknod(path, S_IFREG | 0644, 0) < 0)
            return error_errno(err, "make %s", path);
    }
    AUTO_FREE char *way =
        folder ? xstrdup(path) : xstrndup(path, (size_t)(strrchr(path, '/') - path));
    AUTO_FREE char *real = realpath(way, NULL);
    return text_is(real, way) ||
           error_set(err, ERROR_FAILED, "The install made %s a link, but carrel must mount there.",
                     way + (text_starts(way, NEW_ROOT) ? strlen(NEW_ROOT) : 0));
}

static bool attach(int tree_fd, const char *path, struct error *err)
{
    struct stat status;
    return make_point(path, fstat(tree_fd, &status) < 0 || S_ISDIR(status.st_mode), err) &&
           (syscall(SYS_move_mount, tree_fd, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) == 0 ||
            error_errno(err, "mount on %s", path));
}

static bool mount_new(const char *type, const char *path, unsigned long flags, const char *options,
                      struct error *err)
{
    if (!make_point(path, true, err))
        return false;
    if (mount(type, path, type, MS_NOSUID | flags, options) == 0)
        return true;
    if (errno != EPERM && errno != EACCES)
        return error_errno(err, "mount %s on %s", type, path);
    AUTO_FREE char *what = xformat("mount %s in one", type);
    return text_is(type, "proc") ? advice_proc_refused(err) : advice_refused(what, err);
}

/* "volatile" skips every sync, which is safe as the layer is dropped unless it is finished. It
 * wants a new work folder each time. */
static bool add_upper(const struct rootfs_trees *trees, struct buf *options, struct error *err)
{
    char work[] = SCAFFOLD "/upper/" ROOTFS_WORK "/XXXXXX";
    if (!attach(trees->upper, SCAFFOLD "/upper", err))
        return false;
    if (!mkdtemp(work))
        return error_errno(err, "make a work folder");
    buf_format(options, ",upperdir=upper/" ROOTFS_CHANGES ",workdir=%s,volatile", work);
    return true;
}

static bool add_scratch(const char *tmpfs_options, struct buf *options, struct error *err)
{
    buf_add_text(options, ",upperdir=upper/" ROOTFS_CHANGES ",workdir=upper/" ROOTFS_WORK);
    return mount_new("tmpfs", SCAFFOLD "/upper", MS_NODEV, tmpfs_options, err) &&
           file_make_folders(AT_FDCWD, "upper/" ROOTFS_WORK, 0755, err) &&
           file_make_folders(AT_FDCWD, "upper/" ROOTFS_CHANGES, 0755, err) &&
           (chmod("upper/" ROOTFS_CHANGES, 0755) == 0 ||
            error_errno(err, "make the root writable"));
}

static bool allow_set_id(struct error *err)
{
    return mount(NULL, NEW_ROOT, NULL, MS_REMOUNT | MS_BIND | MS_NODEV, NULL) == 0 ||
           error_errno(err, "allow set-id programs");
}

static bool mount_layers(const struct rootfs *rootfs, const struct rootfs_trees *trees,
                         struct error *err)
{
    if (!mount_new("tmpfs", SCAFFOLD, 0, NULL, err))
        return false;
    if (chdir(SCAFFOLD) < 0)
        return error_errno(err, "enter " SCAFFOLD);
    if (rootfs->layer_count == 1 && !rootfs->upper) /* an overlay needs two */
        return attach(trees->layers[0], NEW_ROOT, err);
    AUTO_BUF struct buf options = {0};
    buf_add_text(&options, "userxattr,lowerdir=");
    for (size_t i = rootfs->layer_count; i-- > 0;) {
        AUTO_FREE char *path = xformat(SCAFFOLD "/%zu", i);
        if (!attach(trees->layers[i], path, err))
            return false;
        buf_format(&options, "%zu%s", i, i ? ":" : "");
    }
    if ((rootfs->upper && !add_upper(trees, &options, err)) ||
        (rootfs->scratch && !add_scratch(rootfs->scratch, &options, err)))
        return false;
    bool is_writable = rootfs->upper || rootfs->scratch;
    if (mount_new("overlay", NEW_ROOT, MS_NODEV | (is_writable ? 0 : MS_RDONLY), options.data, err))
        return !rootfs->scratch || allow_set_id(err);
    return err->code == ERROR_FAILED &&
           error_set(err, ERROR_UNAVAILABLE,
                     "The local provider cannot mount overlay layers from the image cache (%s). It "
                     "needs Linux 5.15 or later, and CARREL_CACHE_DIR on a local disk that is not "
                     "itself an overlay.",
                     strerror(errno));
}

static bool mount_devices(struct error *err)
{
    static const char *const nodes[] = {ROOTFS_DEVICES};
    static const char *const links[][2] = {{"fd", "/proc/self/fd"},
                                           {"stdin", "/proc/self/fd/0"},
                                           {"stdout", "/proc/self/fd/1"},
                                           {"stderr", "/proc/self/fd/2"},
                                           {"ptmx", "pts/ptmx"}};
    if (!mount_new("tmpfs", NEW_ROOT "/dev", 0, "mode=755,size=64k", err))
        return false;
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        AUTO_FREE char *path = xformat(NEW_ROOT "/dev/%s", nodes[i]);
        if (mknod(path, S_IFREG, 0) < 0 ||
            mount(path + strlen(NEW_ROOT), path, NULL, MS_BIND, NULL) < 0)
            return error_errno(err, "mount /dev/%s", nodes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        AUTO_FREE char *path = xformat(NEW_ROOT "/dev/%s", links[i][0]);
        if (symlink(links[i][1], path) < 0)
            return error_errno(err, "make /dev/%s", links[i][0]);
    }
    return mount_new("devpts", NEW_ROOT "/dev/pts", MS_NOEXEC,
                     "newinstance,ptmxmode=0666,mode=620,gid=5,max=" LIMIT_TERMINALS, err);
}

static bool mount_sys(struct error *err)
{
    const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;
    return mount_new("tmpfs", NEW_ROOT "/sys", flags, "mode=755", err) &&
           processors_describe(NEW_ROOT "/sys", err) &&
           (mount(NULL, NEW_ROOT "/sys", NULL, MS_REMOUNT | MS_RDONLY | flags, NULL) == 0 ||
            error_errno(err, "make /sys read-only"));
}

static bool mount_rest(const struct rootfs *rootfs, const struct rootfs_trees *trees,
                       const char *root, struct error *err)
{
    for (size_t i = 0; rootfs->mounts[i].target; i++) {
        const struct rootfs_mount *wanted = &rootfs->mounts[i];
        AUTO_FREE char *path = xformat("%s%s", root, wanted->target);
        if (wanted->source ? !attach(trees->mounts[i], path, err)
                           : !mount_new("tmpfs", path, MS_NODEV, wanted->options, err))
            return false;
    }
    AUTO_FREE char *proc = xformat("%s/proc", root);
    return rootfs->keeps_proc || mount_new("proc", proc, MS_NODEV | MS_NOEXEC, NULL, err);
}

bool rootfs_assemble(const struct rootfs *rootfs, const struct rootfs_trees *trees,
                     struct error *err)
{
    return mount_layers(rootfs, trees, err) && mount_devices(err) && mount_sys(err) &&
           mount_rest(rootfs, trees, NEW_ROOT, err);
}

bool rootfs_enter(const struct rootfs *rootfs, const struct rootfs_trees *trees, struct error *err)
{
    if (rootfs->layer_count == 0)
        return mount_rest(rootfs, trees, "", err) &&
               (chdir("/") == 0 || error_errno(err, "enter /"));
    if (!rootfs_assemble(rootfs, trees, err))
        return false;
    /* This puts the old root on top of the new, from where it can be taken off. */
    if (chdir(NEW_ROOT) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
        umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return error_errno(err, "enter the image");
    return true;
}
