#include "proto/base64.h"

#ifdef __x86_64__
#include <tmmintrin.h>
#endif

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

#ifdef __x86_64__
/* Twelve bytes as sixteen numbers below 64. Multiplying shifts each half-word by its own amount. */
__attribute__((target("ssse3"))) static __m128i split_in_sixes(__m128i bytes)
{
    const __m128i order = _mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10);
    __m128i groups = _mm_shuffle_epi8(bytes, order);
    __m128i even = _mm_and_si128(groups, _mm_set1_epi32(0x0fc0fc00));
    __m128i odd = _mm_and_si128(groups, _mm_set1_epi32(0x003f03f0));
    return _mm_or_si128(_mm_mulhi_epu16(even, _mm_set1_epi32(0x04000040)),
                        _mm_mullo_epi16(odd, _mm_set1_epi32(0x01000010)));
}

/* Each run of the alphabet lies a fixed distance from its numbers. Each digit counts as a run. */
__attribute__((target("ssse3"))) static __m128i spell(__m128i sixes)
{
    const char digit = '0' - 52;
    const __m128i distances = _mm_setr_epi8('A', 'a' - 26, digit, digit, digit, digit, digit, digit,
                                            digit, digit, digit, digit, '+' - 62, '/' - 63, 0, 0);
    __m128i past_letters = _mm_subs_epu8(sixes, _mm_set1_epi8(51));
    __m128i runs = _mm_sub_epi8(past_letters, _mm_cmpgt_epi8(sixes, _mm_set1_epi8(25)));
    return _mm_add_epi8(sixes, _mm_shuffle_epi8(distances, runs));
}

/* Returns how many bytes it did. */
__attribute__((target("ssse3"))) static size_t encode_by_twelves(char *to, const void *from,
                                                                 size_t size)
{
    size_t done = 0;
    for (; done + sizeof(__m128i) <= size; done += 12, to += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)((const char *)from + done));
        _mm_storeu_si128((__m128i *)to, spell(split_in_sixes(bytes)));
    }
    return done;
}
#endif

void base64_encode(struct buf *out, const void *bytes, size_t size)
{
    const char *table = pairs();
    const unsigned char *from = bytes;
    char *to = buf_reserve(out, base64_size(size));
    size_t left = size;
#ifdef __x86_64__
    if (size >= sizeof(__m128i) && __builtin_cpu_supports("ssse3")) {
        size_t done = encode_by_twelves(to, from, size);
        from += done;
        to += base64_size(done);
        left -= done;
    }
#endif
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
