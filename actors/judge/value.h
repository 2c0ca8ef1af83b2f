/* Comparing and showing the JSON values that views are made of. */
#pragma once

#include "proto/json.h"

#define BLANKS " \t\r\n"

#define EACH_ITEM(item, array)                                                                     \
    for (size_t item##_at = 0; ((item) = json_array_get(array, item##_at)); item##_at++)

/* Apps keep 15 digits of a number, and so does the JSON that carrel writes. */
bool value_same_number(double one, double other);
bool value_is_near(double one, double other, double tolerance);

/* JSON equality, by which 1 and 1.0 are one number. NULL equals only NULL. */
bool value_same(const json_t *one, const json_t *other);

/* A text that equal values share. The caller frees it. */
char *value_key(const json_t *value);

/* Reads a decimal number that is the whole text, but for blanks around it. */
bool value_parse_number(const char *text, double *number);

/* Makes each run of blanks one space, and trims. The caller frees it. */
char *value_collapse(const char *text);

json_t *value_sha256(const void *bytes, size_t size);

/* A tally is an object that counts its keys. Gives the new count. */
int64_t tally_add(json_t *tally, const char *key, int64_t amount);

/* Counts the strings of an array. The caller owns the result. */
json_t *tally_of(const json_t *strings);

/* A value as JSON, cut short for a message. */
struct excerpt {
    char text[168];
};
struct excerpt excerpt_of(const json_t *value);
#define SHOWN(value) (excerpt_of(value).text)

/* Whether the name is one of those in the list, each of which has a space after it. */
bool name_is_among(const char *name, const char *list);
