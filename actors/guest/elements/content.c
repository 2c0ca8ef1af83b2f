#include "actors/guest/elements/content.h"

#include "proto/text.h"

#define EMBEDDED_OBJECT "\xef\xbf\xbc"
#define ELLIPSIS "\xe2\x80\xa6"
#define RELATION_LABELLED_BY 2

/* The text without the marks of embedded objects, and cut to the limit. NULL if it is blank. */
static char *tidy(const char *text)
{
    AUTO_BUF struct buf kept = {0};
    while (*text && kept.size <= LIMIT_ELEMENT_TEXT_BYTES) {
        if (text_starts(text, EMBEDDED_OBJECT))
            text += strlen(EMBEDDED_OBJECT);
        else
            buf_add(&kept, text++, 1);
    }
    if (strspn(buf_text(&kept), " \t\r\n") == kept.size)
        return NULL;
    if (kept.size > LIMIT_ELEMENT_TEXT_BYTES) {
        buf_truncate(&kept, utf8_prefix(kept.data, kept.size, LIMIT_ELEMENT_TEXT_BYTES));
        buf_add_text(&kept, ELLIPSIS);
    }
    return buf_take(&kept);
}

void content_set_name(struct node *node, const char *name)
{
    /* GTK 4 falls back on the name of the widget's class. */
    if (node->app->is_gtk4 && (text_starts(name, "Gtk") || text_starts(name, "Adw")))
        return;
    node->name = tidy(name);
    /* Menus pad their labels. */
    for (size_t end = node->name ? strlen(node->name) : 0; end > 0 && node->name[end - 1] == ' ';)
        node->name[--end] = '\0';
}

static void on_text(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    node->value = tidy(bus_read_text(value));
}

/* Not every toolkit takes an end that lies beyond the text. */
static void on_length(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    int64_t length = bus_read_int(value, 0);
    if (length > 0)
        bus_call(&node->object, ATSPI("Text"), "GetText", on_text, node, "ii", 0,
                 (int)MIN(length, LIMIT_ELEMENT_TEXT_BYTES + 1));
}

static void on_number(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    double number;
    if (bus_read_double(value, &number))
        node->value = xformat("%.10g", number);
}

static void on_choice(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    struct object choice;
    if (bus_read_object(value, &choice))
        bus_get(&choice, ATSPI("Accessible"), "Name", on_text, node);
}

/* In a browser, it is a combo box's closed menu that knows what is chosen. */
static void on_menu(void *arg, DBusMessageIter *value)
{
    struct object menu;
    if (bus_read_object(value, &menu))
        bus_call(&menu, ATSPI("Selection"), "GetSelectedChild", on_choice, arg, "i", 0);
}

static void on_other_name(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    if (!node->name)
        content_set_name(node, bus_read_text(value));
}

static void ask_label(struct node *node, const struct object *label)
{
    bus_get(label, ATSPI("Accessible"), "Name", on_other_name, node);
    if (node->app->is_gtk4) /* in 4.18, the label of a menu's item has only a text */
        bus_call(label, ATSPI("Text"), "GetText", on_other_name, node, "ii", 0,
                 LIMIT_ELEMENT_TEXT_BYTES);
}

static void on_relations(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    DBusMessageIter relations, fields, targets;
    struct object label;
    bool listed = bus_read_container(value, &relations);
    while (listed && bus_read_container(&relations, &fields))
        if (bus_read_int(&fields, 0) == RELATION_LABELLED_BY &&
            bus_read_container(&fields, &targets) && bus_read_object(&targets, &label))
            ask_label(node, &label);
    /* A button with only an icon has its tool tip here. */
    bus_get(&node->object, ATSPI("Accessible"), "Description", on_other_name, node);
}

/* An interface is asked only of those that have it, or GTK would log a warning for each. */
static void on_interfaces(void *arg, DBusMessageIter *value)
{
    struct node *node = arg;
    DBusMessageIter names;
    bool has_number = false, has_choice = false, listed = bus_read_container(value, &names);
    while (listed && bus_has_more(&names)) {
        const char *name = bus_read_text(&names);
        node->has_text |= text_is(name, ATSPI("Text"));
        has_number |= text_is(name, ATSPI("Value"));
        has_choice |= text_is(name, ATSPI("Selection"));
    }
    if (has_number && (node->role->traits & ROLE_RANGE))
        bus_get(&node->object, ATSPI("Value"), "CurrentValue", on_number, node);
    else if (node->has_text && !(node->role->traits & ROLE_SECRET))
        bus_get(&node->object, ATSPI("Text"), "CharacterCount", on_length, node);
    if (!has_choice && node->child_count > 0 && text_is(node->role->name, "combo box"))
        bus_call(&node->object, ATSPI("Accessible"), "GetChildAtIndex", on_menu, node, "i", 0);
}

void content_read(struct node *node)
{
    bus_call(&node->object, ATSPI("Accessible"), "GetInterfaces", on_interfaces, node, "");
    if (!node->name &&
        ((node->role->traits & ROLE_CONTROL) || state_in(node->states, STATE_EDITABLE)))
        bus_call(&node->object, ATSPI("Accessible"), "GetRelationSet", on_relations, node, "");
}
