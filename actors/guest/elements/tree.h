/* What the apps show, as read from the accessibility bus: apps, their windows, and all inside. */
#pragma once

#include "actors/guest/elements/atspi.h"
#include "actors/guest/elements/bus.h"
#include "actors/guest/x11/window.h"

#define LIMIT_ELEMENTS_VISITED 20000
#define LIMIT_POPUPS 32
#define LIMIT_ELEMENT_DEPTH 100
#define LIMIT_ELEMENT_TEXT_BYTES 1024

/* In screen pixels. x1 and y1 are just outside. */
struct area {
    int x0, y0, x1, y1;
};

static inline bool area_empty(struct area area)
{
    return area.x1 <= area.x0 || area.y1 <= area.y0;
}

static inline bool area_holds(struct area area, int x, int y)
{
    return x >= area.x0 && x < area.x1 && y >= area.y0 && y < area.y1;
}

static inline struct area area_common(struct area a, struct area b)
{
    return (struct area){MAX(a.x0, b.x0), MAX(a.y0, b.y0), MIN(a.x1, b.x1), MIN(a.y1, b.y1)};
}

static inline struct area area_of_window(const struct window *window)
{
    return (struct area){window->x, window->y, window->x + window->width,
                         window->y + window->height};
}

struct node {
    struct tree *tree;
    struct node *parent, *app;
    TAILQ_HEAD(, node) children;
    TAILQ_ENTRY(node) sibling;
    struct object object;
    int depth; /* 0 for an app, 1 for its windows */

    const struct role *role;
    uint64_t states;
    char *name, *value;          /* NULL where there is none, or it is blank */
    bool has_text;               /* even if that is blank */
    struct area box, clip;       /* its extent, and where its ancestors let it show */
    const struct window *window; /* NULL inside a menu or another pop-up */
    bool shown;

    /* Of an app. */
    pid_t pid;
    bool is_gtk4, is_swing;

    /* The walk's own. */
    int origin_x, origin_y; /* of the coordinates that the app speaks in */
    bool in_root_pane, is_popover;
    int64_t child_count;
    struct area found_at; /* by a sweep */
    int awaited;
    void (*next)(struct node *node);
};

struct tree {
    const struct window_list *windows; /* from bottom to top */
    struct area screen;
    struct popup {
        pid_t pid;
        struct area box;
    } popups[LIMIT_POPUPS]; /* the windows that bypass the window manager, from top to bottom */
    size_t popup_count;
    bool popups_read;
    struct node root; /* its children are the apps */
    json_t *visited;
    SLIST_HEAD(, probe) probes;
    bool incomplete; /* a limit ended the walk early */
};

/* Fills a tree whose `windows` and `screen` are set. What is hidden is not entered. */
void tree_read(struct tree *tree, int64_t deadline_ms);
void tree_free(struct tree *tree);

/* For the walk's modules: adds a child and starts to read it. NULL if it is known, or at a limit.
 */
struct node *tree_visit(struct node *parent, const struct object *object);
