/* The record of a witness, with its video. */
#include <sha2.h>

#include "actors/runtime/files/file.h"
#include "actors/runtime/files/tree.h"
#include "actors/transfer/host.h"
#include "actors/transfer/task/operations.h"
#include "proto/evidence.h"

#define RECORD_FILE "witness.json"
#define RECORD_FORMAT 1

static json_t *copy_segment(int spool_fd, const char *name, const char *top, size_t number,
                            struct error *err)
{
    AUTO_FREE char *path = xformat("recording/%04zu.mp4", number),
                   *full = xformat("%s/%s", top, path);
    AUTO_FD int fd = openat(spool_fd, name, O_RDONLY | O_CLOEXEC);
    char sum[SHA256_DIGEST_STRING_LENGTH];
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno_null(err, "read the recording");
    if (!tree_copy_file(fd, AT_FDCWD, full, 0644, err))
        return NULL;
    return JSON_OBJECT({"path", json_string(path)}, {"bytes", json_integer(status.st_size)},
                       {"sha256", json_text(SHA256File(full, sum))});
}

static json_t *copy_recording(const json_t *arguments, const char *top, struct error *err)
{
    AUTO_FREE char *from = xformat("%s/" EVIDENCE_SEGMENTS, json_get_text(arguments, "spool", ""));
    AUTO_FREE char *to = xformat("%s/recording", top);
    AUTO_FD int fd = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_WORDS struct words names = {0};
    json_auto_t *segments = json_array();
    if (!file_make_folders(AT_FDCWD, to, 0755, err))
        return NULL;
    file_list(fd, ".", &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (strtol(names.items[i], NULL, 10) >= json_get_int(arguments, "first_recording", 0) &&
            json_array_append_new(segments, copy_segment(fd, names.items[i], top,
                                                         json_array_size(segments), err)) < 0)
            return NULL;
    return JSON_OBJECT(JSON_COPY(arguments, "recording_id"), {"segments", json_incref(segments)},
                       {"error", json_member(arguments, "recording_error")});
}

bool witness_run(const json_t *order, json_t *result, struct error *err)
{
    const json_t *arguments = json_object_get(order, "arguments");
    json_t *record = json_object_get(arguments, "record");
    AUTO_DRAFT struct host_draft draft = {.may_be_empty = true};
    if (!host_draft_open(&draft, json_get_text(arguments, "directory", ""), err))
        return error_prefix(err, "directory");
    if (!record)
        return true;
    if (json_object_set_new(record, "recording", copy_recording(arguments, draft.top, err)) < 0)
        return false;
    AUTO_FREE char *text = json_show(record), *path = xformat("%s/" RECORD_FILE, draft.top);
    char sum[SHA256_DIGEST_STRING_LENGTH];
    JSON_PUT(result, {"path", json_format("%s/" RECORD_FILE, draft.path)},
             {"evidence_id",
              json_format("ev_%s", SHA256Data((const uint8_t *)text, strlen(text), sum))});
    json_auto_t *document = JSON_OBJECT(
        {"format", json_integer(RECORD_FORMAT)}, JSON_COPY(result, "evidence_id"),
        {"predicate_type", json_string("rea.desktop-build-witness")},
        {"operation", json_string("check_build_task")},
        {"limitations", JSON_ARRAY(json_string(
                            "It shows one edit and one near miss. prove_build_task tries many."))},
        {"normalized_result", json_incref(record)});
    json_object_update(result, record);
    return file_write_document(AT_FDCWD, path, document, err) && host_draft_commit(&draft, err);
}
