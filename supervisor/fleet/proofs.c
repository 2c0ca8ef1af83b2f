#include "supervisor/fleet/proofs.h"

#include "actors/runtime/process/errand.h"

#define LIMIT_PROOFS 8

struct proof {
    struct call *call; /* NULL in a free one */
    struct job *job;
};

static struct proof proofs[LIMIT_PROOFS];
static void (*on_end)(void);

static void on_done(void *arg, struct job_result *result)
{
    struct call *call = TAKE(((struct proof *)arg)->call);
    struct error err;
    json_t *answer = errand_read(ERRAND_PROVER, result, &err);
    if (answer)
        call_succeed(call, answer);
    else
        call_fail(call, NULL, err.code, "%s", err.text);
    if (on_end)
        on_end();
}

static bool begin(struct call *call, struct error *err)
{
    struct proof *proof = proofs;
    while (proof < proofs + LIMIT_PROOFS && proof->call)
        proof++;
    if (on_end)
        return error_set(err, ERROR_CANCELLED, "The server is shutting down.");
    if (proof == proofs + LIMIT_PROOFS)
        return error_set(err, ERROR_RESOURCE,
                         "%d proofs are running, which is the limit. Wait for their replies.",
                         LIMIT_PROOFS);
    json_auto_t *order = JSON_PUT(json_parse(call->arguments.data, call->arguments.size),
                                  {"op", json_string("prove")});
    proof->job = errand_start(ERRAND_PROVER, order, 0, on_done, proof, err);
    proof->call = proof->job ? call : NULL;
    return proof->job != NULL;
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
    call_abandon(call);
    for (size_t i = 0; i < LIMIT_PROOFS; i++)
        if (proofs[i].call == call)
            job_terminate(proofs[i].job);
}

bool proofs_end(void (*fn)(void))
{
    bool none = true;
    on_end = fn;
    for (size_t i = 0; i < LIMIT_PROOFS; i++) {
        none &= !proofs[i].call;
        if (proofs[i].call)
            job_terminate(proofs[i].job);
    }
    return none;
}
