/* A tool's arguments as data, from which come both its JSON Schema and its validation. */
#pragma once

#include "proto/actions.h"
#include "proto/error.h"
#include "proto/json.h"

enum field_type {
    FIELD_TEXT,
    FIELD_INT,
    FIELD_NUMBER,
    FIELD_BOOL,
    FIELD_LIST,
    FIELD_OBJECT,
};

struct field {
    const char *name;
    enum field_type type;
    const char *help;
    bool required;

    /* Bounds of a number, or of the length of a text or list. `most` is 0 for none. */
    bool bounded;
    double least, most;

    const char *const *choices; /* ends in NULL; matched in any letter case */
    bool open_choices;          /* other values pass too */
    bool (*accepts)(const char *text);
    const char *pattern; /* anchored */
    const char *form;    /* says to people what `pattern` or `accepts` asks for */
    bool verbatim;       /* may hold NUL */

    const struct field *item;
    bool bare_item; /* one item may stand for the list */

    /* An object's members are those of both lists, each of which ends with a zeroed one. With
     * `variants`, the first of `members` chooses which of the other `members` apply. */
    const struct field *common, *members;
    const struct variant *variants;
    bool terse; /* the schema leaves out its members' help, which another tool has */
};

#define AT_LEAST(low) .bounded = true, .least = (low)
#define BETWEEN(low, high) .bounded = true, .least = (low), .most = (high)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define ITEM(...) .item = (&(const struct field){__VA_ARGS__})
#define MEMBERS(...) .members = ((const struct field[]){__VA_ARGS__, {0}})

/* The field's JSON Schema, as a new object. It is plain: no unions, references or type lists. */
json_t *schema_describe(const struct field *field);

/* Gives the value in its strict form, as a new reference: what came as a JSON string is parsed,
 * nulls are gone, and choices are in lower case. Or gives NULL, with `err` set and a new
 * {path, reason, ...} in *issue. */
json_t *schema_check(const struct field *field, json_t *value, json_t **issue, struct error *err);

/* The values that a member of `object` may take, as a new array; NULL where there is no list. */
json_t *schema_choices(const struct field *object, const struct field *member);
