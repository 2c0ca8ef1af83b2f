/* Aligned columns on stdout. */
#pragma once

#include "proto/words.h"

struct table {
    const char *alignment; /* a letter for each column: 'l', 'r', or 's' for a state in colour */
    struct words cells;    /* row by row, the heading first */
};

/* Prints the table and frees its cells. */
void table_print(struct table *table);
