#include <strings.h>

#include "actors/runtime/http/carrier.h"
#include "proto/text.h"

void fetch_take_header(struct fetch *fetch, const char *name, const char *value)
{
    char **kept = NULL;
    if (strcasecmp(name, "Content-Type") == 0)
        kept = &fetch->type;
    else if (fetch->wanted_header && strcasecmp(name, fetch->wanted_header) == 0)
        kept = &fetch->wanted_value;
    if (kept && !*kept)
        *kept = text_last_line(value + strspn(value, " \t"));
}

bool fetch_take_body(struct fetch *fetch, const char *bytes, size_t size)
{
    fetch->over_limit = size > fetch->limit - fetch->result.body.size;
    if (!fetch->over_limit)
        buf_add(&fetch->result.body, bytes, size);
    return !fetch->over_limit;
}

static void let_go(struct fetch *fetch)
{
    timer_stop(&fetch->deadline);
    fetch->carrier->release(fetch);
}

static void free_fetch(struct fetch *fetch)
{
    buf_free(&fetch->result.body);
    free(fetch->wanted_header);
    free(fetch->wanted_value);
    free(fetch->type);
    free(fetch);
}

static void finish(struct fetch *fetch)
{
    let_go(fetch);
    fetch->result.type = fetch->type ? fetch->type : "";
    fetch->result.wanted_header = fetch->wanted_value;
    fetch->done(fetch->arg, &fetch->result);
    free_fetch(fetch);
}

void fetch_succeed(struct fetch *fetch, int status)
{
    fetch->result.status = status;
    finish(fetch);
}

void fetch_fail(struct fetch *fetch, const char *cause)
{
    if (fetch->over_limit)
        error_fill(&fetch->result.fault, ERROR_RESOURCE,
                   "its answer is over the limit of %zu bytes", fetch->limit);
    else
        error_fill(&fetch->result.fault, ERROR_FAILED, "%s", cause);
    finish(fetch);
}

static void on_deadline(void *arg)
{
    struct fetch *fetch = arg;
    error_fill(&fetch->result.fault, ERROR_TIMEOUT, "it did not answer in time");
    finish(fetch);
}

struct fetch *fetch_start(const struct fetch_spec *spec, fetch_done_fn *done, void *arg)
{
    const struct carrier *carrier = spec->socket_path ? &unix_carrier : &tcp_carrier;
    struct fetch *fetch = carrier->start(spec);
    fetch->carrier = carrier;
    fetch->wanted_header = spec->wanted_header ? xstrdup(spec->wanted_header) : NULL;
    fetch->limit = spec->limit;
    fetch->done = done;
    fetch->arg = arg;
    timer_start(&fetch->deadline, MAX(spec->timeout_ms, 1), on_deadline, fetch);
    return fetch;
}

void fetch_cancel(struct fetch *fetch)
{
    let_go(fetch);
    free_fetch(fetch);
}

void fetch_hang_up(void)
{
    unix_carrier.hang_up();
    tcp_carrier.hang_up();
}
