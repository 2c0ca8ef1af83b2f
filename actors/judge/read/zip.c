#include "actors/judge/read/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include "actors/judge/limits.h"
#include "proto/text.h"

#define CHUNK_BYTES (256 * KIB)
#define GZIP_WINDOW (16 + MAX_WBITS)

static size_t most_unpacked(const struct buf *packed, size_t limit)
{
    return MIN(limit, MAX(LIMIT_DENSE_BYTES, LIMIT_PACKING_RATIO * packed->size));
}

static bool too_large(size_t limit, struct error *err)
{
    return error_set(err, ERROR_FAILED, "it unpacks to over %zu MiB, or to over %d times its size",
                     limit / MIB, LIMIT_PACKING_RATIO);
}

static bool broken(struct archive *archive, struct error *err)
{
    const char *cause = archive_error_string(archive);
    return error_set(err, ERROR_FAILED, "it is a broken zip file (%s)", cause ? cause : "cut off");
}

static bool read_content(struct archive *archive, struct buf *out, size_t *left, struct error *err)
{
    for (;;) {
        char chunk[64 * KIB];
        la_ssize_t size = archive_read_data(archive, chunk, sizeof(chunk));
        if (size <= 0)
            return size == 0 || broken(archive, err);
        if ((size_t)size > *left)
            return too_large(LIMIT_UNPACKED_BYTES, err);
        *left -= (size_t)size;
        buf_add(out, chunk, (size_t)size);
    }
}

static bool read_entries(struct archive *archive, size_t left, struct zip *zip, struct error *err)
{
    struct archive_entry *header;
    for (int status; (status = archive_read_next_header(archive, &header)) != ARCHIVE_EOF;) {
        const char *name = status == ARCHIVE_OK ? archive_entry_pathname(header) : NULL;
        if (!name)
            return broken(archive, err);
        if (archive_entry_filetype(header) == AE_IFDIR)
            continue;
        if ((uint64_t)archive_entry_size(header) > left)
            return too_large(LIMIT_UNPACKED_BYTES, err);
        if (zip->count == LIMIT_ZIP_ENTRIES)
            return error_set(err, ERROR_FAILED, "it has over %d entries", LIMIT_ZIP_ENTRIES);
        if (zip_find(zip, name)) /* apps differ in which they would read */
            return error_set(err, ERROR_FAILED, "it has two entries named %s", name);
        zip->entries = xrealloc(zip->entries, (zip->count + 1) * sizeof(*zip->entries));
        struct zip_entry *entry = &zip->entries[zip->count++];
        *entry = (struct zip_entry){.name = xstrdup(name)};
        if (archive_entry_symlink(header))
            buf_add_text(&entry->bytes, archive_entry_symlink(header));
        if (!read_content(archive, &entry->bytes, &left, err))
            return false;
    }
    return true;
}

bool zip_read(const struct buf *bytes, struct zip *zip, struct error *err)
{
    static const char empty[22] = "PK\5\6"; /* which libarchive does not know */
    if (bytes->size == sizeof(empty) && memcmp(bytes->data, empty, sizeof(empty)) == 0)
        return true;
    struct archive *archive = xcheck(archive_read_new());
    archive_read_support_format_zip_seekable(archive);
    bool whole = archive_read_open_memory(archive, bytes->data, bytes->size) == ARCHIVE_OK
                     ? read_entries(archive, most_unpacked(bytes, LIMIT_UNPACKED_BYTES), zip, err)
                     : broken(archive, err);
    archive_read_free(archive);
    return whole;
}

const struct buf *zip_find(const struct zip *zip, const char *name)
{
    for (size_t i = 0; name && i < zip->count; i++)
        if (text_is(zip->entries[i].name, name))
            return &zip->entries[i].bytes;
    return NULL;
}

void zip_free(struct zip *zip)
{
    for (size_t i = 0; i < zip->count; i++) {
        free(zip->entries[i].name);
        buf_free(&zip->entries[i].bytes);
    }
    free(zip->entries);
    *zip = (struct zip){0};
}

bool zip_gunzip(const struct buf *bytes, struct buf *out, struct error *err)
{
    z_stream stream = {.next_in = (Bytef *)bytes->data, .avail_in = (uInt)bytes->size};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    size_t most = most_unpacked(bytes, LIMIT_JUDGED_BYTES);
    while (status == Z_OK && out->size <= most) {
        stream.next_out = (Bytef *)buf_reserve(out, CHUNK_BYTES);
        stream.avail_out = CHUNK_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        buf_commit(out, CHUNK_BYTES - stream.avail_out);
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (out->size > most)
        return too_large(LIMIT_JUDGED_BYTES, err);
    return status == Z_STREAM_END || error_set(err, ERROR_FAILED, "it is a broken gzip file");
}
