#include "actors/runtime/secrets/needles.h"

#include <ctype.h>

#include "actors/runtime/secrets/store.h"
#include "proto/base64.h"
#include "proto/text.h"

struct spelling {
    struct needles *needles;
    const char *handle, *text;
    size_t size;
};

static void add(const struct spelling *secret, const char *bytes, size_t size)
{
    if (!bytes || size < SHORTEST_SECRET)
        return;
    struct needles *all = secret->needles;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].bytes.size == size && memcmp(all->items[i].bytes.data, bytes, size) == 0)
            return;
    all->items = xrealloc(all->items, (all->count + 1) * sizeof(*all->items));
    all->items[all->count] = (struct needle){xstrdup(secret->handle)};
    buf_add(&all->items[all->count++].bytes, bytes, size);
    all->longest = MAX(all->longest, size);
}

static void add_hex(const struct spelling *secret)
{
    AUTO_FREE char *digits = xalloc(2 * secret->size + 1);
    text_hex(digits, secret->text, secret->size);
    add(secret, digits, strlen(digits));
    for (char *digit = digits; *digit; digit++)
        *digit = (char)toupper(*digit);
    add(secret, digits, strlen(digits));
}

/* It may begin at any of three places in a group. Letters that depend on its neighbours are cut. */
static void add_base64(const struct spelling *secret, size_t before)
{
    AUTO_BUF struct buf padded = {0}, letters = {0};
    buf_add(&padded, "  ", before);
    buf_add(&padded, secret->text, secret->size);
    base64_encode(&letters, padded.data, padded.size);
    size_t first = (before * 8 + 5) / 6, size = padded.size * 8 / 6 - first;
    add(secret, letters.data + first, size);
    for (char *letter = letters.data; *letter; letter++)
        *letter = (char)(*letter == '+' ? '-' : *letter == '/' ? '_' : *letter);
    add(secret, letters.data + first, size);
}

/* Libraries differ in the marks that they leave alone. */
static void add_for_urls(const struct spelling *secret, const char *kept, const char *space)
{
    AUTO_BUF struct buf text = {0};
    for (const unsigned char *at = (const unsigned char *)secret->text; *at; at++) {
        if (*at == ' ')
            buf_add_text(&text, space);
        else
            buf_format(&text, isalnum(*at) || strchr(kept, *at) ? "%c" : "%%%02X", *at);
    }
    add(secret, text.data, text.size);
}

/* `pairs` has each character and then what stands for it, and ends in NULL. */
static void add_escaped(const struct spelling *secret, const char *text, const char *const *pairs)
{
    AUTO_BUF struct buf escaped = {0};
    for (; *text; text++) {
        const char *const *pair = pairs;
        while (*pair && **pair != *text)
            pair += 2;
        buf_add(&escaped, *pair ? pair[1] : text, *pair ? strlen(pair[1]) : 1);
    }
    add(secret, escaped.data, escaped.size);
}

static void add_for_json(const struct spelling *secret, size_t flags, bool in_lower_case)
{
    json_auto_t *value = json_text(secret->text);
    AUTO_FREE char *quoted = xcheck(json_dumps(value, JSON_ENCODE_ANY | flags));
    quoted[strlen(quoted) - 1] = '\0';
    for (char *at = quoted; in_lower_case && (at = strchr(at, '\\')); at += 2)
        for (size_t i = 2; at[1] == 'u' && i < 6; i++)
            at[i] = (char)tolower(at[i]);
    add(secret, quoted + 1, strlen(quoted + 1));
    add_escaped(secret, quoted + 1, (const char *const[]){"/", "\\/", NULL});
}

static void add_utf16(const struct spelling *secret, bool big_endian)
{
    AUTO_BUF struct buf bytes = {0};
    uint32_t code;
    for (size_t at = 0, size; (size = utf8_decode(secret->text + at, secret->size - at, &code));
         at += size) {
        const uint32_t pair[] = {0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)};
        for (size_t i = 0; i <= (code > 0xFFFF); i++) {
            uint32_t unit = code > 0xFFFF ? pair[i] : code;
            const uint8_t halves[] = {(uint8_t)(unit >> 8), (uint8_t)unit, (uint8_t)(unit >> 8)};
            buf_add(&bytes, halves + !big_endian, 2);
        }
    }
    add(secret, bytes.data, bytes.size);
}

static void add_spellings(const struct spelling *secret)
{
    static const char *const kept_in_urls[] = {"-._~", "-._~/", "-._~!*'()", "-._*"};
    static const char *const for_xml[] = {"'", "&apos;", "\"", "&quot;", ">", "&gt;",
                                          "<", "&lt;",   "&",  "&amp;",  NULL};
    add(secret, secret->text, secret->size);
    add_hex(secret);
    for (size_t before = 0; before < 3; before++)
        add_base64(secret, before);
    for (size_t i = 0; i < COUNT_OF(kept_in_urls); i++) {
        add_for_urls(secret, kept_in_urls[i], "%20");
        add_for_urls(secret, kept_in_urls[i], "+");
    }
    for (size_t unescaped = 0; unescaped < 4; unescaped++)
        add_escaped(secret, secret->text, for_xml + 2 * unescaped);
    add_for_json(secret, 0, true);
    add_for_json(secret, JSON_ENSURE_ASCII, false);
    add_for_json(secret, JSON_ENSURE_ASCII, true);
    add_utf16(secret, false);
    add_utf16(secret, true);
}

static int longest_first(const void *one, const void *other)
{
    size_t first = ((const struct needle *)one)->bytes.size,
           second = ((const struct needle *)other)->bytes.size;
    return (first < second) - (first > second);
}

void needles_add(struct needles *needles, json_t *secrets)
{
    json_t *secret;
    EACH_ITEM (secret, secrets) {
        const char *text = json_get_text(secret, "value", "");
        if (strlen(text) >= SHORTEST_SECRET)
            add_spellings(&(struct spelling){needles, json_get_text(secret, "handle", ""), text,
                                             strlen(text)});
    }
    json_decref(secrets);
    if (needles->count > 0) /* or a secret that holds another would be hidden only in part */
        qsort(needles->items, needles->count, sizeof(*needles->items), longest_first);
}

void needles_free(struct needles *needles)
{
    for (size_t i = 0; i < needles->count; i++) {
        free(needles->items[i].handle);
        buf_free(&needles->items[i].bytes);
    }
    free(needles->items);
    *needles = (struct needles){0};
}

const char *needles_find(const struct needles *needles, const void *bytes, size_t size)
{
    for (size_t i = 0; i < needles->count; i++)
        if (memmem(bytes, size, needles->items[i].bytes.data, needles->items[i].bytes.size))
            return needles->items[i].handle;
    return NULL;
}

static void redact_text(const struct needle *needle, json_t *value)
{
    const char *text = json_string_value(value), *end = text + json_string_length(value), *found;
    AUTO_BUF struct buf clean = {0};
    for (; (found = memmem(text, (size_t)(end - text), needle->bytes.data, needle->bytes.size));
         text = found + needle->bytes.size) {
        utf8_repair(&clean, text, (size_t)(found - text));
        buf_format(&clean, "<secret:%s>", needle->handle);
    }
    if (clean.size > 0) {
        utf8_repair(&clean, text, (size_t)(end - text));
        json_string_setn(value, clean.data, clean.size);
    }
}

void needles_redact(const struct needles *needles, json_t *value)
{
    if (needles->count == 0)
        return;
    for (size_t i = 0; json_is_string(value) && i < needles->count; i++)
        redact_text(&needles->items[i], value);
    json_t *member;
    EACH_ITEM (member, value)
        needles_redact(needles, member);
    json_auto_t *members = json_is_object(value) ? json_copy(value) : NULL;
    const char *name;
    json_object_foreach (members, name, member) {
        needles_redact(needles, member);
        if (!needles_find(needles, name, strlen(name)))
            continue;
        json_auto_t *clean = json_text(name);
        needles_redact(needles, clean);
        json_object_del(value, name);
        json_object_set(value, json_string_value(clean), member);
    }
}
