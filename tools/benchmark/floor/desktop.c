/* The least that a start can cost: namespaces, an image's layers, Xvfb and IceWM, and no more.
 *
 * Usage: floor-desktop LAYERS SHARE [PROGRAM...]
 * LAYERS is overlayfs's lowerdir, and SHARE the guest's folder of settings. It prints a line once
 * the task bar is drawn, or with a PROGRAM once that has a window, and ends when stdin does. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/guest/x11/x11.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/process/child.h"
#include "proto/text.h"

#define ROOT "/tmp" /* any folder would do */
#define SHARE "/opt/carrel"
#define TASK_BAR_MIDDLE 15
#define LOOK_EVERY_US 1000
#define PATIENCE_S 30

static void must(bool done, const char *what)
{
    if (!done)
        err(1, "cannot %s", what);
}

static void write_setting(const char *path, const char *text)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    must(fd >= 0 && fd_write_all(fd, text, strlen(text)), "map our ids");
}

static void enter_namespaces(void)
{
    AUTO_FREE char *user = xformat("1000 %u 1", getuid());
    AUTO_FREE char *group = xformat("1000 %u 1", getgid());
    must(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC) == 0,
         "make namespaces");
    write_setting("/proc/self/setgroups", "deny");
    write_setting("/proc/self/uid_map", user);
    write_setting("/proc/self/gid_map", group);
}

static void enter_image(const char *layers, const char *share)
{
    static const char *const writable[] = {ROOT "/home/user", ROOT "/run", ROOT "/tmp",
                                           ROOT "/dev/shm"};
    AUTO_FREE char *options = xformat("userxattr,lowerdir=%s", layers);
    must(chdir(share) == 0, "enter SHARE"); /* before ROOT covers it */
    must(mount("overlay", ROOT, "overlay", MS_RDONLY, options) == 0, "mount the layers");
    must(mount(".", ROOT SHARE, NULL, MS_BIND, NULL) == 0, "mount SHARE");
    must(mount("/dev", ROOT "/dev", NULL, MS_BIND | MS_REC, NULL) == 0, "mount /dev");
    must(mount("proc", ROOT "/proc", "proc", 0, NULL) == 0, "mount /proc");
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        must(mount("tmpfs", writable[i], "tmpfs", 0, NULL) == 0, "mount a tmpfs");
    must(chroot(ROOT) == 0 && chdir("/home/user") == 0 && mkdir("/tmp/.X11-unix", 0777) == 0,
         "enter the image");
}

static void set_environment(void)
{
    static char *variables[] = {"PATH=/usr/bin",
                                "HOME=/home/user",
                                "LANG=C.UTF-8",
                                "DISPLAY=unix/:0",
                                "DBUS_SESSION_BUS_ADDRESS=disabled:",
                                "NO_AT_BRIDGE=1",
                                ("XDG_CONFIG_DIRS=" SHARE),
                                ("ICEWM_PRIVCFG=" SHARE "/icewm"),
                                NULL};
    environ = variables;
}

static void run(const char *const *argv, int fd)
{
    struct child_spec spec = {.argv = argv, .fds = {-1, fd}, .fd_count = 2};
    must(child_spawn(&spec, NULL) > 0, "run a program of the image");
}

static void start_screen(void)
{
    int ends[2];
    char line[16];
    must(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
    run((const char *const[]){"Xvfb", ":0", "-displayfd", "1", "-screen", "0", "1280x800x24",
                              "-nolisten", "tcp", "-noreset", "-dpi", "96", "-extension", "GLX",
                              NULL},
        ends[1]);
    fd_close(&ends[1]);
    must(read(ends[0], line, sizeof(line)) > 0, "start Xvfb");
}

static bool has_task_bar(void)
{
    int16_t y = (int16_t)(x11_screen()->height_in_pixels - TASK_BAR_MIDDLE);
    uint16_t width = x11_screen()->width_in_pixels;
    AUTO_FREE xcb_get_image_reply_t *row = X11_REPLY(
        xcb_get_image(x11(), XCB_IMAGE_FORMAT_Z_PIXMAP, x11_root(), 0, y, width, 1, 0xffffff));
    must(row != NULL, "read the screen");
    const uint32_t *pixels = (const uint32_t *)xcb_get_image_data(row);
    return memcmp(pixels, pixels + 1, (width - 1U) * sizeof(*pixels)) != 0;
}

static bool has_window(void)
{
    return x11_property_number(x11_root(), x11_atom(ATOM_NET_ACTIVE_WINDOW)) != XCB_NONE;
}

static void on_alarm(UNUSED int signal_number)
{
    _exit(1);
}

/* This is process 1, whose end is the end of all the others. */
static void run_desktop(const char *const *program)
{
    signal(SIGALRM, on_alarm);
    alarm(PATIENCE_S);
    set_environment();
    start_screen();
    run((const char *const[]){"icewm", NULL}, -1);
    if (program[0])
        run(program, -1);
    must(x11_open(NULL), "connect to Xvfb");
    while (!(program[0] ? has_window() : has_task_bar()))
        usleep(LOOK_EVERY_US);
    puts("drawn");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: floor-desktop LAYERS SHARE [PROGRAM...]");
    enter_namespaces();
    pid_t pid = fork();
    must(pid >= 0, "fork");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        enter_image(argv[1], argv[2]);
        run_desktop((const char *const *)argv + 3);
        _exit(0);
    }
    int status;
    must(waitpid(pid, &status, 0) == pid, "wait");
    _exit(status != 0); /* with process 1 gone, a sanitizer's exit handler could not fork */
}
