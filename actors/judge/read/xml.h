/* XML, by expat. No entity that a file declares is ever expanded. */
#pragma once

#include "proto/json.h"

/* The view of UTF-8 text. NULL with an error if it is hostile or over a limit; NULL with none if it
 * is to be read as plain text. */
json_t *xml_view(const struct buf *text, struct error *err);

/* These two take NULL, and any other value. */
bool xml_is_element(const json_t *node);
json_t *xml_children(const json_t *node);

/* Appends all the text at and below a node of a view; or, given one, that attribute's values. */
void xml_gather(const json_t *node, const char *attribute, struct buf *out);

/* A pass over a part of an office file. Names come without their prefixes, since writers choose
 * those freely. A handler that fills `err` ends the pass. */
struct xml_scan {
    /* Gives false to pass over the element, with its content and its end. */
    bool (*open)(void *arg, const char *name, const char **attributes);
    void (*close)(void *arg, const char *name);             /* may be NULL */
    void (*text)(void *arg, const char *text, size_t size); /* may be NULL */
    void *arg;
    const char *roots; /* the names that the root may have, each with a space after it; or NULL */
};

/* `bytes` is NULL for a part that is missing, which is an error. */
bool xml_scan(const struct buf *bytes, const struct xml_scan *scan, struct error *err);

/* The value of the attribute of that name, whatever its prefix; or NULL. */
const char *xml_attribute(const char **attributes, const char *name);
long xml_integer(const char **attributes, const char *name, long fallback);
