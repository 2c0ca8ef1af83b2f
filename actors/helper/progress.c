#include "actors/helper/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "actors/runtime/loop/log.h"
#include "actors/runtime/loop/loop.h"
#include "actors/runtime/terminal/terminal.h"
#include "proto/text.h"

#define BAR_CELLS 24
#define PHASE_COLUMNS 44
#define CLEAR_LINE "\r\033[K"

static struct {
    bool bar;
    char *phase;
    int percent;
    int64_t began_ms;
} progress;

void progress_use_bar(void)
{
    progress.bar = isatty(STDERR_FILENO) && !text_is(getenv("TERM"), "dumb");
}

PRINTF(1, 0)
static char *spell_out(const char *format, va_list args)
{
    AUTO_FREE char *text = xvformat(format, args);
    struct buf safe = {0};
    terminal_escape(&safe, text, strlen(text), false);
    return buf_take(&safe);
}

static void draw(const char *detail)
{
    struct winsize size = {0};
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    AUTO_BUF struct buf line = {0};
    buf_format(&line, "  %-*.*s ", PHASE_COLUMNS, PHASE_COLUMNS, progress.phase);
    if (progress.percent >= 0) {
        for (int cell = 0; cell < BAR_CELLS; cell++)
            buf_add_text(&line, cell * 100 < progress.percent * BAR_CELLS ? "█" : "░");
        buf_format(&line, " %3d%% ", progress.percent);
    }
    terminal_escape(&line, detail, strlen(detail), false);
    while (utf8_length(line.data, line.size) >= (size_t)columns)
        buf_truncate(&line, utf8_prefix(line.data, line.size, line.size - 1));
    fprintf(stderr, CLEAR_LINE "%s", line.data);
}

void progress_end(bool succeeded)
{
    if (progress.bar && progress.phase)
        fprintf(stderr, CLEAR_LINE "%s %-*s %5.1f s\n", succeeded ? "✓" : "✗", PHASE_COLUMNS,
                progress.phase, (double)(loop_now_ms() - progress.began_ms) / 1000);
    free(TAKE(progress.phase));
}

void progress_phase(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *phase = spell_out(format, args);
    va_end(args);
    if (text_is(progress.phase, phase))
        return;
    progress_end(true);
    progress.phase = TAKE(phase);
    progress.percent = -1;
    progress.began_ms = loop_now_ms();
    if (progress.bar)
        draw("");
    else
        log_line("%s", progress.phase);
}

void progress_percent(int percent, const char *detail)
{
    if (!progress.phase || percent == progress.percent)
        return;
    progress.percent = percent;
    if (progress.bar)
        draw(detail);
    else
        log_line("%s: %d%%", progress.phase, percent);
}

void progress_line(const char *line)
{
    if (!progress.bar)
        log_line("%s", line);
    else if (progress.phase && progress.percent < 0)
        draw(line);
}
