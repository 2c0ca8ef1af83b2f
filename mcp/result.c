#include "mcp/result.h"

#include "mcp/rpc.h"
#include "proto/base64.h"
#include "proto/limits.h"
#include "proto/text.h"

/* Longer members go from a result that is too large even for the error that reports it. */
#define LIMIT_KEPT_MEMBER_BYTES (4 * KIB)

static const struct error_kind *kind_for_tools(enum error_code code)
{
    return error_kind(error_kind(code)->category ? code : ERROR_FAILED);
}

json_t *outcome_of_error(const struct error *err, json_t *details)
{
    return JSON_OBJECT({"error", JSON_OBJECT({"code", json_string(kind_for_tools(err->code)->name)},
                                             {"message", json_text(err->text)},
                                             {"details", details ? details : json_object()})});
}

size_t outcome_image_size(const json_t *block)
{
    int64_t size = json_get_int(block, "data", 0);
    return size > 0 && text_is(json_get_text(block, "type", NULL), "image") ? (size_t)size : 0;
}

bool outcome_is_sound(const json_t *outcome, const struct buf *images)
{
    const json_t *error = json_object_get(outcome, "error"),
                 *blocks = json_object_get(outcome, "blocks");
    if (error)
        return json_get_text(error, "code", NULL) && json_get_text(error, "message", NULL) &&
               json_is_object(json_object_get(error, "details"));
    size_t used = 0, total = images ? images->size : 0;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        size_t size = outcome_image_size(block);
        if (!json_get_text(block, size > 0 ? "mimeType" : "text", NULL) ||
            (size == 0 && !text_is(json_get_text(block, "type", NULL), "text")) ||
            size > total - used || (size > 0 && base64_span(images->data + used, size) != size))
            return false;
        used += size;
    }
    return used == total && json_is_object(json_object_get(outcome, "result"));
}

json_t *result_style_describe(const struct result_style *style)
{
    return JSON_OBJECT({"modern", json_boolean(style->modern)},
                       {"structured", json_boolean(style->structured)},
                       {"structured_beside_image", json_boolean(style->structured_beside_image)},
                       {"budget", json_integer((json_int_t)style->budget)});
}

struct result_style result_style_read(const json_t *described)
{
    return (struct result_style){json_get_bool(described, "modern"),
                                 json_get_bool(described, "structured"),
                                 json_get_bool(described, "structured_beside_image"),
                                 (size_t)json_get_int(described, "budget", 0)};
}

/* Compact JSON has no control character, so only two need an escape. */
static void write_text_block(struct buf *out, const char *json)
{
    buf_add_text(out, RESULT_OPENING "{\"type\":\"text\",\"text\":\"");
    char *start = buf_reserve(out, 2 * strlen(json)), *end = start;
    for (; *json; *end++ = *json++)
        if (*json == '"' || *json == '\\')
            *end++ = '\\';
    buf_commit(out, (size_t)(end - start));
    buf_add_text(out, "\"}");
}

static void write_closing(struct buf *out, const struct result_style *style)
{
    json_auto_t *members = JSON_OBJECT({"_meta", json_object()});
    json_object_update_new(members, mcp_era_members(style->modern));
    JSON_PUT(json_object_get(members, "_meta"),
             {"provenance", JSON_OBJECT({"untrusted_content", json_true()},
                                        {"source", json_string("analysis_target")})});
    size_t brace = out->size;
    json_write(out, members);
    out->data[brace] = ',';
}

static void write_error(struct buf *out, const char *operation, const json_t *error,
                        const struct result_style *style)
{
    const struct error_kind *kind =
        kind_for_tools(error_code_named(json_get_text(error, "code", "")));
    json_t *details = JSON_OBJECT({"operation", json_string(operation)});
    json_object_update(details, json_object_get(error, "details"));
    json_auto_t *report = JSON_OBJECT(
        {"error",
         JSON_OBJECT(
             {"code", json_string(kind->name)},
             {"category", json_string(json_get_text(error, "category", kind->category))},
             JSON_COPY(error, "message"),
             {"retryable", json_boolean(kind->retryable || json_get_bool(error, "retryable"))},
             {"details", details})});
    AUTO_FREE char *json = json_show(report);
    write_text_block(out, json);
    buf_add_text(out, "],\"isError\":true");
    write_closing(out, style);
}

static void write_success(struct buf *out, const json_t *outcome, const struct buf *images,
                          const struct result_style *style)
{
    AUTO_FREE char *json = json_show(json_object_get(outcome, "result"));
    const json_t *blocks = json_object_get(outcome, "blocks");
    buf_reserve(out, images->size + 4 * KIB);
    write_text_block(out, json);
    for (size_t i = 0, used = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        size_t size = outcome_image_size(block);
        buf_add_text(out, size ? ",{\"type\":\"image\",\"mimeType\":" : ",");
        json_write(out, size ? json_object_get(block, "mimeType") : block);
        if (size) {
            buf_add_text(out, ",\"data\":\"");
            buf_add(out, images->data + used, size);
            buf_add_text(out, "\"}");
            used += size;
        }
    }
    buf_add_text(out, "]");
    if (images->size > 0 ? style->structured_beside_image : style->structured)
        buf_format(out, ",\"structuredContent\":%s", json);
    write_closing(out, style);
}

bool result_is_error(const struct buf *result)
{
    return text_starts(result->data,
                       RESULT_OPENING "{\"type\":\"text\",\"text\":\"{\\\"error\\\":");
}

/* A new object with only the small members. The others are named in "omitted". */
static json_t *shrink(json_t *object)
{
    json_t *small = json_object(), *omitted = json_array(), *member;
    const char *name;
    json_object_foreach (object, name, member) {
        AUTO_FREE char *text = json_show(member);
        if (strlen(text) <= LIMIT_KEPT_MEMBER_BYTES)
            json_object_set(small, name, member);
        else
            json_array_append_new(omitted, json_string(name));
    }
    return JSON_PUT(small, {"omitted", omitted});
}

static json_t *describe_excess(const json_t *outcome, bool has_image, size_t size, size_t budget)
{
    struct error err;
    error_fill(&err, ERROR_RESOURCE,
               "The call was carried out, but its reply of %zu bytes is over the budget of %zu "
               "(CARREL_MAX_RESPONSE_BYTES). %s",
               size, budget,
               has_image
                   ? "Ask for a screenshot of a region, or for format jpeg at a lower quality."
                   : "Ask for less, or write it to a file and use copy_build_computer_files.");
    json_t *limits = JSON_OBJECT({"boundary", json_string("mcp-response")},
                                 {"result_budget_bytes", json_integer((json_int_t)budget)},
                                 {"response_bytes_at_least", json_integer((json_int_t)size)});
    return outcome_of_error(&err,
                            JSON_OBJECT({"resource", json_string("transport")},
                                        {"reported_limits", limits}, JSON_COPY(outcome, "result")));
}

void result_write(struct buf *out, const char *operation, json_t *outcome, const struct buf *images,
                  const struct result_style *style)
{
    size_t start = out->size;
    json_auto_t *excess = NULL;
    if (!json_object_get(outcome, "error")) {
        write_success(out, outcome, images ? images : &(struct buf){0}, style);
        if (out->size - start <= style->budget)
            return;
        excess =
            describe_excess(outcome, images && images->size > 0, out->size - start, style->budget);
        outcome = excess;
        buf_truncate(out, start);
    }
    json_t *error = json_object_get(outcome, "error"), *details = json_object_get(error, "details");
    write_error(out, operation, error, style);
    if (out->size - start <= style->budget)
        return;
    if (json_object_get(details, "result"))
        JSON_PUT(details, {"result", shrink(json_object_get(details, "result"))});
    else
        JSON_PUT(error, {"details", shrink(details)});
    buf_truncate(out, start);
    write_error(out, operation, error, style);
}
