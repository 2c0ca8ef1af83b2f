/* Launches and data calls, which run one at a time, in order of arrival. */
#pragma once

#include "actors/runtime/http/http_server.h"

/* Answers {pid} at once; or with a `wait_ms` above 0, as ready_serve() does. */
void tasks_serve_launch(struct exchange *exchange, int64_t wait_ms, json_t *arguments);

void tasks_serve_data(struct exchange *exchange);

/* The card's list of data operations, as a new array. */
json_t *tasks_operations(void);

/* Answers once all that was asked for before has been done. */
void tasks_serve_rest(struct exchange *exchange, const json_t *params);

/* Ends the app as a reset does, and leaves it closed. */
void tasks_serve_quit(struct exchange *exchange, const json_t *params);
