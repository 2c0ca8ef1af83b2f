/* A request, kept from its arrival until it has been answered. */
#pragma once

#include <bsd/sys/queue.h>

#include "actors/runtime/loop/loop.h"
#include "mcp/result.h"
#include "proto/msg.h"
#include "proto/ops/op.h"
#include "supervisor/fleet/owner.h"

/* Where one call's answer goes. */
struct sink {
    void *arg;
    void (*answer)(void *arg, struct buf *result);    /* takes what result_write() made */
    void (*progress)(void *arg, const char *message); /* may be NULL */
    struct result_style style;
};

struct call {
    TAILQ_ENTRY(call) link;
    struct computer *computer;
    uint64_t id;
    const struct op *op;
    struct buf arguments; /* strict, as JSON */
    int actors_outlived;
    bool ahead;                 /* a start that nobody has asked for yet */
    bool on_spare;              /* a start that has claimed such a one's computer */
    json_t *failure;            /* of a start, kept until what came up has been torn down */
    char *server_url;           /* as a remote caller knows it */
    bool names_files;           /* its result may have paths of a remote owner's files */
    struct keyed_call *awaited; /* if it is not routed, but waits for the one call of its key */

    LIST_ENTRY(call) of_session;
    struct sink sink; /* zeroed when nobody waits */
    struct owner *owner;
    bool from_operator;
    int64_t arrived_ms;
    struct timer progress;
    const json_t *facts;
};

TAILQ_HEAD(calls, call);
LIST_HEAD(open_calls, call);

struct call *call_new(struct owner *owner, const struct op *op, const json_t *arguments);

/* Somebody waits for it, and keeps it in that list meanwhile; or waits no more. */
void call_await(struct call *call, const struct sink *sink, struct open_calls *list);
void call_abandon(struct call *call);

/* From now on reports progress, with the "phase" and "line" that `facts` has at the time. That
 * object must outlive the call. */
void call_report_progress(struct call *call, const json_t *facts);

/* Each of these answers, if anybody waits, and frees the call, which no computer may hold. They
 * take `finished`, `outcome`, `result` and `details`. */
void call_answer(struct call *call, struct buf *finished);
void call_conclude(struct call *call, json_t *outcome);
void call_succeed(struct call *call, json_t *result);
void call_fail(struct call *call, json_t *details, enum error_code code, const char *format, ...)
    PRINTF(4, 5);
