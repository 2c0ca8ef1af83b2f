#include "actors/judge/author/locate.h"

#include "actors/judge/pointer.h"
#include "actors/judge/read/xml.h"
#include "actors/judge/value.h"
#include "proto/text.h"

#define LIMIT_CONDITIONS 24
#define LIMIT_CONDITION_BYTES 200
#define LIMIT_DESCENT_STEPS 3

struct search {
    const struct edit *edit;
    const json_t *list, *other_list, *member, *other_member;
    const char *path; /* the member's */
    struct words conditions;
};

static void add_conditions(struct search *search, json_t *fields, const char *mark, bool of_names)
{
    const char *key;
    json_t *value;
    json_object_foreach (fields, key, value) {
        const char *colon = strchr(key, ':'), *text = json_plain_text(value);
        if (!text || strlen(text) > LIMIT_CONDITION_BYTES ||
            search->conditions.count >= LIMIT_CONDITIONS ||
            name_is_among(colon ? colon + 1 : key, "name id key label title ") != of_names)
            continue;
        AUTO_BUF struct buf path = {0};
        buf_format(&path, "%s%s", search->path, *mark ? "/attributes" : "");
        pointer_add_key(&path, key);
        if (search->other_member || !edit_is_noise(search->edit, path.data, key, value))
            words_format(&search->conditions, "[%s%s=%s]", mark, key, text);
    }
}

static void add_descendants(struct search *search, const json_t *element, const char *steps,
                            int depth)
{
    json_t *child;
    EACH_ITEM (child, depth < LIMIT_DESCENT_STEPS ? xml_children(element) : NULL) {
        if (!xml_is_element(child) || search->conditions.count >= LIMIT_CONDITIONS)
            continue;
        AUTO_FREE char *own =
            xformat("%s%s%s", steps, depth ? "/" : "", json_get_text(child, "name", ""));
        AUTO_FREE char *text = selector_text(child);
        if (*text && strlen(text) <= LIMIT_CONDITION_BYTES)
            words_format(&search->conditions, "[>%s=%s]", own, text);
        add_descendants(search, child, own, depth + 1);
    }
}

static bool picks_out(const struct search *search, const char *selector)
{
    return selector_fits(selector, search->member) && selector_count(selector, search->list) == 1 &&
           selector_count(selector, search->other_list) == (search->other_member != NULL) &&
           (!search->other_member || selector_fits(selector, search->other_member));
}

static char *find_selector(struct search *search)
{
    bool is_element = xml_is_element(search->member);
    json_t *fields =
        is_element ? json_object_get(search->member, "attributes") : (json_t *)search->member;
    AUTO_FREE char *tag =
        is_element ? xformat("[name=%s]", json_get_text(search->member, "name", "")) : xstrdup("");
    if (is_element && picks_out(search, tag))
        return TAKE(tag);
    add_conditions(search, fields, is_element ? "@" : "", true);
    add_descendants(search, search->member, "", 0);
    add_conditions(search, fields, is_element ? "@" : "", false);
    const struct words *conditions = &search->conditions;
    for (size_t second = 0; second <= conditions->count; second++)
        for (size_t first = second; first < conditions->count; first++) {
            AUTO_FREE char *selector =
                xformat("%s%s%s", tag, second ? conditions->items[second - 1] : "",
                        conditions->items[first]);
            if (picks_out(search, selector))
                return TAKE(selector);
        }
    return NULL;
}

static json_t *step_into(const json_t *node, const char *segment)
{
    return json_is_array(node) ? json_array_get(node, strtoul(segment, NULL, 10))
                               : json_object_get(node, segment);
}

char *locate(const struct edit *edit, struct site own, struct site other, bool is_new,
             bool *by_position)
{
    struct buf pointer = {0};
    for (const char *start = own.path; *own.path;) {
        AUTO_FREE char *segment = pointer_take(&own.path);
        AUTO_FREE char *other_segment = *other.path ? pointer_take(&other.path) : NULL;
        AUTO_FREE char *path = xstrndup(start, (size_t)(own.path - start));
        bool has_partner = other_segment && (*other.path || !is_new);
        struct search search = {edit,
                                own.root,
                                other.root,
                                step_into(own.root, segment),
                                has_partner ? step_into(other.root, other_segment) : NULL,
                                path};
        AUTO_FREE char *selector = json_is_array(own.root) ? find_selector(&search) : NULL;
        words_free(&search.conditions);
        *by_position |= json_is_array(own.root) && !selector;
        pointer_add_key(&pointer, selector ? selector : segment);
        own.root = (json_t *)search.member;
        other.root = (json_t *)search.other_member;
    }
    return buf_take(&pointer);
}
