/* The carrel under test, as its MCP client sees it. One runs at a time. A reply that is not due, or
 * is not well-formed, breaks an invariant at once. */
#pragma once

#include "actors/runtime/process/child.h"
#include "proto/json.h"

struct request {
    int64_t id;
    const char *tool; /* NULL for a method of MCP itself */
    bool cancelled;
    int64_t fence; /* the id of a ping whose reply shows that the cancel has been read */

    bool answered;
    json_t *result, *error; /* carrel's own object: once answered, one of these is set */
};

struct server {
    bool listens; /* set before it starts. Each call then has a request_key */
    pid_t pid;
    bool ended;
    int status;
    int64_t last_id;
};

extern struct server server;

/* `env` is laid over ours. Its stderr is added to `log_fd`. */
void server_start(const char *const *env, int log_fd);

/* Takes the reference of `arguments`. The request is lent until server_forget(). */
struct request *server_call(const char *tool, json_t *arguments);
const struct request *server_ask(const char *method);
void server_cancel(struct request *request);

/* Returns once the server has dealt with all that was sent. */
void server_sync(void);
bool server_has_read_all(void);

/* Any request since server_forget(). */
struct request *server_request(int64_t id);

/* The oldest request that is owed a reply, or NULL. */
const struct request *server_first_owed(void);

/* The server could not answer what it still owes. */
void server_write_off(void);

/* Frees the requests. A reply to any of them will not be due. */
void server_forget(void);

void server_set_reading(bool reading);
void server_end_input(void);
void server_end_output(void);

/* Reads what an ended server had still written. */
void server_drain(void);
