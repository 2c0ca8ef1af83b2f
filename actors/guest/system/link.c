#include "actors/guest/system/link.h"

#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "proto/limits.h"

static bool opened;

bool link_present(void)
{
    return opened || getenv(LINK_VARIABLE);
}

json_t *link_open(loop_fn *on_news, struct error *err)
{
    if (!link_present())
        return error_null(err, ERROR_FAILED, "this role is for the init of a computer to start");
    opened = true;
    unsetenv(LINK_VARIABLE);
    loop_on_signal(LINK_SIGNAL, on_news, NULL);
    return link_call("hello", NULL, err);
}

static json_t *read_answer(void)
{
    AUTO_BUF struct buf line = {0};
    while (line.size == 0 || line.data[line.size - 1] != '\n')
        if (fd_read_some(LINK_FD, &line, 4 * KIB) <= 0)
            return NULL;
    return json_parse(line.data, line.size);
}

json_t *link_call(const char *op, json_t *params, struct error *err)
{
    json_auto_t *request = params ? params : json_object();
    JSON_PUT(request, {"op", json_string(op)});
    json_auto_t *answer = opened && fd_write_json_line(LINK_FD, request) ? read_answer() : NULL;
    if (!answer)
        error_fill(err, ERROR_UNSUPPORTED, "this driver is not inside a computer of carrel's");
    else if (!json_to_error(answer, err))
        return json_incref(answer);
    return NULL;
}

int link_call_for_fd(const char *op, struct error *err)
{
    json_auto_t *request = JSON_OBJECT({"op", json_text(op)});
    AUTO_FD int fd = -1;
    json_auto_t *answer = NULL;
    if (opened && fd_write_json_line(LINK_FD, request)) {
        fd = socket_receive_fd(LINK_FD);
        answer = read_answer();
    }
    if (fd < 0 || !answer)
        error_fill(err, ERROR_FAILED, "the computer's init did not give its %s", op);
    return answer ? fd_take(&fd) : -1;
}

bool link_pause(bool held)
{
    json_auto_t *answer = link_call("pause", JSON_OBJECT({"held", json_boolean(held)}), NULL);
    return !answer || json_get_bool(answer, "unbroken");
}
