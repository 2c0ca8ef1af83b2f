/* A checkpoint is the whole home, as a save takes it. */
#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/files/changes.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "actors/runtime/loop/loop.h"
#include "actors/transfer/copy.h"
#include "actors/transfer/host.h"
#include "actors/transfer/task/operations.h"
#include "actors/transfer/task/roles.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_CHECKPOINTS 64
#define LIMIT_CAPTURE_BYTES (4096 * MIB)
#define LISTED_CHANGES 10

struct sharing {
    char *earlier, *spare;         /* the first may be NULL */
    int64_t entries, files, bytes; /* the last two of what is not shared */
};

/* A file that is as it was takes no more room. */
static bool share_file(const struct sharing *sharing, const struct walk_entry *entry)
{
    AUTO_FREE char *old = xformat("%s/%s", sharing->earlier, entry->path);
    struct stat status;
    bool is_alike = lstat(old, &status) == 0 && status.st_mode == entry->status.st_mode &&
                    status.st_mtim.tv_sec == entry->status.st_mtim.tv_sec &&
                    status.st_mtim.tv_nsec == entry->status.st_mtim.tv_nsec &&
                    changes_are_none(old, entry->full);
    unlink(sharing->spare);
    return is_alike && link(old, sharing->spare) == 0 && rename(sharing->spare, entry->full) == 0;
}

static enum walk_step share(void *arg, const struct walk_entry *entry, UNUSED struct error *err)
{
    struct sharing *sharing = arg;
    sharing->entries++;
    if (S_ISREG(entry->status.st_mode) && !(sharing->earlier && share_file(sharing, entry))) {
        sharing->files++;
        sharing->bytes += entry->status.st_size;
    }
    return WALK_ON;
}

static bool admit(const struct capture *capture, const char *name, struct error *err)
{
    if (capture_find(capture, name))
        return error_set(err, ERROR_INVALID_REQUEST,
                         "This capture has a checkpoint %s. Give another name", name);
    int64_t bytes = 0;
    json_t *checkpoint;
    EACH_ITEM (checkpoint, capture_checkpoints(capture))
        bytes += json_get_int(checkpoint, "retained_bytes", 0);
    return (json_array_size(capture_checkpoints(capture)) <= LIMIT_CHECKPOINTS &&
            bytes <= (int64_t)LIMIT_CAPTURE_BYTES) ||
           error_set(
               err, ERROR_RESOURCE,
               "A capture keeps at most %d checkpoints and %zu MiB. Stop this one, and export it",
               LIMIT_CHECKPOINTS, LIMIT_CAPTURE_BYTES / MIB);
}

static bool describe(const struct capture *capture, const json_t *last, const json_t *taken,
                     json_t *result, struct error *err)
{
    AUTO_FREE char *home = capture_home(capture, taken), *spare = host_scratch("link");
    AUTO_FREE char *earlier = last ? capture_home(capture, last) : NULL;
    struct sharing sharing = {earlier, spare};
    if (!walk_tree(home, "", share, &sharing, err))
        return false;
    json_auto_t *changes = last ? roles_list_changes(capture, last, taken, err) : json_array();
    json_t *listed = json_array(), *change;
    EACH_ITEM (change, changes)
        if (change_at < LISTED_CHANGES)
            json_array_append(listed, json_object_get(change, "file"));
    JSON_PUT(result, JSON_COPY(taken, "name"), JSON_COPY(taken, "trigger"),
             {"at_ms",
              json_integer((loop_epoch_us() - json_get_int(capture->state, "began_us", 0)) / 1000)},
             {"entries", json_integer(sharing.entries)},
             {"changes", json_integer((json_int_t)json_array_size(changes))},
             {"retained_files", json_integer(sharing.files)},
             {"retained_bytes", json_integer(sharing.bytes)}, {"changed_files", listed},
             {"more_changed_files",
              json_integer((json_int_t)(json_array_size(changes) - json_array_size(listed)))});
    return changes != NULL;
}

bool checkpoint_run(const json_t *order, json_t *result, struct error *err)
{
    json_auto_t *taken = json_copy(json_object_get(order, "arguments"));
    const char *name = json_get_text(taken, "name", "");
    AUTO_CAPTURE struct capture capture;
    if (!capture_open(&capture, order, err))
        return false;
    if (text_is(json_get_text(taken, "trigger", ""), "request") && !admit(&capture, name, err))
        return false;
    const json_t *kept = capture_find(&capture, name);
    if (kept) /* by a stop that failed later, and may have closed the app */
        return true;
    json_t *all = capture_checkpoints(&capture);
    AUTO_FREE char *home = capture_home(&capture, taken);
    json_auto_t *fetched = file_remove_tree(AT_FDCWD, home, err)
                               ? copy_fetch("snapshot", NULL, home, NULL, err)
                               : NULL;
    if (!fetched ||
        !describe(&capture, json_array_get(all, json_array_size(all) - 1), taken, result, err))
        return error_prefix(err, "Cannot keep the checkpoint %s", name);
    json_object_update(JSON_COPY_MEMBERS(taken, fetched, "paths", "left_out"), result);
    json_array_append(all, taken);
    return capture_store(&capture, err);
}
