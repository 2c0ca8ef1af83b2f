/* Aligned columns on stdout. */
#pragma once

#include "actors/runtime/terminal/terminal.h"

#define TABLE_MAX_COLUMNS 12

struct column {
    const char *title; /* a table whose first column has none has no heading */
    size_t width;      /* the least; it lets rows that are printed later line up */
    bool right;
};

/* Set `columns` and `column_count`, and perhaps `indent` and `fits`. */
struct table {
    const struct column *columns;
    size_t column_count;
    int indent;
    bool fits; /* on a terminal, the last column is cut at the edge */

    struct cell *cells;
    size_t cell_count;
    bool headed;
};

#define TABLE_OF(list) .columns = (list), .column_count = COUNT_OF(list)

/* Adds the next cell, row by row. It is escaped to one line. */
void table_add(struct table *table, enum tone tone, const char *format, ...) PRINTF(3, 4);

/* Prints the rows, under the heading if they are the first, and frees them. */
void table_flush(struct table *table);
