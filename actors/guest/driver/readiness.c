#include "actors/guest/driver/readiness.h"

#include <bsd/sys/queue.h>

#include "actors/guest/driver/apps.h"
#include "actors/guest/driver/backdrop.h"
#include "actors/guest/driver/desktop.h"
#include "actors/guest/protocol/extension.h"
#include "actors/guest/system/layout.h"
#include "actors/guest/system/link.h"
#include "actors/runtime/files/file.h"

/* A server that has failed to start this many times in a row is not waited for. */
#define LIMIT_SERVER_FAILURES 3

/* One app's part in a survey. With neither a fetch nor an answer, its server was silent. */
struct probe {
    struct survey *survey;
    const char *app;
    struct fetch *fetch;
    bool stale; /* news has come since the fetch began */
    json_t *check;
};

/* One request, for which every server is asked at once. */
struct survey {
    LIST_ENTRY(survey) link;
    struct exchange *exchange;
    int64_t deadline_ms;
    struct timer deadline; /* runs while the answer may still be held */
    struct probe probes[];
};

static LIST_HEAD(, survey) surveys;

/* Takes `detail`. */
static json_t *new_check(const char *app, bool ok, bool final, char *detail)
{
    json_t *check =
        JSON_OBJECT({"name", json_format("app %s", app)}, {"ok", json_boolean(ok)},
                    {"detail", json_text(detail)}, {"final", final ? json_true() : NULL});
    free(detail);
    return check;
}

static json_t *check_from_status(const char *app, const json_t *status)
{
    if (json_get_bool(status, "ready"))
        return new_check(app, true, false, xstrdup("ready"));
    if (json_get_bool(status, "on_demand"))
        return new_check(app, true, false, xstrdup("its server answers; it launches on demand"));
    return new_check(app, false, json_get_bool(status, "final"), apps_explain(status));
}

static json_t *check_from_silence(const char *app)
{
    AUTO_FREE char *path = xformat(LAYOUT_APP_FAILURE, app);
    AUTO_BUF struct buf why = {0};
    if (!file_read(AT_FDCWD, path, 16 * KIB, &why, NULL))
        return new_check(app, false, false, xstrdup("its server isn't answering yet"));
    json_auto_t *state = link_call("app", JSON_OBJECT({"app", json_text(app)}), NULL);
    return new_check(app, false, json_get_int(state, "server_failures", 0) >= LIMIT_SERVER_FAILURES,
                     xformat("its server failed to start: %s", buf_text(&why)));
}

static void answer(void *arg)
{
    struct survey *survey = arg;
    json_t *checks = json_array();
    desktop_check(checks);
    if (link_present())
        json_array_append_new(
            checks,
            JSON_OBJECT({"name", json_string("desktop")}, {"ok", json_boolean(backdrop_drawn())},
                        {"detail", json_text(backdrop_drawn() ? "drawn" : "not drawn yet")}));
    for (struct probe *probe = survey->probes; probe < survey->probes + apps_count(); probe++) {
        fetch_cancel(probe->fetch);
        json_array_append_new(
            checks, probe->check ? probe->check
                                 : new_check(probe->app, false, false, xstrdup("not ready yet")));
    }
    bool ready = true;
    for (size_t i = 0; i < json_array_size(checks); i++)
        ready &= json_get_bool(json_array_get(checks, i), "ok");
    exchange_reply_json(survey->exchange, HTTP_OK,
                        JSON_OBJECT({"ready", json_boolean(ready)}, {"checks", checks}));
    timer_stop(&survey->deadline);
    LIST_REMOVE(survey, link);
    free(survey);
}

static void answer_if_due(void *arg)
{
    struct survey *survey = arg;
    bool asking = false, final = false, ready = backdrop_drawn();
    for (const struct probe *probe = survey->probes; probe < survey->probes + apps_count();
         probe++) {
        asking |= probe->fetch != NULL;
        ready &= json_get_bool(probe->check, "ok");
        final |= json_get_bool(probe->check, "final");
    }
    bool holds = timer_running(&survey->deadline);
    if (holds ? final || ready : !asking)
        answer(survey);
}

static void on_status(void *arg, struct fetch_reply *reply);

static void ask(struct probe *probe)
{
    int64_t wait_ms = MAX(probe->survey->deadline_ms - loop_now_ms(), 0);
    probe->stale = false;
    probe->fetch = apps_ask(probe->app, "status", wait_ms, on_status, probe);
}

static void on_status(void *arg, struct fetch_reply *reply)
{
    struct probe *probe = arg;
    json_auto_t *status = fetch_json(reply, NULL);
    probe->fetch = NULL;
    json_decref(probe->check);
    probe->check = status ? check_from_status(probe->app, status) : check_from_silence(probe->app);
    if (!status && probe->stale && timer_running(&probe->survey->deadline))
        ask(probe);
    answer_if_due(probe->survey);
}

static void start_survey(struct exchange *exchange, const json_t *params)
{
    int64_t wait_ms = json_get_int(params, "timeout_ms", 0);
    struct survey *survey = xalloc(sizeof(*survey) + apps_count() * sizeof(*survey->probes));
    survey->exchange = exchange;
    survey->deadline_ms = loop_now_ms() + wait_ms;
    LIST_INSERT_HEAD(&surveys, survey, link);
    exchange_on_hangup(exchange, answer, survey);
    if (wait_ms > 0)
        timer_start(&survey->deadline, wait_ms, answer_if_due, survey);
    for (size_t i = 0; i < apps_count(); i++) {
        survey->probes[i] = (struct probe){.survey = survey, .app = apps_name(i)};
        ask(&survey->probes[i]);
    }
    answer_if_due(survey);
}

void readiness_on_news(UNUSED void *unused)
{
    for (struct survey *survey = LIST_FIRST(&surveys), *next; survey; survey = next) {
        next = LIST_NEXT(survey, link);
        for (struct probe *probe = survey->probes; probe < survey->probes + apps_count(); probe++) {
            probe->stale = true;
            if (!probe->fetch && !json_get_bool(probe->check, "ok") &&
                timer_running(&survey->deadline))
                ask(probe);
        }
        answer_if_due(survey);
    }
}

static const struct method status[] = {{"status", .verb = "GET", .serve = start_survey}, {0}};
static const struct method wait[] = {
    {"wait_ready",
     .params = FIELDS({"timeout_ms", FIELD_INT, .required = true, BETWEEN(0, LIMIT_WAIT_MS)}),
     .serve = start_survey},
    {0}};
static const struct extension theirs = {"urn:agentenv:computer-ready/v1",
                                        "Whether the computer is ready, check by check.",
                                        .methods = status};

void readiness_open(void)
{
    extension_add(&theirs);
    extension_add_own(wait);
}
