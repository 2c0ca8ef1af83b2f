/* What jansson lacks. The getters take NULL, or a value of the wrong type, as "absent". */
#pragma once

#include <jansson.h>

#include "proto/buf.h"
#include "proto/error.h"
#include "proto/words.h"

/* A string from any bytes, with U+FFFD for those that are not UTF-8. NULL text gives null. */
json_t *json_text(const char *text);
json_t *json_bytes(const char *bytes, size_t size);
json_t *json_format(const char *format, ...) PRINTF(1, 2);

const char *json_get_text(const json_t *object, const char *key, const char *fallback);
int64_t json_get_int(const json_t *object, const char *key, int64_t fallback);
double json_get_number(const json_t *object, const char *key, double fallback);
bool json_get_bool(const json_t *object, const char *key);

/* `item` is a json_t * of the caller's, and its index is item_at. */
#define EACH_ITEM(item, array)                                                                     \
    for (size_t item##_at = 0; ((item) = json_array_get(array, item##_at)); item##_at++)

/* The text of a string that holds no NUL; NULL for anything else. */
const char *json_plain_text(const json_t *value);

/* Building. Each takes its values' references, and leaves out a value that is NULL:
 *
 *   JSON_OBJECT({"width", json_integer(width)}, {"title", json_text(title)}, JSON_COPY(other,
 * "id"))
 */
struct json_pair {
    const char *key;
    json_t *value;
};

#define JSON_PUT(object, ...) json_put_pairs(object, (const struct json_pair[]){__VA_ARGS__, {0}})
#define JSON_OBJECT(...) JSON_PUT(json_object(), __VA_ARGS__)
#define JSON_COPY(from, key) ((struct json_pair){key, json_member(from, key)})
#define JSON_ARRAY(...)                                                                            \
    json_from_items((json_t *[]){__VA_ARGS__}, COUNT_OF(((json_t *[]){__VA_ARGS__})))

/* Gives `object`, which may be NULL. */
json_t *json_put_pairs(json_t *object, const struct json_pair *pairs);
json_t *json_from_items(json_t *const *items, size_t count);

/* A new reference to the member, or NULL. */
json_t *json_member(const json_t *object, const char *key);

/* Gives the value, or null in place of NULL. */
json_t *json_or_null(json_t *value);

/* An integer where the number is whole, and else a real that can be written and read again. */
json_t *json_number(double number);

/* Copies those of the members that `from` has, and gives `to`. */
#define JSON_COPY_MEMBERS(to, from, ...)                                                           \
    json_copy_members(to, from, (const char *const[]){__VA_ARGS__, NULL})
json_t *json_copy_members(json_t *to, const json_t *from, const char *const *keys);

/* Between a list of words and an array of strings. Items of other types are skipped. */
json_t *json_from_words(const char *const *list);
void json_to_words(const json_t *array, struct words *out);

/* One of carrel's programs tells another of its failure as {"error": text, "code": name}. Reading
 * gives false, and leaves `err` alone, for any other value. */
json_t *json_from_error(const struct error *err);
bool json_to_error(const json_t *value, struct error *err);

/* Any JSON value, with NUL allowed in strings. NULL if the bytes are not one. */
json_t *json_parse(const char *bytes, size_t size);

/* Appends compact JSON, which is always one line. */
void json_write(struct buf *out, const json_t *value);
void json_write_line(struct buf *out, const json_t *value);

/* Appends JSON for people to read and edit: indented, and with a final line end. */
void json_write_indented(struct buf *out, const json_t *value);

/* Compact JSON that the caller frees. */
char *json_show(const json_t *value);
