#include "supervisor/fleet/proofs.h"

#include "actors/runtime/process/errand.h"

#define LIMIT_PROOFS 8 /* of each owner */

struct proof {
    LIST_ENTRY(proof) link;
    struct call *call;
    struct job *job;
};

static LIST_HEAD(, proof) proofs;
static void (*on_end)(void);

static void on_done(void *arg, struct job_result *result)
{
    AUTO_FREE struct proof *proof = arg;
    struct error err;
    json_t *answer = errand_read(ERRAND_PROVER, result, &err);
    LIST_REMOVE(proof, link);
    if (answer)
        call_succeed(proof->call, answer);
    else
        call_fail(proof->call, NULL, err.code, "%s", err.text);
    if (on_end)
        on_end();
}

static int count_of(const struct owner *owner)
{
    int count = 0;
    const struct proof *proof;
    LIST_FOREACH (proof, &proofs, link)
        count += proof->call->owner == owner;
    return count;
}

static bool begin(struct call *call, struct error *err)
{
    if (on_end)
        return error_set(err, ERROR_CANCELLED, "The server is shutting down.");
    if (count_of(call->owner) == LIMIT_PROOFS)
        return error_set(err, ERROR_RESOURCE,
                         "%d proofs are running, which is the limit. Wait for their replies.",
                         LIMIT_PROOFS);
    json_auto_t *order = JSON_PUT(json_parse(call->arguments.data, call->arguments.size),
                                  {"op", json_string("prove")});
    struct proof *proof = xalloc(sizeof(*proof));
    proof->call = call;
    proof->job = errand_start_with(words_list(&call->owner->env), ERRAND_PROVER, order, 0, on_done,
                                   proof, err);
    if (!proof->job) {
        free(proof);
        return false;
    }
    LIST_INSERT_HEAD(&proofs, proof, link);
    return true;
}

void supervise_prove(UNUSED struct computer *none, struct call *call)
{
    static json_t *facts;
    struct error err;
    facts = facts ? facts : JSON_OBJECT({"phase", json_string("proving")});
    if (begin(call, &err))
        call_report_progress(call, facts);
    else
        call_fail(call, NULL, err.code, "%s", err.text);
}

void proofs_cancel(struct call *call)
{
    const struct proof *proof;
    call_abandon(call);
    LIST_FOREACH (proof, &proofs, link)
        if (proof->call == call)
            job_terminate(proof->job);
}

bool proofs_end(void (*fn)(void))
{
    const struct proof *proof;
    on_end = fn;
    LIST_FOREACH (proof, &proofs, link)
        job_terminate(proof->job);
    return LIST_EMPTY(&proofs);
}
