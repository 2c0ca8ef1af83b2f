/* The shape of a JSON value as data. Its check, its JSON Schema and its page of the manual all come
 * from it, for tools, for the driver's protocol and for the files that people write. */
#pragma once

#include "proto/json.h"

enum field_type {
    FIELD_TEXT, /* without NUL */
    FIELD_INT,
    FIELD_NUMBER,
    FIELD_BOOL,
    FIELD_LIST,
    FIELD_OBJECT,
    FIELD_ANY, /* taken as it is, even null */
};

struct field {
    const char *name;
    enum field_type type;
    const char *help;
    bool required;
    const char *instead;  /* a member that may stand in its place, but never beside it */
    const char *fallback; /* JSON that stands for an absent member; NULL leaves it out */

    /* Of a number, or of the length of a text or list. `most` is 0 for none. */
    bool bounded;
    double least, most;

    const char *const *choices; /* ends in NULL */
    bool open_choices; /* a driver may have others: they are unsupported rather than wrong */
    char *(*tidy)(const char *text);   /* a new text in normal form, or NULL for a bad one */
    bool (*accepts)(const char *text); /* for a text, and for the names of a map */
    bool on_host;                      /* the text is a path on the host */
    const char *form;                  /* says to people what those two ask for */

    /* Of a list, or of an object that is a map. A list or object that says no more holds anything.
     */
    const struct field *item;
    bool bare_item; /* one item may stand for the list */

    /* An object's members are those of both lists, each of which ends with a zeroed one. With
     * `variants`, the first of `members` chooses which of the other `members` apply. */
    const struct field *common, *members;
    const struct variant *variants;
    /* A text may stand for the object. It is published as a text, which can hold JSON too, since
     * some models refuse a choice of types. */
    bool or_text;
    bool terse; /* the JSON Schema leaves out its members' help, or else its own: another tool has
                   it */

    unsigned needs; /* the abilities without which it can only be absent, false or [] */
};

/* One form of an object, such as an action. A list of them ends with a zeroed one. */
struct variant {
    const char *name;
    /* Members' names, each followed by a space. Many variants have the `shared` ones. */
    const char *required, *optional, *shared;
    const char *help;

    const char *route;          /* what serves it in the computer */
    const struct field *result; /* the members of its result */
    bool read_only;
    bool driver_only; /* no tool offers it */
    bool gives_image; /* its result is a picture */
    bool holds;       /* it leaves a key or a button down */
    unsigned needs;   /* abilities */

    /* Members as this variant takes them, where that differs from the object's. The driver's tool
     * has the second list too, which may also add members. */
    const struct field *own, *in_driver;
};

#define AT_LEAST(low) .bounded = true, .least = (low)
#define BETWEEN(low, high) .bounded = true, .least = (low), .most = (high)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define ITEM(...) .item = (&(const struct field){NULL, __VA_ARGS__})
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define MEMBERS(...) .members = FIELDS(__VA_ARGS__)
#define NO_FIELDS ((const struct field[]){{0}})

#define SCHEMA_MOST_MEMBERS 48

enum schema_mode {
    SCHEMA_STRICT,    /* as one program sends it to another */
    SCHEMA_DOCUMENT,  /* as people write it: any letter case, 2.0 for 2, and text to be tidied */
    SCHEMA_LENIENT,   /* as clients send it: also JSON inside strings, and bare items */
    SCHEMA_UNBOUNDED, /* the same, and nothing is too large */
};

/* Gives the value in its strict form, as a new reference: nulls are gone, and defaults filled in.
 * Or gives NULL, and a new {path, reason, message, expected} in *issue unless that is NULL. The
 * error's code is then the computer protocol's. */
json_t *schema_check(const struct field *field, const json_t *value, enum schema_mode mode,
                     json_t **issue, struct error *err);

/* The field's JSON Schema, as a new object. It is plain: no unions, references or type lists. */
json_t *schema_describe(const struct field *field);

/* The values that a member of `object` may take, as a new array; NULL where there is no list. */
json_t *schema_choices(const struct field *object, const struct field *member);

/* NULL if the list, which may be NULL, has none of that name. */
const struct field *field_named(const struct field *list, const char *name);
const struct variant *variant_named(const struct variant *list, const char *name);

/* Adds the names of the variant's members: the required, the optional, and then the shared. */
void variant_list_members(const struct variant *variant, struct words *names);
bool variant_takes(const struct variant *variant, const char *member);

/* Writes those of `members` that the variant takes, as it takes them, and a zeroed one. */
void variant_narrow(const struct variant *variant, const struct field *members, struct field *out);

/* The same for the driver's tool. */
void variant_narrow_for_driver(const struct variant *variant, const struct field *members,
                               struct field *out);

/* The abilities that the members of `object` need. */
unsigned fields_need(const struct field *members, const json_t *object);
