/* Finding the visible children of a container that has too many to list, such as a spreadsheet.
 * The app is asked what lies at a point, and each answer's extent says where to ask next. */
#pragma once

#include "actors/guest/elements/tree.h"

void sweep_start(struct node *container);

/* Frees what the tree's sweeps have left. */
void sweep_free(struct tree *tree);
