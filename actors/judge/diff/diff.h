/* The one comparison of two documents. It serves rest_unchanged, drafts, compare and mutants. */
#pragma once

#include "actors/judge/read/document.h"

enum change_kind {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_REPLACED,
};

/* What it is a change of. */
enum unit {
    UNIT_FILE, /* its existence, its format, or bytes that have no view */
    UNIT_LINE,
    UNIT_PARAGRAPH,
    UNIT_ASIDE,
    UNIT_COMMENT,
    UNIT_OBJECT,
    UNIT_SHEET, /* its existence, name or position */
    UNIT_CELL,
    UNIT_TABLE,
    UNIT_ROW,
    UNIT_FIELD, /* of a row */
    UNIT_VALUE, /* in a tree */
    UNIT_PICTURE,
};

/* All but the paths are lent by the documents. */
struct change {
    enum change_kind kind;
    enum unit unit;
    json_t *before, *after;

    /* Where it is in each document's content, or where it would go in the one that lacks it. */
    char *before_path, *after_path;

    const char *name; /* of its sheet, table, key or attribute */
    bool in_list;
    bool is_upkeep; /* what apps do when they save, such as noting the time */

    size_t sheet, row, column;              /* of a cell */
    json_t *table, *before_row, *after_row; /* of a row or a field; `column` is the field's */
};

struct changes {
    struct change *items;
    size_t count, capacity;
};

#define AUTO_CHANGES __attribute__((cleanup(changes_free)))
#define EACH_CHANGE(change, changes)                                                               \
    for (const struct change *(change) = (changes)->items;                                         \
         (change) && (change) < (changes)->items + (changes)->count; (change)++)

struct diff_options {
    const char *file;
    enum shape shape; /* from diff_shape() */

    /* What to leave out, or NULL: the lines or paragraphs that are keys of `texts`, and the members
     * of lists in `before` whose paths are in `gone`. */
    const json_t *texts;
    const struct words *gone;
};

/* The shape in which to compare them. A CSV file has two. */
enum shape diff_shape(const struct document *before, const struct document *after, bool by_lines);

/* Neither has an error. It finds no change only if their content is the same. */
void diff_documents(struct document *before, struct document *after,
                    const struct diff_options *options, struct changes *changes);

/* Lends the lines or paragraphs of a document of such a shape; else NULL. */
json_t *diff_texts(struct document *document, enum shape shape);

/* Appends words such as: the line "milk" was added. */
void change_describe(const struct change *change, struct buf *out);

void changes_free(struct changes *changes);
