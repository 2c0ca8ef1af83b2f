#include "actors/guest/x11/window.h"

#include <xcb/res.h>

#include "actors/guest/x11/question.h"
#include "proto/text.h"

#define FRAME_DEPTH 3 /* how far below its frame a window manager may put a window */
#define MAX_TREE_DEPTH 64
#define MAX_PROTOCOLS 32

static char *text_from(const char *bytes, size_t size, bool latin1)
{
    struct buf text = {0};
    if (!latin1)
        utf8_repair(&text, bytes, size);
    for (size_t i = 0; latin1 && i < size; i++)
        utf8_encode(&text, (unsigned char)bytes[i]);
    return buf_take(&text);
}

static char *read_title(xcb_window_t id)
{
    AUTO_BUF struct buf bytes = {0};
    xcb_atom_t type = x11_property(id, x11_atom(ATOM_NET_WM_NAME), LIMIT_WINDOW_TEXT_BYTES, &bytes);
    if (type == XCB_NONE)
        type = x11_property(id, XCB_ATOM_WM_NAME, LIMIT_WINDOW_TEXT_BYTES, &bytes);
    return text_from(buf_text(&bytes), bytes.size, type == XCB_ATOM_STRING);
}

static void read_class(struct window *window)
{
    AUTO_BUF struct buf bytes = {0};
    x11_property(window->id, XCB_ATOM_WM_CLASS, LIMIT_WINDOW_TEXT_BYTES, &bytes);
    const char *instance = buf_text(&bytes);
    const char *class_name = instance + MIN(strlen(instance) + 1, bytes.size);
    window->instance = text_from(instance, strlen(instance), false);
    window->class_name = text_from(class_name, strlen(class_name), false);
}

enum window_kind window_kind(xcb_window_t id)
{
    static const struct {
        enum atom type;
        enum window_kind kind;
    } kinds[] = {
        {ATOM_NET_WM_WINDOW_TYPE_DIALOG, WINDOW_DIALOG},
        {ATOM_NET_WM_WINDOW_TYPE_SPLASH, WINDOW_SPLASH},
        {ATOM_NET_WM_WINDOW_TYPE_DOCK, WINDOW_DOCK},
        {ATOM_NET_WM_WINDOW_TYPE_DESKTOP, WINDOW_DESKTOP},
    };
    xcb_atom_t type = x11_property_number(id, x11_atom(ATOM_NET_WM_WINDOW_TYPE));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (type == x11_atom(kinds[i].type))
            return kinds[i].kind;
    return WINDOW_NORMAL;
}

static void add_window(struct window_list *list, xcb_window_t id, bool managed)
{
    xcb_get_window_attributes_cookie_t asked_state = xcb_get_window_attributes(x11(), id);
    xcb_get_geometry_cookie_t asked_size = xcb_get_geometry(x11(), id);
    xcb_translate_coordinates_cookie_t asked_place =
        xcb_translate_coordinates(x11(), id, x11_root(), 0, 0);
    AUTO_FREE xcb_get_window_attributes_reply_t *state = X11_REPLY(asked_state);
    AUTO_FREE xcb_get_geometry_reply_t *size = X11_REPLY(asked_size);
    AUTO_FREE xcb_translate_coordinates_reply_t *place = X11_REPLY(asked_place);
    if (!state || !size || !place)
        return;
    bool visible = state->map_state == XCB_MAP_STATE_VIEWABLE;
    if (!managed && (!visible || state->override_redirect))
        return;

    list->items = xrealloc(list->items, (list->count + 1) * sizeof(*list->items));
    struct window *window = &list->items[list->count++];
    *window = (struct window){
        .id = id,
        .title = read_title(id),
        .kind = window_kind(id),
        .visible = visible,
        .x = place->dst_x,
        .y = place->dst_y,
        .width = size->width,
        .height = size->height,
    };
    read_class(window);
}

static void add_children_of_root(struct window_list *list)
{
    AUTO_FREE xcb_query_tree_reply_t *tree = X11_REPLY(xcb_query_tree(x11(), x11_root()));
    for (size_t i = 0; tree && i < tree->children_len && list->count < LIMIT_WINDOWS; i++)
        add_window(list, xcb_query_tree_children(tree)[i], false);
}

void window_list_read(struct window_list *list)
{
    const size_t limit = LIMIT_WINDOWS * sizeof(xcb_window_t);
    AUTO_BUF struct buf ids = {0};
    window_list_free(list);
    x11_property(x11_root(), x11_atom(ATOM_NET_CLIENT_LIST_STACKING), limit, &ids);

    /* The manager may write the two lists at different times, and this one decides who is in. */
    AUTO_BUF struct buf members = {0};
    x11_property(x11_root(), x11_atom(ATOM_NET_CLIENT_LIST), limit, &members);
    const struct buf *chosen = ids.size == members.size ? &ids : &members;
    for (size_t i = 0; i < chosen->size / sizeof(xcb_window_t); i++)
        add_window(list, ((const xcb_window_t *)chosen->data)[i], true);
    if (list->count == 0 && window_manager() == XCB_NONE)
        add_children_of_root(list);
}

void window_list_free(struct window_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].title);
        free(list->items[i].class_name);
        free(list->items[i].instance);
    }
    free(list->items);
    *list = (struct window_list){0};
}

/* The server knows its local clients' pids, also for toolkits that publish none. */
pid_t window_pid(xcb_window_t id)
{
    if (x11_has_extension(&xcb_res_id)) {
        const xcb_res_client_id_spec_t spec = {id, XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID};
        AUTO_FREE xcb_res_query_client_ids_reply_t *reply =
            X11_REPLY(xcb_res_query_client_ids(x11(), 1, &spec));
        if (reply && reply->num_ids > 0)
            return (pid_t)*xcb_res_client_id_value_value(
                xcb_res_query_client_ids_ids_iterator(reply).data);
    }
    return (pid_t)x11_property_number(id, x11_atom(ATOM_NET_WM_PID));
}

static bool is_managed(xcb_window_t id)
{
    AUTO_BUF struct buf state = {0};
    return x11_property(id, x11_atom(ATOM_WM_STATE), 4, &state) != XCB_NONE;
}

void window_list_name(struct window_list *list, xcb_window_t id)
{
    window_list_free(list);
    enum window_kind kind = id ? window_kind(id) : WINDOW_DESKTOP;
    if (kind == WINDOW_DOCK || kind == WINDOW_DESKTOP)
        return;
    xcb_window_t manager = is_managed(id) ? XCB_NONE : window_manager();
    if (manager && window_pid(manager) == window_pid(id))
        return;
    list->items = xalloc(sizeof(*list->items));
    list->items[list->count++] = (struct window){.id = id, .title = read_title(id), .kind = kind};
    read_class(list->items);
}

xcb_window_t window_frame(xcb_window_t id)
{
    for (int depth = 0; id && depth < MAX_TREE_DEPTH; depth++) {
        AUTO_FREE xcb_query_tree_reply_t *tree = QUESTION_ASK(QUESTION_TREE, id);
        if (tree && tree->parent == x11_root())
            return id;
        id = tree ? tree->parent : XCB_NONE;
    }
    return XCB_NONE;
}

static xcb_window_t find_managed(xcb_window_t id, int depth)
{
    if (is_managed(id))
        return id;
    if (depth == 0)
        return XCB_NONE;
    AUTO_FREE xcb_query_tree_reply_t *tree = QUESTION_ASK(QUESTION_TREE, id);
    for (size_t i = tree ? tree->children_len : 0; i-- > 0;) {
        xcb_window_t found = find_managed(xcb_query_tree_children(tree)[i], depth - 1);
        if (found)
            return found;
    }
    return XCB_NONE;
}

xcb_window_t window_in_frame(xcb_window_t frame)
{
    xcb_window_t found = find_managed(frame, FRAME_DEPTH);
    return found ? found : frame;
}

xcb_window_t window_focused(void)
{
    AUTO_FREE xcb_get_input_focus_reply_t *focus = QUESTION_ASK(QUESTION_FOCUS);
    if (!focus || focus->focus == XCB_NONE)
        return XCB_NONE;
    if (focus->focus == XCB_INPUT_FOCUS_POINTER_ROOT || focus->focus == x11_root()) {
        xcb_window_t frame = window_frame_at_pointer();
        return frame ? window_in_frame(frame) : XCB_NONE;
    }
    /* Toolkits give the focus to a hidden child of their top-level window. */
    xcb_window_t id = focus->focus;
    for (int depth = 0; depth < MAX_TREE_DEPTH && !is_managed(id); depth++) {
        AUTO_FREE xcb_query_tree_reply_t *tree = QUESTION_ASK(QUESTION_TREE, id);
        if (!tree)
            return XCB_NONE;
        if (tree->parent == x11_root())
            break;
        id = tree->parent;
    }
    return id;
}

xcb_window_t window_frame_at_pointer(void)
{
    AUTO_FREE xcb_query_pointer_reply_t *pointer = QUESTION_ASK(QUESTION_POINTER);
    return pointer ? pointer->child : XCB_NONE;
}

bool window_has_protocol(xcb_window_t id, enum atom protocol)
{
    AUTO_BUF struct buf protocols = {0};
    x11_property(id, x11_atom(ATOM_WM_PROTOCOLS), MAX_PROTOCOLS * sizeof(xcb_atom_t), &protocols);
    for (size_t i = 0; i < protocols.size / sizeof(xcb_atom_t); i++)
        if (((const xcb_atom_t *)protocols.data)[i] == x11_atom(protocol))
            return true;
    return false;
}

void window_send_protocol(xcb_window_t id, enum atom protocol, uint32_t time)
{
    const xcb_client_message_event_t message = {
        .response_type = XCB_CLIENT_MESSAGE,
        .format = 32,
        .window = id,
        .type = x11_atom(ATOM_WM_PROTOCOLS),
        .data.data32 = {x11_atom(protocol), time, protocol == ATOM_NET_WM_PING ? id : 0},
    };
    xcb_send_event(x11(), false, id, XCB_EVENT_MASK_NO_EVENT, (const char *)&message);
}

/* GTK and Qt pace their resizing too, but they also name a leader for their windows. */
bool window_is_chromium(xcb_window_t id)
{
    return !x11_property_number(id, x11_atom(ATOM_WM_CLIENT_LEADER)) &&
           window_has_protocol(id, ATOM_NET_WM_SYNC_REQUEST);
}

bool window_is_gtk_chooser(xcb_window_t id)
{
    static const char wanted[] = "GtkFileChooserDialog";
    AUTO_BUF struct buf role = {0};
    x11_property(id, x11_atom(ATOM_WM_WINDOW_ROLE), sizeof(wanted), &role);
    return text_is(role.data, wanted);
}

xcb_window_t window_manager(void)
{
    return x11_property_number(x11_root(), x11_atom(ATOM_NET_SUPPORTING_WM_CHECK));
}
