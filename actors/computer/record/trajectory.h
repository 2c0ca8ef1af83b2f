/* What the agent did and was shown, for the evidence. Nothing is kept unless there is a spool. */
#pragma once

#include "actors/computer/reply.h"

struct trajectory_step {
    json_t *line; /* NULL if it is not kept */
    size_t first_block, first_byte;
};

/* `action` is NULL for a call that the log leaves out. */
struct trajectory_step trajectory_begin(int64_t index, const char *action, const json_t *arguments,
                                        const struct reply *reply);

/* `result` is NULL after a failure. */
void trajectory_end(struct trajectory_step *step, const json_t *result, const struct reply *reply);

/* Keeps the start's frame. */
void trajectory_note_start(const struct reply *reply);
