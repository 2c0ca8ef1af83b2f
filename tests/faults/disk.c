#include "tests/faults/disk.h"

#include <err.h>
#include <errno.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "actors/runtime/files/file.h"
#include "proto/limits.h"
#include "tests/faults/rig.h"

void disk_mount(const char *folder)
{
    AUTO_FREE char *options = xformat("size=%dm,mode=700", DISK_MIB);
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mkdir(folder, 0700) < 0 || mount("tmpfs", folder, "tmpfs", 0, options) < 0)
        err(EXIT_FAILURE, "mount %s", folder);
}

int64_t disk_used_bytes(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) < 0 ? 0
                                      : (int64_t)((disk.f_blocks - disk.f_bfree) * disk.f_frsize);
}

/* As the folder's owner, since a computer's disk has no id for the host's root. */
static int open_nameless(const char *folder)
{
    AUTO_FD int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    struct stat status;
    if (fstat(folder_fd, &status) < 0)
        return -1;
    setfsgid(status.st_gid);
    setfsuid(status.st_uid);
    int fd = openat(folder_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    setfsuid(0);
    setfsgid(0);
    return fd;
}

int disk_fill(const char *folder)
{
    int fd = open_nameless(folder);
    if (fd < 0)
        rig_fail("the harness cannot fill %s: %s", folder, strerror(errno));
    for (off_t size = 0, step = 16 * MIB;
         step >= (off_t)(4 * KIB) && size <= DISK_MIB * (off_t)MIB;)
        if (fallocate(fd, 0, size, step) == 0)
            size += step;
        else if (errno != EINTR)
            step /= 2;
    return fd;
}
