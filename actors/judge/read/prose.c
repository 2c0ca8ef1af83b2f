#include "actors/judge/read/prose.h"

#include "actors/judge/limits.h"
#include "actors/judge/read/package.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/text.h"

/* Deleted text, second copies, properties, and fields that the app fills in. */
#define ODF_UNSAID                                                                                 \
    "tracked-changes note-citation creator creator-initials sender-initials date date-string "     \
    "desc binary-data page-number page-count automatic-styles styles number "
#define OOXML_UNSAID "Fallback del moveFrom pPr rPr rPh fld "
#define ODF_ASIDES "notes shapes "

static void add(struct prose *prose, const char *text, size_t size)
{
    if (prose->depth)
        buf_add(&prose->open[prose->depth - 1], text, size);
    prose->after_space = false;
}

static bool is_paragraph(const struct prose *prose, const char *name)
{
    return name_is_among(name, prose->is_odf ? "p h " : "p comment cm ");
}

static void add_spaces(struct prose *prose, long count)
{
    if (count < 0 || count > LIMIT_VIEW_VALUES ||
        (prose->spaces += (size_t)count) > LIMIT_VIEW_VALUES)
        error_fill(prose->err, ERROR_FAILED, "it repeats too many spaces");
    else
        while (count--)
            add(prose, " ", 1);
}

/* Apps keep a picture's bytes, but give its entry another name. */
static void add_picture(struct prose *prose, const char *entry)
{
    const struct buf *bytes = zip_find(prose->zip, entry);
    json_auto_t *digest = bytes ? value_sha256(bytes->data, bytes->size) : json_string("elsewhere");
    words_format(&prose->objects, "picture %.16s", json_string_value(digest));
}

static bool open_odf(struct prose *prose, const char *name, const char **attributes)
{
    if (text_is(name, "s"))
        add_spaces(prose, xml_integer(attributes, "c", 1));
    else if (text_is(name, "frame"))
        prose->frame_counted = false;
    else if (name_is_among(name, ODF_ASIDES))
        prose->aside_depth++;
    else if (text_is(name, "annotation"))
        prose->comment_depth++;
    else if (name_is_among(name, "image object table ") && !prose->frame_counted) {
        /* What else a frame holds is a picture of the same thing. */
        if (text_is(name, "image"))
            add_picture(prose, xml_attribute(attributes, "href"));
        else if (text_is(name, "object"))
            words_add(&prose->objects, "chart");
        prose->frame_counted = true;
    }
    /* A title with no attributes is a picture's, and no part of the paragraph around it. */
    return !name_is_among(name, ODF_UNSAID) && !(text_is(name, "title") && !*attributes);
}

static bool open_ooxml(struct prose *prose, const char *name, const char **attributes)
{
    prose->in_text = name_is_among(name, "t text ");
    prose->in_picture |= text_is(name, "pic");
    if (prose->in_picture && text_is(name, "blip")) {
        const char *link = xml_attribute(attributes, "embed");
        add_picture(prose, link ? json_get_text(prose->links, link, NULL) : NULL);
        prose->in_picture = false;
    }
    if (text_is(name, "chart"))
        words_add(&prose->objects, "chart");
    if (text_is(name, "noBreakHyphen"))
        add(prose, "\u2011", strlen("\u2011"));
    /* The fields of headers and footers are page numbers and the like. */
    bool is_aside = prose->role != PART_BODY;
    if (is_aside && text_is(name, "fldChar"))
        prose->in_field = !text_is(xml_attribute(attributes, "fldCharType"), "end");
    return !name_is_among(name, OOXML_UNSAID) && !(is_aside && text_is(name, "fldSimple"));
}

bool prose_open(void *arg, const char *name, const char **attributes)
{
    struct prose *prose = arg;
    if (is_paragraph(prose, name)) {
        if (prose->depth == LIMIT_NESTED_PARAGRAPHS)
            return error_set(prose->err, ERROR_FAILED, "it nests paragraphs too deep");
        buf_truncate(&prose->open[prose->depth++], 0);
        prose->after_space = true;
        return true;
    }
    if (text_is(name, "tab"))
        add(prose, "\t", 1);
    else if (name_is_among(name, "br cr line-break ") &&
             !text_is(xml_attribute(attributes, "type"), "page"))
        add(prose, "\n", 1);
    return (prose->is_odf ? open_odf : open_ooxml)(prose, name, attributes);
}

void prose_close(void *arg, const char *name)
{
    struct prose *prose = arg;
    prose->in_text = false;
    if (prose->is_odf && name_is_among(name, ODF_ASIDES))
        prose->aside_depth--;
    if (prose->is_odf && text_is(name, "annotation"))
        prose->comment_depth--;
    if (!is_paragraph(prose, name))
        return;
    const char *text = buf_text(&prose->open[--prose->depth]);
    bool is_blank = !text[strspn(text, BLANKS)];
    prose->after_space = false;
    bool is_comment = prose->role == PART_COMMENTS || prose->comment_depth;
    if (is_comment || prose->role == PART_ASIDES || prose->aside_depth || prose->depth) {
        if (!is_blank) /* Writer puts a tab before a footnote's text */
            words_add(is_comment ? &prose->comments : &prose->asides, text + strspn(text, BLANKS));
    } else if (!is_blank || prose->is_of_cells) {
        json_array_append_new(prose->paragraphs, json_text(text));
    }
}

void prose_text(void *arg, const char *text, size_t size)
{
    struct prose *prose = arg;
    if (!prose->is_odf) {
        if (prose->in_text && !prose->in_field)
            add(prose, text, size);
        return;
    }
    if (prose->is_of_cells) { /* Calc writes two spaces in a row, and reads them back as two */
        add(prose, text, size);
        return;
    }
    /* In OpenDocument a run of blanks is one space, and none at a paragraph's start. */
    for (const char *end = text + size; text < end;) {
        const char *start = text;
        while (text < end && (unsigned char)*text > ' ')
            text++;
        if (text > start) {
            add(prose, start, (size_t)(text - start));
            continue;
        }
        add(prose, " ", !prose->after_space);
        prose->after_space = true;
        text++;
    }
}

bool prose_read(struct prose *prose, const char *part, enum part_role role, const char *roots)
{
    json_auto_t *links = part ? package_links(prose->zip, part, prose->err) : json_object();
    prose->role = role;
    prose->links = links;
    prose->in_field = false;
    const struct xml_scan scan = {prose_open, prose_close, prose_text, prose, roots};
    bool whole = links && xml_scan(zip_find(prose->zip, part), &scan, prose->err);
    prose->links = NULL;
    return whole;
}

static json_t *sorted(struct words *texts, bool each_once)
{
    json_t *list = json_array();
    words_sort(texts);
    for (size_t i = 0; i < texts->count; i++)
        if (!each_once || i == 0 || !text_is(texts->items[i], texts->items[i - 1]))
            json_array_append_new(list, json_text(texts->items[i]));
    return list;
}

/* An aside is listed once: apps write one header for the first page, and another for even ones. */
json_t *prose_put_extras(struct prose *prose, json_t *meaning)
{
    return JSON_PUT(meaning, {"asides", sorted(&prose->asides, true)},
                    {"comments", sorted(&prose->comments, false)},
                    {"objects", sorted(&prose->objects, false)});
}

void prose_free(struct prose *prose)
{
    json_decref(prose->paragraphs);
    words_free(&prose->asides);
    words_free(&prose->comments);
    words_free(&prose->objects);
    for (size_t i = 0; i < LIMIT_NESTED_PARAGRAPHS; i++)
        buf_free(&prose->open[i]);
}
