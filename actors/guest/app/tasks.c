#include "actors/guest/app/tasks.h"

#include <bsd/sys/queue.h>

#include "actors/guest/app/app.h"
#include "actors/guest/app/ready.h"
#include "actors/guest/app/session.h"
#include "actors/guest/app/stop.h"
#include "actors/guest/protocol/data.h"
#include "actors/guest/protocol/reply.h"
#include "actors/guest/system/seed.h"
#include "proto/path.h"

struct task {
    STAILQ_ENTRY(task) link;
    struct data_call *call; /* NULL for a launch, a stop, or a wait for the others */
    bool only_waits, only_stops;
    struct exchange *exchange;
    int64_t wait_ms;
    json_t *arguments; /* of a launch; may be NULL */
};

static STAILQ_HEAD(, task) queue = STAILQ_HEAD_INITIALIZER(queue);
static bool stopping;

static void run_queue(void);

static void launch(const struct task *task)
{
    struct error err = {0};
    ready_pause();
    bool launched = session_launch(task->arguments, &err);
    json_decref(task->arguments);
    ready_resume();
    if (!launched)
        reply_error(task->exchange, &err);
    else if (task->wait_ms > 0)
        ready_serve(task->exchange, task->wait_ms);
    else
        exchange_reply_json(task->exchange, HTTP_OK, JSON_OBJECT({"pid", json_integer(app.pid)}));
}

static bool restore_paths(struct error *err)
{
    AUTO_SEED struct seed seed = {0};
    return seed_fetch(&seed, err) && seed_restore(&seed, &app.paths, err);
}

static bool change_files(const struct data_call *call, struct error *err)
{
    if (call->method == DATA_RESET)
        return restore_paths(err);
    if (data_write_parts(call, err))
        return true;
    restore_paths(NULL);
    return false;
}

static void on_stopped(void *arg)
{
    struct data_call *call = arg;
    struct error err = {0};
    bool changed = change_files(call, &err);
    app_hold_services(false);
    bool launched = app.launches == 0 || session_launch(NULL, changed ? &err : NULL);
    if (changed && launched)
        data_succeed(call);
    else
        data_fail(call, &err);
    stopping = false;
    ready_resume();
    run_queue();
}

static void on_quit(void *exchange)
{
    app_hold_services(false);
    exchange_reply_json(exchange, HTTP_OK, json_object());
    stopping = false;
    ready_resume();
    run_queue();
}

static void run(const struct task *task)
{
    if (task->only_waits) {
        exchange_reply_json(task->exchange, HTTP_OK, json_object());
    } else if (task->only_stops) {
        stopping = true;
        ready_pause();
        stop_app(on_quit, task->exchange);
    } else if (!task->call) {
        launch(task);
    } else if (task->call->method == DATA_GET) {
        data_send_files(task->call, &app.paths, &(struct words){0});
    } else {
        stopping = true;
        ready_pause();
        stop_app(on_stopped, task->call);
    }
}

static void run_queue(void)
{
    while (!stopping && !STAILQ_EMPTY(&queue)) {
        AUTO_FREE struct task *task = STAILQ_FIRST(&queue);
        STAILQ_REMOVE_HEAD(&queue, link);
        run(task);
    }
}

static void submit(struct task wanted)
{
    struct task *task = xalloc(sizeof(*task));
    *task = wanted;
    STAILQ_INSERT_TAIL(&queue, task, link);
    run_queue();
}

void tasks_serve_launch(struct exchange *exchange, int64_t wait_ms, json_t *arguments)
{
    submit((struct task){
        .exchange = exchange, .wait_ms = wait_ms, .arguments = json_incref(arguments)});
}

void tasks_serve_rest(struct exchange *exchange, UNUSED const json_t *params)
{
    submit((struct task){.exchange = exchange, .only_waits = true});
}

void tasks_serve_quit(struct exchange *exchange, UNUSED const json_t *params)
{
    submit((struct task){.exchange = exchange, .only_stops = true});
}

static bool is_under_paths(const char *place)
{
    for (size_t i = 0; i < app.paths.count; i++)
        if (path_within(place, app.paths.items[i]))
            return true;
    return false;
}

static bool check_call(const struct data_call *call, struct error *err)
{
    if (json_is_array(json_object_get(call->params, "paths")))
        return error_set(err, ERROR_INVALID_PARAMS, "only the driver's data/get takes paths");
    AUTO_WORDS struct words places = {0};
    data_list_places(call, &places);
    for (size_t i = 0; call->method == DATA_ADD && i < places.count; i++)
        if (!is_under_paths(places.items[i]))
            return error_set(err, ERROR_FAILED, "%s is outside the paths of %s", places.items[i],
                             app.name);
    return true;
}

static size_t method_count(void)
{
    return app.paths.count > 0 ? DATA_METHOD_COUNT : 0;
}

void tasks_serve_data(struct exchange *exchange)
{
    struct data_call *call = data_accept(exchange, method_count());
    struct error err = {0};
    if (call && check_call(call, &err))
        submit((struct task){.call = call});
    else if (call)
        data_fail(call, &err);
}

json_t *tasks_operations(void)
{
    return data_operations(method_count());
}
