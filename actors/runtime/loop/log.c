#include "actors/runtime/loop/log.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "actors/runtime/terminal/terminal.h"

static const char *program = "carrel";

void log_name(const char *name)
{
    program = name;
}

void log_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);

    AUTO_BUF struct buf line = {0};
    if (program)
        buf_format(&line, "%s: ", program);
    terminal_escape(&line, text, strlen(text), true);
    buf_truncate(&line, PIPE_BUF - 1);
    buf_add_text(&line, "\n");

    /* A reader that has stopped costs us the line, not our event loop. */
    struct pollfd out = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&out, 1, 0) == 1)
        (void)!write(STDERR_FILENO, line.data, line.size);
}
