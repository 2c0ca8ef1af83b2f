#include "actors/guest/app/app.h"

#include <ctype.h>
#include <stdio.h>

#include "actors/guest/protocol/home.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "proto/text.h"

#define LIMIT_LAST_OUTPUT_BYTES 600

struct app app;

bool app_open(const char *name, const json_t *hello, struct error *err)
{
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(hello, "apps"), index, entry)
        if (text_is(json_get_text(entry, "name", NULL), name))
            app.declaration = json_incref(json_object_get(entry, "declaration"));
    if (!app.declaration)
        return error_set(err, ERROR_FAILED, "there is no app %s", name);
    app.name = name;
    app.launch = json_object_get(app.declaration, "launch");
    app.clock_ms = loop_now_ms();
    home_read_paths(json_object_get(app.declaration, "paths"), &app.paths);
    app_refresh();
    return true;
}

void app_refresh(void)
{
    json_auto_t *state = link_call("app", NULL, NULL);
    app.launches = (int)json_get_int(state, "launches", 0);
    app.pid = (pid_t)json_get_int(state, "pid", 0);
    app.scripted = json_get_bool(state, "scripted");
    app.running = json_get_bool(state, "running");
    snprintf(app.failure, sizeof(app.failure), "%s", json_get_text(state, "failure", ""));
    if (app.launches > 0)
        app.clock_ms = json_get_int(state, "launched_ms", 0);
}

bool app_launch(json_t *arguments, struct error *err)
{
    json_auto_t *answer =
        link_call("launch", JSON_OBJECT({"arguments", json_incref(arguments)}), err);
    if (!answer)
        return false;
    app_refresh();
    /* The marks are for other programs. Without them, on a full disk, the app still runs. */
    AUTO_FREE char *mark = xformat(LAYOUT_MARKS "/%s", app.name);
    AUTO_FREE char *pid_file = app_state_path("app.pid");
    AUTO_FREE char *pid = xformat("%d\n", (int)app.pid);
    file_write(AT_FDCWD, mark, "", 0, 0644, NULL);
    file_write(AT_FDCWD, pid_file, pid, strlen(pid), 0644, NULL);
    return true;
}

static void choose_listed(struct process_list *list, const json_t *pids)
{
    for (size_t i = 0; i < json_array_size(pids); i++)
        process_choose(list, (pid_t)json_integer_value(json_array_get(pids, i)));
}

void app_choose(struct process_list *list, bool with_services)
{
    json_auto_t *state = link_call("app", NULL, NULL);
    choose_listed(list, json_object_get(state, "pids"));
    if (with_services)
        choose_listed(list, json_object_get(state, "service_pids"));
}

json_t *app_list_others(void)
{
    json_auto_t *answer = link_call("others", NULL, NULL);
    return json_member(answer, "pids");
}

void app_hold_services(bool held)
{
    json_decref(link_call("hold", JSON_OBJECT({"held", json_boolean(held)}), NULL));
}

char *app_last_output(void)
{
    json_auto_t *tail = link_call("tail", JSON_OBJECT({"program", json_text(app.name)}), NULL);
    const json_t *value = json_object_get(tail, "text");
    const char *text = json_get_text(tail, "text", "");
    size_t size = json_string_length(value);
    struct buf line = {0};
    bool gap = false;
    for (size_t i = size - MIN(size, LIMIT_LAST_OUTPUT_BYTES); i < size; i++) {
        bool blank = text[i] == ' ' || iscntrl((unsigned char)text[i]);
        if (!blank)
            buf_format(&line, "%s%c", gap && line.size > 0 ? " " : "", text[i]);
        gap = blank;
    }
    return buf_take(&line);
}

char *app_state_path(const char *name)
{
    return xformat(LAYOUT_STATES "/%s/%s", app.name, name);
}
