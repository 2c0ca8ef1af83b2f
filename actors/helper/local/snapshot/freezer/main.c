/* carrel-freezer runs CRIU, as root of a computer's user namespace, and carries the files that CRIU
 * leaves out. CRIU... is the command that runs CRIU.
 *
 *   dump PID CRIU...   has joined the namespaces of that init, and becomes CRIU
 *   restore CRIU...    is process 1 of a namespace around the copy, so that killing it leaves
 *                      nothing however far CRIU has come. It has init's descriptors, waits for one
 *                      byte on stdin, writes one once CRIU has succeeded, and ends as init does
 *
 * With no arguments it is CRIU's action script. */
#include <glob.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/helper/local/rootfs.h"
#include "actors/helper/local/snapshot/freezer/pack.h"
#include "actors/helper/local/snapshot/places.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/child.h"
#include "proto/computer.h"
#include "proto/limits.h"
#include "proto/text.h"

#define WORK "/run/work"
#define PACKED FREEZER_IMAGE "/folders"
#define CRIUS_KERNEL_FACTS "/run/criu.kdat"
#define FIRST_INHERITED_FD 3

static const char *const writable[] = {COMPUTER_HOME, "/run", "/tmp", "/dev/shm"};
static const char *const fixed[] = {"/dev", "/dev/pts", "/sys", COMPUTER_GUEST};
static const char *const devices[] = {ROOTFS_DEVICES};

/* CRIU finds what inotify watches by walking these, so the likeliest come first. */
static const char *const watchable[] = {COMPUTER_HOME,  "/run", "/tmp", "/dev/shm",
                                        COMPUTER_GUEST, "/etc", "/var", "/usr/local",
                                        "/usr/share",   "/usr", "/opt"};

static void copy_if_there(const char *from, const char *to)
{
    AUTO_BUF struct buf bytes = {0};
    if (!file_exists(AT_FDCWD, to) && file_read(AT_FDCWD, from, MIB, &bytes, NULL))
        file_write(AT_FDCWD, to, bytes.data, bytes.size, 0644, NULL);
}

/* The mounts that carrel makes for each computer, and CRIU must leave alone. */
static void add_mounts(struct words *argv, bool restoring)
{
    AUTO_WORDS struct words paths = {0};
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        words_add(&paths, writable[i]);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        words_add(&paths, fixed[i]);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        words_format(&paths, "/dev/%s", devices[i]);
    for (size_t i = 0; i < paths.count; i++) {
        if (restoring)
            words_format(argv, "--external=mnt[m%zu]:" ROOTFS_ASSEMBLED "%s", i, paths.items[i]);
        else
            words_format(argv, "--external=mnt[%s]:m%zu", paths.items[i], i);
    }
}

static void begin_command(struct words *argv, char **criu, bool restoring)
{
    words_add_list(argv, (const char *const *)criu);
    words_add(argv, restoring ? "restore" : "dump", "--no-default-config",
              ("--images-dir=" FREEZER_IMAGE), ("--work-dir=" WORK), "-v1",
              "--manage-cgroups=ignore", "--network-lock=skip", "--file-locks", "--tcp-established",
              "--file-validation=filesize");
    add_mounts(argv, restoring);
    struct rlimit files; /* an app may have raised its own */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    mkdir(WORK, 0700);
    copy_if_there(FREEZER_IMAGE "/" IMAGE_KERNEL_FACTS, CRIUS_KERNEL_FACTS);
    setenv("LD_PRELOAD", FREEZER_SHIM, true);
}

/* CRIU names an external file by its mount and its inode. */
static char *name_outside(const char *pid, enum outside which)
{
    AUTO_BUF struct buf facts = {0};
    AUTO_FREE char *path = xformat("/proc/%s/fdinfo/%d", pid, MIN(which, OUTSIDE_LISTENER));
    file_read(AT_FDCWD, path, 4 * KIB, &facts, NULL);
    const char *mount = strstr(buf_text(&facts), "mnt_id:");
    return xformat("file[%lx:%x]", mount ? strtoul(mount + strlen("mnt_id:"), NULL, 10) : 0,
                   which + 1);
}

static bool dump(const char *pid, char **criu, struct error *err)
{
    AUTO_WORDS struct words argv = {0};
    begin_command(&argv, criu, false);
    words_add(&argv, "--leave-running", "--ghost-limit=2047M", ("--action-script=" FREEZER_PROGRAM),
              "--tree", pid);
    for (enum outside which = 0; which < OUTSIDE_COUNT; which++) {
        AUTO_FREE char *name = name_outside(pid, which);
        words_format(&argv, "--external=%s", name);
    }
    for (size_t i = 0; i < COUNT_OF(watchable); i++)
        words_format(&argv, "--irmap-scan-path=%s", watchable[i]);
    setenv(DUMPED_VARIABLE, pid, true);
    execv(argv.items[0], argv.items);
    return error_errno(err, "run CRIU");
}

/* CRIU restores such a descriptor with earlier bytes than it was sent with, and may drop the whole
 * queue in silence. A socket's fdinfo counts those that wait in it. */
static bool check_none_in_transit(const char *pid, struct error *err)
{
    AUTO_FREE char *pattern = xformat("/proc/%s/root/proc/[0-9]*/fdinfo/*", pid);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return error_errno(err, "list the computer's descriptors");
    bool waits = false;
    for (size_t i = 0; !waits && i < found.gl_pathc; i++) {
        AUTO_BUF struct buf facts = {0};
        AUTO_FD int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        fd_read_some(fd, &facts, KIB);
        waits = strstr(buf_text(&facts), "scm_fds: ") && !strstr(facts.data, "scm_fds: 0");
    }
    globfree(&found);
    return !waits || error_set(err, ERROR_FAILED, CAUSE_IN_TRANSIT);
}

/* The computer is still frozen, so its files are of the same moment as its processes. */
static bool after_dump(struct error *err)
{
    if (!check_none_in_transit(getenv(DUMPED_VARIABLE), err))
        return false;
    AUTO_FD int fd = open(PACKED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(err, "write the computer's files");
    for (size_t i = 0; i < COUNT_OF(writable); i++) {
        AUTO_FREE char *path = xformat("/proc/%s/root%s", getenv(DUMPED_VARIABLE), writable[i]);
        if (!pack_write(path, fd, err))
            return false;
    }
    copy_if_there(CRIUS_KERNEL_FACTS, FREEZER_IMAGE "/" IMAGE_KERNEL_FACTS);
    return true;
}

static bool unpack(struct error *err)
{
    AUTO_FD int fd = open(PACKED, O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(writable); i++) {
        AUTO_FREE char *path = xformat(ROOTFS_ASSEMBLED "%s", writable[i]);
        if (!pack_read(fd, path, err))
            return false;
    }
    return true;
}

/* Each connection of the original becomes one whose client has gone. */
static pid_t start_criu(char **criu, struct error *err)
{
    AUTO_WORDS struct words argv = {0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "make a socket pair");
        return -1;
    }
    close(ends[1]);
    AUTO_FD int ended_fd = ends[0];
    struct child_spec spec = {.fds = {-1, STDERR_FILENO, STDERR_FILENO},
                              .fd_count = FIRST_INHERITED_FD + OUTSIDE_COUNT};
    begin_command(&argv, criu, true);
    words_add(&argv, "--restore-detached", "--restore-sibling", ("--root=" ROOTFS_ASSEMBLED),
              "--pidfile=pid");
    for (enum outside which = 0; which < OUTSIDE_COUNT; which++) {
        AUTO_FREE char *name = name_outside("self", which);
        spec.fds[FIRST_INHERITED_FD + which] = which == OUTSIDE_CONNECTION ? ended_fd : (int)which;
        /* CRIU takes the name for a path, and drops what would be its first slash. */
        words_format(&argv, "--inherit-fd=fd[%d]:%s", FIRST_INHERITED_FD + which, name + 1);
    }
    spec.argv = words_list(&argv);
    return child_spawn(&spec, err);
}

static bool restore(char **criu, struct error *err)
{
    char go;
    int status = -1;
    if (!unpack(err))
        return false;
    if (read(STDIN_FILENO, &go, 1) != 1)
        return error_set(err, ERROR_FAILED, "its helper has gone");
    pid_t pid = start_criu(criu, err);
    if (pid < 0)
        return false;
    AUTO_BUF struct buf init = {0};
    if (waitpid(pid, &status, 0) < 0 || status != 0 ||
        !file_read(AT_FDCWD, WORK "/pid", KIB, &init, NULL)) {
        dprintf(STDERR_FILENO, "CRIU %s\n", child_ending(status).text);
        _exit(EXIT_FAILURE);
    }
    fd_write_all(STDOUT_FILENO, "\n", 1);
    closefrom(0);
    umount2(FREEZER_IMAGE, MNT_DETACH);
    if (waitpid((pid_t)strtol(buf_text(&init), NULL, 10), &status, __WALL) < 0)
        _exit(EXIT_FAILURE);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : FREEZER_SIGNAL_BASE + WTERMSIG(status));
}

int main(int argc, char **argv)
{
    struct error err = {.text = "only carrel runs this program"};
    const char *action = getenv("CRTOOLS_SCRIPT_ACTION");
    bool done = false;
    if (argc == 1 && action)
        done = !text_is(action, "post-dump") || after_dump(&err);
    else if (argc > 3 && text_is(argv[1], "dump"))
        done = dump(argv[2], argv + 3, &err);
    else if (argc > 2 && text_is(argv[1], "restore"))
        done = restore(argv + 2, &err);
    if (!done)
        dprintf(STDERR_FILENO, CAUSE_MARK "%s\n", err.text);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
