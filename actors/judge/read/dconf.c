#include "actors/judge/read/dconf.h"

#include <math.h>

#include "actors/judge/limits.h"

#define HEADER_BYTES 24
#define ITEM_BYTES 24
#define NO_PARENT UINT32_MAX
#define BLOOM_COUNT_MASK ((1U << 27) - 1)
#define LIMIT_NESTING 64
#define LIMIT_TYPE_BYTES 255
#define LIMIT_KEY_BYTES 4096

struct span {
    const uint8_t *data;
    size_t size;
};

/* What a type says of its values. */
struct layout {
    const char *end; /* of the type's text; NULL if that is malformed */
    size_t alignment;
    size_t fixed_size; /* 0 where sizes vary */
};

struct decoder {
    size_t values_left; /* items may overlap, so the file's size is no bound */
    int depth;
};

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static bool slice(struct span whole, size_t start, size_t end, struct span *part)
{
    if (start > end || end > whole.size)
        return false;
    *part = (struct span){whole.data + start, end - start};
    return true;
}

static struct layout layout_of(const char *type)
{
    size_t size = !*type                 ? 0
                  : strchr("by", *type)  ? 1
                  : strchr("nq", *type)  ? 2
                  : strchr("iuh", *type) ? 4
                  : strchr("xtd", *type) ? 8
                                         : 0;
    if (size)
        return (struct layout){type + 1, size, size};
    if (*type && strchr("sogv", *type))
        return (struct layout){type + 1, *type == 'v' ? 8 : 1};
    if (*type == 'a' || *type == 'm') {
        struct layout item = layout_of(type + 1);
        return (struct layout){item.end, item.alignment};
    }
    if (*type != '(' && *type != '{')
        return (struct layout){NULL, 1};
    struct layout tuple = {type + 1, 1};
    bool is_fixed = true;
    while (tuple.end && *tuple.end != (*type == '(' ? ')' : '}')) {
        struct layout member = layout_of(tuple.end);
        is_fixed &= member.fixed_size > 0;
        size = roundup(size, member.alignment) + member.fixed_size;
        tuple = (struct layout){member.end, MAX(tuple.alignment, member.alignment)};
    }
    return (struct layout){tuple.end ? tuple.end + 1 : NULL, tuple.alignment,
                           is_fixed ? MAX(1, roundup(size, tuple.alignment)) : 0};
}

static size_t offset_bytes(struct span container)
{
    return container.size <= UINT8_MAX ? 1 : container.size <= UINT16_MAX ? 2 : 4;
}

static json_t *decode(struct decoder *decoder, const char *type, struct span bytes);

static bool add_member(struct decoder *decoder, json_t *list, const char *type, struct span bytes,
                       size_t start, size_t end)
{
    struct span member;
    return slice(bytes, start, end, &member) &&
           json_array_append_new(list, decode(decoder, type, member)) == 0;
}

static json_t *decode_tuple(struct decoder *decoder, const char *type, struct span bytes)
{
    json_auto_t *members = json_array();
    size_t at = 0, offsets = bytes.size, width = offset_bytes(bytes);
    for (type++; *type != ')' && *type != '}';) {
        struct layout member = layout_of(type);
        size_t start = roundup(at, member.alignment);
        if (member.fixed_size)
            at = start + member.fixed_size;
        else if (*member.end == ')' || *member.end == '}')
            at = offsets;
        else if (offsets >= width)
            at = number_at(bytes.data + (offsets -= width), width);
        else
            return NULL;
        if (!add_member(decoder, members, type, bytes, start, at))
            return NULL;
        type = member.end;
    }
    return json_incref(members);
}

static json_t *decode_array(struct decoder *decoder, const char *type, struct span bytes)
{
    json_auto_t *items = json_array();
    struct layout item = layout_of(type);
    size_t step = item.fixed_size ? item.fixed_size : offset_bytes(bytes), at = 0, end = 0;
    if (!item.fixed_size && bytes.size)
        at = number_at(bytes.data + bytes.size - step, step);
    if (at > bytes.size || (bytes.size - at) % step)
        return NULL;
    for (; at < bytes.size; at += step) {
        size_t start = roundup(end, item.alignment);
        end = item.fixed_size ? at + step : number_at(bytes.data + at, step);
        if (!add_member(decoder, items, type, bytes, start, end))
            return NULL;
    }
    if (type[0] != '{' || type[1] != 's')
        return json_incref(items);
    json_t *object = json_object();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *pair = json_array_get(items, i);
        json_object_set(object, json_string_value(json_array_get(pair, 0)),
                        json_array_get(pair, 1));
    }
    return object;
}

static json_t *decode_variant(struct decoder *decoder, struct span bytes)
{
    const uint8_t *gap = memrchr(bytes.data, '\0', bytes.size);
    if (!gap)
        return NULL;
    size_t size = (size_t)(gap - bytes.data), type_size = bytes.size - size - 1;
    if (type_size > LIMIT_TYPE_BYTES)
        return NULL;
    AUTO_FREE char *type = xstrndup((const char *)gap + 1, type_size);
    const char *end = layout_of(type).end;
    return end && !*end ? decode(decoder, type, (struct span){bytes.data, size}) : NULL;
}

static json_t *decode_number(char type, struct span bytes)
{
    uint64_t bits = number_at(bytes.data, bytes.size);
    double real;
    memcpy(&real, &bits, sizeof(real));
    switch (type) {
    case 'b':
        return json_boolean(bits);
    case 'd':
        return isnan(real) ? json_null() : json_number(real);
    case 'n':
        return json_integer((int16_t)bits);
    case 'i':
    case 'h':
        return json_integer((int32_t)bits);
    default:
        return type == 't' && bits > INT64_MAX ? json_real((double)bits)
                                               : json_integer((int64_t)bits);
    }
}

static json_t *decode_sized(struct decoder *decoder, const char *type, struct span bytes)
{
    switch (*type) {
    case 's':
    case 'o':
    case 'g':
        return bytes.size ? json_bytes((const char *)bytes.data, bytes.size - 1) : NULL;
    case 'v':
        return decode_variant(decoder, bytes);
    case 'a':
        return decode_array(decoder, type + 1, bytes);
    case 'm':
        if (!bytes.size)
            return json_null();
        bytes.size -= !layout_of(type + 1).fixed_size;
        return decode(decoder, type + 1, bytes);
    case '(':
    case '{':
        return decode_tuple(decoder, type, bytes);
    default:
        return decode_number(*type, bytes);
    }
}

/* The type is well formed. NULL if the bytes are not. */
static json_t *decode(struct decoder *decoder, const char *type, struct span bytes)
{
    size_t fixed_size = layout_of(type).fixed_size, cost = 1 + bytes.size / 64;
    if ((fixed_size && fixed_size != bytes.size) || decoder->depth == LIMIT_NESTING ||
        decoder->values_left < cost)
        return NULL;
    decoder->values_left -= cost;
    decoder->depth++;
    json_t *value = decode_sized(decoder, type, bytes);
    decoder->depth--;
    return value;
}

/* An item holds only the end of its key. Its parents have the rest. */
static bool add_key(struct span file, struct span items, size_t index, int depth, struct buf *key)
{
    struct span item, own;
    if (depth == LIMIT_NESTING ||
        !slice(items, index * ITEM_BYTES, (index + 1) * ITEM_BYTES, &item))
        return false;
    size_t parent = number_at(item.data + 4, 4), start = number_at(item.data + 8, 4);
    if (!slice(file, start, start + number_at(item.data + 12, 2), &own) ||
        (parent != NO_PARENT && !add_key(file, items, parent, depth + 1, key)))
        return false;
    buf_add(key, own.data, own.size);
    return key->size <= LIMIT_KEY_BYTES;
}

/* Follows a pair of offsets. */
static bool follow(struct span file, const uint8_t *pair, struct span *part)
{
    return slice(file, number_at(pair, 4), number_at(pair + 4, 4), part);
}

static bool read_settings(struct span file, json_t *settings)
{
    struct span table, items, value;
    if (file.size < HEADER_BYTES || !follow(file, file.data + 16, &table) || table.size < 8)
        return false;
    size_t words = (number_at(table.data, 4) & BLOOM_COUNT_MASK) + number_at(table.data + 4, 4);
    if (!slice(table, 8 + 4 * words, table.size, &items) || items.size % ITEM_BYTES)
        return false;
    struct decoder decoder = {.values_left = LIMIT_VIEW_VALUES / 8};
    for (size_t i = 0; i < items.size / ITEM_BYTES; i++) {
        const uint8_t *item = items.data + i * ITEM_BYTES;
        AUTO_BUF struct buf key = {0};
        if (item[14] == 'v' &&
            (!add_key(file, items, i, 0, &key) || !follow(file, item + 16, &value) ||
             json_object_set_new(settings, buf_text(&key), decode(&decoder, "v", value)) != 0))
            return false;
    }
    return true;
}

json_t *dconf_read(const struct buf *bytes, struct error *err)
{
    json_auto_t *settings = json_object();
    if (!read_settings((struct span){(const uint8_t *)bytes->data, bytes->size}, settings))
        return error_null(err, ERROR_FAILED, "it is a corrupt database of settings");
    return JSON_OBJECT({"settings", json_incref(settings)});
}
