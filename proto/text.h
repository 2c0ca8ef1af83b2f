/* UTF-8, small string tests, and the spelling of times and ids. */
#pragma once

#include "proto/buf.h"

#define UTF8_MARK "\xEF\xBB\xBF" /* the byte-order mark */

/* Reads one code point and returns its length, or 0 where the bytes are not UTF-8. */
size_t utf8_decode(const char *bytes, size_t size, uint32_t *code_point);
void utf8_encode(struct buf *out, uint32_t code_point);
bool utf8_valid(const char *bytes, size_t size);

/* Appends the bytes, with U+FFFD in place of each that is not part of a character. */
void utf8_repair(struct buf *out, const char *bytes, size_t size);

/* The number of code points in valid text. */
size_t utf8_length(const char *bytes, size_t size);

/* The longest length up to `limit` that does not cut a character. */
size_t utf8_prefix(const char *bytes, size_t size, size_t limit);

/* These four are false when `text` is NULL. */
bool text_is(const char *text, const char *other);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_ends_in_any_case(const char *text, const char *suffix);

/* As text_starts(), in a time that does not tell how much of a guess was right. */
bool text_starts_with_secret(const char *text, const char *secret);

/* Whether the whole text matches an extended regular expression, which must have its anchors. */
bool text_matches(const char *text, const char *pattern);

/* The last line that is not blank, or "". The caller frees it. */
char *text_last_line(const char *text);

/* Writes 2 * size lower-case digits and a NUL. */
void text_hex(char *out, const void *bytes, size_t size);

/* Writes `digits` random hexadecimal digits and a NUL. */
void text_random_hex(char *out, size_t digits);

/* ISO 8601 in UTC, with 3 or 6 decimals. */
struct timestamp {
    char text[40];
};
struct timestamp text_timestamp(int64_t epoch_us, int decimals);
