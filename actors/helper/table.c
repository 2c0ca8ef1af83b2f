#include "actors/helper/table.h"

#include <stdio.h>
#include <unistd.h>

#include "actors/runtime/places.h"
#include "proto/text.h"

static const char *style_of(const char *cell, bool heading, char alignment)
{
    static const char *const states[][2] = {
        {"ok", "\033[32m"}, {"limited", "\033[33m"}, {"broken", "\033[31m"}};
    if (!isatty(STDOUT_FILENO) || setting_text("NO_COLOR"))
        return "";
    for (size_t i = 0; alignment == 's' && i < COUNT_OF(states); i++)
        if (text_is(cell, states[i][0]))
            return states[i][1];
    return heading ? "\033[1m" : "";
}

static int width_of(const char *cell)
{
    return (int)utf8_length(cell, strlen(cell));
}

void table_print(struct table *table)
{
    size_t columns = strlen(table->alignment);
    AUTO_FREE int *widths = xalloc(columns * sizeof(*widths));
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(table->cells.items[i]));
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        char alignment = table->alignment[i % columns];
        const char *style = style_of(cell, i < columns, alignment);
        int gap = widths[i % columns] - width_of(cell);
        bool last = i % columns == columns - 1;
        printf("%*s%s%s%s%*s%s", alignment == 'r' ? gap : 0, "", style, cell,
               *style ? "\033[0m" : "", alignment == 'r' || last ? 0 : gap, "", last ? "\n" : "  ");
    }
    words_free(&table->cells);
}
