#include "actors/judge/read/office.h"

#include "actors/judge/read/ods.h"
#include "actors/judge/read/package.h"
#include "actors/judge/read/prose.h"
#include "actors/judge/read/xlsx.h"
#include "actors/judge/read/xml.h"
#include "proto/text.h"

#define ODF_TYPE "application/vnd.oasis.opendocument."

static bool read_parts(struct prose *prose, enum part_role role, const char *const *prefixes)
{
    for (size_t i = 0; i < prose->zip->count; i++) {
        const char *name = prose->zip->entries[i].name;
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (text_starts(name, *prefix) && text_ends(name, ".xml") &&
                !prose_read(prose, name, role, NULL))
                return false;
    }
    return true;
}

#define READ_PARTS(role, ...) read_parts(prose, role, (const char *const[]){__VA_ARGS__, NULL})

static bool list_slide(void *ids, const char *name, const char **attributes)
{
    if (text_is(name, "sldId") && package_link_id(attributes))
        words_add(ids, package_link_id(attributes));
    return true;
}

static bool read_slides(const struct zip *zip, const char *part, struct prose *prose)
{
    AUTO_WORDS struct words ids = {0};
    json_auto_t *links = package_links(zip, part, prose->err);
    if (!links || !xml_scan(zip_find(zip, part),
                            &(struct xml_scan){list_slide, .arg = &ids, .roots = "presentation "},
                            prose->err))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        if (!prose_read(prose, json_get_text(links, ids.items[i], NULL), PART_BODY, "sld "))
            return false;
    return READ_PARTS(PART_ASIDES, "ppt/notesSlides/notes") &&
           READ_PARTS(PART_COMMENTS, "ppt/comments/");
}

static bool read_ooxml(const struct zip *zip, const char *part, json_t *sheets, struct prose *prose)
{
    if (sheets)
        return xlsx_read(zip, part, sheets, prose->err) &&
               READ_PARTS(PART_ASIDES, "xl/drawings/drawing") &&
               READ_PARTS(PART_COMMENTS, "xl/comments");
    if (text_starts(part, "ppt/"))
        return read_slides(zip, part, prose);
    return prose_read(prose, part, PART_BODY, "document ") &&
           READ_PARTS(PART_ASIDES, "word/header", "word/footer", "word/footnotes",
                      "word/endnotes") &&
           READ_PARTS(PART_COMMENTS, "word/comments");
}

static bool read_odf(const struct zip *zip, const char *type, json_t *sheets, struct prose *prose)
{
    prose->is_odf = true;
    if (sheets)
        return ods_read(zip_find(zip, "content.xml"), sheets, prose);
    /* Only a text's styles hold content: its headers and footers. */
    return prose_read(prose, "content.xml", PART_BODY, ODF_CONTENT_ROOT) &&
           (!text_starts(type, ODF_TYPE "text") || READ_PARTS(PART_ASIDES, "styles.xml"));
}

bool office_read(const struct zip *zip, json_t **meaning, struct error *err)
{
    const char *type = zip_find(zip, "mimetype") ? buf_text(zip_find(zip, "mimetype")) : "";
    json_auto_t *links = package_links(zip, "", err);
    if (!links)
        return false;
    const char *part = json_get_text(links, "/officeDocument", NULL);
    static const char *const usual[] = {"xl/workbook.xml", "word/document.xml",
                                        "ppt/presentation.xml"};
    for (size_t i = 0; !part && i < COUNT_OF(usual); i++)
        part = zip_find(zip, usual[i]) ? usual[i] : NULL;
    bool has_sheets = text_starts(type, ODF_TYPE "spreadsheet") || text_starts(part, "xl/");
    bool is_odf = text_starts(type, ODF_TYPE "spreadsheet") || text_starts(type, ODF_TYPE "text") ||
                  text_starts(type, ODF_TYPE "presentation");
    if (!is_odf && !has_sheets && !text_starts(part, "word/") && !text_starts(part, "ppt/"))
        return true;
    json_auto_t *sheets = has_sheets ? json_array() : NULL;
    AUTO_PROSE struct prose prose = {.err = err, .zip = zip, .paragraphs = json_array()};
    if (!(is_odf ? read_odf(zip, type, sheets, &prose) : read_ooxml(zip, part, sheets, &prose)))
        return false;
    *meaning = JSON_OBJECT({"sheets", json_incref(sheets)},
                           {"paragraphs", sheets ? NULL : json_incref(prose.paragraphs)});
    prose_put_extras(&prose, *meaning);
    return true;
}
