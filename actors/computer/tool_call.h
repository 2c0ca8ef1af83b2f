/* One call of a driver's tool, and the words in which its failures reach the agent. */
#pragma once

#include "actors/computer/reply.h"
#include "actors/computer/session.h"

/* `what` names the call in a sentence, such as "click". Gives false with the reply's error and
 * details set; ERROR_INVALID_REQUEST then means that the driver refused. */
bool tool_call(const char *what, const struct request_spec *spec, struct response *response,
               struct reply *reply);

/* Adds a successful call's content to the reply, and gives its structured result as a new
 * reference. A PNG that would take the reply past 1 MB goes as a JPEG, unless the `arguments` of
 * the call named a format. */
json_t *tool_call_deliver(struct response *response, const json_t *arguments, struct reply *reply);

/* False, with an error that says so, where the driver is not carrel's own. */
bool tool_call_needs_ours(const char *feature, struct reply *reply);

/* Ends the log's entry with the outcome that the reply shows. */
void tool_call_log_end(bool succeeded, int64_t index, struct reply *reply);

/* After a call that did not end cleanly, a key or a button may still be down. */
void tool_call_doubt_input(void);
bool tool_call_doubts_input(void);
void tool_call_release_input(void);
