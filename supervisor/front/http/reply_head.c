#include "supervisor/front/http/reply_head.h"

#include "actors/runtime/http/http_request.h"
#include "proto/text.h"

int reply_head_rewrite(const char *bytes, size_t size, struct buf *out)
{
    AUTO_FREE char *copy = xstrndup(bytes, size);
    if (strlen(copy) != size || !text_matches(copy, "^HTTP/1\\.[01] [1-5][0-9][0-9][ \r\n]"))
        return 0;
    int status = (int)strtol(copy + strlen("HTTP/1.1 "), NULL, 10);
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));) {
        AUTO_FREE char *name = xstrndup(line, strcspn(line, ": \t"));
        if (*name && (status == HTTP_STATUS_SWITCHING_PROTOCOLS || !http_is_hop_header(name)))
            buf_format(out, "%s\r\n", line);
    }
    buf_add_text(out,
                 status == HTTP_STATUS_SWITCHING_PROTOCOLS ? "\r\n" : "Connection: close\r\n\r\n");
    return status;
}
