#include "proto/answer.h"

#include "proto/base64.h"
#include "proto/text.h"

json_t *answer_failure(const struct error *err, json_t *details)
{
    const struct error_kind *kind = error_kind(err->code);
    if (!kind->category)
        kind = error_kind(ERROR_FAILED);
    return json_pack("{s{sssoso}}", "error", "code", kind->name, "message", json_text(err->text),
                     "details", details ? details : json_object());
}

size_t answer_image_size(const json_t *block)
{
    int64_t size = json_get_int(block, "data", 0);
    return size > 0 && text_is(json_get_text(block, "type", NULL), "image") ? (size_t)size : 0;
}

static bool blocks_match_blob(const json_t *blocks, const struct buf *blob)
{
    size_t used = 0;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        size_t size = answer_image_size(block);
        if (!json_get_text(block, size > 0 ? "mimeType" : "text", NULL) ||
            (size == 0 && !text_is(json_get_text(block, "type", NULL), "text")) ||
            size > blob->size - used || (size > 0 && base64_span(blob->data + used, size) != size))
            return false;
        used += size;
    }
    return used == blob->size;
}

bool answer_check(const struct msg *answer, struct error *err)
{
    const json_t *error = json_object_get(answer->body, "error");
    bool whole = error ? json_get_text(error, "code", NULL) &&
                             json_get_text(error, "message", NULL) &&
                             json_is_object(json_object_get(error, "details"))
                       : json_is_object(json_object_get(answer->body, "result"));
    if (!whole)
        return error_set(err, ERROR_FAILED, "an answer has neither a result nor a whole error");
    if (!blocks_match_blob(json_object_get(answer->body, "blocks"), &answer->blob))
        return error_set(err, ERROR_FAILED, "an answer's blocks do not match its images");
    return true;
}
