#include "actors/guest/app/session.h"

#include "actors/guest/app/app.h"
#include "actors/guest/system/drawn.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/x11/window.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define LIMIT_NAMED_WINDOWS 5

/* The bus starts each of them again when it is next needed. */
static const char *const settings_daemons[] = {"dconf-service", "xfconfd", "gconfd-2"};
static const char *const match_keys[] = {"class", "instance", "title"};

static struct {
    const json_t *match;
    struct x11_listener listener;
    struct timer news;
    loop_fn *on_change;

    xcb_window_t older[LIMIT_WINDOWS]; /* open at the last launch, and still */
    size_t older_count;
    bool had_window; /* since the last launch */
    xcb_window_t opening, ready;
    struct drawn_wait drawn;
} session;

static void on_event(UNUSED void *arg, const xcb_generic_event_t *event)
{
    int type = x11_event_type(event);
    xcb_atom_t property = x11_changed_property(event);
    if (type == XCB_MAP_NOTIFY || property == x11_atom(ATOM_NET_CLIENT_LIST) ||
        property == x11_atom(ATOM_NET_WM_NAME) || property == x11_atom(ATOM_WM_STATE) ||
        property == XCB_ATOM_WM_NAME || property == XCB_ATOM_WM_CLASS)
        timer_start(&session.news, 0, session.on_change, NULL);
}

static void on_event_before_manager(void *managed, const xcb_generic_event_t *event)
{
    *(bool *)managed |= x11_changed_property(event) == x11_atom(ATOM_NET_SUPPORTING_WM_CHECK);
}

bool session_open(loop_fn *on_change, struct error *err)
{
    if (!x11_open(err))
        return false;
    bool managed = window_manager() != XCB_NONE;
    x11_listen(&session.listener, on_event_before_manager, &managed);
    while (!managed)
        loop_turn();
    session.match = json_object_get(app.launch, "window");
    session.on_change = on_change;
    x11_listen(&session.listener, on_event, NULL);
    return true;
}

bool session_add_launcher(struct error *err)
{
    AUTO_FREE char *path = xformat(LAYOUT_LAUNCHERS "/agentenv-app-%s.desktop", app.name);
    AUTO_FREE char *entry =
        xformat("[Desktop Entry]\nType=Application\nName=%s\n"
                "Exec=" COMPUTER_GUEST_PROGRAM " launch %s\nCategories=Other;\n",
                app.name, app.name);
    return (file_make_folders(AT_FDCWD, LAYOUT_LAUNCHERS, 0755, err) &&
            file_write(AT_FDCWD, path, entry, strlen(entry), 0644, err)) ||
           error_prefix(err, "its launcher cannot be written");
}

/* The window of a process that has just ended may stay listed for a moment. */
static bool has_owner(const struct window *window)
{
    struct process owner;
    pid_t pid = window_pid(window->id);
    return pid == 0 || process_read(pid, &owner);
}

static bool is_of_an_app(const struct window *window)
{
    return (window->kind == WINDOW_NORMAL || window->kind == WINDOW_DIALOG) && has_owner(window);
}

static bool matches(const struct window *window)
{
    const char *values[] = {window->class_name, window->instance, window->title};
    for (size_t i = 0; i < COUNT_OF(match_keys); i++)
        if (!text_is(values[i], json_get_text(session.match, match_keys[i], values[i])))
            return false;
    return is_of_an_app(window);
}

bool session_launch(json_t *arguments, struct error *err)
{
    AUTO_WINDOWS struct window_list list = {0};
    window_list_read(&list);
    if (!app_launch(arguments, err))
        return false;
    drawn_wait_stop(&session.drawn);
    session.opening = session.ready = XCB_NONE;
    session.had_window = false;
    session.older_count = 0;
    for (size_t i = 0; i < list.count; i++)
        if (is_of_an_app(&list.items[i]))
            session.older[session.older_count++] = list.items[i].id;
    return true;
}

static bool is_listed(const struct window_list *list, xcb_window_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return true;
    return false;
}

/* X gives the id of a window that has gone to a later one. */
static void forget_gone(const struct window_list *list)
{
    for (size_t i = session.older_count; i-- > 0;)
        if (!is_listed(list, session.older[i]))
            session.older[i] = session.older[--session.older_count];
    if (!is_listed(list, session.ready))
        session.ready = XCB_NONE;
}

static bool is_older(xcb_window_t id)
{
    for (size_t i = 0; i < session.older_count; i++)
        if (session.older[i] == id)
            return true;
    return false;
}

/* An app that allows one copy of itself may answer a second launch by raising its window. */
static bool launch_handed_over(void)
{
    AUTO_PROCESSES struct process_list list = {0};
    process_list_read(&list);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].session == app.pid)
            return false;
    return app.launches > 1;
}

/* Two apps may be one program, to which the later launch hands over before it ends. Where nothing
 * describes the window, that program must at least have one for each. */
static bool is_anothers(const struct window *window, const struct window_list *list,
                        const json_t *others)
{
    pid_t owner = json_array_size(others) > 0 ? window_pid(window->id) : 0;
    bool foreign = false;
    for (size_t i = 0; i < json_array_size(others); i++)
        foreign |= json_integer_value(json_array_get(others, i)) == owner;
    if (!foreign || app.running || *app.failure)
        return foreign;
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->items[i].kind == WINDOW_NORMAL && window_pid(list->items[i].id) == owner;
    return json_object_size(session.match) == 0 && count < 2;
}

static xcb_window_t pick_window(const struct window_list *list)
{
    json_auto_t *others = app_list_others();
    xcb_window_t older = XCB_NONE;
    for (size_t i = list->count; i-- > 0;) {
        const struct window *window = &list->items[i];
        if (!matches(window) || !(window->visible || session.had_window) ||
            is_anothers(window, list, others))
            continue;
        if (!is_older(window->id))
            return window->id;
        older = older ? older : window->id;
    }
    return older && (session.had_window || launch_handed_over()) ? older : XCB_NONE;
}

static void choose_app(UNUSED void *arg, struct process_list *list)
{
    app_choose(list, false);
}

static void on_drawn(UNUSED void *arg)
{
    AUTO_WINDOWS struct window_list list = {0};
    window_list_read(&list);
    xcb_window_t drawn = session.opening;
    session.opening = XCB_NONE;
    /* Another may have come to the front meanwhile, and then that is the one to wait for. */
    if (pick_window(&list) == drawn) {
        session.ready = drawn;
        session.had_window = true;
    }
    session.on_change(NULL);
}

/* A title or a class may be set after the window is mapped. */
static void follow_properties(const struct window_list *list)
{
    const uint32_t mask = XCB_EVENT_MASK_PROPERTY_CHANGE;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].kind != WINDOW_DOCK)
            xcb_change_window_attributes(x11(), list->items[i].id, XCB_CW_EVENT_MASK, &mask);
}

enum session_window session_look(void)
{
    if (session.opening)
        return SESSION_WINDOW_OPENING;
    AUTO_WINDOWS struct window_list list = {0};
    window_list_read(&list);
    follow_properties(&list);
    window_list_read(&list);
    forget_gone(&list);
    xcb_window_t window = pick_window(&list);
    if (!window)
        return session.had_window ? SESSION_WINDOW_CLOSED : SESSION_NO_WINDOW;
    if (session.ready)
        return SESSION_WINDOW_READY;
    session.opening = window;
    drawn_wait_start(&session.drawn, window, choose_app, on_drawn, NULL);
    return SESSION_WINDOW_OPENING;
}

char *session_describe_wanted(void)
{
    AUTO_WORDS struct words terms = {0};
    for (size_t i = 0; i < COUNT_OF(match_keys); i++)
        if (json_object_get(session.match, match_keys[i]))
            words_format(&terms, "%s '%s'", match_keys[i],
                         json_get_text(session.match, match_keys[i], ""));
    AUTO_FREE char *all = words_join(words_list(&terms), " and ");
    return terms.count > 0 ? xformat("window with %s", all) : xstrdup("new window");
}

char *session_describe_open(void)
{
    AUTO_WINDOWS struct window_list list = {0};
    AUTO_WORDS struct words named = {0};
    window_list_read(&list);
    for (size_t i = 0; i < list.count && named.count < LIMIT_NAMED_WINDOWS; i++)
        if (is_of_an_app(&list.items[i]))
            words_format(&named, "'%.80s' of class '%.80s'", list.items[i].title,
                         list.items[i].class_name);
    return words_join(words_list(&named), ", ");
}

void session_choose(struct process_list *list)
{
    AUTO_WINDOWS struct window_list windows = {0};
    window_list_read(&windows);
    /* A match with no key fits the windows of every app. */
    for (size_t i = 0; i < windows.count; i++)
        if (json_object_size(session.match) > 0 ? matches(&windows.items[i])
                                                : windows.items[i].id == session.ready)
            process_choose(list, window_pid(windows.items[i].id));
    for (size_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < COUNT_OF(settings_daemons); k++)
            list->items[i].chosen |= text_is(list->items[i].name, settings_daemons[k]);
}
