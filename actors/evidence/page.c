#include "actors/evidence/page.h"

#include "proto/embed.h"
#include "proto/text.h"

#define PLACEHOLDER "@EVIDENCE@"
#define SHOWN_RESULT_BYTES 400

EMBEDDED_TEXT(page_template);

/* Inside a script element only "<" can begin markup, and in JSON it is always within a string. */
static void add_json(struct buf *out, const char *json, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            buf_add_text(out, "\\u003c");
        else
            buf_add(out, &json[i], 1);
    }
}

/* The page has the log's arguments, and of a result only its start. */
static char *show_step(const json_t *step)
{
    const json_t *result = json_object_get(step, "result");
    AUTO_FREE char *whole = json_show(result);
    const char *said = json_get_text(result, "summary", whole);
    json_auto_t *shown = JSON_OBJECT(
        {"said", json_bytes(said, utf8_prefix(said, strlen(said), SHOWN_RESULT_BYTES))});
    return json_show(JSON_COPY_MEMBERS(shown, step, "index", "frame", "grade"));
}

void page_write(struct buf *out, const json_t *manifest, const char *actions, const json_t *steps)
{
    const char *place = strstr(page_template, PLACEHOLDER);
    buf_add(out, page_template, (size_t)(place - page_template));
    AUTO_FREE char *manifest_text = json_show(manifest);
    buf_add_text(out, "{\"manifest\":");
    add_json(out, manifest_text, strlen(manifest_text));
    buf_add_text(out, ",\"actions\":[");
    for (int count = 0; *actions && count < LIMIT_PAGE_ACTIONS; count++) {
        size_t size = strcspn(actions, "\n") + 1;
        buf_add_text(out, count > 0 ? "," : "");
        add_json(out, actions, size);
        actions += size;
    }
    buf_add_text(out, "],\"steps\":[");
    for (size_t i = 0; i < MIN(json_array_size(steps), LIMIT_PAGE_ACTIONS); i++) {
        AUTO_FREE char *step = show_step(json_array_get(steps, i));
        buf_add_text(out, i > 0 ? "," : "");
        add_json(out, step, strlen(step));
    }
    buf_add_text(out, "]}");
    buf_add_text(out, place + strlen(PLACEHOLDER));
}
