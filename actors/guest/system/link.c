#include "actors/guest/system/link.h"

#include "actors/runtime/file.h"
#include "proto/limits.h"

static bool opened;

bool link_present(void)
{
    return opened || getenv(LINK_VARIABLE);
}

json_t *link_open(loop_fn *on_news, struct error *err)
{
    if (!link_present()) {
        error_fill(err, ERROR_FAILED, "this role is for the init of a computer to start");
        return NULL;
    }
    opened = true;
    unsetenv(LINK_VARIABLE);
    loop_on_signal(LINK_SIGNAL, on_news, NULL);
    return link_call("hello", NULL, err);
}

static bool exchange_lines(struct buf *line)
{
    if (!fd_write_all(LINK_FD, line->data, line->size))
        return false;
    buf_truncate(line, 0);
    while (line->size == 0 || line->data[line->size - 1] != '\n')
        if (fd_read_some(LINK_FD, line, 4 * KIB) <= 0)
            return false;
    return true;
}

json_t *link_call(const char *op, json_t *params, struct error *err)
{
    json_auto_t *request = params ? params : json_object();
    json_object_set_new(request, "op", json_string(op));
    AUTO_BUF struct buf line = {0};
    json_write(&line, request);
    buf_add_text(&line, "\n");
    json_auto_t *answer = opened && exchange_lines(&line) ? json_parse(line.data, line.size) : NULL;
    if (!answer)
        error_fill(err, ERROR_UNSUPPORTED, "this driver is not inside a computer of carrel's");
    else if (json_object_get(answer, "error"))
        error_fill(err, error_code_named(json_get_text(answer, "code", NULL)), "%s",
                   json_get_text(answer, "error", ""));
    else
        return json_incref(answer);
    return NULL;
}
