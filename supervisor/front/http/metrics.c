/* GET /metrics, in Prometheus's text format. All are totals: none tells whose anything is. */
#include <unistd.h>

#include "actors/runtime/process/process.h"
#include "proto/text.h"
#include "supervisor/fleet/router.h"
#include "supervisor/fleet/tally.h"
#include "supervisor/front/http/routes.h"

static void declare(struct buf *out, const char *name, const char *help)
{
    const char *type = text_ends(name, "_total")              ? "counter"
                       : text_ends(name, "_duration_seconds") ? "histogram"
                                                              : "gauge";
    buf_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_single(struct buf *out, const char *name, double value, const char *help)
{
    declare(out, name, help);
    buf_format(out, "%s %.15g\n", name, value);
}

static void add_computers(struct buf *out)
{
    static const char *const states[] = {"starting", "ready",       "spare",
                                         "closing",  "unconfirmed", "lost"};
    declare(out, "carrel_computers", "Computers, by state.");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        size_t count = 0;
        for (const struct computer *computer = router_first(); computer;
             computer = TAILQ_NEXT(computer, link))
            count += text_is(computer_state_name(computer), states[i]);
        buf_format(out, "carrel_computers{state=\"%s\"} %zu\n", states[i], count);
    }
    add_single(out, "carrel_computers_limit", (double)router_limit(),
               "How many computers may be open.");
    add_single(out, "carrel_computers_free", (double)MAX(router_limit() - router_count_open(), 0),
               "How many more could be started.");
    add_single(out, "carrel_starts_refused_total", (double)tally.starts_refused,
               "Starts for which there was no room.");
    add_single(out, "carrel_leases_expired_total", (double)tally.leases_expired,
               "Computers that were closed because their lease ran out.");
}

static void add_durations(struct buf *out, const char *tool, const struct call_tally *calls)
{
    for (size_t i = 0; i < TALLY_BOUNDS; i++)
        buf_format(out, "carrel_call_duration_seconds_bucket{tool=\"%s\",le=\"%g\"} %ju\n", tool,
                   (double)tally_bounds_ms[i] / 1000, (uintmax_t)calls->within[i]);
    buf_format(out, "carrel_call_duration_seconds_bucket{tool=\"%s\",le=\"+Inf\"} %ju\n", tool,
               (uintmax_t)calls->count);
    buf_format(out, "carrel_call_duration_seconds_sum{tool=\"%s\"} %.3f\n", tool,
               (double)calls->total_ms / 1000);
    buf_format(out, "carrel_call_duration_seconds_count{tool=\"%s\"} %ju\n", tool,
               (uintmax_t)calls->count);
}

static void add_calls(struct buf *out)
{
    declare(out, "carrel_calls_total", "Calls of tools that were answered, less repeats.");
    for (size_t i = 0; i < OP_COUNT; i++) {
        const struct call_tally *calls = &tally.calls[i];
        if (ops[i]->callers & CALLER_AGENT)
            buf_format(out,
                       "carrel_calls_total{tool=\"%s\",outcome=\"ok\"} "
                       "%ju\ncarrel_calls_total{tool=\"%s\",outcome=\"error\"} %ju\n",
                       ops[i]->name, (uintmax_t)(calls->count - calls->errors), ops[i]->name,
                       (uintmax_t)calls->errors);
    }
    declare(out, "carrel_call_duration_seconds", "From a call's arrival to its answer.");
    for (size_t i = 0; i < OP_COUNT; i++)
        if (tally.calls[i].count > 0)
            add_durations(out, ops[i]->name, &tally.calls[i]);
    add_single(out, "carrel_calls_repeated_total", (double)tally.calls_repeated,
               "Calls whose request_key had been seen.");
}

static void add_http(struct buf *out)
{
    const struct connection_census *census = connections_count();
    add_single(out, "carrel_http_connections", (double)census->open, "Open connections.");
    add_single(out, "carrel_http_requests_in_flight", (double)census->busy,
               "Requests that are being served.");
    declare(out, "carrel_http_responses_total", "Answers, by status.");
    for (size_t status = 0; status < COUNT_OF(census->answers); status++)
        if (census->answers[status] > 0 || status == HTTP_STATUS_OK)
            buf_format(out, "carrel_http_responses_total{code=\"%zu\"} %ju\n", status,
                       (uintmax_t)census->answers[status]);
}

void serve_metrics(const struct visit *visit)
{
    struct buf out = {0};
    struct process self = {0};
    process_read(getpid(), &self);
    add_computers(&out);
    add_calls(&out);
    add_http(&out);
    add_single(&out, "process_resident_memory_bytes", (double)self.resident_bytes,
               "Of the server itself.");
    add_single(&out, "process_cpu_seconds_total", (double)self.cpu_ms / 1000,
               "Of the server itself.");
    connection_reply(visit->connection, HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                     &out, 1);
}
