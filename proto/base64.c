#include "proto/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Two characters for each 12 bits, which halves the look-ups. */
static const char *pairs(void)
{
    static char table[4096 * 2];
    if (!table[0])
        for (size_t i = 0; i < 4096; i++) {
            table[2 * i] = alphabet[i >> 6];
            table[2 * i + 1] = alphabet[i & 63];
        }
    return table;
}

static void encode_group(char *to, const unsigned char *from, const char *table)
{
    size_t group = (size_t)from[0] << 16 | (size_t)from[1] << 8 | from[2];
    memcpy(to, table + 2 * (group >> 12), 2);
    memcpy(to + 2, table + 2 * (group & 4095), 2);
}

void base64_encode(struct buf *out, const void *bytes, size_t size)
{
    const char *table = pairs();
    const unsigned char *from = bytes;
    char *to = buf_reserve(out, base64_size(size));
    size_t left = size;
    for (; left >= 3; left -= 3, from += 3, to += 4)
        encode_group(to, from, table);
    if (left > 0) {
        unsigned char last[3] = {from[0], left > 1 ? from[1] : 0, 0};
        encode_group(to, last, table);
        memset(to + left + 1, '=', 3 - left);
    }
    buf_commit(out, base64_size(size));
}

/* Each character's value plus one, and 0 for those outside the alphabet. */
static const unsigned char *values(void)
{
    static unsigned char table[256];
    if (!table['A'])
        for (unsigned char i = 0; i < 64; i++)
            table[(unsigned char)alphabet[i]] = i + 1;
    return table;
}

bool base64_decode(struct buf *out, const char *text, size_t size)
{
    const unsigned char *table = values();
    if (size % 4 != 0)
        return false;
    for (int padding = 0; padding < 2 && size > 0 && text[size - 1] == '='; padding++)
        size--;
    char *to = buf_reserve(out, size / 4 * 3 + 2);
    size_t written = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned value = table[(unsigned char)text[i]];
        if (value == 0) {
            buf_commit(out, 0);
            return false;
        }
        bits = bits << 6 | (value - 1);
        if (i % 4 != 0)
            to[written++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    buf_commit(out, written);
    return true;
}

/* Of one character, or of each in a vector. */
#define IS_BASE64(c)                                                                               \
    (((((c) | 0x20) >= 'a') & (((c) | 0x20) <= 'z')) | (((c) >= '/') & ((c) <= '9')) |             \
     ((c) == '+') | ((c) == '='))

typedef signed char sixteen_characters __attribute__((vector_size(16)));

#define BLOCK_BYTES 128

static bool block_is_base64(const char *text)
{
    sixteen_characters some, good = ~(sixteen_characters){0};
    for (size_t at = 0; at < BLOCK_BYTES; at += sizeof(some)) {
        memcpy(&some, text + at, sizeof(some));
        good &= IS_BASE64(some);
    }
    uint64_t halves[2];
    memcpy(halves, &good, sizeof(halves));
    return (halves[0] & halves[1]) == UINT64_MAX;
}

size_t base64_span(const char *text, size_t size)
{
    size_t at = 0;
    while (at + BLOCK_BYTES <= size && block_is_base64(text + at))
        at += BLOCK_BYTES;
    while (at < size && IS_BASE64(text[at]))
        at++;
    return at;
}
