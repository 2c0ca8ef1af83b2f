#include "proto/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <time.h>

#include <bsd/stdlib.h>

#define REPLACEMENT_CHARACTER 0xFFFD

static const char hex_digits[] = "0123456789abcdef";

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t utf8_decode(const char *bytes, size_t size, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (size == 0)
        return 0;
    uint32_t value = (unsigned char)bytes[0];
    if (value < 0x80) {
        *code_point = value;
        return 1;
    }
    size_t length = value >= 0xF0 ? 4 : value >= 0xE0 ? 3 : 2;
    if (value < 0xC0 || value > 0xF4 || length > size)
        return 0;
    value &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        value = value << 6 | ((unsigned char)bytes[i] & 0x3F);
    }
    if (value < least[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return length;
}

void utf8_encode(struct buf *out, uint32_t code_point)
{
    static const unsigned char leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = 0x80 | (code_point & 0x3F);
    bytes[0] = leads[length] | code_point;
    buf_add(out, bytes, length);
}

static size_t valid_run(const char *bytes, size_t size)
{
    uint32_t code_point;
    size_t at = 0;
    for (size_t length; (length = utf8_decode(bytes + at, size - at, &code_point)) > 0;)
        at += length;
    return at;
}

bool utf8_valid(const char *bytes, size_t size)
{
    return size == 0 || valid_run(bytes, size) == size;
}

void utf8_repair(struct buf *out, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        size_t run = valid_run(bytes + at, size - at);
        buf_add(out, bytes + at, run);
        at += run;
        if (at < size)
            utf8_encode(out, REPLACEMENT_CHARACTER);
    }
}

size_t utf8_length(const char *bytes, size_t size)
{
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        length += !is_continuation(bytes[i]);
    return length;
}

size_t utf8_prefix(const char *bytes, size_t size, size_t limit)
{
    if (size <= limit)
        return size;
    while (limit > 0 && is_continuation(bytes[limit]))
        limit--;
    return limit;
}

bool text_is(const char *text, const char *other)
{
    return text && other && strcmp(text, other) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool text_ends_in_any_case(const char *text, const char *suffix)
{
    size_t size = text ? strlen(text) : 0, suffix_size = strlen(suffix);
    return text && size >= suffix_size && strcasecmp(text + size - suffix_size, suffix) == 0;
}

bool text_starts_with_secret(const char *text, const char *secret)
{
    size_t size = strlen(secret);
    if (!text || strlen(text) < size)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(text[i] ^ secret[i]);
    return difference == 0;
}

bool text_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (!text || regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

char *text_last_line(const char *text)
{
    size_t end = strlen(text);
    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && text[start - 1] != '\n' && text[start - 1] != '\r')
        start--;
    return xstrndup(text + start, end - start);
}

void text_hex(char *out, const void *bytes, size_t size)
{
    for (const unsigned char *byte = bytes; size > 0; size--, byte++) {
        *out++ = hex_digits[*byte >> 4];
        *out++ = hex_digits[*byte & 15];
    }
    *out = '\0';
}

void text_random_hex(char *out, size_t digits)
{
    arc4random_buf(out, digits);
    for (size_t i = 0; i < digits; i++)
        out[i] = hex_digits[out[i] & 15];
    out[digits] = '\0';
}

struct timestamp text_timestamp(int64_t epoch_us, int decimals)
{
    struct timestamp stamp;
    struct tm parts;
    time_t seconds = epoch_us / 1000000;
    int fraction = (int)(epoch_us % 1000000) / (decimals == 3 ? 1000 : 1);
    size_t at = strftime(stamp.text, sizeof(stamp.text), "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(stamp.text + at, sizeof(stamp.text) - at, ".%0*dZ", decimals, fraction);
    return stamp;
}
