#include "actors/guest/elements/report.h"

#include <wctype.h>

#include "actors/guest/elements/pending.h"
#include "proto/text.h"

struct report {
    const struct tree *tree;
    struct words terms;
    json_t *elements;
    size_t bytes;
    bool full;
};

static void add_lowered(struct buf *out, const char *text)
{
    uint32_t code_point;
    for (size_t left = text ? strlen(text) : 0, size; left > 0; text += size, left -= size) {
        size = utf8_decode(text, left, &code_point);
        if (size == 0)
            break;
        utf8_encode(out, (uint32_t)towlower(code_point));
    }
    buf_add_text(out, " ");
}

static void split_query(const char *query, struct words *terms)
{
    AUTO_BUF struct buf lowered = {0};
    add_lowered(&lowered, query);
    for (char *rest = lowered.data, *term; (term = strsep(&rest, " \t\r\n"));)
        if (*term)
            words_add(terms, term);
}

static bool matches(const struct node *node, const struct words *terms)
{
    AUTO_BUF struct buf text = {0};
    add_lowered(&text, node->role->name);
    add_lowered(&text, node->name);
    add_lowered(&text, node->value);
    for (size_t i = 0; i < terms->count; i++)
        if (!strstr(text.data, terms->items[i]))
            return false;
    return true;
}

static bool repeats(const struct node *node, const struct node *above)
{
    const char *text = node->name ? node->name : node->value;
    return above && text &&
           (text_is(above->name, text) || (above->value && strstr(above->value, text)));
}

/* Whether one window that lies above the node's own hides all of that area. */
static bool is_covered(const struct node *node, struct area area)
{
    const struct window_list *windows = node->tree->windows;
    if (!node->window)
        return false;
    for (const struct window *other = node->window + 1; other < windows->items + windows->count;
         other++)
        if (other->visible && area_holds(area_of_window(other), area.x0, area.y0) &&
            area_holds(area_of_window(other), area.x1 - 1, area.y1 - 1))
            return true;
    return false;
}

/* `above` is the nearest ancestor that was worth telling. */
static bool is_worth_telling(const struct node *node, const struct node *above, bool searching)
{
    unsigned traits = node->shown ? node->role->traits : ROLE_NOISE;
    if ((traits & ROLE_NOISE) || ((traits & ROLE_CAPTION) && repeats(node, above)))
        return false;
    if (node->depth == 1)
        return node->window || node->name;
    if (is_covered(node, area_common(node->box, node->clip)))
        return false;
    if (state_in(node->states, STATE_FOCUSED))
        return true;
    /* A sheet's hundreds of empty cells are there for whoever asks for one. */
    if ((traits & ROLE_CELL) && node->has_text && !node->value)
        return searching && node->name;
    return node->name || node->value || (traits & ROLE_CONTROL) ||
           state_in(node->states, STATE_EDITABLE);
}

static bool differs_only_in_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static json_t *describe(const struct node *node)
{
    struct area box = area_common(node->box, node->clip);
    json_t *states = state_names(node->states, node->role->traits & ROLE_CONTROL);
    int x = (box.x0 + box.x1) / 2, y = (box.y0 + box.y1) / 2;
    if (is_covered(node, (struct area){x, y, x + 1, y + 1}))
        json_array_append_new(states, json_string("covered"));
    bool has_value =
        node->value && !(node->name && differs_only_in_spaces(node->name, node->value));
    return JSON_OBJECT({"role", json_text(node->role->name)},
                       {"name", json_text(node->name ? node->name : "")},
                       {"value", has_value ? json_text(node->value) : NULL}, {"states", states},
                       {"box", JSON_ARRAY(json_integer(box.x0), json_integer(box.y0),
                                          json_integer(box.x1), json_integer(box.y1))});
}

static void add_element(struct report *report, const struct node *node)
{
    json_auto_t *element = describe(node);
    report->bytes += json_dumpb(element, NULL, 0, JSON_COMPACT);
    report->full =
        json_array_size(report->elements) == LIMIT_ELEMENTS || report->bytes > LIMIT_ELEMENTS_BYTES;
    if (!report->full)
        json_array_append(report->elements, element);
}

static void add_subtree(struct report *report, const struct node *node, const struct node *above)
{
    if (report->full)
        return;
    if (is_worth_telling(node, above, report->terms.count > 0)) {
        above = node;
        if (matches(node, &report->terms))
            add_element(report, node);
    }
    const struct node *child;
    TAILQ_FOREACH (child, &node->children, sibling)
        add_subtree(report, child, above);
}

/* NULL stands for the pop-ups, which no window manager knows of. False if there is nothing. */
static bool add_window(struct report *report, const struct window *window)
{
    bool found = false;
    const struct node *app, *top;
    TAILQ_FOREACH (app, &report->tree->root.children, sibling) {
        TAILQ_FOREACH (top, &app->children, sibling) {
            if (top->window == window) {
                add_subtree(report, top, NULL);
                found |= !TAILQ_EMPTY(&top->children);
            }
        }
    }
    return found;
}

static bool is_unresponsive(const struct tree *tree, const struct window *window)
{
    const struct node *app;
    TAILQ_FOREACH (app, &tree->root.children, sibling)
        if (bus_peer_silent(app->object.peer) && app->pid == window_pid(window->id))
            return true;
    return false;
}

static bool is_incomplete(const struct tree *tree, const struct window *window)
{
    const struct node *app, *top;
    TAILQ_FOREACH (app, &tree->root.children, sibling)
        TAILQ_FOREACH (top, &app->children, sibling)
            if (top->window == window && pending_page_below(top))
                return true;
    return false;
}

static void note_window(json_t *result, const char *key, const struct window *window)
{
    if (!json_object_get(result, key))
        JSON_PUT(result, {key, json_array()});
    json_array_append_new(json_object_get(result, key), json_text(window->title));
}

json_t *report_new(const struct tree *tree, const char *query)
{
    struct report report = {.tree = tree, .elements = json_array()};
    json_t *result = JSON_OBJECT({"elements", report.elements});
    split_query(query, &report.terms);
    add_window(&report, NULL);
    for (size_t i = tree->windows->count; i-- > 0;) {
        const struct window *window = &tree->windows->items[i];
        bool found = add_window(&report, window);
        if (!window->visible || window->kind == WINDOW_DOCK || window->kind == WINDOW_DESKTOP)
            continue;
        if (is_unresponsive(tree, window))
            note_window(result, "unresponsive", window);
        else if (!found)
            note_window(result, "without_elements", window);
        else if (is_incomplete(tree, window))
            note_window(result, "incomplete", window);
    }
    JSON_PUT(result, {"truncated", json_boolean(report.full || tree->incomplete)});
    words_free(&report.terms);
    return result;
}
