#include "actors/helper/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/helper/progress.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/limits.h"
#include "proto/text.h"

#define READ_BYTES (64 * KIB)
#define LINE_BYTES 1000
#define CAUSE_BYTES 1300

/* apt reports as "dlstatus:ITEM:PERCENT:TEXT", or "pmstatus:..." while it installs. */
static bool show_apt_status(const char *line)
{
    if (!text_starts(line, "dlstatus:") && !text_starts(line, "pmstatus:"))
        return false;
    for (const char *at = strchr(line, ':'); (at = strchr(at + 1, ':'));) {
        char *end;
        double percent = strtod(at + 1, &end);
        if (end > at + 1 && *end == ':' && percent >= 0 && percent <= 100) {
            progress_percent((int)percent, end + 1);
            break;
        }
    }
    return true;
}

static void end_line(struct output *output)
{
    AUTO_BUF struct buf line = {0};
    terminal_escape(&line, output->line.data, output->line.size, false);
    buf_truncate(&output->line, 0);
    if (line.size == 0 || show_apt_status(line.data))
        return;
    progress_line(line.data);
    buf_add_text(&line, "\n");
    buf_add_tail(&output->kept, line.data, line.size, LIMIT_HELPER_TAIL_BYTES);
}

static bool read_some(struct output *output)
{
    AUTO_BUF struct buf got = {0};
    ssize_t size = fd_read_some(output->fd, &got, READ_BYTES);
    if (size > 0 && !output->shown)
        buf_add_tail(&output->kept, got.data, got.size, LIMIT_OUTPUT_BYTES);
    for (size_t i = 0; output->shown && i < got.size; i++) {
        if (got.data[i] == '\n' || got.data[i] == '\r')
            end_line(output);
        else if (output->line.size < LINE_BYTES)
            buf_add(&output->line, got.data[i] == '\t' ? " " : got.data + i, 1);
    }
    return size > 0;
}

static void on_readable(void *arg)
{
    read_some(arg);
}

/* We keep the write end too, so the pipe never reads as ended: the child's exit is the event. */
bool output_open(struct output *output, bool shown, struct error *err)
{
    *output = (struct output){.shown = shown};
    if (!fd_pipe(&output->fd, &output->write_fd, err))
        return false;
    fchmod(output->fd, 0622); /* so that a child of another uid may open /dev/stderr */
    fd_set_nonblocking(output->fd);
    watch_start(&output->watch, output->fd, EV_READ, on_readable, output);
    return true;
}

void output_close(struct output *output)
{
    if (!watch_running(&output->watch))
        return;
    for (size_t left = MIB; left > 0 && read_some(output);) /* no pipe holds more */
        left -= READ_BYTES;
    end_line(output);
    watch_stop(&output->watch);
    fd_close(&output->fd);
    fd_close(&output->write_fd);
}

void output_free(struct output *output)
{
    output_close(output);
    buf_free(&output->kept);
    buf_free(&output->line);
}

/* The part of a line that states a failure, or NULL. */
static const char *complaint(const char *line)
{
    static const char *const marks[] = {"E: ", "ERROR: ", "W: GPG error: ", "W: OpenPGP "};
    static const char *const signs[] = {"Depends: ", "No space left", "dpkg: error",
                                        "subprocess returned error", "trying to overwrite"};
    if (strstr(line, "Some index files failed") || strstr(line, "Sub-process /usr/bin/dpkg") ||
        text_is(line, "E: Download Failed"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (text_starts(line, marks[i]))
            return strchr(line, ' ') + 1;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            return line + strspn(line, " ");
    return NULL;
}

char *output_cause(const struct output *output)
{
    AUTO_FREE char *copy = xstrdup(buf_text(&output->kept));
    AUTO_BUF struct buf cause = {0};
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *text = complaint(line);
        if (!text || strstr(buf_text(&cause), text) || cause.size + strlen(text) > CAUSE_BYTES)
            continue;
        buf_format(&cause, "%s%s", cause.size ? "; " : "", text);
        while (text_ends(cause.data, ".") || text_ends(cause.data, " "))
            buf_truncate(&cause, cause.size - 1);
    }
    return cause.size ? buf_take(&cause) : text_last_line(buf_text(&output->kept));
}
