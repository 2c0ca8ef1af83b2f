#include "actors/guest/elements/pending.h"

#include "actors/runtime/process/process.h"
#include "proto/text.h"

#define JOINING_MS 500 /* after this, a Qt that rests is one that was built with no elements */

static bool has_page(const struct node *node, bool (*is_wanted)(const struct node *page))
{
    if (node->role && text_is(node->role->name, "document web"))
        return node->window && is_wanted(node);
    const struct node *child;
    TAILQ_FOREACH (child, &node->children, sibling)
        if (has_page(child, is_wanted))
            return true;
    return false;
}

/* A browser gives a page no size until it has heard from the page's process. */
static bool is_undescribed(const struct node *page)
{
    return area_empty(page->box);
}

static bool is_unfinished(const struct node *page)
{
    return is_undescribed(page) || state_in(page->states, STATE_BUSY);
}

bool pending_page_below(const struct node *node)
{
    return has_page(node, is_unfinished);
}

static bool is_on_bus(const struct tree *tree, pid_t pid)
{
    const struct node *app;
    TAILQ_FOREACH (app, &tree->root.children, sibling)
        if (app->pid == pid)
            return true;
    return false;
}

/* Qt does not start the bus. It joins when our first question has done that. */
static bool is_joining(const struct tree *tree, const struct window *window, int64_t waited_ms)
{
    pid_t pid = window->visible && window->kind != WINDOW_DOCK ? window_pid(window->id) : 0;
    return pid && !is_on_bus(tree, pid) && (waited_ms < JOINING_MS || process_busy(pid)) &&
           (process_has_library(pid, "libQt5Gui") || process_has_library(pid, "libQt6Gui"));
}

bool pending_in_tree(const struct tree *tree, int64_t waited_ms)
{
    if (tree->incomplete || waited_ms >= LIMIT_PENDING_MS)
        return false;
    for (size_t i = 0; i < tree->windows->count; i++)
        if (is_joining(tree, &tree->windows->items[i], waited_ms))
            return true;
    return has_page(&tree->root, is_undescribed);
}
