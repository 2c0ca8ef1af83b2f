#include "actors/runtime/files/owned.h"

#include "actors/runtime/files/walk.h"
#include "proto/limits.h"
#include "proto/settings.h"
#include "proto/text.h"

#define BLOCK_BYTES (4 * KIB)

const char *owned_folder(void)
{
    return environment_text(OWNED_VARIABLE);
}

static uint64_t room_of(const struct stat *status)
{
    return MAX(MIN((uint64_t)status->st_blocks * 512, (uint64_t)status->st_size), BLOCK_BYTES);
}

static enum walk_step count(void *arg, const struct walk_entry *entry, UNUSED struct error *err)
{
    if (text_starts(entry->path, OWNED_ARRIVING) && !strchr(entry->path, '/') &&
        S_ISREG(entry->status.st_mode))
        return WALK_SKIP;
    *(uint64_t *)arg += room_of(&entry->status);
    return WALK_ON;
}

uint64_t owned_measure(const char *path)
{
    struct error err;
    struct stat status;
    uint64_t bytes = 0;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return room_of(&status);
    /* A tree that cannot be walked must not be free. */
    return walk_tree(path, "", count, &bytes, &err) ? bytes : INT64_MAX / 2;
}

bool owned_admits(uint64_t bytes, struct error *err)
{
    int64_t quota_mib;
    return setting_number(CARREL_OWNER_FILES_MIB, &quota_mib, err) &&
           (bytes <= (uint64_t)quota_mib * MIB ||
            error_set(err, ERROR_RESOURCE,
                      "This token's files on the server would be over their quota of %lld MiB "
                      "(CARREL_OWNER_FILES_MIB). GET /files lists them, and DELETE /files/ID "
                      "removes one.",
                      (long long)quota_mib));
}

bool owned_files_fit(struct error *err)
{
    return !owned_folder() || owned_admits(owned_measure(owned_folder()), err);
}
