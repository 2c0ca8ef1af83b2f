#include "actors/judge/read/document.h"

#include <ctype.h>

#include "actors/judge/read/csv.h"
#include "actors/judge/read/database.h"
#include "actors/judge/read/dconf.h"
#include "actors/judge/read/office.h"
#include "actors/judge/read/plain.h"
#include "actors/judge/value.h"
#include "proto/text.h"

#define BEGINS(bytes, magic)                                                                       \
    ((bytes)->size >= sizeof(magic) - 1 && memcmp((bytes)->data, magic, sizeof(magic) - 1) == 0)

#define FAMILY_ODF "OpenDocument"
#define FAMILY_OOXML "Office Open XML"

bool document_is_misnamed(const struct document *document, const char *name)
{
    static const struct {
        const char *family, *endings;
    } families[] = {
        {FAMILY_ODF, ".ods .odt .odp "},
        {FAMILY_OOXML, ".xlsx .docx .pptx "},
        {"PNG", ".png "},
        {"JPEG", ".jpg .jpeg "},
        {"", ".csv .tsv .txt .html .rtf .pdf .xls .doc .ppt .bmp .gif .tif .tiff .webp .svg .xcf "},
    };
    AUTO_FREE char *ending = xstrdup(strrchr(name, '.') ? strrchr(name, '.') : "");
    for (char *at = ending; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (size_t i = 0; document->family && i < COUNT_OF(families); i++)
        if (name_is_among(ending, families[i].endings))
            return !text_is(document->family, families[i].family);
    return false;
}

bool document_is_database(const struct buf *bytes)
{
    return BEGINS(bytes, "SQLite format 3\0");
}

bool document_is(const struct document *document, const char *format)
{
    return text_is(document->format, format);
}

void document_spoil(struct document *document, const char *reason)
{
    free(document->error);
    document->error = xstrdup(reason);
    document->shape = SHAPE_BYTES;
}

static json_t *view_entry(const struct zip_entry *entry)
{
    struct error err = {0};
    const char *format = "binary";
    AUTO_BUF struct buf text = {0};
    json_t *view = NULL;
    if (plain_decode(&entry->bytes, &text))
        view = plain_view(entry->name, &text, &format, &err);
    return JSON_OBJECT({"name", json_text(entry->name)},
                       {"size", json_integer((json_int_t)entry->bytes.size)},
                       {"sha256", value_sha256(entry->bytes.data, entry->bytes.size)},
                       {"format", json_string(format)}, {"view", json_or_null(view)},
                       {"view_error", *err.text ? json_text(err.text) : json_null()});
}

json_t *document_view(struct document *document)
{
    if (document->view || document->error || !document_is(document, "zip"))
        return document->view;
    json_t *entries = json_array();
    for (size_t i = 0; i < document->zip.count; i++)
        json_array_append_new(entries, view_entry(&document->zip.entries[i]));
    document->view = JSON_OBJECT({"entries", entries},
                                 {"entry_count", json_integer((json_int_t)document->zip.count)},
                                 {"truncated", json_false()});
    return document->view;
}

json_t *document_content(struct document *document, enum shape shape)
{
    bool is_meant = shape == SHAPE_PARAGRAPHS || shape == SHAPE_SHEETS || shape == SHAPE_PICTURE ||
                    shape == SHAPE_BYTES;
    return is_meant ? document->meaning : document_view(document);
}

json_t *document_root(struct document *document, const char *pointer)
{
    bool is_meant = *pointer && document->shape != SHAPE_BYTES &&
                    json_object_getn(document->meaning, pointer + 1, strcspn(pointer + 1, "/"));
    return is_meant ? document->meaning : document_view(document);
}

static bool read_zip(struct document *document, const struct buf *bytes, struct error *err)
{
    document->format = "zip";
    if (!zip_read(bytes, &document->zip, err) ||
        !office_read(&document->zip, &document->meaning, err))
        return false;
    document->shape = !document->meaning                             ? SHAPE_ARCHIVE
                      : json_object_get(document->meaning, "sheets") ? SHAPE_SHEETS
                                                                     : SHAPE_PARAGRAPHS;
    if (document->meaning)
        document->family = zip_find(&document->zip, "mimetype") ? FAMILY_ODF : FAMILY_OOXML;
    json_t *entry;
    if (document->shape == SHAPE_ARCHIVE)
        EACH_ITEM (entry, json_object_get(document_view(document), "entries"))
            if (json_get_text(entry, "view_error", NULL))
                return error_set(err, ERROR_FAILED, "in its entry %s, %s",
                                 json_get_text(entry, "name", ""),
                                 json_get_text(entry, "view_error", ""));
    return true;
}

static bool read_text(struct document *document, const char *name, const struct buf *text,
                      struct error *err)
{
    bool is_table = text_ends_in_any_case(name, ".csv") || text_ends_in_any_case(name, ".tsv");
    document->view = plain_view(name, text, &document->format, err);
    document->shape = document_is(document, "text") ? SHAPE_LINES : SHAPE_TREE;
    if (!document->view || !is_table)
        return document->view;
    document->shape = SHAPE_SHEETS;
    document->meaning = csv_read(buf_text(text), err);
    return document->meaning;
}

static bool read_bytes(struct document *document, const char *name, struct buf *bytes,
                       const struct buf *log, struct error *err)
{
    if (document_is_database(bytes)) {
        document->format = "sqlite";
        document->shape = SHAPE_TABLES;
        document->view = database_read(bytes, log, err);
        return document->view;
    }
    if (BEGINS(bytes, "PK\3\4") || BEGINS(bytes, "PK\5\6"))
        return read_zip(document, bytes, err);
    AUTO_BUF struct buf text = {0};
    if (plain_decode(bytes, &text))
        return read_text(document, name, &text, err);
    if (BEGINS(bytes, "GVariant")) {
        document->format = "dconf";
        document->shape = SHAPE_TREE;
        document->view = dconf_read(bytes, err);
        return document->view;
    }
    document->format = "binary";
    bool is_png = BEGINS(bytes, "\x89PNG");
    if (!is_png && !BEGINS(bytes, "\xFF\xD8\xFF")) {
        document->shape = SHAPE_BYTES;
        document->meaning = JSON_OBJECT({"sha256", value_sha256(bytes->data, bytes->size)});
        return true;
    }
    document->shape = SHAPE_PICTURE;
    document->family = is_png ? "PNG" : "JPEG";
    if (!(is_png ? picture_read_png : picture_read_jpeg)(bytes, &document->picture, err))
        return false;
    document->meaning = JSON_OBJECT({"picture", picture_describe(&document->picture)});
    return true;
}

void document_read(struct document *document, const char *name, struct buf *bytes,
                   const struct buf *log)
{
    struct error err = {0};
    AUTO_BUF struct buf unpacked = {0};
    document->gzipped = BEGINS(bytes, "\x1F\x8B\x08");
    AUTO_FREE char *inner_name =
        xstrndup(name, strlen(name) - (document->gzipped && text_ends(name, ".gz") ? 3 : 0));
    if ((document->gzipped && !zip_gunzip(bytes, &unpacked, &err)) ||
        !read_bytes(document, inner_name, document->gzipped ? &unpacked : bytes, log, &err))
        document_spoil(document, err.text);
}

void document_free(struct document *document)
{
    free(document->error);
    json_decref(document->view);
    json_decref(document->meaning);
    zip_free(&document->zip);
    free(document->picture.pixels);
    *document = (struct document){0};
}
