/* What an element says: its text or number, and a name for one that gives none. */
#pragma once

#include "actors/guest/elements/tree.h"

/* Starts to read the node's `value`, and to look for a `name` if it is a control without one. */
void content_read(struct node *node);

/* The text without the marks of embedded objects, and ending in an ellipsis where it is over
 * LIMIT_ELEMENT_TEXT_BYTES. NULL if it is blank. The caller frees it. */
char *content_tidy(const char *text);
