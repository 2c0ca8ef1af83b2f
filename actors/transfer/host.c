#include "actors/transfer/host.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "actors/runtime/files/draft.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/files/owned.h"
#include "actors/runtime/files/places.h"
#include "actors/runtime/files/walk.h"
#include "actors/transfer/remote.h"
#include "proto/text.h"

#define VARIABLE "CARREL_HOST_DIRS"

static char *draft_note, *scratch;

bool host_open(const char *folder, struct error *err)
{
    AUTO_FREE char *path = xformat("%s/transfer", folder);
    int lock_fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600); /* held until we end */
    if (lock_fd < 0 || flock(lock_fd, LOCK_EX) < 0)
        return error_errno(err, "lock %s", path);
    draft_note = xformat("%s/" DRAFT_NOTE, folder);
    draft_discard(draft_note, NULL);
    scratch = xformat("%s/scratch", folder);
    file_remove_tree(AT_FDCWD, scratch, NULL);
    return true;
}

void host_close(void)
{
    file_remove_tree(AT_FDCWD, scratch, NULL);
}

char *host_scratch(const char *name)
{
    mkdir(scratch, 0700);
    return xformat("%s/%s", scratch, name);
}

static void add_real(struct words *folders, const char *folder)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    if (real && !words_contain(folders, real))
        words_add(folders, real);
}

static void list_allowed(struct words *folders)
{
    if (owned_folder())
        add_real(folders, owned_folder());
    if (setting_text(CARREL_HOST_DIRS)) {
        AUTO_FREE char *list = xstrdup(setting_text(CARREL_HOST_DIRS));
        for (char *rest = list, *folder; (folder = strsep(&rest, ":"));)
            add_real(folders, folder);
    }
    if (owned_folder() || setting_text(CARREL_HOST_DIRS))
        return;
    add_real(folders, environment_text("TMPDIR") ? environment_text("TMPDIR") : "/tmp");
    AUTO_FREE char *here = realpath(".", NULL), *home = realpath(places_home(), NULL);
    if (here && !text_is(here, "/") && !text_is(home, here))
        add_real(folders, here);
}

/* The run folder, which is in the temporary one, holds what belongs to other computers. A
 * proof's own server is allowed one folder inside it. */
static bool touches_run_folder(const char *real, const char *allowed)
{
    AUTO_FREE char *run = places_run(NULL);
    AUTO_FREE char *real_run = run ? realpath(run, NULL) : NULL;
    if (real_run && path_within(allowed, real_run) && !text_is(allowed, real_run))
        return false;
    return real_run && (path_within(real, real_run) || path_within(real_run, real));
}

static bool check_allowed(const char *real, struct error *err)
{
    AUTO_WORDS struct words folders = {0};
    list_allowed(&folders);
    bool hidden = false;
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = text_is(folders.items[i], "/") ? "" : folders.items[i];
        if (!path_within(real, folder) || text_is(real, folders.items[i]))
            continue;
        hidden = strstr(real + strlen(folder), "/.") != NULL;
        if (!hidden)
            return !touches_run_folder(real, folder) ||
                   error_set(err, ERROR_INVALID_REQUEST,
                             "%s has carrel's own working files; name another path", real);
    }
    if (hidden)
        return error_set(err, ERROR_INVALID_REQUEST,
                         "%s has a hidden name in it, which a host path may not; name another path",
                         real);
    AUTO_FREE char *all = words_join(words_list(&folders), ", ");
    return error_set(
        err, ERROR_INVALID_REQUEST,
        "%s is not inside a host folder that may be used (%s); name a path inside one, "
        "or add its folder to the server's " VARIABLE,
        real, *all ? all : "none exists");
}

/* Follows the links in as much of the path as exists, which is given as *existing. */
static char *resolve(const char *given, char **existing, struct error *err)
{
    AUTO_FREE char *path = places_expand(given);
    AUTO_FREE char *start = xstrdup(path);
    for (char *slash; !(*existing = realpath(*start ? start : "/", NULL)); *slash = '\0') {
        slash = strrchr(start, '/');
        if (errno != ENOENT || !slash)
            return error_null(err, ERROR_INVALID_REQUEST, "%s: %s", given, strerror(errno));
    }
    const char *rest = path + strlen(start);
    AUTO_FREE char *clean = path_clean(rest + strspn(rest, "/"));
    if (!clean)
        return error_null(err, ERROR_INVALID_REQUEST, "%s has '..' after a folder that is missing",
                          given);
    AUTO_FREE char *real =
        xformat("%s%s%s", *existing, *clean && !text_is(*existing, "/") ? "/" : "", clean);
    return check_allowed(real, err) ? TAKE(real) : NULL;
}

char *host_source(const char *given, struct error *err)
{
    AUTO_FREE char *existing = NULL;
    AUTO_FREE char *real = resolve(given, &existing, err);
    if (!real || text_is(real, existing))
        return TAKE(real);
    return error_null(err, ERROR_INVALID_REQUEST, "the host has no %s", real);
}

static bool refuse_existing(const char *path, struct error *err)
{
    return error_set(err, ERROR_INVALID_REQUEST,
                     "%s already exists, and nothing on the host is overwritten; name a new path",
                     path);
}

static bool make_draft(struct host_draft *draft, const char *parent, struct error *err)
{
    draft->folder = draft_make(parent, draft_note, err);
    draft->top = draft->folder ? xformat("%s/top", draft->folder) : NULL;
    return draft->top != NULL;
}

bool host_draft_open(struct host_draft *draft, const char *given, struct error *err)
{
    AUTO_FREE char *existing = NULL;
    draft->path = resolve(given, &existing, err);
    if (!draft->path)
        return false;
    AUTO_WORDS struct words names = {0};
    if (draft->may_be_empty && text_is(draft->path, existing) &&
        file_list(AT_FDCWD, existing, &names, NULL) && names.count == 0) {
        *strrchr(existing, '/') = '\0';
        return make_draft(draft, existing, err);
    }
    /* The first missing name could be a link that leads nowhere yet. */
    size_t size = strlen(existing) + 1;
    AUTO_FREE char *first = text_is(draft->path, existing)
                                ? xstrdup(existing)
                                : xstrndup(draft->path, size + strcspn(draft->path + size, "/"));
    if (file_exists(AT_FDCWD, first))
        return refuse_existing(first, err);
    return make_draft(draft, existing, err);
}

static bool move_new(const char *from, const char *to, struct error *err)
{
    return file_rename_new(from, to) ||
           (errno == EEXIST ? refuse_existing(to, err) : error_errno(err, "write %s", to));
}

/* A database's companions go first, so that it is whole once it has its name. */
bool host_draft_commit(const struct host_draft *draft, struct error *err)
{
    AUTO_WORDS struct words placed = {0};
    if (remote_cancelled)
        return error_set(err, ERROR_CANCELLED, "it was cancelled");
    if (owned_folder() && path_within(draft->path, owned_folder()) && !owned_files_fit(err))
        return false;
    if (draft->may_be_empty && rmdir(draft->path) < 0 && errno != ENOENT)
        return refuse_existing(draft->path, err);
    bool moved = walk_make_parents("/", draft->path, err);
    for (const char *const *ending = listing_companions; moved && *ending; ending++) {
        AUTO_FREE char *from = listing_place(draft->top, false, *ending);
        AUTO_FREE char *to = listing_place(draft->path, false, *ending);
        if (file_exists(AT_FDCWD, from) && (moved = move_new(from, to, err)))
            words_add(&placed, to);
    }
    moved = moved && move_new(draft->top, draft->path, err);
    for (size_t i = 0; !moved && i < placed.count; i++)
        unlink(placed.items[i]);
    return moved;
}

void host_draft_close(struct host_draft *draft)
{
    draft_discard(draft_note, NULL);
    free(draft->path);
    free(draft->folder);
    free(draft->top);
}
