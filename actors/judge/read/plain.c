#include "actors/judge/read/plain.h"

#include "actors/judge/limits.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/text.h"

static bool decode_utf16(const uint8_t *bytes, size_t size, struct buf *text)
{
    size_t high = bytes[0] == 0xFF;
    uint32_t lead = 0;
    for (size_t at = 2; at + 1 < size; at += 2) {
        uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (((unit & 0xFC00) == 0xDC00) != (lead != 0))
            return false;
        if ((unit & 0xFC00) == 0xD800) {
            lead = unit;
            continue;
        }
        utf8_encode(text, lead ? 0x10000 + ((lead & 0x3FF) << 10 | (unit & 0x3FF)) : unit);
        lead = 0;
    }
    return size % 2 == 0 && !lead;
}

static void unify_line_ends(struct buf *text)
{
    if (!strchr(buf_text(text), '\r'))
        return;
    bool ends_are_cr = !strchr(text->data, '\n');
    size_t kept = 0;
    for (const char *at = text->data; *at; at++)
        if (*at == '\r' && ends_are_cr)
            text->data[kept++] = '\n';
        else if (*at != '\r' || at[1] != '\n')
            text->data[kept++] = *at;
    buf_truncate(text, kept);
}

bool plain_decode(const struct buf *bytes, struct buf *text)
{
    const char *start = buf_text(bytes);
    if (text_starts(start, "\xFF\xFE") || text_starts(start, "\xFE\xFF")) {
        if (!decode_utf16((const uint8_t *)start, bytes->size, text))
            return false;
    } else if (strlen(start) == bytes->size && utf8_valid(start, bytes->size)) {
        buf_add_text(text, start + (text_starts(start, UTF8_MARK) ? strlen(UTF8_MARK) : 0));
    } else {
        return false;
    }
    if (strlen(buf_text(text)) != text->size)
        return false;
    unify_line_ends(text);
    return true;
}

json_t *plain_lines_view(const char *text, struct error *err)
{
    json_auto_t *lines = json_array();
    while (*text) {
        if (json_array_size(lines) == LIMIT_VIEW_VALUES)
            return error_null(err, ERROR_FAILED, "it has over %d lines", LIMIT_VIEW_VALUES);
        size_t size = strcspn(text, "\n");
        json_array_append_new(lines, json_bytes(text, size));
        text += size + (text[size] != '\0');
    }
    return JSON_OBJECT({"lines", json_incref(lines)},
                       {"line_count", json_integer((json_int_t)json_array_size(lines))},
                       {"truncated", json_false()});
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t size = strlen(text); size && strchr(BLANKS, text[size - 1]);)
        text[--size] = '\0';
    return text;
}

/* NULL if the text is no key file. */
static json_t *key_file_view(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    json_auto_t *groups = json_object();
    json_t *group = NULL;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line = trim(line);
        char *equals = strchr(line, '=');
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (*line == '[' && text_ends(line, "]") && line[2]) {
            line[strlen(line) - 1] = '\0';
            if (!json_object_get(groups, line + 1))
                json_object_set_new(groups, line + 1, json_object());
            group = json_object_get(groups, line + 1);
        } else if (group && equals && equals != line) {
            *equals = '\0';
            json_object_set_new(group, trim(line), json_text(trim(equals + 1)));
        } else {
            return NULL;
        }
    }
    return group ? JSON_OBJECT({"groups", json_incref(groups)}) : NULL;
}

static bool is_too_deep(json_t *value, int depth)
{
    const char *key;
    json_t *member;
    EACH_ITEM (member, value)
        if (is_too_deep(member, depth + 1))
            return true;
    json_object_foreach (value, key, member)
        if (is_too_deep(member, depth + 1))
            return true;
    return depth > LIMIT_VIEW_DEPTH;
}

/* NULL with no error if the text is not JSON. */
static json_t *json_view(const struct buf *text, struct error *err)
{
    json_error_t fault;
    json_auto_t *value =
        json_loadb(buf_text(text), text->size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (value ? is_too_deep(value, 0) : json_error_code(&fault) == json_error_stack_overflow)
        return error_null(err, ERROR_FAILED, "it is nested over %d deep", LIMIT_VIEW_DEPTH);
    if (!value && (json_error_code(&fault) == json_error_numeric_overflow ||
                   json_error_code(&fault) == json_error_null_byte_in_key))
        return error_null(err, ERROR_FAILED, "its JSON cannot be read exactly (%s)", fault.text);
    return json_incref(value);
}

json_t *plain_view(const char *name, const struct buf *text, const char **format, struct error *err)
{
    const char *start = buf_text(text) + strspn(buf_text(text), BLANKS);
    json_t *view = NULL;
    *err->text = '\0';
    if (*start == '[' || *start == '{' || text_ends_in_any_case(name, ".json")) {
        *format = "json";
        view = json_view(text, err);
    }
    if (!view && *start == '<') {
        *format = "xml";
        view = xml_view(text, err);
    }
    if (view || *err->text)
        return view;
    view = key_file_view(start);
    *format = view ? "keyfile" : "text";
    return view ? view : plain_lines_view(buf_text(text), err);
}
