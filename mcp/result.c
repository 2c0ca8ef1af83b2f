#include "mcp/result.h"

/* Strings this long go from a result that is too large even for the error that reports it. */
#define LIMIT_KEPT_MEMBER_BYTES (4 * KIB)

static void write_text_block(struct buf *out, const json_t *value)
{
    AUTO_FREE char *text = json_show(value);
    json_auto_t *block = json_pack("{ssss}", "type", "text", "text", text);
    json_write(out, block);
}

static void write_tail(struct buf *out, json_t *members, const struct result_style *style)
{
    json_object_update(members, style->extra);
    json_auto_t *meta = json_pack("{s{sbss}}", "provenance", "untrusted_content", true, "source",
                                  "analysis_target");
    json_object_update(meta, json_object_get(members, "_meta"));
    json_object_set(members, "_meta", meta);
    buf_add_text(out, "]");
    size_t brace = out->size;
    json_write(out, members);
    out->data[brace] = ',';
}

static void write_error(struct buf *out, const json_t *error, const struct result_style *style)
{
    const struct error_kind *kind = error_kind(error_code_named(json_get_text(error, "code", "")));
    if (!kind->category)
        kind = error_kind(ERROR_FAILED);
    json_t *details = json_pack("{ss}", "operation", style->operation);
    json_object_update(details, json_object_get(error, "details"));
    json_auto_t *report = json_pack("{s{sssssOsbso}}", "error", "code", kind->name, "category",
                                    json_get_text(error, "category", kind->category), "message",
                                    json_object_get(error, "message"), "retryable", kind->retryable,
                                    "details", details);
    write_text_block(out, report);
    json_auto_t *members = json_pack("{sb}", "isError", true);
    write_tail(out, members, style);
}

static void write_success(struct buf *out, const struct msg *answer,
                          const struct result_style *style)
{
    json_t *result = json_object_get(answer->body, "result");
    const json_t *blocks = json_object_get(answer->body, "blocks");
    write_text_block(out, result);
    for (size_t i = 0, used = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        size_t size = answer_image_size(block);
        buf_add_text(out, size ? ",{\"type\":\"image\",\"mimeType\":" : ",");
        json_write(out, size ? json_object_get(block, "mimeType") : block);
        if (size) {
            buf_add_text(out, ",\"data\":\"");
            buf_add(out, answer->blob.data + used, size);
            buf_add_text(out, "\"}");
            used += size;
        }
    }
    json_auto_t *members = json_object();
    if (answer->blob.size > 0 ? style->structured_beside_image : style->structured)
        json_object_set(members, "structuredContent", result);
    write_tail(out, members, style);
}

/* A new object with only the small members. The others are named in "omitted". */
static json_t *shrink(json_t *object)
{
    json_t *small = json_object();
    json_t *omitted = json_array();
    const char *name;
    json_t *member;
    json_object_foreach (object, name, member) {
        AUTO_FREE char *text = json_show(member);
        if (strlen(text) <= LIMIT_KEPT_MEMBER_BYTES)
            json_object_set(small, name, member);
        else
            json_array_append_new(omitted, json_string(name));
    }
    json_object_set_new(small, "omitted", omitted);
    return small;
}

static json_t *describe_excess(const struct msg *answer, size_t size,
                               const struct result_style *style)
{
    struct error err;
    error_fill(&err, ERROR_RESOURCE,
               "The call was carried out, but its reply of %zu bytes is over the budget of %zu "
               "(CARREL_MAX_RESPONSE_BYTES). %s",
               size, style->budget,
               answer->blob.size > 0
                   ? "Ask for a screenshot of a region, or for format jpeg at a lower quality."
                   : "Ask for less, or write it to a file and use copy_build_computer_files.");
    json_t *limits =
        json_pack("{sssIsI}", "boundary", "mcp-response", "result_budget_bytes",
                  (json_int_t)style->budget, "response_bytes_at_least", (json_int_t)size);
    return answer_failure(&err,
                          json_pack("{sssosO}", "resource", "transport", "reported_limits", limits,
                                    "result", json_object_get(answer->body, "result")));
}

void result_write(struct buf *out, const struct msg *answer, const struct result_style *style)
{
    buf_add_text(out, "{\"content\":[");
    size_t start = out->size;
    json_auto_t *failure = json_incref(answer->body);
    if (!json_object_get(answer->body, "error")) {
        write_success(out, answer, style);
        if (out->size - start <= style->budget)
            return;
        json_decref(failure);
        failure = describe_excess(answer, out->size - start, style);
        buf_truncate(out, start);
    }
    json_t *error = json_object_get(failure, "error");
    write_error(out, error, style);
    if (out->size - start <= style->budget)
        return;

    json_t *details = json_object_get(error, "details");
    if (json_object_get(details, "result"))
        json_object_set_new(details, "result", shrink(json_object_get(details, "result")));
    else
        json_object_set_new(error, "details", shrink(details));
    buf_truncate(out, start);
    write_error(out, error, style);
}
