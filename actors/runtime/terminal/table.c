#include "actors/runtime/terminal/table.h"

#include "proto/text.h"

#define GAP 2
#define ELLIPSIS "..."
#define LEAST_CUT_WIDTH 16

struct cell {
    char *text;
    enum tone tone;
};

void table_add(struct table *table, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    struct buf safe = {0};
    terminal_escape(&safe, text, strlen(text), false);
    table->cells = xrealloc(table->cells, (table->cell_count + 1) * sizeof(*table->cells));
    table->cells[table->cell_count++] = (struct cell){buf_take(&safe), tone};
}

/* The text in at most that many columns. The caller frees it. */
static char *cut(const char *text, size_t width)
{
    if (terminal_width(text) <= width)
        return xstrdup(text);
    const size_t most_bytes_per_column = 4;
    size_t size = utf8_prefix(text, strlen(text), width * most_bytes_per_column);
    AUTO_FREE char *kept = xstrndup(text, size);
    while (terminal_width(kept) + strlen(ELLIPSIS) > width) {
        size = utf8_prefix(kept, size, size - 1);
        kept[size] = '\0';
    }
    return xformat("%s" ELLIPSIS, kept);
}

static void print_row(const struct table *table, const struct cell *row, const size_t *widths)
{
    size_t edge = table->fits ? terminal_columns() : 0;
    size_t start = (size_t)table->indent, printed = 0;
    for (size_t i = 0; i < table->column_count; start += widths[i++] + GAP) {
        bool is_cut = edge > start + LEAST_CUT_WIDTH && i == table->column_count - 1;
        AUTO_FREE char *text = cut(row[i].text, is_cut ? edge - start : SIZE_MAX);
        if (!*text)
            continue;
        size_t width = terminal_width(text);
        size_t from = start + (table->columns[i].right ? widths[i] - width : 0);
        printf("%*s", (int)(from - printed), "");
        terminal_print(row[i].tone, "%s", text);
        printed = from + width;
    }
    putchar('\n');
}

void table_flush(struct table *table)
{
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    struct cell heading[TABLE_MAX_COLUMNS] = {0};
    size_t count = table->column_count;
    for (size_t i = 0; i < count; i++) {
        const char *title = table->columns[i].title;
        heading[i] = (struct cell){(char *)(title ? title : ""), TONE_STRONG};
        widths[i] = MAX(table->columns[i].width, strlen(heading[i].text));
        for (size_t at = i; at < table->cell_count; at += count)
            widths[i] = MAX(widths[i], terminal_width(table->cells[at].text));
    }
    if (!table->headed && table->columns[0].title)
        print_row(table, heading, widths);
    table->headed = true;
    for (size_t at = 0; at + count <= table->cell_count; at += count)
        print_row(table, &table->cells[at], widths);
    while (table->cell_count > 0)
        free(table->cells[--table->cell_count].text);
    free(TAKE(table->cells));
}
