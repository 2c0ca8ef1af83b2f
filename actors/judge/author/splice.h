/* Changed copies of a document's content. They share all that is not changed, so they are cheap. */
#pragma once

#include "actors/judge/read/document.h"

enum splice {
    SPLICE_SET, /* which lengthens a list that is too short */
    SPLICE_INSERT,
    SPLICE_DELETE,
};

/* Takes the value. The path is not empty. The caller owns the result. */
json_t *splice(json_t *node, const char *path, enum splice how, json_t *value);

/* The content of `document` with nothing but what is at the paths that are keys of `kept`. */
json_t *splice_keep_only(json_t *content, const json_t *kept, const struct document *document);
