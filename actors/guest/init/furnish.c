#include "actors/guest/init/furnish.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors/guest/system/layout.h"
#include "actors/runtime/child.h"
#include "actors/runtime/file.h"
#include "actors/runtime/walk.h"
#include "proto/limits.h"
#include "proto/text.h"

#define WINDOW_MANAGER_FOLDER LAYOUT_RUN "/icewm"
#define TAR_LOG LAYOUT_RUN "/tar.log"

static const struct {
    const char *name, *value;
} variables[] = {
    {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games"},
    {"HOME", COMPUTER_HOME},
    {"USER", "user"},
    {"LOGNAME", "user"},
    {"SHELL", "/bin/bash"},
    {"LANG", "C.UTF-8"},
    {"DISPLAY", FURNISH_DISPLAY},
    {"DBUS_SESSION_BUS_ADDRESS", "unix:path=" LAYOUT_USER_RUN "/bus"},
    {"XDG_RUNTIME_DIR", LAYOUT_USER_RUN},
    {"XDG_SESSION_TYPE", "x11"},
    {"XDG_CURRENT_DESKTOP", "ICEWM"},
    /* Our defaults stay out of the home, which thus holds only what is the user's. */
    {"XDG_CONFIG_DIRS", LAYOUT_SHARE ":/etc/xdg"},
    {"ICEWM_PRIVCFG", WINDOW_MANAGER_FOLDER},
    /* There is no GPU, no portal and no remote file system to wait for. */
    {"GSK_RENDERER", "cairo"},
    {"GTK_USE_PORTAL", "0"},
    {"GIO_USE_VFS", "local"},
    {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"},
    {"ACCESSIBILITY_ENABLED", "1"},
    {"PYTHONUNBUFFERED", "1"},
};

static const struct {
    const char *path;
    mode_t mode;
} folders[] = {
    {"/tmp/.X11-unix", 01777},
    {LAYOUT_USER_RUN, 0700},
    {LAYOUT_MARKS, 0755},
    {LAYOUT_SEED "/Desktop", 0755},
    {LAYOUT_SEED "/Documents", 0755},
    {LAYOUT_SEED "/Downloads", 0755},
};

bool furnish_system(struct error *err)
{
    umask(022);
    clearenv();
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i].name, variables[i].value, true);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!file_make_folders(AT_FDCWD, folders[i].path, folders[i].mode, err))
            return false;
    return chdir(COMPUTER_HOME) == 0 || error_errno(err, "enter " COMPUTER_HOME);
}

bool furnish_desktop(const json_t *apps, struct error *err)
{
    AUTO_BUF struct buf menu = {0};
    buf_add_text(&menu, "menu Other - {\n");
    size_t index;
    const json_t *app;
    json_array_foreach (apps, index, app) {
        const char *name = json_get_text(app, "name", "");
        AUTO_FREE char *state = xformat(LAYOUT_STATES "/%s", name);
        if (!file_make_folders(AT_FDCWD, state, 0755, err))
            return false;
        if (json_is_object(json_object_get(json_object_get(app, "declaration"), "launch")))
            buf_format(&menu, "    prog \"%s\" - " COMPUTER_GUEST_PROGRAM " launch \"%s\"\n", name,
                       name);
    }
    buf_add_text(&menu, "}\n");
    return walk_copy(LAYOUT_SHARE, "icewm", LAYOUT_RUN, err) &&
           file_write(AT_FDCWD, WINDOW_MANAGER_FOLDER "/menu", menu.data, menu.size, 0644, err);
}

/* Goes on reading after tar has stopped, which it may do at the archive's end mark. */
static bool pass_on(int from_fd, int to_fd, int64_t size)
{
    char bytes[16 * KIB];
    while (size > 0) {
        ssize_t got = read(from_fd, bytes, MIN(sizeof(bytes), (size_t)size));
        if (got <= 0)
            return false;
        fd_write_all(to_fd, bytes, (size_t)got);
        size -= got;
    }
    return true;
}

static bool unpack_seed(int seed_fd, int64_t size, struct error *err)
{
    static const char *const argv[] = {"tar", "--extract", "--file=-", "--no-same-owner", NULL};
    int read_fd, write_fd;
    AUTO_FD int log_fd = open(TAR_LOG, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (!fd_pipe(&read_fd, &write_fd, err))
        return false;
    const struct child_spec spec = {
        .argv = argv, .cwd = LAYOUT_SEED, .fds = {read_fd, -1, log_fd}, .fd_count = 3};
    pid_t pid = child_spawn(&spec, err);
    fd_close(&read_fd);
    bool whole = pid > 0 && pass_on(seed_fd, write_fd, size);
    fd_close(&write_fd);
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return false;
    if (!whole)
        return error_set(err, ERROR_FAILED, "it ends too soon");
    AUTO_BUF struct buf log = {0};
    file_read(AT_FDCWD, TAR_LOG, MIB, &log, NULL);
    return status == 0 ||
           error_set(err, ERROR_FAILED, "%.*s", (int)strcspn(buf_text(&log), "\n"), buf_text(&log));
}

bool furnish_home(const json_t *apps, int seed_fd, struct error *err)
{
    size_t index;
    const json_t *app;
    json_array_foreach (apps, index, app) {
        int64_t size = json_get_int(app, "seed_bytes", 0);
        if (size > 0 && !unpack_seed(seed_fd, size, err))
            return error_prefix(err, "cannot unpack the seed of %s",
                                json_get_text(app, "name", ""));
    }
    return walk_copy(LAYOUT_SEED, "", COMPUTER_HOME, err);
}
