#include "actors/runtime/files/places.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "actors/runtime/files/draft.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define LIBEXEC "/libexec/carrel"
#define OWN_MARK ".carrel-run"
#define UNMARKED_S 10 /* the longest that a new folder may be empty and not yet locked */

/* Leaves room, within a socket path's 107 bytes, for a computer's id and a socket's name. */
#define LIMIT_RUN_PATH_BYTES 52

static char *own_folder(void)
{
    char program[PATH_MAX] = {0};
    (void)!readlink("/proc/self/exe", program, sizeof(program) - 1);
    const char *slash = strrchr(program, '/');
    return xstrndup(program, slash ? (size_t)(slash - program) : 0);
}

char *places_beside(const char *name)
{
    AUTO_FREE char *folder = own_folder();
    return xformat("%s/%s", folder, name);
}

char *places_program(const char *name)
{
    AUTO_FREE char *folder = own_folder();
    if (text_ends(folder, LIBEXEC))
        return xformat("%s/%s", folder, name);

    /* A build folder has libexec beside the programs; an installation has it beside bin. */
    AUTO_FREE char *beside = xformat("%s" LIBEXEC, folder);
    char *slash = strrchr(folder, '/');
    if (slash && !file_exists(AT_FDCWD, beside))
        *slash = '\0';
    return xformat("%s" LIBEXEC "/%s", folder, name);
}

char *places_server(void)
{
    AUTO_FREE char *top = places_program("");
    top[strlen(top) - strlen(LIBEXEC "/")] = '\0';
    AUTO_FREE char *installed = xformat("%s/bin/carrel", top);
    return file_exists(AT_FDCWD, installed) ? TAKE(installed) : xformat("%s/carrel", top);
}

const char *places_home(void)
{
    const char *home = environment_text("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    return home ? home : user ? user->pw_dir : "/";
}

char *places_expand(const char *path)
{
    if (text_is(path, "~") || text_starts(path, "~/"))
        return xformat("%s%s", places_home(), path + 1);
    AUTO_FREE char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    return here ? xformat("%s/%s", here, path) : xstrdup(path);
}

/* MCP clients strip the XDG variables, so obeying them would part the server from carrelctl. */
char *places_folder(enum setting setting)
{
    return places_expand(setting_text(setting));
}

static bool check_run_folder(const char *path, struct error *err)
{
    struct stat status;
    if (strlen(path) > LIMIT_RUN_PATH_BYTES)
        return error_set(err, ERROR_UNAVAILABLE,
                         "The run folder %s is too long for the sockets in it. Set CARREL_RUN_DIR "
                         "to a path of at most %d bytes.",
                         path, LIMIT_RUN_PATH_BYTES);
    if ((mkdir(path, 0700) < 0 && errno != EEXIST) || lstat(path, &status) < 0)
        return error_errno(err, "make the run folder %s", path);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(err, ERROR_UNAVAILABLE,
                         "The run folder %s must be a folder of your own with mode 0700. Remove "
                         "it, or set CARREL_RUN_DIR to another path.",
                         path);
    return true;
}

char *places_run(struct error *err)
{
    const char *chosen = setting_text(CARREL_RUN_DIR);
    AUTO_FREE char *path = chosen ? places_expand(chosen) : xformat("/tmp/carrel-%u", geteuid());
    return check_run_folder(path, err) ? TAKE(path) : NULL;
}

static int open_locked(const char *folder, int how)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, how) == 0 ? fd_take(&fd) : -1;
}

/* Nobody else locks a folder that has no mark, so this never has to wait. */
int places_own(const char *folder, struct error *err)
{
    int fd = mkdir(folder, 0700) == 0 ? open_locked(folder, LOCK_EX | LOCK_NB) : -1;
    if (fd >= 0 && mknodat(fd, OWN_MARK, S_IFREG | 0600, 0) == 0)
        return fd;
    error_fill_errno(err, "make the folder %s", folder);
    if (fd >= 0)
        rmdir(folder);
    fd_close(&fd);
    return -1;
}

char *places_own_scratch(int *owner_fd, struct error *err)
{
    char suffix[13];
    text_random_hex(suffix, sizeof(suffix) - 1);
    AUTO_FREE char *run = places_run(err);
    AUTO_FREE char *folder = run ? xformat("%s/ahead-%s", run, suffix) : NULL;
    *owner_fd = folder ? places_own(folder, err) : -1;
    return *owner_fd >= 0 ? TAKE(folder) : NULL;
}

bool places_abandoned(const char *folder)
{
    AUTO_WORDS struct words names = {0};
    struct stat status;
    bool being_made = file_list(AT_FDCWD, folder, &names, NULL) && names.count == 0 &&
                      stat(folder, &status) == 0 && time(NULL) - status.st_mtime < UNMARKED_S;
    AUTO_FD int fd = being_made ? -1 : open_locked(folder, LOCK_SH | LOCK_NB);
    return fd >= 0;
}

bool places_is_ours(const char *folder)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_WORDS struct words names = {0};
    if (!text_matches(folder,
                      "/([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(ahead|shelf)-[0-9a-f]{12})$") ||
        fd < 0 || !file_list(fd, ".", &names, NULL))
        return false;
    /* One is empty for a moment at each end of its life. Those of carrel 0.1.0 have no mark. */
    return names.count == 0 || words_contain(&names, OWN_MARK) ||
           (words_contain(&names, "journal") && words_contain(&names, "plan.json"));
}

/* The mark goes last, so that what a kill leaves is still known to be ours. */
bool places_remove(const char *folder, struct error *err)
{
    AUTO_FREE char *note = xformat("%s/" DRAFT_NOTE, folder);
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_WORDS struct words names = {0};
    draft_discard(note, NULL);
    file_list(fd, ".", &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (!text_is(names.items[i], OWN_MARK) && !file_remove_tree(fd, names.items[i], err))
            return false;
    return file_remove_tree(AT_FDCWD, folder, err);
}
