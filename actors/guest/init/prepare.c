#include "actors/guest/init/prepare.h"

#include <unistd.h>

#include "actors/guest/system/layout.h"
#include "actors/guest/system/seed.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree_writer.h"
#include "proto/app/forms.h"
#include "proto/limits.h"
#include "proto/path.h"
#include "proto/text.h"

#define WINDOW_MANAGER_FOLDER LAYOUT_RUN "/icewm"

static const struct {
    const char *name, *value;
} variables[] = {
    {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games"},
    {"HOME", COMPUTER_HOME},
    {"USER", "user"},
    {"LOGNAME", "user"},
    {"SHELL", "/bin/bash"},
    {"DISPLAY", PREPARE_DISPLAY},
    {"DBUS_SESSION_BUS_ADDRESS", "unix:path=" LAYOUT_USER_RUN "/bus"},
    {"XDG_RUNTIME_DIR", LAYOUT_USER_RUN},
    {"XDG_SESSION_TYPE", "x11"},
    {"XDG_CURRENT_DESKTOP", "ICEWM"},
    /* Our defaults stay out of the home, which thus holds only what is the user's. */
    {"XDG_CONFIG_DIRS", LAYOUT_SHARE ":/etc/xdg"},
    {"XDG_DATA_DIRS", "/usr/local/share:/usr/share:" LAYOUT_DATA},
    {"ICEWM_PRIVCFG", WINDOW_MANAGER_FOLDER},
    /* There is no GPU and no portal to wait for. */
    {"GSK_RENDERER", "cairo"},
    {"GTK_USE_PORTAL", "0"},
    {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"},
    {"ACCESSIBILITY_ENABLED", "1"},
    {"GNOME_ACCESSIBILITY", "1"},
    {"_AWT_FLUSH_TIMEOUT", "10"}, /* Java would draw up to 100 ms late, after a settle */
    {"PYTHONUNBUFFERED", "1"},
};

static const struct {
    const char *path;
    mode_t mode;
} folders[] = {
    {"/tmp/.X11-unix", 01777},
    {LAYOUT_USER_RUN, 0700},
    {LAYOUT_MARKS, 0755},
    {LAYOUT_RUN, 0755},
    {COMPUTER_HOME "/Desktop", 0755},
    {COMPUTER_HOME "/Documents", 0755},
    {COMPUTER_HOME "/Downloads", 0755},
};

bool prepare_system(struct error *err)
{
    umask(022);
    clearenv();
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i].name, variables[i].value, true);
    /* Apps find the trash only through gvfs. Without that, there is no other file system to seek.
     */
    if (!file_exists(AT_FDCWD, "/usr/libexec/gvfsd-trash"))
        setenv("GIO_USE_VFS", "local", true);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!file_make_folders(AT_FDCWD, folders[i].path, folders[i].mode, err))
            return false;
    return chdir(COMPUTER_HOME) == 0 || error_errno(err, "enter " COMPUTER_HOME);
}

void prepare_for_forks(void)
{
    setenv("MOZ_FAKE_NO_SANDBOX", "1", true);
}

bool prepare_region(const json_t *apps, struct error *err)
{
    const json_t *declaration = json_object_get(json_array_get(apps, 0), "declaration");
    setenv("LANG", json_get_text(declaration, "locale", DEFAULT_LOCALE), true);
    const char *zone = json_get_text(declaration, "timezone", NULL);
    if (!zone)
        return true;
    /* The C library would take an unknown name for UTC, and say nothing. */
    AUTO_FREE char *path = xformat("/usr/share/zoneinfo/%s", zone);
    AUTO_BUF struct buf rules = {0};
    if (!file_read(AT_FDCWD, path, MIB, &rules, NULL) || !text_starts(buf_text(&rules), "TZif"))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "there is no timezone %s; give a name such as Europe/Berlin, in that "
                         "letter case",
                         zone);
    setenv("TZ", zone, true);
    return true;
}

bool prepare_desktop(const json_t *apps, struct error *err)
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
    return tree_writer_copy(LAYOUT_SHARE "/icewm", WINDOW_MANAGER_FOLDER, err) &&
           file_write(AT_FDCWD, WINDOW_MANAGER_FOLDER "/menu", menu.data, menu.size, 0644, err);
}

static bool read_exactly(int fd, struct buf *out, size_t size, struct error *err)
{
    buf_truncate(out, 0);
    while (out->size < size)
        if (fd_read_some(fd, out, size - out->size) <= 0)
            return error_set(err, ERROR_FAILED, "it ends too soon");
    return true;
}

static bool lay_seed(int seed_fd, size_t listing_size, struct error *err)
{
    AUTO_BUF struct buf listing = {0}, chunk = {0};
    AUTO_TREE_WRITER struct tree_writer writer = {COMPUTER_HOME, &listing, .replaces = true};
    if (!read_exactly(seed_fd, &listing, listing_size, err))
        return false;
    for (uint64_t left = listing_content_bytes(&listing); left > 0; left -= chunk.size)
        if (!read_exactly(seed_fd, &chunk, MIN(left, 64 * KIB), err) ||
            !tree_writer_write(&writer, chunk.data, chunk.size, err))
            return false;
    return tree_writer_finish(&writer, err);
}

bool prepare_home(const json_t *apps, int seed_fd, struct error *err)
{
    size_t index;
    const json_t *app;
    json_array_foreach (apps, index, app)
        if (!lay_seed(seed_fd, (size_t)json_get_int(app, "seed_listing_bytes", 0), err))
            return error_prefix(err, "cannot unpack the seed of %s",
                                json_get_text(app, "name", ""));
    return true;
}

static int take_seed(int fd, size_t size, struct error *err)
{
    AUTO_BUF struct buf chunk = {0};
    AUTO_FD int seed_fd = seed_begin();
    bool written = seed_fd >= 0;
    for (size_t left = size; written && left > 0; left -= chunk.size) {
        if (!read_exactly(fd, &chunk, MIN(left, 64 * KIB), err))
            return -1;
        written = fd_write_all(seed_fd, chunk.data, chunk.size);
    }
    if (written && seed_seal(seed_fd))
        return fd_take(&seed_fd);
    error_fill_errno(err, "keep the seed");
    return -1;
}

int prepare_kept_home(const json_t *kept, int fd, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_within(folders[i].path, COMPUTER_HOME))
            rmdir(folders[i].path);
    AUTO_FD int seed_fd = take_seed(fd, (size_t)json_get_int(kept, "seed_bytes", 0), err);
    if (seed_fd >= 0 && lay_seed(fd, (size_t)json_get_int(kept, "listing_bytes", 0), err))
        return fd_take(&seed_fd);
    error_fill_prefix(err, "cannot unpack the snapshot's files");
    return -1;
}
