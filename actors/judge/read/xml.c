#include "actors/judge/read/xml.h"

#include <expat.h>

#include "actors/judge/limits.h"
#include "actors/judge/value.h"
#include "proto/text.h"

#define LIMIT_ELEMENT_NESTING (LIMIT_VIEW_DEPTH / 2) /* an element is two levels of a view */

static void *allocate(size_t size)
{
    return xrealloc(NULL, size);
}

/* A lack of memory must not pass for a malformed file. */
static XML_Parser new_parser(const char *encoding, void *arg)
{
    static const XML_Memory_Handling_Suite memory = {allocate, xrealloc, free};
    XML_Parser parser = xcheck(XML_ParserCreate_MM(encoding, &memory, NULL));
    XML_SetUserData(parser, arg);
    return parser;
}

bool xml_is_element(const json_t *node)
{
    /* JSON may have such members too, and others that an element's comparison would miss. */
    return json_object_size(node) == 3 && json_is_string(json_object_get(node, "name")) &&
           json_is_array(json_object_get(node, "children")) &&
           json_is_object(json_object_get(node, "attributes"));
}

json_t *xml_children(const json_t *node)
{
    return json_object_get(node, "children");
}

void xml_gather(const json_t *node, const char *attribute, struct buf *out)
{
    if (attribute)
        buf_add_text(out, json_get_text(json_object_get(node, "attributes"), attribute, ""));
    else if (json_is_string(node))
        buf_add_text(out, json_string_value(node));
    json_t *child;
    EACH_ITEM (child, json_is_array(node) ? node : xml_children(node))
        xml_gather(child, attribute, out);
}

struct builder {
    XML_Parser parser;
    struct error *err;
    json_t *view;
    struct {
        json_t *children;
        bool keeps_blanks;
    } open[LIMIT_ELEMENT_NESTING + 1];
    size_t depth, nodes;
    struct buf text;
    bool has_subset, stopped;
};

static void stop_building(struct builder *builder, const char *fault)
{
    if (fault)
        error_fill(builder->err, ERROR_FAILED, "its XML %s", fault);
    builder->stopped = true;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void end_text(struct builder *builder)
{
    if (builder->text.size)
        json_array_append_new(builder->open[builder->depth].children,
                              json_bytes(builder->text.data, builder->text.size));
    buf_truncate(&builder->text, 0);
}

static void build_open(void *arg, const char *name, const char **pairs)
{
    struct builder *builder = arg;
    if (builder->depth == LIMIT_ELEMENT_NESTING || ++builder->nodes > LIMIT_VIEW_VALUES / 4) {
        stop_building(builder, "has too many elements, or nests them too deep");
        return;
    }
    end_text(builder);
    json_t *attributes = json_object(), *children = json_array();
    for (; *pairs; pairs += 2)
        json_object_set_new(attributes, pairs[0], json_text(pairs[1]));
    const char *space = json_get_text(attributes, "xml:space", NULL);
    bool keeps = space ? text_is(space, "preserve") : builder->open[builder->depth].keeps_blanks;
    json_t *element =
        JSON_OBJECT({"name", json_text(name)}, {"attributes", attributes}, {"children", children});
    if (builder->depth)
        json_array_append_new(builder->open[builder->depth].children, element);
    else
        JSON_PUT(builder->view, {"root", element});
    builder->open[++builder->depth].children = children;
    builder->open[builder->depth].keeps_blanks = keeps;
}

static void drop_indentation(json_t *children)
{
    json_auto_t *elements = json_array();
    json_t *child;
    EACH_ITEM (child, children) {
        const char *text = json_string_value(child);
        if (!text)
            json_array_append(elements, child);
        else if (text[strspn(text, BLANKS)])
            return;
    }
    if (json_array_size(elements)) {
        json_array_clear(children);
        json_array_extend(children, elements);
    }
}

static void build_close(void *arg, const char *name UNUSED)
{
    struct builder *builder = arg;
    if (builder->stopped)
        return;
    end_text(builder);
    if (!builder->open[builder->depth].keeps_blanks)
        drop_indentation(builder->open[builder->depth].children);
    builder->depth--;
}

static void build_text(void *arg, const char *text, int size)
{
    buf_add(&((struct builder *)arg)->text, text, (size_t)size);
}

static void build_doctype(void *arg, const char *name, const char *system_id, const char *public_id,
                          int has_subset)
{
    struct builder *builder = arg;
    builder->has_subset = has_subset;
    JSON_PUT(builder->view,
             {"doctype", JSON_OBJECT({"name", json_text(name)}, {"public_id", json_text(public_id)},
                                     {"system_id", json_text(system_id)})});
}

static void end_doctype(void *arg)
{
    if (((struct builder *)arg)->has_subset)
        stop_building(arg, NULL);
}

static void see_entity(void *arg, const char *name UNUSED, int is_parameter, const char *value,
                       int size, const char *base UNUSED, const char *system_id UNUSED,
                       const char *public_id UNUSED, const char *notation UNUSED)
{
    if (is_parameter || !value || memchr(value, '&', (size_t)size))
        stop_building(arg, "declares entities that are nested or lead outside it");
}

static void skip_entity(void *arg, const char *name UNUSED, int is_parameter UNUSED)
{
    stop_building(arg, NULL);
}

json_t *xml_view(const struct buf *text, struct error *err)
{
    json_auto_t *view = JSON_OBJECT({"truncated", json_false()});
    struct builder builder = {.err = err, .view = view};
    XML_Parser parser = builder.parser = new_parser("UTF-8", &builder);
    XML_SetElementHandler(parser, build_open, build_close);
    XML_SetCharacterDataHandler(parser, build_text);
    XML_SetDoctypeDeclHandler(parser, build_doctype, end_doctype);
    XML_SetEntityDeclHandler(parser, see_entity);
    XML_SetSkippedEntityHandler(parser, skip_entity);
    bool whole = XML_Parse(parser, buf_text(text), (int)text->size, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(parser);
    buf_free(&builder.text);
    return whole && !builder.stopped ? json_incref(view) : NULL;
}

struct scanner {
    XML_Parser parser;
    const struct xml_scan *scan;
    struct error *err;
    size_t depth, skipped_depth;
};

static const char *without_prefix(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static bool goes_on(struct scanner *scanner)
{
    if (*scanner->err->text)
        XML_StopParser(scanner->parser, XML_FALSE);
    return !*scanner->err->text && !scanner->skipped_depth;
}

static void scan_open(void *arg, const char *name, const char **attributes)
{
    struct scanner *scanner = arg;
    if (++scanner->depth > LIMIT_ELEMENT_NESTING)
        error_fill(scanner->err, ERROR_FAILED, "its XML nests elements too deep");
    if (scanner->depth == 1 && scanner->scan->roots &&
        !name_is_among(without_prefix(name), scanner->scan->roots))
        error_fill(scanner->err, ERROR_FAILED, "one of its parts is of the wrong kind");
    if (goes_on(scanner) &&
        !scanner->scan->open(scanner->scan->arg, without_prefix(name), attributes))
        scanner->skipped_depth = scanner->depth;
}

static void scan_close(void *arg, const char *name)
{
    struct scanner *scanner = arg;
    if (goes_on(scanner) && scanner->scan->close)
        scanner->scan->close(scanner->scan->arg, without_prefix(name));
    if (scanner->skipped_depth == scanner->depth--)
        scanner->skipped_depth = 0;
}

static void scan_text(void *arg, const char *text, int size)
{
    struct scanner *scanner = arg;
    if (goes_on(scanner) && scanner->scan->text)
        scanner->scan->text(scanner->scan->arg, text, (size_t)size);
}

static void scan_doctype(void *arg, const char *name UNUSED, const char *system_id UNUSED,
                         const char *public_id UNUSED, int has_subset)
{
    struct scanner *scanner = arg;
    if (has_subset)
        error_fill(scanner->err, ERROR_FAILED, "its XML declares entities of its own");
    goes_on(scanner);
}

bool xml_scan(const struct buf *bytes, const struct xml_scan *scan, struct error *err)
{
    if (!bytes)
        return error_set(err, ERROR_FAILED, "it lacks a part that it needs");
    struct scanner scanner = {.scan = scan, .err = err};
    XML_Parser parser = scanner.parser = new_parser(NULL, &scanner);
    XML_SetElementHandler(parser, scan_open, scan_close);
    XML_SetCharacterDataHandler(parser, scan_text);
    XML_SetStartDoctypeDeclHandler(parser, scan_doctype);
    if (XML_Parse(parser, buf_text(bytes), (int)bytes->size, XML_TRUE) != XML_STATUS_OK &&
        !*err->text)
        error_fill(err, ERROR_FAILED, "its XML is broken (%s)",
                   XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return !*err->text;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0 &&
            !text_starts(attributes[0], "xmlns:"))
            return attributes[1];
    return NULL;
}

long xml_integer(const char **attributes, const char *name, long fallback)
{
    const char *text = xml_attribute(attributes, name);
    return text ? strtol(text, NULL, 10) : fallback;
}
