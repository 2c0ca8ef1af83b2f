#include "actors/judge/pointer.h"

#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/app/task.h"
#include "proto/text.h"

#define LIMIT_DESCENT_STEPS 3

char *pointer_take(const char **pointer)
{
    struct buf segment = {0};
    const char *at = *pointer + 1;
    for (; *at && *at != '/'; at++)
        if (*at == '~' && (at[1] == '0' || at[1] == '1'))
            buf_add_text(&segment, *++at == '0' ? "~" : "/");
        else
            buf_add(&segment, at, 1);
    *pointer = at;
    return buf_take(&segment);
}

size_t pointer_add_key(struct buf *pointer, const char *key)
{
    size_t size = pointer->size;
    buf_add_text(pointer, "/");
    for (; *key; key++)
        if (*key == '~' || *key == '/')
            buf_add_text(pointer, *key == '~' ? "~0" : "~1");
        else
            buf_add(pointer, key, 1);
    return size;
}

size_t pointer_add_index(struct buf *pointer, size_t index)
{
    size_t size = pointer->size;
    buf_format(pointer, "/%zu", index);
    return size;
}

bool pointer_within(const char *path, const char *outer)
{
    size_t size = strlen(outer);
    return strncmp(path, outer, size) == 0 && (!path[size] || path[size] == '/');
}

char *pointer_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return xstrndup(path, slash ? (size_t)(slash - path) : 0);
}

static void gather_lasting(const json_t *node, struct buf *out, bool is_nested)
{
    json_t *child;
    EACH_ITEM (child, xml_children(node))
        if (!json_is_string(child))
            gather_lasting(child, out, true);
        else if (!is_nested || !task_is_timestamp(json_string_value(child)))
            buf_add_text(out, json_string_value(child));
}

char *selector_text(const json_t *element)
{
    AUTO_BUF struct buf text = {0};
    gather_lasting(element, &text, false);
    return value_collapse(json_plain_text(element) ? json_plain_text(element) : buf_text(&text));
}

static bool has_text(const json_t *node, const char *attribute, const char *wanted)
{
    if (attribute)
        return text_is(json_get_text(json_object_get(node, "attributes"), attribute, NULL), wanted);
    if (!json_plain_text(node) && !xml_is_element(node))
        return false;
    AUTO_FREE char *text = selector_text(node);
    return text_is(text, wanted);
}

static bool has_descendant(const json_t *node, const char *steps, const char *wanted)
{
    size_t size = strcspn(steps, "/");
    const char *rest = steps[size] ? steps + size + 1 : NULL;
    AUTO_FREE char *name = xstrndup(steps, size);
    if (!xml_is_element(node)) {
        node = json_object_get(node, name);
        return rest ? has_descendant(node, rest, wanted) : has_text(node, NULL, wanted);
    }
    char *attribute = rest ? NULL : strchr(name, '@');
    if (attribute)
        *attribute++ = '\0';
    json_t *child;
    EACH_ITEM (child, xml_children(node))
        if (text_is(json_get_text(child, "name", NULL), name) &&
            (rest ? has_descendant(child, rest, wanted) : has_text(child, attribute, wanted)))
            return true;
    return false;
}

static bool is_subject(const char *subject)
{
    size_t slashes = 0;
    for (const char *at = subject; *at; at++)
        slashes += *at == '/';
    if (*subject == '>')
        return subject[1] && slashes < LIMIT_DESCENT_STEPS;
    return subject[*subject == '@'] != '\0';
}

static bool meets(const json_t *member, const char *subject, const char *wanted)
{
    if (*subject == '>')
        return has_descendant(member, subject + 1, wanted);
    if (*subject == '@')
        return has_text(member, subject + 1, wanted);
    return text_is(json_plain_text(json_object_get(member, subject)), wanted);
}

/* With no member, it only tells whether the selector is well formed. */
static bool each_condition(const char *selector, const json_t *member)
{
    if (*selector != '[' || !text_ends(selector, "]"))
        return false;
    AUTO_FREE char *conditions = xstrndup(selector + 1, strlen(selector) - 2);
    for (char *subject = conditions, *next; subject; subject = next) {
        if ((next = strstr(subject, "]["))) {
            *next = '\0';
            next += strlen("][");
        }
        char *wanted = strchr(subject, '=');
        if (!wanted)
            return false;
        *wanted++ = '\0';
        if (!is_subject(subject) || (member && !meets(member, subject, wanted)))
            return false;
    }
    return true;
}

bool selector_is_valid(const char *selector)
{
    return each_condition(selector, NULL);
}

bool selector_fits(const char *selector, const json_t *member)
{
    return member && (!selector || each_condition(selector, member));
}

size_t selector_count(const char *selector, const json_t *array)
{
    size_t count = 0;
    json_t *member;
    EACH_ITEM (member, array)
        count += selector_fits(selector, member);
    return count;
}

/* Sets `index` past the end where a last segment finds nothing. */
static bool find_member(const json_t *array, const char *segment, bool is_last, size_t *index,
                        struct error *err)
{
    if (*segment && !segment[strspn(segment, "0123456789")] && (*segment != '0' || !segment[1])) {
        *index = strtoul(segment, NULL, 10);
        return true;
    }
    if (!selector_is_valid(segment))
        return error_set(err, ERROR_FAILED, "\"%s\" is neither an index nor a selector", segment);
    size_t count = 0;
    json_t *member;
    *index = SIZE_MAX;
    EACH_ITEM (member, array)
        if (selector_fits(segment, member)) {
            *index = member_at;
            count++;
        }
    return count == 1 || (count == 0 && is_last) ||
           error_set(err, ERROR_FAILED, "%s fits %zu members, not one", segment, count);
}

enum reach pointer_resolve(json_t *root, const char *pointer, json_t **value, struct buf *path,
                           struct error *err)
{
    *value = NULL;
    while (*pointer) {
        AUTO_FREE char *segment = pointer_take(&pointer);
        size_t index = 0;
        if (!root && *segment == '[' && *pointer) {
            error_fill(err, ERROR_FAILED, "%s has no list to choose from", segment);
            return REACH_FAULT;
        }
        if (json_is_array(root) && !find_member(root, segment, !*pointer, &index, err))
            return REACH_FAULT;
        if (path && json_is_array(root))
            pointer_add_index(path, index);
        else if (path)
            pointer_add_key(path, segment);
        root = json_is_array(root) ? json_array_get(root, index) : json_object_get(root, segment);
    }
    *value = root;
    return root ? REACH_VALUE : REACH_NO_VALUE;
}

json_t *pointer_get(json_t *root, const char *pointer)
{
    json_t *value;
    pointer_resolve(root, pointer, &value, NULL, NULL);
    return value;
}
