/* The checks that have a pointer. */
#include "actors/judge/check/content.h"
#include "actors/judge/pointer.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/text.h"

char *check_text_at(const json_t *check, const json_t *node)
{
    AUTO_BUF struct buf text = {0};
    xml_gather(node, json_get_text(check, "text_attribute", NULL), &text);
    return json_get_bool(check, "normalize_whitespace") ? value_collapse(buf_text(&text))
                                                        : buf_take(&text);
}

static struct verdict check_text(const json_t *check, const char *pointer, const json_t *node)
{
    if (!json_is_string(node) && !xml_is_element(node))
        return FAILED("%s is neither text nor an element", pointer);
    const char *given = json_get_text(check, "value", "");
    AUTO_FREE char *wanted =
        json_get_bool(check, "normalize_whitespace") ? value_collapse(given) : xstrdup(given);
    AUTO_FREE char *text = check_text_at(check, node);
    json_auto_t *found = json_text(text);
    bool is_whole = check_is(check, "text_equals");
    if (is_whole ? text_is(text, wanted) : strstr(text, wanted) != NULL)
        return DECIDED(true, "the text at %s is %s", pointer, SHOWN(found));
    return FAILED("the text at %s is %s, and should %s %s", pointer, SHOWN(found),
                  is_whole ? "be" : "contain", SHOWN(json_object_get(check, "value")));
}

static bool is_expected(const json_t *check, const json_t *found)
{
    const json_t *wanted = json_object_get(check, "value");
    if (!json_object_get(check, "tolerance"))
        return value_same(found, wanted);
    AUTO_FREE char *text = json_is_array(found) ? NULL : check_text_at(check, found);
    double number = json_number_value(found);
    return (json_is_number(found) || value_parse_number(text, &number)) &&
           value_is_near(number, json_number_value(wanted), json_get_number(check, "tolerance", 0));
}

static struct verdict count_members(const json_t *check, const char *pointer, const json_t *list)
{
    const char *selector = json_get_text(check, "matching", NULL);
    if (selector && !selector_is_valid(selector))
        return FAILED("\"%s\" is no selector", selector);
    if (list && !json_is_array(list))
        return FAILED("\"%s\" is %s, which is no list", pointer, SHOWN(list));
    return verdict_of_count(check, selector_count(selector, list), "members of \"%s\"%s%s", pointer,
                            selector ? " that fit " : "", selector ? selector : "");
}

/* The zip entry or the table that a path leads into, or NULL. */
static const json_t *find_part(struct document *document, const char *path)
{
    if (!(document_is(document, "zip") && text_starts(path, "/entries/")) &&
        !(document_is(document, "sqlite") && text_starts(path, "/tables/")))
        return NULL;
    const char *name = strchr(path + 1, '/') + 1;
    AUTO_FREE char *start = xstrndup(path, (size_t)(name - path) + strcspn(name, "/"));
    return pointer_get(document_view(document), start);
}

/* JSON, XML or a key file that has been broken reads as lines, where any value would be absent. */
static bool has_wrong_format(const char *format, const json_t *view, const char *path)
{
    const json_t *lines = json_object_get(view, "lines");
    if (!view || !*path || text_is(format, "json") || (lines && !json_array_size(lines)))
        return false;
    AUTO_FREE char *top = pointer_take(&path);
    return !json_object_get(view, top) && !(text_is(format, "xml") && text_is(top, "doctype"));
}

struct verdict check_value(const json_t *check, struct document *document)
{
    const char *pointer = json_get_text(check, "pointer", "");
    json_t *found = NULL;
    struct error fault;
    AUTO_BUF struct buf path = {0};
    json_t *root = document_root(document, pointer);
    if (document->shape == SHAPE_PICTURE && !root)
        return FAILED("a picture has only the values under /picture");
    enum reach reach =
        root ? pointer_resolve(root, pointer, &found, &path, &fault) : REACH_NO_VALUE;
    const json_t *part = find_part(document, buf_text(&path));
    const char *trouble = json_get_text(part, "view_error", json_get_text(part, "error", NULL));
    if (trouble)
        return UNDECIDED("%s leads into a part that cannot be read: %s", pointer, trouble);
    if (has_wrong_format(document->format, root, pointer))
        return FAILED("the file's format is %s, which has nothing like %s", document->format,
                      pointer);
    const char *format = json_get_text(part, "format", NULL);
    const char *inner = format ? strstr(buf_text(&path), "/view/") : NULL;
    if (inner && (text_is(format, "binary") ||
                  has_wrong_format(format, json_object_get(part, "view"), inner + strlen("/view"))))
        return FAILED("%s leads into an entry whose format is %s", pointer, format);
    if (reach == REACH_FAULT)
        return FAILED("in %s, %s", pointer, fault.text);
    if (check_is(check, "member_count") && (found || !root))
        return count_members(check, pointer, found);
    if (!found)
        return DECIDED(check_is(check, "value_absent"), "there is no value at %s", pointer);
    if (check_is(check, "value_absent"))
        return FAILED("%s is %s, and should have no value", pointer, SHOWN(found));
    if (check_begins(check, "text_"))
        return text_is(format ? format : document->format, "xml")
                   ? check_text(check, pointer, found)
                   : FAILED("%s is not in XML, which this check needs", pointer);
    if (is_expected(check, found))
        return DECIDED(true, "%s is %s", pointer, SHOWN(found));
    return FAILED("%s is %s, and should be %s", pointer, SHOWN(found),
                  SHOWN(json_object_get(check, "value")));
}
