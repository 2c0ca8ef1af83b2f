#include "actors/judge/author/splice.h"

#include "actors/judge/pointer.h"
#include "actors/judge/value.h"

#define ROW_DEPTH 4 /* as in "/sheets/0/rows/7" and "/tables/notes/rows/7" */

json_t *splice(json_t *node, const char *path, enum splice how, json_t *value)
{
    AUTO_FREE char *segment = pointer_take(&path);
    json_t *copy = json_is_object(node) || json_is_array(node) ? json_copy(node) : json_array();
    size_t index = strtoul(segment, NULL, 10);
    if (*path) {
        value = splice(json_is_array(copy) ? json_array_get(copy, index)
                                           : json_object_get(copy, segment),
                       path, how, value);
        how = SPLICE_SET;
    }
    if (json_is_object(copy) && how == SPLICE_DELETE) {
        json_object_del(copy, segment);
    } else if (json_is_object(copy)) {
        json_object_set_new(copy, segment, value);
    } else if (how == SPLICE_DELETE) {
        json_array_remove(copy, index);
    } else if (how == SPLICE_INSERT) {
        json_array_insert_new(copy, MIN(index, json_array_size(copy)), value);
    } else {
        while (json_array_size(copy) <= index)
            json_array_append_new(copy, json_null());
        json_array_set_new(copy, index, value);
    }
    return copy;
}

struct sieve {
    const json_t *kept;
    json_t *above; /* the paths that lead to those */
    const struct document *document;
    struct buf path;
};

/* NULL for a node that is dropped. */
static json_t *sift(struct sieve *sieve, json_t *node, int depth, bool may_go)
{
    enum shape shape = sieve->document->shape;
    const char *path = buf_text(&sieve->path), *key;
    bool is_above = json_object_get(sieve->above, path);
    if (json_object_get(sieve->kept, path) ||
        (is_above && shape == SHAPE_TABLES && depth == ROW_DEPTH))
        return json_incref(node);
    if (!is_above)
        return may_go ? NULL : json_incref(node);
    bool has_cells = shape == SHAPE_SHEETS && depth > 1;
    bool keys_are_content = shape == SHAPE_TREE && !document_is(sieve->document, "xml");
    json_t *copy = json_is_array(node) ? json_array() : json_object(), *member;
    EACH_ITEM (member, node) {
        size_t size = pointer_add_index(&sieve->path, member_at);
        json_t *own = sift(sieve, member, depth + 1, true);
        json_array_append_new(copy,
                              has_cells ? json_or_null(own) : own); /* cells keep their places */
        buf_truncate(&sieve->path, size);
    }
    json_object_foreach (node, key, member) {
        size_t size = pointer_add_key(&sieve->path, key);
        json_object_set_new(copy, key, sift(sieve, member, depth + 1, keys_are_content));
        buf_truncate(&sieve->path, size);
    }
    return copy;
}

json_t *splice_keep_only(json_t *content, const json_t *kept, const struct document *document)
{
    json_auto_t *above = JSON_OBJECT({"", json_true()});
    const char *path;
    json_t *mark;
    json_object_foreach ((json_t *)kept, path, mark)
        for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
            json_object_setn(above, path, (size_t)(slash - path), json_true());
    struct sieve sieve = {kept, above, document};
    json_auto_t *sifted = sift(&sieve, content, 0, false);
    buf_free(&sieve.path);
    return json_copy(sifted);
}
