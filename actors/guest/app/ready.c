#include "actors/guest/app/ready.h"

#include <bsd/sys/queue.h>

#include "actors/guest/app/app.h"
#include "actors/guest/app/checks.h"
#include "actors/guest/app/session.h"

#define DEFAULT_TIMEOUT_S 60

struct asker {
    LIST_ENTRY(asker) link;
    struct exchange *exchange;
    int64_t serial; /* only later verdicts count */
    bool plain, waits;
    struct timer deadline;
};

static LIST_HEAD(, asker) askers;
static bool opened, paused;

static bool awaits_launch(void)
{
    return app.launch && app.launches == 0;
}

/* An app that has failed may have left a helper running, or only its wrapper may have gone. */
static bool is_final(void)
{
    bool final = false;
    for (const struct check *check = checks.items; check < checks.items + checks.count; check++)
        final |= check->hopeless || (*app.failure && (check->problem || !app.running));
    return final && !paused;
}

static json_t *list_problems(const struct asker *asker)
{
    json_t *problems = json_array();
    if (awaits_launch() || paused) {
        json_array_append_new(problems, json_string("not launched yet"));
        return problems;
    }
    for (const struct check *check = checks.items; check < checks.items + checks.count; check++) {
        if (check->verdict_serial <= asker->serial && !is_final())
            json_array_append_new(problems, json_format("%s is still running", check->name));
        else if (check->problem)
            json_array_append_new(problems, json_text(check->problem));
    }
    if (is_final() && *app.failure) {
        AUTO_FREE char *output = app_last_output();
        json_array_append_new(problems, json_format("it %s%s%s", app.failure,
                                                    *output ? "; its last output: " : "", output));
    }
    return problems;
}

static json_t *describe_note(bool ready)
{
    if (ready || !json_object_get(app.launch, "window") || awaits_launch())
        return json_null();
    AUTO_FREE char *open = session_describe_open();
    return *open ? json_format("the open windows are %s", open) : json_null();
}

static void answer(void *arg)
{
    struct asker *asker = arg;
    json_t *problems = list_problems(asker);
    bool ready = json_array_size(problems) == 0;
    int64_t tenths = (loop_now_ms() - app.clock_ms) / 100;
    double timeout_s =
        json_get_number(json_object_get(app.launch, "ready"), "timeout_s", DEFAULT_TIMEOUT_S);
    json_t *body = JSON_OBJECT({"ready", json_boolean(ready)}, {"problems", problems},
                               {"launched", json_boolean(app.launches > 0)},
                               {"waited_s", json_real((double)tenths / 10)},
                               {"timeout_s", json_real(timeout_s)});
    if (!asker->plain)
        JSON_PUT(body, {"pid", json_integer(app.pid)}, {"final", json_boolean(is_final())},
                 {"on_demand", json_boolean(awaits_launch())}, {"note", describe_note(ready)});
    exchange_reply_json(asker->exchange, HTTP_OK, body);
    timer_stop(&asker->deadline);
    LIST_REMOVE(asker, link);
    free(asker);

    bool anyone_waits = false;
    LIST_FOREACH (asker, &askers, link)
        anyone_waits |= asker->waits;
    checks_repeat(anyone_waits);
}

static bool can_answer(const struct asker *asker)
{
    if (paused)
        return !asker->waits;
    if (awaits_launch() || is_final())
        return true;
    for (const struct check *check = checks.items; check < checks.items + checks.count; check++)
        if (check->verdict_serial <= asker->serial || (asker->waits && check->problem))
            return false;
    return true;
}

static void answer_those_due(UNUSED void *arg)
{
    struct asker *asker, *next;
    LIST_FOREACH_SAFE (asker, &askers, link, next) {
        if (can_answer(asker))
            answer(asker);
    }
}

static void run_checks(void)
{
    if (!paused && !awaits_launch() && !LIST_EMPTY(&askers))
        checks_run();
    answer_those_due(NULL);
}

static void ask(struct exchange *exchange, bool plain, int64_t wait_ms)
{
    struct asker *asker = xalloc(sizeof(*asker));
    *asker = (struct asker){
        .exchange = exchange, .serial = checks.serial, .plain = plain, .waits = wait_ms > 0};
    LIST_INSERT_HEAD(&askers, asker, link);
    exchange_on_hangup(exchange, answer, asker);
    if (asker->waits) {
        timer_start(&asker->deadline, wait_ms, answer, asker);
        checks_repeat(true);
    }
    app_refresh();
    run_checks();
}

void ready_open(void)
{
    checks_open(answer_those_due);
    opened = true;
}

void ready_serve_once(struct exchange *exchange)
{
    ask(exchange, true, 0);
}

void ready_serve(struct exchange *exchange, int64_t wait_ms)
{
    ask(exchange, false, wait_ms);
}

void ready_on_change(UNUSED void *unused)
{
    if (!paused)
        checks_look_again();
}

void ready_on_news(UNUSED void *unused)
{
    if (!opened)
        return;
    app_refresh();
    ready_on_change(NULL);
    answer_those_due(NULL);
}

void ready_pause(void)
{
    paused = true;
    checks_forget();
}

void ready_resume(void)
{
    paused = false;
    run_checks();
}
