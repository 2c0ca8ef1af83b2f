#include "actors/guest/elements/sweep.h"

#include "actors/guest/elements/place.h"

#define INSET 2         /* clear of borders and grid lines */
#define BLIND_STEP_X 48 /* where nothing was found */
#define BLIND_STEP_Y 12

/* Moves along one row. Rows run side by side, each begun by the first answer of the one above. */
struct probe {
    SLIST_ENTRY(probe) link;
    struct node *container;
    struct area bounds;
    int x, y;
    bool began_next_row;
    struct object found;
};

static void start_row(struct node *container, int y);
static void on_found(void *arg, DBusMessageIter *value);

static void ask(struct probe *probe)
{
    place_ask_child_at(probe->container, probe->x, probe->y, on_found, probe);
}

static void advance(struct probe *probe, struct area box)
{
    bool hit = area_holds(box, probe->x, probe->y);
    if (!probe->began_next_row)
        start_row(probe->container, hit ? box.y1 + INSET : probe->y + BLIND_STEP_Y);
    probe->began_next_row = true;
    probe->x = hit ? box.x1 + INSET : probe->x + BLIND_STEP_X;
    if (probe->x < probe->bounds.x1)
        ask(probe);
}

static int reading_order(struct area a, struct area b)
{
    return a.y0 != b.y0 ? a.y0 - b.y0 : a.x0 - b.x0;
}

/* An app may make a new object each time that it is asked for a cell, so places tell them apart. */
static void adopt(struct node *container, const struct object *object, struct area box)
{
    struct node *later = TAILQ_FIRST(&container->children);
    while (later && reading_order(later->found_at, box) < 0)
        later = TAILQ_NEXT(later, sibling);
    if (later && reading_order(later->found_at, box) == 0)
        return;
    struct node *child = tree_visit(container, object);
    if (!child)
        return;
    child->found_at = box;
    if (later) {
        TAILQ_REMOVE(&container->children, child, sibling);
        TAILQ_INSERT_BEFORE(later, child, sibling);
    }
}

static void on_box(void *arg, DBusMessageIter *value)
{
    struct probe *probe = arg;
    struct area box = place_read_box(probe->container, value);
    if (!area_empty(box))
        adopt(probe->container, &probe->found, box);
    advance(probe, box);
}

static void on_found(void *arg, DBusMessageIter *value)
{
    struct probe *probe = arg;
    struct object found;
    if (!bus_read_object(value, &found) || strcmp(found.path, probe->container->object.path) == 0) {
        advance(probe, (struct area){0});
        return;
    }
    free(probe->found.path);
    probe->found = (struct object){found.peer, xstrdup(found.path)};
    place_ask_box(probe->container, &probe->found, on_box, probe);
}

static void start_row(struct node *container, int y)
{
    struct area bounds = area_common(container->box, container->clip);
    if (y >= bounds.y1)
        return;
    struct probe *probe = xalloc(sizeof(*probe));
    *probe =
        (struct probe){.container = container, .bounds = bounds, .x = bounds.x0 + INSET, .y = y};
    SLIST_INSERT_HEAD(&container->tree->probes, probe, link);
    ask(probe);
}

void sweep_start(struct node *container)
{
    if (container->shown)
        start_row(container, area_common(container->box, container->clip).y0 + INSET);
}

void sweep_free(struct tree *tree)
{
    while (!SLIST_EMPTY(&tree->probes)) {
        struct probe *probe = SLIST_FIRST(&tree->probes);
        SLIST_REMOVE_HEAD(&tree->probes, link);
        free(probe->found.path);
        free(probe);
    }
}
