/* The checks that look at one document. */
#pragma once

#include "actors/judge/check/verdict.h"
#include "actors/judge/read/document.h"

/* Any check of a file but rest_unchanged. `like` is the picture that it names, if it does. */
struct verdict check_content(const json_t *check, struct document *document,
                             const struct picture *like);

/* For content.c. The document has no error, and is absent or of a format that the check takes. */
struct verdict check_value(const json_t *check, struct document *document);
struct verdict check_cells(const json_t *check, struct document *document);

/* How many of the lines a line_count counts. */
size_t check_count_lines(const json_t *check, const json_t *lines);
size_t check_count_rows(const json_t *check, const json_t *table);

/* Lends the table that a check of rows names, or gives NULL. */
json_t *check_table(const json_t *check, const struct document *document);

/* The text that text_equals and text_contains see at a node. The caller frees it. */
char *check_text_at(const json_t *check, const json_t *node);
