#include "actors/guest/driver/merge.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/listing.h"
#include "actors/runtime/files/walk.h"

/* In a draft, while it is being merged: a link to where it goes. */
#define DESTINATION "/destination"

struct merge {
    const char *draft;
    bool moving;

    /* For each move: where it went, and where the file that it replaced is kept, or "". */
    struct words moved, replaced;
};

/* A replaced file gets a name in the draft first, so that its own name is never missing. */
static bool move(struct merge *merge, const char *from, const char *to, struct error *err)
{
    AUTO_FREE char *kept = xformat("%s/replaced-%zu", merge->draft, merge->moved.count);
    bool replaces = file_exists(AT_FDCWD, to);
    unlink(kept);
    if (replaces ? link(to, kept) < 0 || rename(from, to) < 0 : !file_rename_new(from, to))
        return error_errno(err, "write %s", to);
    words_add(&merge->moved, to);
    words_add(&merge->replaced, replaces ? kept : "");
    return true;
}

static void undo(const struct merge *merge)
{
    for (size_t i = merge->moved.count; i-- > 0;)
        if (*merge->replaced.items[i])
            rename(merge->replaced.items[i], merge->moved.items[i]);
        else
            file_remove_tree(AT_FDCWD, merge->moved.items[i], NULL);
}

static bool check_writable(const char *to, struct error *err)
{
    AUTO_FREE char *folder = xformat("%.*s/", (int)(strrchr(to, '/') - to), to);
    return access(folder, W_OK | X_OK) == 0 || errno == ENOENT || error_errno(err, "write %s", to);
}

/* It is run twice, and first moves nothing, so that most faults are found before any file moves. */
static bool merge_tree(struct merge *merge, const char *from, const char *to, struct error *err)
{
    struct stat source, there;
    if (lstat(from, &source) < 0)
        return errno == ENOENT || error_errno(err, "write %s", to);
    bool exists = stat(to, &there) == 0, onto_folder = exists && S_ISDIR(there.st_mode);
    if (exists && S_ISDIR(source.st_mode) != onto_folder)
        return error_set(err, ERROR_INVALID_ARGUMENT,
                         onto_folder ? "%s is a folder; name the file itself, inside it"
                                     : "%s is a file, which a folder cannot replace",
                         to);
    if (!onto_folder)
        return merge->moving ? move(merge, from, to, err) : check_writable(to, err);
    AUTO_WORDS struct words names = {0};
    chmod(from, S_IRWXU);
    bool merged = file_list(AT_FDCWD, from, &names, err);
    for (size_t i = 0; merged && i < names.count; i++) {
        AUTO_FREE char *inner_from = listing_place(from, true, names.items[i]);
        AUTO_FREE char *inner_to = listing_place(to, true, names.items[i]);
        merged = merge_tree(merge, inner_from, inner_to, err);
    }
    return merged;
}

static bool merge_all(struct merge *merge, const char *to, struct error *err)
{
    AUTO_FREE char *top = xformat("%s" MERGE_TOP, merge->draft);
    bool merged = true;
    for (const char *const *ending = listing_companions; merged && *ending; ending++) {
        AUTO_FREE char *companion = listing_place(top, false, *ending);
        AUTO_FREE char *place = listing_place(to, false, *ending);
        merged = merge_tree(merge, companion, place, err);
    }
    return merged && merge_tree(merge, top, to, err);
}

bool merge_draft(const char *draft, const char *to, struct error *err)
{
    AUTO_FREE char *destination = xformat("%s" DESTINATION, draft);
    struct merge merge = {.draft = draft};
    if (!merge_all(&merge, to, err) || !walk_make_parents("/", to, err))
        return false;
    merge.moving = true;
    bool merged =
        (symlink(to, destination) == 0 || errno == EEXIST || error_errno(err, "write %s", to)) &&
        merge_all(&merge, to, err);
    int cause = errno;
    unlink(destination);
    if (!merged)
        undo(&merge);
    words_free(&merge.moved);
    words_free(&merge.replaced);
    errno = cause;
    return merged;
}

void merge_resume(const char *draft)
{
    char to[PATH_MAX] = {0};
    AUTO_FREE char *destination = xformat("%s" DESTINATION, draft);
    if (readlink(destination, to, sizeof(to) - 1) > 0 && *to == '/')
        merge_draft(draft, to, NULL);
}
