/* The view of an SQLite database. It is read in memory, so that no file is locked or made. */
#pragma once

#include "proto/json.h"

/* Applies what `log`, which may be NULL, has committed to `bytes`. */
json_t *database_read(struct buf *bytes, const struct buf *log, struct error *err);

/* Whether a rollback journal shows that its database is half written. */
bool database_is_mid_write(const struct buf *journal);

/* Lends the row's value in the column of that name, or gives NULL. */
json_t *table_value(const json_t *table, const json_t *row, const char *column);

/* Whether the row has each value of `where`, which may be NULL. */
bool table_row_matches(const json_t *table, const json_t *row, const json_t *where);

bool table_is_key(const json_t *table, const char *column);
const char *table_column(const json_t *table, size_t index);
