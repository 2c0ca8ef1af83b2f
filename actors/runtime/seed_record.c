#include "actors/runtime/seed_record.h"

#include "actors/runtime/file.h"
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

static bool read_entry(const json_t *entry, struct listing_item *item)
{
    const char *mode = json_get_text(entry, "mode", "");
    const json_t *modified = json_object_get(entry, "modified");
    const json_t *seconds = json_array_get(modified, 0), *fraction = json_array_get(modified, 1);
    const json_t *same_as = json_object_get(entry, "same_as");
    size_t digits = strspn(mode, "01234567");
    item->mode = (unsigned)strtoul(mode, NULL, 8) & LISTING_MODE_BITS;
    item->modified = (struct timespec){json_integer_value(seconds), json_integer_value(fraction)};
    return digits >= 3 && digits <= 4 && !mode[digits] && json_is_integer(seconds) &&
           json_is_integer(fraction) && item->modified.tv_nsec >= 0 &&
           item->modified.tv_nsec < 1000000000 && (!same_as || json_plain_text(same_as));
}

bool seed_record_check(const json_t *record, struct error *err)
{
    int64_t format = json_get_int(record, "format", 0);
    json_t *seeds = json_object_get(record, "seeds"), *seed, *entry;
    if (format > SEED_RECORD_FORMAT)
        return refuse(err, "its format is %lld, and this carrel reads %d. Upgrade carrel.",
                      (long long)format, SEED_RECORD_FORMAT);
    if (format < 1 || !json_is_object(seeds))
        return refuse(err, "it must have \"format\": 1, and an object \"seeds\". Without this file "
                           "the seeds load with plain modes.");
    const char *app, *path;
    json_object_foreach (seeds, app, seed) {
        if (!json_is_object(seed))
            return refuse(err, "seeds.%s must be an object.", app);
        json_object_foreach (seed, path, entry)
            if (!read_entry(entry, &(struct listing_item){0}))
                return refuse(err,
                              "seeds.%s[\"%s\"] must be like {\"mode\": \"644\", \"modified\": "
                              "[SECONDS, NANOSECONDS]}.",
                              app, path);
    }
    return true;
}

char *seed_record_apply(const json_t *record, const char *app, struct listing_item *item)
{
    const json_t *seed = json_object_get(json_object_get(record, "seeds"), app);
    AUTO_FREE char *path = seed ? spell(item->path) : NULL;
    const json_t *entry = path ? json_object_get(seed, path) : NULL;
    if (!entry)
        return NULL;
    read_entry(entry, item);
    item->mode |= item->kind == LISTING_FOLDER ? S_IRUSR | S_IXUSR : S_IRUSR;
    return xstrdup(json_get_text(entry, "same_as", path));
}
