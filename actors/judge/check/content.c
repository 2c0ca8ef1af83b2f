#include "actors/judge/check/content.h"

#include "actors/judge/read/database.h"
#include "actors/judge/value.h"
#include "proto/text.h"

#define USUAL_IMAGE_TOLERANCE 0.01

/* The text that shares the longest start and end with a wanted one, to show what was found. */
static const json_t *find_nearest(const json_t *texts, const char *wanted)
{
    json_t *text, *nearest = NULL;
    size_t best = 0, wanted_size = strlen(wanted);
    EACH_ITEM (text, texts) {
        const char *own = json_string_value(text);
        size_t size = json_string_length(text), start = 0, end = 0;
        while (own[start] && own[start] == wanted[start])
            start++;
        while (start + end < MIN(size, wanted_size) &&
               own[size - 1 - end] == wanted[wanted_size - 1 - end])
            end++;
        if (!nearest || start + end > best) {
            nearest = text;
            best = start + end;
        }
    }
    return nearest;
}

static bool has_text(const json_t *texts, const json_t *wanted)
{
    json_t *text;
    EACH_ITEM (text, texts)
        if (json_equal(text, wanted))
            return true;
    return false;
}

static struct verdict lacks(const char *unit, const json_t *texts, const json_t *wanted)
{
    if (!json_array_size(texts))
        return FAILED("there is no %s %s, nor any other", unit, SHOWN(wanted));
    return FAILED("there is no %s %s; the nearest of %zu is %s", unit, SHOWN(wanted),
                  json_array_size(texts), SHOWN(find_nearest(texts, json_string_value(wanted))));
}

size_t check_count_lines(const json_t *check, const json_t *lines)
{
    const char *piece = json_get_text(check, "contains", NULL);
    size_t count = 0;
    json_t *line;
    EACH_ITEM (line, lines)
        count += piece ? strstr(json_string_value(line), piece) != NULL
                       : json_equal(line, json_object_get(check, "exact")) != 0;
    return count;
}

static struct verdict check_lines(const json_t *check, struct document *document)
{
    const json_t *lines = json_object_get(document->view, "lines");
    const json_t *exact = json_object_get(check, "exact");
    if (check_is(check, "line_count"))
        return verdict_of_count(check, check_count_lines(check, lines), "lines that %s %s",
                                exact ? "are" : "contain",
                                SHOWN(exact ? exact : json_object_get(check, "contains")));
    bool wants = check_is(check, "lines_present");
    json_t *line;
    EACH_ITEM (line, json_object_get(check, "lines"))
        if (has_text(lines, line) != wants)
            return wants ? lacks("line", lines, line) : FAILED("the line %s is there", SHOWN(line));
    return DECIDED(true, "%s of %s is a line", wants ? "each" : "none",
                   SHOWN(json_object_get(check, "lines")));
}

static struct verdict check_paragraph(const json_t *check, struct document *document)
{
    const json_t *text = json_object_get(check, "text");
    const json_t *paragraphs = json_object_get(document->meaning, "paragraphs");
    bool wants = check_is(check, "paragraph_present");
    if (has_text(paragraphs, text) || has_text(json_object_get(document->meaning, "asides"), text))
        return DECIDED(wants, "the paragraph %s is there", SHOWN(text));
    return wants ? lacks("paragraph", paragraphs, text)
                 : DECIDED(true, "there is no paragraph %s", SHOWN(text));
}

json_t *check_table(const json_t *check, const struct document *document)
{
    return json_object_get(json_object_get(document->view, "tables"),
                           json_get_text(check, "table", ""));
}

size_t check_count_rows(const json_t *check, const json_t *table)
{
    size_t count = 0;
    json_t *row;
    EACH_ITEM (row, json_object_get(table, "rows"))
        count += table_row_matches(table, row, json_object_get(check, "where"));
    return count;
}

static struct verdict check_rows(const json_t *check, struct document *document)
{
    const char *name = json_get_text(check, "table", "");
    const json_t *table = check_table(check, document), *where = json_object_get(check, "where");
    const json_t *rows = json_object_get(table, "rows");
    if (json_object_get(table, "error"))
        return UNDECIDED("the table %s cannot be read (%s)", name,
                         json_get_text(table, "error", ""));
    size_t count = check_count_rows(check, table);
    if (check_is(check, "row_count"))
        return verdict_of_count(check, count, "rows of %s%s%s", name, where ? " with " : "",
                                where ? SHOWN(where) : "");
    bool wants = check_is(check, "row_present");
    if (count)
        return DECIDED(wants, "%s has a row with %s", name, SHOWN(where));
    if (!table)
        return DECIDED(!wants, "there is no table %s", name);
    return DECIDED(
        !wants, "none of the %zu rows of %s has %s; its columns are %s, and its last row is %s",
        json_array_size(rows), name, SHOWN(where), SHOWN(json_object_get(table, "columns")),
        SHOWN(json_array_get(rows, json_array_size(rows) - 1)));
}

static struct verdict check_setting(const json_t *check, struct document *document)
{
    const char *key = json_get_text(check, "key", "");
    const json_t *found = json_object_get(json_object_get(document->view, "settings"), key);
    const json_t *wanted = json_object_get(check, "value");
    if (!found)
        return FAILED("%s is not set, and should be %s", key, SHOWN(wanted));
    return value_same(found, wanted)
               ? DECIDED(true, "%s is %s", key, SHOWN(found))
               : FAILED("%s is %s, and should be %s", key, SHOWN(found), SHOWN(wanted));
}

static struct verdict check_picture(const json_t *check, const struct picture *found,
                                    const struct picture *like)
{
    long long width = json_get_int(check, "width", like ? like->width : found->width);
    long long height = json_get_int(check, "height", like ? like->height : found->height);
    if (found->width != width || found->height != height)
        return FAILED("it is %u by %u pixels, and should be %lld by %lld", found->width,
                      found->height, width, height);
    if (!like)
        return DECIDED(true, "it is %u by %u pixels", found->width, found->height);
    const char *name = json_get_text(check, "like", "");
    if (like->width != width || like->height != height)
        return FAILED("it is %lld by %lld pixels, but %s is %u by %u", width, height, name,
                      like->width, like->height);
    double difference = picture_difference(found, like);
    double tolerance = json_get_number(check, "tolerance", USUAL_IMAGE_TOLERANCE);
    return DECIDED(difference <= tolerance, "it differs from %s by %.4g, and may by %.4g", name,
                   difference, tolerance);
}

static bool is_text(const struct document *document)
{
    return document_is(document, "text");
}

static bool is_database(const struct document *document)
{
    return document->shape == SHAPE_TABLES;
}

static bool is_spreadsheet(const struct document *document)
{
    return document->shape == SHAPE_SHEETS;
}

static bool has_paragraphs(const struct document *document)
{
    return document->shape == SHAPE_PARAGRAPHS;
}

static bool is_settings(const struct document *document)
{
    return document_is(document, "dconf");
}

static bool has_values(const struct document *document)
{
    return document->shape != SHAPE_BYTES;
}

static const struct {
    const char *kind_start;
    bool (*takes)(const struct document *document);
    const char *taken;
    struct verdict (*check)(const json_t *check, struct document *document);
} families[] = {
    {"line", is_text, "plain text", check_lines},
    {"row_", is_database, "an SQLite database", check_rows},
    {"cell_", is_spreadsheet, "a spreadsheet", check_cells},
    {"paragraph_", has_paragraphs, "a text document or slides", check_paragraph},
    {"setting_", is_settings, "dconf's database", check_setting},
    {"", has_values, "a file with values", check_value},
};

static struct verdict judge(const json_t *check, struct document *document,
                            const struct picture *like)
{
    bool exists = document->shape != SHAPE_ABSENT;
    if (document->error)
        return UNDECIDED("%s", document->error);
    if (check_begins(check, "file_"))
        return DECIDED(exists == check_is(check, "file_present"), "the file %s",
                       exists ? "exists" : "does not exist");
    /* Or renaming a file would pass for converting it. */
    if (document_is_misnamed(document, json_get_text(check, "file", "")))
        return FAILED("the file's format is %s, which is not what its name says", document->family);
    if (check_is(check, "image_matches"))
        return document->shape == SHAPE_PICTURE
                   ? check_picture(check, &document->picture, like)
                   : FAILED("the file %s", exists ? "is no PNG or JPEG" : "does not exist");
    size_t i = 0;
    while (!check_begins(check, families[i].kind_start))
        i++;
    if (exists && !families[i].takes(document))
        return FAILED("the file's format is %s, and this check needs %s",
                      document->shape == SHAPE_BYTES ? "binary, or text that is not Unicode"
                                                     : document->format,
                      families[i].taken);
    struct verdict verdict = families[i].check(check, document);
    return exists ? verdict
                  : verdict_of(verdict.outcome, "the file does not exist, so %s", verdict.text);
}

struct verdict check_content(const json_t *check, struct document *document,
                             const struct picture *like)
{
    struct verdict verdict = judge(check, document, like);
    return verdict_of(verdict.outcome, "%s: %s", json_get_text(check, "file", "dconf"),
                      verdict.text);
}
