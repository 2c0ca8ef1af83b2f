#include "actors/computer/record/segment.h"

#include <sha2.h>

#include "proto/base64.h"
#include "proto/limits.h"
#include "proto/text.h"

#define LIMIT_SEGMENT_FIELD_BYTES 128
#define ENVELOPE_BYTES (64 * KIB)

json_t *segment_describe(const json_t *entry)
{
    static const char *const fields[] = {"index",  "path",   "started_at", "ended_at", "width",
                                         "height", "frames", "bytes",      "sha256"};
    json_t *segment = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *value = json_object_get(entry, fields[i]);
        if (json_is_integer(value) ||
            (json_is_string(value) && json_string_length(value) <= LIMIT_SEGMENT_FIELD_BYTES))
            JSON_COPY_MEMBERS(segment, entry, fields[i]);
    }
    return segment;
}

bool segment_check(const json_t *segment, const char *recording_id, struct error *err)
{
    const char *path = json_get_text(segment, "path", "");
    int64_t bytes = json_get_int(segment, "bytes", 0);
    if (!text_starts(path, recording_id) ||
        !text_matches(path + strlen(recording_id), "^/[0-9]+\\.mp4$"))
        return error_set(err, ERROR_FAILED, "its path is not that of a segment of %s",
                         recording_id);
    if (bytes <= 0 || !text_matches(json_get_text(segment, "sha256", ""), "^[0-9a-f]{64}$"))
        return error_set(err, ERROR_FAILED, "the manifest gives no size and SHA-256 for it");
    if (bytes > (int64_t)LIMIT_FETCHED_SEGMENT_BYTES)
        return error_set(err, ERROR_RESOURCE, "it is over %zu MiB (LIMIT_FETCHED_SEGMENT_BYTES)",
                         LIMIT_FETCHED_SEGMENT_BYTES / MIB);
    return true;
}

json_t *segment_request(const json_t *segment)
{
    return JSON_OBJECT(
        {"jsonrpc", json_string("2.0")}, {"id", json_integer(1)},
        {"method", json_string("data/get")},
        {"params",
         JSON_OBJECT({"paths", JSON_ARRAY(json_format(RECORDINGS_FOLDER "/%s",
                                                      json_get_text(segment, "path", "")))})});
}

size_t segment_answer_limit(const json_t *segment)
{
    return base64_size((size_t)json_get_int(segment, "bytes", 0)) + ENVELOPE_BYTES;
}

/* Parsing megabytes of JSON would hold up the agent's actions, and the hash vouches for whatever is
 * found here. */
static const char *find_content(const struct buf *answer)
{
    static const char key[] = "\"bytes\"";
    const char *found = strstr(buf_text(answer), key);
    if (!found)
        return NULL;
    found += strlen(key);
    found += strspn(found, ": \t\r\n");
    return *found == '"' ? found + 1 : NULL;
}

bool segment_extract(const json_t *segment, const struct buf *answer, struct buf *video,
                     struct error *err)
{
    const char *content = find_content(answer);
    if (!content)
        return error_set(err, ERROR_FAILED, "the computer does not give that file");
    size_t size = base64_span(content, answer->size - (size_t)(content - answer->data));
    if (content[size] != '"' || !base64_decode(video, content, size))
        return error_set(err, ERROR_FAILED, "its content is not base64");
    int64_t bytes = json_get_int(segment, "bytes", 0);
    if ((int64_t)video->size != bytes)
        return error_set(err, ERROR_FAILED, "it has %zu bytes, and its manifest says %lld",
                         video->size, (long long)bytes);
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)video->data, video->size, hash);
    return text_is(hash, json_get_text(segment, "sha256", NULL)) ||
           error_set(err, ERROR_FAILED, "its SHA-256 differs from its manifest's");
}
