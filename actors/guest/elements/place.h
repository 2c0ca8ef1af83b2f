/* Where an element really is. Toolkits report boxes in their own ways, and some of them wrongly. */
#pragma once

#include "actors/guest/elements/tree.h"

/* Gives a new node its parent's window and origin, and the area in which it may show. */
void place_inherit(struct node *node);

/* Once its role, name and box are known: finds a top-level's window, and corrects its origin.
 * False if it is not on the screen, whatever its app says. */
bool place_correct(struct node *node);

/* Asks for the extent of the node or of a child, which place_read_box() turns to screen pixels. */
void place_ask_box(const struct node *node, const struct object *object, bus_reply_fn *fn,
                   void *arg);
struct area place_read_box(const struct node *node, DBusMessageIter *value);

/* Asks which child lies at a point of the screen. */
void place_ask_child_at(const struct node *node, int x, int y, bus_reply_fn *fn, void *arg);
