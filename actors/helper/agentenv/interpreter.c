#include "actors/helper/agentenv/interpreter.h"

#include <errno.h>
#include <unistd.h>

#include "actors/runtime/files/file.h"
#include "proto/settings.h"
#include "proto/text.h"

#define HEAD_BYTES 512

#define ADVICE "Set it to the absolute path of the agent-env command of agentenv-framework."

static char *named_on_first_line(const struct buf *head)
{
    AUTO_FREE char *line = xstrndup(buf_text(head), strcspn(buf_text(head), "\r\n"));
    if (!text_matches(line, "^#![ \t]*(/[^ \t]*)?/python[^/ \t]*[ \t]*$"))
        return NULL;
    const char *path = strchr(line, '/');
    return xstrndup(path, strcspn(path, " \t"));
}

char *interpreter_find(struct error *err)
{
    const char *runner = setting_text(REA_AGENT_ENV_COMMAND);
    if (!runner || runner[0] != '/')
        return error_null(err, ERROR_UNAVAILABLE, INTERPRETER_VARIABLE " is %s. " ADVICE,
                          runner ? "a relative path" : "not set");
    AUTO_FREE char *real = realpath(runner, NULL);
    AUTO_FD int fd = real ? open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    AUTO_BUF struct buf head = {0};
    if (fd < 0 || fd_read_some(fd, &head, HEAD_BYTES) < 0)
        return error_null(err, ERROR_UNAVAILABLE,
                          INTERPRETER_VARIABLE " is %s, which cannot be read: %s. " ADVICE, runner,
                          strerror(errno));
    AUTO_FREE char *named = named_on_first_line(&head);
    if (named && access(named, X_OK) == 0)
        return TAKE(named);
    AUTO_FREE char *beside = xformat("%.*s/python3", (int)(strrchr(real, '/') - real), real);
    if (access(beside, X_OK) == 0)
        return TAKE(beside);
    return error_null(err, ERROR_UNAVAILABLE,
                      INTERPRETER_VARIABLE
                      " is %s. Its first line names no Python, and there is no %s. " ADVICE,
                      runner, beside);
}
