#include "actors/runtime/files/seed_record.h"

#include "actors/runtime/files/file.h"
#include "proto/schema/schema.h"
#include "proto/text.h"

#define refuse(err, ...) error_set(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

static char *spell(const char *path)
{
    AUTO_BUF struct buf spelt = {0};
    uint32_t code;
    for (size_t left = strlen(path), length; left > 0; path += length, left -= length) {
        length = *path == '%' ? 0 : utf8_decode(path, left, &code);
        if (length > 0)
            buf_add(&spelt, path, length);
        else
            buf_format(&spelt, "%%%02X", (unsigned char)*path);
        length = MAX(length, 1);
    }
    return buf_take(&spelt);
}

/* One line for each file, so that a change to a bundle reads well in a diff. */
static void add_line(struct buf *text, const struct listing_item *item)
{
    AUTO_FREE char *path = spell(item->path), *first = spell(item->detail);
    json_auto_t *name = json_string(path), *first_name = json_string(first);
    json_write(text, name);
    buf_format(text, ": {\"mode\": \"%03o\", \"modified\": [%lld, %ld]", item->mode,
               (long long)item->modified.tv_sec, item->modified.tv_nsec);
    if (item->kind == LISTING_HARD_LINK) {
        buf_add_text(text, ", \"same_as\": ");
        json_write(text, first_name);
    }
    buf_add_text(text, "}");
}

bool seed_record_write(int bundle_fd, const char *app, const struct buf *listing, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    json_auto_t *name = json_text(app);
    buf_format(&text, "{\"format\": %d, \"seeds\": {", SEED_RECORD_FORMAT);
    json_write(&text, name);
    buf_add_text(&text, ": {");
    const char *separator = "\n  ";
    struct listing_item item;
    for (size_t offset = 0; listing_next(listing, &offset, &item);) {
        if (!*item.path)
            continue;
        buf_add_text(&text, separator);
        add_line(&text, &item);
        separator = ",\n  ";
    }
    buf_add_text(&text, "\n}}}\n");
    return file_write(bundle_fd, SEED_RECORD_FILE, text.data, text.size, 0644, err);
}

static bool is_mode(const char *text)
{
    size_t digits = strspn(text, "01234567");
    return digits >= 3 && digits <= 4 && !text[digits];
}

static const struct field entry_members[] = {
    {"mode", FIELD_TEXT, .required = true, .accepts = is_mode,
     .form = "an octal mode, such as \"644\""},
    {"modified", FIELD_LIST, .required = true, BETWEEN(2, 2), ITEM(FIELD_INT),
     .form = "[SECONDS, NANOSECONDS]"},
    {"same_as", FIELD_TEXT},
    {0},
};

static const struct field shape = {
    .type = FIELD_OBJECT,
    MEMBERS({"format", FIELD_INT, .required = true, AT_LEAST(1)},
            {"seeds", FIELD_OBJECT, .required = true,
             ITEM(FIELD_OBJECT, ITEM(FIELD_OBJECT, .members = entry_members))})};

bool seed_record_check(const json_t *record, struct error *err)
{
    int64_t format = json_get_int(record, "format", 0);
    if (format > SEED_RECORD_FORMAT)
        return refuse(err, "its format is %lld, and this carrel reads %d. Upgrade carrel.",
                      (long long)format, SEED_RECORD_FORMAT);
    json_auto_t *strict = schema_check(&shape, record, SCHEMA_STRICT, NULL, err);
    return strict ||
           refuse(err, "%s Without this file the seeds load with plain modes.", err->text);
}

char *seed_record_apply(const json_t *record, const char *app, struct listing_item *item)
{
    const json_t *seed = json_object_get(json_object_get(record, "seeds"), app);
    AUTO_FREE char *path = seed ? spell(item->path) : NULL;
    const json_t *entry = path ? json_object_get(seed, path) : NULL;
    if (!entry)
        return NULL;
    const json_t *modified = json_object_get(entry, "modified");
    item->mode = (unsigned)strtoul(json_get_text(entry, "mode", ""), NULL, 8) & LISTING_MODE_BITS;
    item->modified =
        (struct timespec){json_integer_value(json_array_get(modified, 0)),
                          MIN(MAX(json_integer_value(json_array_get(modified, 1)), 0), 999999999)};
    item->mode |= item->kind == LISTING_FOLDER ? S_IRUSR | S_IXUSR : S_IRUSR;
    return xstrdup(json_get_text(entry, "same_as", path));
}
