/* An operator's looks: the screen, the log, readiness and output. Several may be open at once. */
#include "actors/computer/action_log.h"
#include "actors/computer/driver/driver.h"
#include "actors/computer/ops/serve.h"
#include "actors/runtime/loop/loop.h"

#define LIMIT_OBSERVATION_MS 30000

struct observation {
    LIST_ENTRY(observation) link;
    struct reply reply;
    struct request *request; /* one that the driver has; or else a wait for the log: */
    int64_t from;
    struct timer deadline;
};

static LIST_HEAD(, observation) observations;

static struct observation *begin(const struct reply *reply)
{
    struct observation *observation = xalloc(sizeof(*observation));
    observation->reply = *reply;
    LIST_INSERT_HEAD(&observations, observation, link);
    return observation;
}

/* With the members of the result, or else with why it failed. */
static void end(struct observation *observation, json_t *members, const struct error *why)
{
    json_object_update_missing(observation->reply.result, members);
    if (members)
        reply_send(&observation->reply, true);
    else
        reply_refuse(&observation->reply, why, "no");
    LIST_REMOVE(observation, link);
    timer_stop(&observation->deadline);
    if (observation->request)
        connection_cancel(observation->request);
    free(observation);
}

void observe_abort(const struct error *why)
{
    while (!LIST_EMPTY(&observations))
        end(LIST_FIRST(&observations), NULL, why);
}

static void answer_log(void *arg)
{
    struct observation *observation = arg;
    json_auto_t *members = action_log_read(observation->from);
    end(observation, members, NULL);
}

static void on_logged(UNUSED const json_t *entry)
{
    struct observation *observation, *next;
    LIST_FOREACH_SAFE (observation, &observations, link, next)
        if (!observation->request && action_log_ended() > observation->from)
            answer_log(observation);
}

bool serve_log(json_t *arguments, struct reply *reply)
{
    static struct log_listener listener;
    if (!listener.fn) {
        listener.fn = on_logged;
        action_log_listen(&listener);
    }
    struct observation *observation = begin(reply);
    observation->from = json_get_int(arguments, "from", 0);
    timer_start(&observation->deadline,
                action_log_ended() > observation->from ? 0 : json_get_int(arguments, "wait_ms", 0),
                answer_log, observation);
    return true;
}

static void on_answered(void *arg, struct response *response)
{
    struct observation *observation = arg;
    observation->request = NULL;
    bool refused = response->status / 100 == 4;
    if (!response->body)
        error_fill(&response->err, refused ? ERROR_INVALID_REQUEST : ERROR_FAILED,
                   "The computer's driver %s: %s", refused ? "refused" : "failed",
                   response->err.text);
    end(observation, response->body, &response->err);
}

static void on_looked(void *arg, struct response *response)
{
    if (response->body)
        driver->read_look(response, &((struct observation *)arg)->reply);
    on_answered(arg, response);
}

static bool ask(struct request_spec spec, request_done_fn *done, struct reply *reply)
{
    if (!connection_is_open())
        return error_set(&reply->err, ERROR_FAILED,
                         "The computer is still starting. Try again soon.");
    struct observation *observation = begin(reply);
    spec.timeout_ms = LIMIT_OBSERVATION_MS + json_get_int(spec.body, "wait_ms", 0);
    observation->request = connection_send(&spec, done, observation);
    return true;
}

bool serve_readiness(UNUSED json_t *arguments, struct reply *reply)
{
    return ask((struct request_spec){.path = READY_STATUS_PATH}, on_answered, reply);
}

bool serve_tail(json_t *arguments, struct reply *reply)
{
    return ask((struct request_spec){.path = CARREL_OP("tail"), .body = arguments}, on_answered,
               reply);
}

bool serve_look(json_t *arguments, struct reply *reply)
{
    return ask(driver->plan_look(arguments), on_looked, reply);
}
