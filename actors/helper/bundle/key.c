#include "actors/helper/bundle/key.h"

#include <ctype.h>

#include "proto/base64.h"
#include "proto/text.h"

#define ARMOUR_BEGIN "-----BEGIN PGP PUBLIC KEY BLOCK-----"
#define ARMOUR_END "-----END PGP PUBLIC KEY BLOCK-----"

/* The packet types of RFC 9580. */
enum {
    TAG_SIGNATURE = 2,
    TAG_SECRET_KEY = 5,
    TAG_PUBLIC_KEY = 6,
    TAG_SECRET_SUBKEY = 7,
    TAG_TRUST = 12,
    TAG_USER_ID = 13,
    TAG_PUBLIC_SUBKEY = 14,
    TAG_USER_ATTRIBUTE = 17,
};

static const char *text_start(const struct buf *content)
{
    const char *text = buf_text(content);
    if (text_starts(text, UTF8_MARK))
        text += strlen(UTF8_MARK);
    return text + strspn(text, " \t\r\n");
}

bool key_is_armoured(const struct buf *content)
{
    return text_starts(text_start(content), ARMOUR_BEGIN);
}

static char *trim(char *line)
{
    size_t size = strlen(line);
    while (size > 0 && isspace((unsigned char)line[size - 1]))
        line[--size] = '\0';
    return line + strspn(line, " \t");
}

static bool remove_armour(const struct buf *content, struct buf *packets)
{
    AUTO_FREE char *copy = xstrdup(text_start(content));
    AUTO_BUF struct buf body = {0};
    bool inside = false;
    for (char *rest = copy, *raw; (raw = strsep(&rest, "\n"));) {
        const char *line = trim(raw);
        if (!inside) {
            inside = text_is(line, ARMOUR_BEGIN);
            if (!inside && *line)
                return false;
        } else if (text_is(line, ARMOUR_END)) {
            if (!base64_decode(packets, buf_text(&body), body.size))
                return false;
            buf_truncate(&body, 0);
            inside = false;
        } else if (!strchr(line, ':') && !(line[0] == '=' && strlen(line) == 5)) {
            buf_add_text(&body, line); /* neither a header nor the checksum */
        }
    }
    return !inside && strlen(content->data) == content->size;
}

/* The size of the packet at `at`, header included, or 0 if there is no whole one. */
static size_t read_packet(const uint8_t *at, size_t left, int *tag)
{
    if (left < 3 || !(at[0] & 0x80))
        return 0;
    size_t header = 2, body = 0, digits = 0;
    if (!(at[0] & 0x40)) {
        *tag = at[0] >> 2 & 0x0F;
        digits = (size_t)1 << (at[0] & 3);
        header = 1 + digits;
    } else {
        *tag = at[0] & 0x3F;
        if (at[1] < 192) {
            body = at[1];
        } else if (at[1] < 224) {
            header = 3;
            body = (size_t)(at[1] - 192) * 256 + at[2] + 192;
        } else if (at[1] == 255) {
            header = 6;
            digits = 4;
        } else {
            return 0;
        }
    }
    if (digits > 4 || header > left)
        return 0;
    for (size_t i = header - digits; i < header; i++)
        body = body << 8 | at[i];
    return body <= left - header ? header + body : 0;
}

static bool only_public(const struct buf *packets, bool *secret)
{
    const uint32_t allowed = 1U << TAG_SIGNATURE | 1U << TAG_PUBLIC_KEY | 1U << TAG_TRUST |
                             1U << TAG_USER_ID | 1U << TAG_PUBLIC_SUBKEY | 1U << TAG_USER_ATTRIBUTE;
    for (size_t at = 0, size; at < packets->size; at += size) {
        int tag = 0;
        size = read_packet((const uint8_t *)packets->data + at, packets->size - at, &tag);
        *secret = size > 0 && (tag == TAG_SECRET_KEY || tag == TAG_SECRET_SUBKEY);
        if (size == 0 || tag >= 32 || !(allowed >> tag & 1) || (at == 0 && tag != TAG_PUBLIC_KEY))
            return false;
    }
    return packets->size > 0;
}

bool key_decode(const struct buf *content, struct buf *packets, struct error *err)
{
    bool secret = false, whole = true;
    if (key_is_armoured(content))
        whole = remove_armour(content, packets);
    else
        buf_add(packets, buf_text(content), content->size);
    if (whole && only_public(packets, &secret))
        return true;
    secret = secret || strstr(buf_text(content), "PRIVATE KEY");
    return error_set(err, ERROR_INVALID_REQUEST, "%s Give the output of `gpg --export KEY`.",
                     secret ? "it holds a private key."
                            : "it must hold an OpenPGP public key, armoured or binary, and "
                              "nothing else.");
}
