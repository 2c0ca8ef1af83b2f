#include "actors/evidence/pack.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>

#include "actors/evidence/manifest.h"
#include "actors/evidence/page.h"
#include "actors/runtime/files/file.h"
#include "proto/evidence.h"
#include "proto/limits.h"
#include "proto/text.h"

#define MANIFEST "manifest.json"
#define PAGE "index.html"
#define BLOCK_BYTES (64 * KIB)

struct writer {
    struct archive *archive;
    const char *path;
    char *draft;
    int fd;
};

static bool fail_archive(struct archive *archive, const char *path, struct error *err)
{
    int cause = archive_errno(archive);
    const char *text = archive_error_string(archive);
    return error_set(err, ERROR_FAILED, "cannot write %s: %s", path,
                     cause == ENOSPC || !text ? strerror(cause) : text);
}

static bool open_writer(struct writer *writer, const char *path, struct error *err)
{
    *writer = (struct writer){
        .archive = xcheck(archive_write_new()),
        .path = path,
        .draft = xformat("%s.draft-XXXXXX", path),
        .fd = -1,
    };
    if (file_exists(AT_FDCWD, path))
        return error_set(err, ERROR_INVALID_REQUEST, "%s exists; give a new name", path);
    writer->fd = mkostemp(writer->draft, O_CLOEXEC);
    if (writer->fd < 0)
        return error_errno(err, "write %s", path);
    return (archive_write_set_format_filter_by_ext_def(writer->archive, path, ".tar") ==
                ARCHIVE_OK &&
            archive_write_open_fd(writer->archive, writer->fd) == ARCHIVE_OK) ||
           fail_archive(writer->archive, path, err);
}

/* Gives the draft its name if it is `whole`, and else removes it. */
static bool close_writer(struct writer *writer, bool whole, struct error *err)
{
    whole = whole && (archive_write_close(writer->archive) == ARCHIVE_OK ||
                      fail_archive(writer->archive, writer->path, err));
    whole = whole && (file_rename_new(writer->draft, writer->path) ||
                      error_errno(err, "write %s", writer->path));
    archive_write_free(writer->archive);
    if (!whole && writer->fd >= 0)
        unlink(writer->draft);
    fd_close(&writer->fd);
    free(writer->draft);
    return whole;
}

static bool add_file(struct writer *writer, const char *name, const struct buf *content,
                     struct error *err)
{
    struct archive_entry *entry = xcheck(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_mtime(entry, time(NULL), 0);
    archive_entry_set_size(entry, (la_int64_t)content->size);
    bool added = archive_write_header(writer->archive, entry) == ARCHIVE_OK &&
                 archive_write_data(writer->archive, buf_text(content), content->size) >= 0;
    archive_entry_free(entry);
    return added || fail_archive(writer->archive, writer->path, err);
}

static bool add_member(struct writer *writer, const char *id, const char *name,
                       const struct buf *content, struct error *err)
{
    AUTO_FREE char *whole_name = xformat("%s/%s", id, name);
    return add_file(writer, whole_name, content, err);
}

static bool add_segments(struct writer *writer, const char *spool, const char *id,
                         const json_t *recording, struct error *err)
{
    const json_t *segments = json_object_get(recording, "segments");
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const char *file = json_get_text(json_array_get(segments, i), "file", "");
        AUTO_FREE char *path = xformat("%s/%s", spool, file);
        AUTO_BUF struct buf content = {0};
        if (!file_read(AT_FDCWD, path, LIMIT_FETCHED_SEGMENT_BYTES, &content, err) ||
            !add_member(writer, id, file, &content, err))
            return false;
    }
    return true;
}

/* A frame that has gone from the spool is told, and named by nothing. */
static bool add_frame(struct writer *writer, const char *spool, const char *id, json_t *manifest,
                      json_t *owner, const char *member, struct error *err)
{
    const char *file = json_get_text(owner, member, NULL);
    AUTO_FREE char *path = file ? xformat("%s/%s", spool, file) : NULL;
    AUTO_BUF struct buf content = {0};
    if (!file)
        return true;
    if (file_read(AT_FDCWD, path, LIMIT_FETCHED_SEGMENT_BYTES, &content, NULL))
        return add_member(writer, id, file, &content, err);
    json_array_append_new(json_object_get(manifest, "gaps"),
                          json_format("%s is missing from the spool", file));
    return json_object_set_new(owner, member, json_null()) == 0;
}

static bool add_trajectory(struct writer *writer, const char *spool, const char *id,
                           json_t *manifest, const json_t *steps, struct error *err)
{
    AUTO_BUF struct buf lines = {0};
    json_t *step;
    EACH_ITEM (step, steps) {
        if (!add_frame(writer, spool, id, manifest, step, "frame", err))
            return false;
        json_write_line(&lines, step);
    }
    return add_frame(writer, spool, id, manifest, manifest, "first_frame", err) &&
           add_member(writer, id, EVIDENCE_TRAJECTORY, &lines, err);
}

static bool add_all(struct writer *writer, const char *spool, const char *id, json_t *manifest,
                    struct error *err)
{
    AUTO_BUF struct buf actions = {0}, page = {0}, text = {0};
    size_t action_count = manifest_read_actions(spool, &actions);
    JSON_PUT(manifest, {"actions", json_integer((json_int_t)action_count)});
    json_auto_t *steps = manifest_read_trajectory(spool);
    if (!add_trajectory(writer, spool, id, manifest, steps, err))
        return false;
    page_write(&page, manifest, buf_text(&actions), steps);
    json_write_indented(&text, manifest);
    bool added = add_member(writer, id, MANIFEST, &text, err) &&
                 add_member(writer, id, EVIDENCE_ACTIONS, &actions, err) &&
                 add_member(writer, id, PAGE, &page, err);
    const json_t *recordings = json_object_get(manifest, "recordings");
    for (size_t i = 0; added && i < json_array_size(recordings); i++)
        added = add_segments(writer, spool, id, json_array_get(recordings, i), err);
    return added;
}

json_t *pack_spool(const char *spool, const char *id, const char *path, struct error *err)
{
    json_auto_t *manifest = manifest_read(spool, err);
    if (!manifest)
        return NULL;
    struct writer writer;
    bool whole = open_writer(&writer, path, err) && add_all(&writer, spool, id, manifest, err);
    return close_writer(&writer, whole, err) ? json_incref(manifest) : NULL;
}

static bool read_member(struct archive *archive, struct buf *content)
{
    la_ssize_t got;
    while ((got = archive_read_data(archive, buf_reserve(content, BLOCK_BYTES), BLOCK_BYTES)) > 0)
        buf_commit(content, (size_t)got);
    return got == 0;
}

static bool copy_members(struct archive *from, const char *from_path, struct writer *writer,
                         json_t **manifest, struct error *err)
{
    struct archive_entry *entry;
    int status = archive_read_open_filename(from, from_path, BLOCK_BYTES);
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(from, &entry)) == ARCHIVE_OK) {
        AUTO_BUF struct buf content = {0};
        if (!read_member(from, &content))
            break;
        if (writer && !add_file(writer, archive_entry_pathname(entry), &content, err))
            return false;
        if (!*manifest && text_ends(archive_entry_pathname(entry), "/" MANIFEST))
            *manifest = json_parse(content.data, content.size);
    }
    return (status == ARCHIVE_EOF && *manifest) ||
           error_set(err, ERROR_FAILED, "%s is not a whole evidence archive", from_path);
}

json_t *pack_again(const char *archive_path, const char *path, struct error *err)
{
    struct archive *from = xcheck(archive_read_new());
    archive_read_support_format_tar(from);
    json_auto_t *manifest = NULL;
    struct writer writer;
    bool whole = (!path || open_writer(&writer, path, err)) &&
                 copy_members(from, archive_path, path ? &writer : NULL, &manifest, err);
    archive_read_free(from);
    if (path)
        whole = close_writer(&writer, whole, err);
    return whole ? json_incref(manifest) : NULL;
}
