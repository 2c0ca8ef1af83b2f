#include "proto/json.h"

#include "proto/text.h"

json_t *json_bytes(const char *bytes, size_t size)
{
    if (utf8_valid(bytes, size))
        return xcheck(json_stringn_nocheck(size ? bytes : "", size));
    AUTO_BUF struct buf repaired = {0};
    utf8_repair(&repaired, bytes, size);
    return xcheck(json_stringn_nocheck(repaired.data, repaired.size));
}

json_t *json_text(const char *text)
{
    return text ? json_bytes(text, strlen(text)) : json_null();
}

json_t *json_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    return json_text(text);
}

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

int64_t json_get_int(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double json_get_number(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool json_get_bool(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

const char *json_plain_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

json_t *json_put_pairs(json_t *object, const struct json_pair *pairs)
{
    for (; pairs->key; pairs++)
        json_object_set_new(object, pairs->key, pairs->value);
    return object;
}

json_t *json_from_items(json_t *const *items, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, items[i]);
    return array;
}

json_t *json_member(const json_t *object, const char *key)
{
    return json_incref(json_object_get(object, key));
}

json_t *json_or_null(json_t *value)
{
    return value ? value : json_null();
}

json_t *json_number(double number)
{
    bool exact = number > -0x1p53 && number < 0x1p53 && number == (double)(int64_t)number;
    return exact ? json_integer((int64_t)number) : json_real(MAX(MIN(number, 1e308), -1e308));
}

json_t *json_copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        JSON_PUT(to, JSON_COPY(from, *keys));
    return to;
}

json_t *json_from_words(const char *const *list)
{
    json_t *array = json_array();
    for (; *list; list++)
        json_array_append_new(array, json_text(*list));
    return array;
}

void json_to_words(const json_t *array, struct words *out)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        words_add(out, json_string_value(json_array_get(array, i)));
}

json_t *json_from_error(const struct error *err)
{
    return JSON_OBJECT({"error", json_text(err->text)},
                       {"code", json_text(error_kind(err->code)->name)});
}

bool json_to_error(const json_t *value, struct error *err)
{
    const char *text = json_get_text(value, "error", NULL);
    if (text)
        error_fill(err, error_code_named(json_get_text(value, "code", NULL)), "%s", text);
    return text != NULL;
}

json_t *json_parse(const char *bytes, size_t size)
{
    return size ? json_loadb(bytes, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
}

static int add_chunk(const char *bytes, size_t size, void *out)
{
    buf_add(out, bytes, size);
    return 0;
}

void json_write(struct buf *out, const json_t *value)
{
    json_dump_callback(value ? value : json_null(), add_chunk, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void json_write_line(struct buf *out, const json_t *value)
{
    json_write(out, value);
    buf_add_text(out, "\n");
}

void json_write_indented(struct buf *out, const json_t *value)
{
    json_dump_callback(value, add_chunk, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    buf_add_text(out, "\n");
}

char *json_show(const json_t *value)
{
    struct buf out = {0};
    json_write(&out, value);
    return buf_take(&out);
}
