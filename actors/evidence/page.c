#include "actors/evidence/page.h"

#include "proto/embed.h"

#define PLACEHOLDER "@EVIDENCE@"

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

void page_write(struct buf *out, const json_t *manifest, const char *actions)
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
    buf_add_text(out, "]}");
    buf_add_text(out, place + strlen(PLACEHOLDER));
}
