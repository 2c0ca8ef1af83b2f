/* Checks JSON against a table, and fills in its defaults. */
#pragma once

#include "proto/error.h"
#include "proto/json.h"

enum shape_kind {
    SHAPE_TEXT,
    SHAPE_WORD, /* text that is read in lower case */
    SHAPE_PATH, /* relative, without "..", and read in its clean form */
    SHAPE_FLAG,
    SHAPE_WHOLE,
    SHAPE_NUMBER,
    SHAPE_LIST,
    SHAPE_MAP, /* an object with any names that are valid */
    SHAPE_OBJECT,
};

struct shape_member {
    const char *name;
    const struct shape *shape;
    bool required;
    const char *fallback; /* JSON; NULL leaves an absent member out */
};

struct shape {
    enum shape_kind kind;
    const char *wanted;                 /* ends the sentence "It must be ..." */
    bool (*valid)(const char *text);    /* for text, and for the names of a map; may be NULL */
    int least, most;                    /* a number's value, or a list's length */
    const struct shape *item;           /* of a list or a map */
    const struct shape_member *members; /* of an object; ends with a NULL name */
};

/* A new value in normal form, or NULL with an error that gives the JSON path, which starts with
 * `where`. A null member counts as absent. */
json_t *shape_read(const struct shape *shape, const json_t *value, const char *where,
                   struct error *err);
