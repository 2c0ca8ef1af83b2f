/* What an element says: its text or number, and a name for one that gives none. */
#pragma once

#include "actors/guest/elements/tree.h"

/* Starts to read the node's `value`, and to look for a `name` if it is a control without one. */
void content_read(struct node *node);

/* Keeps the name, unless it says nothing. */
void content_set_name(struct node *node, const char *name);
