#include "actors/runtime/files/draft.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define PREFIX ".carrel-draft-"

char *draft_make(const char *parent, const char *note, struct error *err)
{
    char suffix[17];
    text_random_hex(suffix, sizeof(suffix) - 1);
    AUTO_FREE char *folder = xformat("%s/" PREFIX "%s", parent, suffix);
    if (!draft_discard(note, err))
        return NULL;
    if (symlink(folder, note) < 0) { /* a link is written in one step */
        error_fill_errno(err, "write %s", note);
        return NULL;
    }
    if (mkdir(folder, S_IRWXU) == 0)
        return TAKE(folder);
    error_fill_errno(err, "write in %s", *parent ? parent : "/");
    unlink(note);
    return NULL;
}

char *draft_find(const char *note)
{
    char folder[PATH_MAX] = {0};
    return readlink(note, folder, sizeof(folder) - 1) > 0 &&
                   text_matches(folder, "/\\" PREFIX "[0-9a-f]{16}$")
               ? xstrdup(folder)
               : NULL;
}

bool draft_discard(const char *note, struct error *err)
{
    AUTO_FREE char *folder = draft_find(note);
    bool removed = !folder || file_remove_tree(AT_FDCWD, folder, err);
    unlink(note);
    return removed;
}
