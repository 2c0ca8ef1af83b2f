/* One call of a driver's tool, and the words in which its failures reach the agent. */
#pragma once

#include "actors/computer/driver/connection.h"
#include "actors/computer/reply.h"

/* `what` names the call in a sentence, such as "click". Gives false with the reply's error and
 * details set; ERROR_INVALID_REQUEST then means that the driver refused. */
bool request_make(const char *what, const struct request_spec *spec, struct response *response,
                  struct reply *reply);

/* Adds a successful call's content to the reply, and gives its structured result as a new
 * reference. A PNG that would take the reply past 1 MB goes as a JPEG, unless the `arguments` of
 * the call named a format. */
json_t *request_deliver(struct response *response, const json_t *arguments, struct reply *reply);

/* Makes sure that `driver` is this computer's. It waits. */
bool request_greet(const char *what, struct reply *reply);

/* False, with an error that says so, where the driver lacks any of those. */
bool request_needs(enum ability ability, bool may_wait, struct reply *reply);

/* Ends the log's entry with the outcome that the reply shows. */
void request_log_end(bool succeeded, int64_t index, struct reply *reply);
