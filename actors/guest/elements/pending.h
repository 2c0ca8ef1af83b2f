/* Apps that make their elements only once somebody has asked for them. */
#pragma once

#include "actors/guest/elements/tree.h"

#define LIMIT_PENDING_MS 3000

/* Whether a walk that is made a moment later is likely to find more. */
bool pending_in_tree(const struct tree *tree, int64_t waited_ms);

/* Whether a page below this node is still loading, or has yet to be described. */
bool pending_page_below(const struct node *node);
