/* A request about a computer, kept from its arrival until an actor has answered it. */
#pragma once

#include <bsd/sys/queue.h>

#include "actors/runtime/loop.h"
#include "proto/answer.h"

/* Whoever waits for a call: the MCP client, or an operator. */
struct asker {
    void *arg;
    void (*answer)(void *arg, const struct msg *answer); /* NULL when nobody waits */
    void (*progress)(void *arg, const char *message);    /* may be NULL */
    bool is_operator;
};

struct call {
    TAILQ_ENTRY(call) link;
    struct computer *computer;
    uint64_t id;
    const char *tool;
    json_t *arguments;
    size_t size;
    int actors_outlived;
    struct asker asker;
    json_t *failure; /* of a start, kept until what came up has been torn down */
    int64_t arrived_ms;
    struct timer progress;
    const json_t *facts;
};

TAILQ_HEAD(calls, call);

/* `tool` must last. `size` is that of the request. `asker` may be NULL. */
struct call *call_new(const char *tool, json_t *arguments, size_t size, const struct asker *asker);

/* From now on reports progress, with the "phase" and "line" that `facts` has at the time. That
 * object must outlive the call. */
void call_report_progress(struct call *call, const json_t *facts);

/* Nobody waits for it any more. */
void call_abandon(struct call *call);

/* Each of these answers, if anybody waits, and frees the call, which must be in no list. They take
 * the references of `body`, `result` and `details`. */
void call_answer(struct call *call, const struct msg *answer);
void call_answer_with(struct call *call, json_t *body);
void call_succeed(struct call *call, json_t *result);
void call_fail(struct call *call, json_t *details, enum error_code code, const char *format, ...)
    PRINTF(4, 5);

/* The size of all the requests that are kept. */
size_t call_kept_bytes(void);
