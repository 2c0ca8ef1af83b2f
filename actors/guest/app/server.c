/* The role `app`: one app's server. It listens only once the app is set up and, if it is a boot
 * app, launched. Whatever stops it before that goes to server.failure, and init tries again. */
#include <sys/prctl.h>
#include <unistd.h>

#include "actors/guest/app/app.h"
#include "actors/guest/app/ready.h"
#include "actors/guest/app/session.h"
#include "actors/guest/app/tasks.h"
#include "actors/guest/app/tools.h"
#include "actors/guest/protocol/card.h"
#include "actors/guest/protocol/data.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/roles.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"
#include "actors/runtime/link/socket.h"
#include "actors/runtime/process/job.h"
#include "proto/text.h"

#define LIMIT_SCRIPT_MS 120000

static void serve_launch(struct exchange *exchange, const json_t *params)
{
    tasks_serve_launch(exchange, json_get_int(params, "wait_ms", 0),
                       json_object_get(params, "arguments"));
}

static void serve_ready(struct exchange *exchange, UNUSED const json_t *params)
{
    ready_serve_once(exchange);
}

static void serve_status(struct exchange *exchange, const json_t *params)
{
    ready_serve(exchange, json_get_int(params, "wait_ms", 0));
}

static json_t *describe_app(void)
{
    return JSON_OBJECT({"launch", json_or_null(json_incref((json_t *)app.launch))},
                       {"paths", json_or_null(json_member(app.declaration, "paths"))});
}

static const struct extension app_extension = {
    .uri = "urn:agentenv:computer-app/v1",
    .description = "Launches the app, and says whether it is ready.",
    .describe = describe_app,
    .methods =
        METHODS({"launch", .serve = serve_launch}, {"ready", .verb = "GET", .serve = serve_ready}),
};

static const struct extension carrel_extension = {
    .uri = EXTENSION_CARREL,
    .description = "The same, with answers that are held until the app is ready.",
    .methods =
        METHODS({"launch",
                 .params = FIELDS({"wait_ms", FIELD_INT, BETWEEN(0, LIMIT_WAIT_MS)},
                                  {"arguments", FIELD_LIST, ITEM(FIELD_TEXT)}),
                 .serve = serve_launch},
                {"status", .params = FIELDS({"wait_ms", FIELD_INT, BETWEEN(0, LIMIT_WAIT_MS)}),
                 .serve = serve_status},
                {"rest", .serve = tasks_serve_rest}, {"quit", .serve = tasks_serve_quit}),
};

static void on_request(UNUSED void *arg, struct exchange *exchange)
{
    const char *path = exchange_path(exchange);
    if (text_is(path, CARD_DATA_PATH)) {
        tasks_serve_data(exchange);
    } else if (text_is(path, CARD_MCP_PATH)) {
        tools_serve_mcp(exchange);
    } else if (text_is(path, CARD_PATH)) {
        if (reply_needs_verb(exchange, "GET"))
            exchange_reply_json(
                exchange, HTTP_OK,
                card_new(app.name, tasks_operations(),
                         json_object_get(app.declaration, "tools") ? tools_list() : NULL, NULL));
    } else if (!extension_route(exchange)) {
        reply_refusal(exchange, ERROR_TARGET_UNAVAILABLE, "there is no route %.200s", path);
    }
}

/* env(1) gives a script without "#!" to the shell, as people expect. */
static bool run_script(const char *script, struct error *err)
{
    AUTO_FREE char *path = xformat("./%s", script);
    const struct job_spec spec = {
        .child = {.argv = (const char *const[]){"env", path, NULL}, .death_signal = SIGKILL},
        .timeout_ms = LIMIT_SCRIPT_MS,
        .output_limit = 4 * KIB,
        .keep_tail = true};
    struct job_result result;
    if (!job_run(&spec, &result, err))
        return false;
    AUTO_FREE char *line = text_last_line(buf_text(&result.err));
    job_result_free(&result);
    if (result.timed_out)
        return error_set(err, ERROR_FAILED, "its script %s ran past the limit of %d s", script,
                         LIMIT_SCRIPT_MS / 1000);
    return result.status == 0 ||
           error_set(err, ERROR_FAILED, "its script %s %s%s%s", script,
                     child_ending(result.status).text, *line ? ": " : "", line);
}

/* What the scripts leave under `paths` joins the seed, so that a reset keeps it. */
static bool run_session_scripts(struct error *err)
{
    const json_t *step,
        *steps = json_object_get(json_object_get(app.declaration, "install"), "run");
    size_t index, count = 0;
    if (app.scripted)
        return true;
    json_array_foreach (steps, index, step) {
        if (!text_is(json_get_text(step, "scope", NULL), "session"))
            continue;
        if (!run_script(json_get_text(step, "script", ""), err))
            return false;
        count++;
    }
    if (count == 0)
        return true;
    json_auto_t *noted =
        link_call("scripted", JSON_OBJECT(JSON_COPY(app.declaration, "paths")), err);
    return noted != NULL;
}

static bool set_up(struct error *err)
{
    if (!session_open(ready_on_change, err) || !run_session_scripts(err))
        return false;
    if (!app.launch)
        return true;
    bool due = app.launches == 0 && text_is(json_get_text(app.launch, "at", "boot"), "boot");
    return session_add_launcher(err) &&
           (!due || session_launch(NULL, err) || error_prefix(err, "its launch failed"));
}

static bool start(const char *name, struct error *err)
{
    prctl(PR_SET_DUMPABLE, 0); /* or an app could reach into a reset */
    json_auto_t *hello = link_open(ready_on_news, err);
    if (!hello || !app_open(name, hello, err) || !set_up(err))
        return false;
    AUTO_FREE char *socket_path = xformat(LAYOUT_APP_SOCKET, name);
    int listen_fd = socket_listen_unix(socket_path, err);
    if (listen_fd < 0)
        return false;
    ready_open();
    extension_add(&app_extension);
    extension_add(&carrel_extension);
    if (app.paths.count > 0)
        data_announce();
    http_serve(listen_fd, LIMIT_BODY_BYTES, on_request, NULL);
    json_decref(link_call("serving", NULL, NULL));
    return true;
}

bool app_main(char **arguments, struct error *err)
{
    AUTO_FREE char *failure = xformat(LAYOUT_APP_FAILURE, arguments[0]);
    if (link_present())
        unlink(failure);
    if (!start(arguments[0], err)) {
        if (link_present())
            file_write(AT_FDCWD, failure, err->text, strlen(err->text), 0644, NULL);
        return false;
    }
    loop_run();
    return true;
}
