#include "actors/transfer/task/scan.h"

#include <limits.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/walk.h"
#include "proto/limits.h"

#define LIMIT_SCANNED_BYTES (1024 * MIB) /* for one file, with all that it unpacks to */
#define LIMIT_SCANNED_DEPTH 4

struct scan {
    const struct needles *needles;
    const char *path;
    size_t bytes_left;
};

static bool look(const struct scan *scan, const char *bytes, size_t size, struct error *err)
{
    const char *handle = needles_find(scan->needles, bytes, size);
    bool is_named = needles_find(scan->needles, scan->path, strlen(scan->path));
    return !handle ||
           error_set(err, ERROR_INVALID_REQUEST,
                     "%s holds the secret %s. Name it in withhold, or take the secret out of it",
                     is_named ? "a file's name" : scan->path, handle);
}

static bool look_inside(struct scan *scan, const struct buf *content, int depth, struct error *err);

static bool refuse_size(const struct scan *scan, struct error *err)
{
    return error_set(err, ERROR_INVALID_REQUEST,
                     "%s cannot be searched for secrets, since it unpacks to over %zu MiB or %d "
                     "levels. Leave it out",
                     scan->path, LIMIT_SCANNED_BYTES / MIB, LIMIT_SCANNED_DEPTH);
}

/* What is damaged or encrypted is searched as far as it can be read. */
static bool look_at_entries(struct scan *scan, struct archive *archive, int depth,
                            struct error *err)
{
    for (struct archive_entry *entry; archive_read_next_header(archive, &entry) >= ARCHIVE_WARN;) {
        AUTO_BUF struct buf content = {0};
        for (la_ssize_t got;
             (got = archive_read_data(archive, buf_reserve(&content, 64 * KIB), 64 * KIB)) > 0;) {
            if ((size_t)got > scan->bytes_left)
                return refuse_size(scan, err);
            scan->bytes_left -= (size_t)got;
            buf_commit(&content, (size_t)got);
        }
        if (!look_inside(scan, &content, depth + 1, err))
            return false;
    }
    return true;
}

static bool look_inside(struct scan *scan, const struct buf *content, int depth, struct error *err)
{
    const char *bytes = buf_text(content);
    bool is_zip = content->size > 4 && memcmp(bytes, "PK\3\4", 4) == 0;
    bool is_gzip = content->size > 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
    if (!look(scan, bytes, content->size, err))
        return false;
    if (!is_zip && !is_gzip)
        return true;
    if (depth == LIMIT_SCANNED_DEPTH)
        return refuse_size(scan, err);
    struct archive *archive = xcheck(archive_read_new());
    if (is_gzip)
        archive_read_support_filter_gzip(archive);
    (is_zip ? archive_read_support_format_zip : archive_read_support_format_raw)(archive);
    bool is_clean = archive_read_open_memory(archive, bytes, content->size) != ARCHIVE_OK ||
                    look_at_entries(scan, archive, depth, err);
    archive_read_free(archive);
    return is_clean;
}

static enum walk_step visit(void *needles, const struct walk_entry *entry, struct error *err)
{
    struct scan scan = {needles, entry->path, LIMIT_SCANNED_BYTES};
    AUTO_BUF struct buf content = {0};
    char target[PATH_MAX] = {0};
    if (S_ISLNK(entry->status.st_mode))
        buf_add_text(&content, readlink(entry->full, target, sizeof(target) - 1) > 0 ? target : "");
    bool is_clean = look(&scan, entry->path, strlen(entry->path), err) &&
                    (!S_ISREG(entry->status.st_mode) ||
                     file_read(AT_FDCWD, entry->full, LIMIT_SCANNED_BYTES, &content, err)) &&
                    look_inside(&scan, &content, 0, err);
    return is_clean ? WALK_ON : WALK_FAIL;
}

bool scan_folder(const char *folder, const struct needles *needles, struct error *err)
{
    return needles->count == 0 || walk_tree(folder, "", visit, (void *)needles, err);
}
