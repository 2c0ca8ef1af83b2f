#include "actors/guest/elements/tree.h"

#include "actors/guest/elements/content.h"
#include "actors/guest/elements/place.h"
#include "actors/guest/elements/sweep.h"
#include "proto/text.h"

/* A table makes its cells only when asked, and may freeze over it: a spreadsheet claims two
 * thousand million. Other containers, such as a long web page, have their children at hand. */
#define LIMIT_LISTED_CELLS 500
#define LIMIT_LISTED_CHILDREN 10000

static void read_children(struct node *node);

/* A node's questions go out in rounds, and `next` runs when a round has been answered. */
static void await(struct node *node, int answers, void (*next)(struct node *node))
{
    node->awaited = answers;
    node->next = next;
}

static void answered(struct node *node)
{
    if (--node->awaited == 0)
        node->next(node);
}

static void on_box(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    node->box = place_read_box(node, value);
    answered(node);
}

static void on_role(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    node->role = role_numbered(bus_read_int(value, -1));
    answered(node);
}

static void on_name(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    content_set_name(node, bus_read_text(value));
    answered(node);
}

static void on_child_count(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    node->child_count = bus_read_int(value, 0);
    answered(node);
}

static void on_states(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    DBusMessageIter halves;
    if (bus_read_container(value, &halves)) {
        node->states = (uint32_t)bus_read_int(&halves, 0);
        node->states |= (uint64_t)(uint32_t)bus_read_int(&halves, 0) << 32;
    }
    answered(node);
}

static void on_described(struct node *node)
{
    if (!place_correct(node))
        return;
    /* A container with no extent of its own may still have children that show. */
    node->shown = !area_empty(area_common(node->box, node->clip));
    if (node->shown)
        content_read(node);
    if (node->shown || (area_empty(node->box) && !(node->role->traits & ROLE_CLIPS)))
        read_children(node);
}

static void on_state_known(struct node *node)
{
    /* GTK 4 hardly ever says "showing". */
    if (!state_in(node->states, node->app->is_gtk4 ? STATE_VISIBLE : STATE_SHOWING))
        return;
    await(node, 4, on_described);
    place_ask_box(node, &node->object, on_box, node);
    bus_call(&node->object, ATSPI("Accessible"), "GetRole", on_role, node, "");
    bus_get(&node->object, ATSPI("Accessible"), "Name", on_name, node);
    bus_get(&node->object, ATSPI("Accessible"), "ChildCount", on_child_count, node);
}

static void on_toolkit(void *arg, DBusMessageIter *value)
{
    struct node *app = arg;
    const char *toolkit = bus_read_text(value);
    app->is_swing = text_starts(toolkit, "J2SE");
    app->is_gtk4 = text_is(toolkit, "GTK"); /* earlier ones say "gtk" or "GAIL" */
    answered(app);
}

static void on_pid(void *arg, DBusMessageIter *value)
{
    struct node *app = arg;
    app->pid = (pid_t)bus_read_int(value, 0);
    answered(app);
}

static void read_app(struct node *app)
{
    const struct object daemon = {bus_peer(DBUS_SERVICE_DBUS), DBUS_PATH_DBUS};
    app->app = app;
    await(app, 3, read_children);
    bus_call(&daemon, DBUS_INTERFACE_DBUS, "GetConnectionUnixProcessID", on_pid, app, "s",
             bus_peer_name(app->object.peer));
    bus_get(&app->object, ATSPI("Application"), "ToolkitName", on_toolkit, app);
    bus_get(&app->object, ATSPI("Accessible"), "ChildCount", on_child_count, app);
}

static bool admit(struct node *parent, const struct object *object)
{
    struct tree *tree = parent->tree;
    AUTO_FREE char *key = xformat("%s%s", bus_peer_name(object->peer), object->path);
    if (json_object_get(tree->visited, key))
        return false;
    if (json_object_size(tree->visited) >= LIMIT_ELEMENTS_VISITED ||
        parent->depth >= LIMIT_ELEMENT_DEPTH) {
        tree->incomplete = true;
        return false;
    }
    JSON_PUT(tree->visited, {key, json_true()});
    return true;
}

struct node *tree_visit(struct node *parent, const struct object *object)
{
    if (!admit(parent, object))
        return NULL;
    struct node *node = xalloc(sizeof(*node));
    *node = (struct node){
        .tree = parent->tree,
        .parent = parent,
        .app = parent->app,
        .object = {object->peer, xstrdup(object->path)},
        .depth = parent->depth + 1,
    };
    TAILQ_INIT(&node->children);
    TAILQ_INSERT_TAIL(&parent->children, node, sibling);
    place_inherit(node);
    if (node->depth == 0) {
        read_app(node);
    } else {
        await(node, 1, on_state_known);
        bus_call(&node->object, ATSPI("Accessible"), "GetState", on_states, node, "");
    }
    return node;
}

static void on_children(void *arg, DBusMessageIter *value)
{
    DBusMessageIter items;
    if (!bus_read_container(value, &items))
        return;
    while (bus_has_more(&items)) {
        struct object child;
        if (bus_read_object(&items, &child))
            tree_visit(arg, &child);
    }
}

static void list_children(struct node *node)
{
    bus_call(&node->object, ATSPI("Accessible"), "GetChildren", on_children, node, "");
}

static void read_children(struct node *node)
{
    /* Swing lists a menu's items again in its pop-up, and only there can they be placed. */
    if (node->app->is_swing && node->depth > 0 && text_is(node->role->name, "menu"))
        return;
    bool made_on_demand = state_in(node->states, STATE_MANAGES_DESCENDANTS);
    int64_t limit = made_on_demand ? LIMIT_LISTED_CELLS : LIMIT_LISTED_CHILDREN;
    /* A negative count is one that overflowed. */
    if (node->child_count > limit || node->child_count < 0) {
        sweep_start(node);
        node->tree->incomplete |= !made_on_demand; /* browsers only guess what is at a point */
    } else if (node->child_count > 0) {
        list_children(node);
    }
}

void tree_read(struct tree *tree, int64_t deadline_ms)
{
    tree->visited = json_object();
    tree->root = (struct node){
        .tree = tree,
        .object = {bus_peer(ATSPI("Registry")), xstrdup("/org/a11y/atspi/accessible/root")},
        .depth = -1,
    };
    TAILQ_INIT(&tree->root.children);
    list_children(&tree->root);
    if (!bus_run(deadline_ms) || bus_peer_silent(tree->root.object.peer))
        tree->incomplete = true;
}

static void clear_node(struct node *node)
{
    struct node *child, *next;
    TAILQ_FOREACH_SAFE (child, &node->children, sibling, next) {
        clear_node(child);
        free(child);
    }
    free(node->object.path);
    free(node->name);
    free(node->value);
}

void tree_free(struct tree *tree)
{
    sweep_free(tree);
    clear_node(&tree->root);
    json_decref(tree->visited);
}
