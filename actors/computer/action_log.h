/* The computer's actions, in order and within bounds. The log outlives the actor. */
#pragma once

#include <bsd/sys/queue.h>

#include "proto/json.h"
#include "proto/limits.h"

#define LIMIT_LOG_ENTRIES 256
#define LIMIT_LOG_BYTES (256 * KIB)
#define LIMIT_LOGGED_TEXT_BYTES KIB
#define LIMIT_LOGGED_ITEMS 64

enum outcome {
    OUTCOME_APPLIED,
    OUTCOME_REFUSED,
    OUTCOME_FAILED,
};

/* Reads what earlier actors logged. An action that they left pending has failed. */
void action_log_open(void);

/* One action at a time is begun and ended. This gives its index. */
int64_t action_log_begin(const char *action, const char *tool, json_t *arguments, bool by_operator);
void action_log_end(enum outcome outcome);

int64_t action_log_total(void);

/* The number of actions that have ended. */
int64_t action_log_ended(void);

/* {entries, total, dropped, last_applied}, as a new object, with the entries from that index on. */
json_t *action_log_read(int64_t from);

/* Lives inside its owner, for the rest of the process's life. */
struct log_listener {
    SLIST_ENTRY(log_listener) link;
    void (*fn)(const json_t *entry); /* as an action begins, and again as it ends */
};

void action_log_listen(struct log_listener *listener);
