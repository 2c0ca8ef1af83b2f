#include "actors/guest/elements/place.h"

#include "proto/text.h"

#define COORDINATES_SCREEN 0
#define COORDINATES_WINDOW 1
#define COORDINATES_PARENT 2
#define FAR_AWAY 1000000 /* what is hidden may be placed at INT_MIN */

static int coordinates_of(const struct node *node)
{
    /* GTK 4 knows no place on the screen, and Qt gets those in a window wrong. */
    return node->app->is_gtk4 ? COORDINATES_WINDOW : COORDINATES_SCREEN;
}

/* Swing adds a widget's place in its container to the place of its accessible parent. This gives
 * the container where the two differ, or else NULL. */
static const struct node *swing_container(const struct node *node)
{
    if (!node->app->is_swing || node->depth < 3)
        return NULL;
    if (text_is(node->parent->role->name, "page tab"))
        return node->parent->parent;
    return text_is(node->parent->role->name, "popup menu") ? node->parent : NULL;
}

void place_ask_box(const struct node *node, const struct object *object, bus_reply_fn *fn,
                   void *arg)
{
    bool relative = object == &node->object && swing_container(node);
    bus_call(object, ATSPI("Component"), "GetExtents", fn, arg, "u",
             relative ? COORDINATES_PARENT : coordinates_of(node));
}

void place_ask_child_at(const struct node *node, int x, int y, bus_reply_fn *fn, void *arg)
{
    bus_call(&node->object, ATSPI("Component"), "GetAccessibleAtPoint", fn, arg, "iiu",
             x - node->origin_x, y - node->origin_y, coordinates_of(node));
}

static int read_coordinate(DBusMessageIter *fields)
{
    int64_t number = bus_read_int(fields, 0);
    return (int)MAX(MIN(number, FAR_AWAY), -FAR_AWAY);
}

struct area place_read_box(const struct node *node, DBusMessageIter *value)
{
    DBusMessageIter fields;
    struct area box = {0};
    if (!bus_read_container(value, &fields))
        return box;
    box.x0 = node->origin_x + read_coordinate(&fields);
    box.y0 = node->origin_y + read_coordinate(&fields);
    box.x1 = box.x0 + read_coordinate(&fields);
    box.y1 = box.y0 + read_coordinate(&fields);
    return box;
}

void place_inherit(struct node *node)
{
    const struct node *parent = node->parent;
    node->origin_x = parent->origin_x;
    node->origin_y = parent->origin_y;
    node->in_root_pane = parent->in_root_pane;
    if (parent->depth < 1 || (parent->role->traits & ROLE_POPS_UP)) {
        node->clip = node->tree->screen;
        return;
    }
    bool clips = parent->depth == 1 || (parent->role->traits & ROLE_CLIPS);
    node->clip = clips && parent->shown ? area_common(parent->clip, parent->box) : parent->clip;
    node->window = parent->window;
}

static int size_misfit(struct area a, struct area b)
{
    return abs((a.x1 - a.x0) - (b.x1 - b.x0)) + abs((a.y1 - a.y0) - (b.y1 - b.y0));
}

/* How well an X window fits an app's top-level node; 0 for not at all. A toolkit may count the
 * window manager's frame in the size, or leave its own shadow out. */
static int likeness(const struct node *node, const struct window *window)
{
    const int tolerance = 160, title_worth = 2 * tolerance;
    int misfit = size_misfit(node->box, area_of_window(window));
    if (!node->app->is_gtk4)
        misfit += abs(node->box.x0 - window->x) + abs(node->box.y0 - window->y);
    int score = MAX(tolerance - misfit, 0) + (text_is(node->name, window->title) ? title_worth : 0);
    return score > 0 && window_pid(window->id) == node->app->pid ? score : 0;
}

static const struct window *find_window(const struct node *node)
{
    const struct window_list *windows = node->tree->windows;
    const struct window *found = NULL;
    int best = 1;
    for (size_t i = 0; i < windows->count; i++) {
        int score = likeness(node, &windows->items[i]);
        if (score >= best) {
            best = score;
            found = &windows->items[i];
        }
    }
    return found;
}

static void read_popups(struct tree *owner)
{
    owner->popups_read = true;
    AUTO_FREE xcb_query_tree_reply_t *tree = X11_REPLY(xcb_query_tree(x11(), x11_root()));
    for (size_t i = tree ? tree->children_len : 0; i-- > 0 && owner->popup_count < LIMIT_POPUPS;) {
        xcb_window_t id = xcb_query_tree_children(tree)[i];
        AUTO_FREE xcb_get_window_attributes_reply_t *state =
            X11_REPLY(xcb_get_window_attributes(x11(), id));
        if (!state || !state->override_redirect || state->map_state != XCB_MAP_STATE_VIEWABLE)
            continue;
        AUTO_FREE xcb_get_geometry_reply_t *place = X11_REPLY(xcb_get_geometry(x11(), id));
        if (place)
            owner->popups[owner->popup_count++] = (struct popup){
                window_pid(id),
                {place->x, place->y, place->x + place->width, place->y + place->height}};
    }
}

/* The app's topmost pop-up whose size is within `tolerance` of the node's; empty if there is none.
 */
static struct area find_popup(const struct node *node, int tolerance)
{
    struct tree *tree = node->tree;
    if (!tree->popups_read)
        read_popups(tree);
    for (size_t i = 0; i < tree->popup_count; i++)
        if (tree->popups[i].pid == node->app->pid &&
            size_misfit(tree->popups[i].box, node->box) <= tolerance)
            return tree->popups[i].box;
    return (struct area){0};
}

static struct area shifted(struct area area, int dx, int dy)
{
    return (struct area){area.x0 + dx, area.y0 + dy, area.x1 + dx, area.y1 + dy};
}

/* Moves the node, and all that will be found below it. */
static void centre_on(struct node *node, struct area target)
{
    int dx = (target.x0 + target.x1 - node->box.x0 - node->box.x1) / 2;
    int dy = (target.y0 + target.y1 - node->box.y0 - node->box.y1) / 2;
    node->origin_x += dx;
    node->origin_y += dy;
    node->box = shifted(node->box, dx, dy);
}

/* GTK 4 counts from inside the border of a window, and puts a popover where its button is. */
static void correct_gtk4(struct node *node)
{
    if (node->depth == 1 && node->window) {
        centre_on(node, area_of_window(node->window));
    } else if (node->depth > 2 && node->parent->parent->is_popover &&
               node->parent->child_count == 1) {
        centre_on(node, node->parent->box); /* 4.18 leaves the popover's padding out */
    } else {
        struct area popup = find_popup(node, 0);
        if (area_empty(popup) && text_is(node->role->name, "menu"))
            popup = find_popup(node, FAR_AWAY);
        if (area_empty(popup))
            return;
        centre_on(node, popup);
        node->is_popover = true;
        node->window = NULL;
        node->clip = node->tree->screen;
    }
}

/* LibreOffice leaves GTK's menu bar out of the places of its own widgets, but not of the GTK
 * widgets among them. Wherever one kind holds the other, a child has its parent's size and another
 * place. */
static void correct_root_pane(struct node *node)
{
    node->in_root_pane |= text_is(node->role->name, "root pane");
    if (node->in_root_pane && node->parent->shown && size_misfit(node->box, node->parent->box) == 0)
        centre_on(node, node->parent->box);
}

/* Swing has no place for a window without an owner, and adds the owner's to that of the others. */
static void correct_swing(struct node *node)
{
    const struct node *container = swing_container(node);
    if (container)
        node->box = shifted(node->box, container->box.x0, container->box.y0);
    else if (node->depth == 1)
        node->box = node->window ? area_of_window(node->window) : (struct area){0};
}

/* Qt says that a combo box's list shows even while that is closed. */
static bool is_closed_list(const struct node *node)
{
    return node->depth > 1 && text_is(node->role->name, "list") &&
           text_is(node->parent->role->name, "combo box") && area_empty(find_popup(node, FAR_AWAY));
}

bool place_correct(struct node *node)
{
    if (node->depth == 1) {
        node->window = find_window(node);
        /* Without a window it is a pop-up, but GTK 4 has none at this level. */
        if (node->window ? !node->window->visible : node->app->is_gtk4)
            return false;
    }
    if (node->app->is_swing)
        correct_swing(node);
    /* What lies within a combo box is its field, and does not pop up. */
    struct area within = area_common(node->box, node->parent->box);
    if (!node->window && size_misfit(within, node->box) == 0)
        node->window = node->parent->window;
    if (node->app->is_gtk4)
        correct_gtk4(node);
    else if (!node->app->is_swing)
        correct_root_pane(node);
    return !is_closed_list(node);
}
